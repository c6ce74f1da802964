"""Files of demonstrations, as CSV or NPZ: one row per sample. docs/demonstrations.md gives the layout."""

import csv
import logging
import re
import zipfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from attrs import frozen

from autotelic import Array, Demonstration, Indices, InputError, Mimic, Puppet, Trajectory, draw_seeds, random_stream
from autotelic.api.errors import printable
from autotelic_plugins.files.cells import BLANK
from autotelic_plugins.files.made_for import differences
from autotelic_plugins.files.spreadsheet import MAX_BYTES, read_sheet
from autotelic_plugins.points import extent_of, point_text

MAX_SAMPLES = 500_000
_KEYS = ("demonstration", "time", "joints", "outcome")
_HEADING = re.compile(r"demonstration|demo|time|t|(joint|outcome)_\d+")
_REHEARSED = 8
"""Demonstrations that the body is led through, to see whether their outcomes are in its units."""


@frozen(eq=False)
class _Samples:
    names: Sequence[object]
    times: Array
    joints: Array
    outcomes: Array
    fault: Callable[[int, str], InputError]


def read_demonstrations(path: Path, body: Mimic) -> list[Demonstration]:
    """Every demonstration in the file, checked against `body`."""
    samples = _read_npz(path) if path.suffix.lower() == ".npz" else _read_csv(path, body)
    if (samples.joints.shape[1], samples.outcomes.shape[1]) != (body.joint_count, len(body.rest)):
        found = f"{samples.joints.shape[1]} joints and {samples.outcomes.shape[1]} outcome numbers"
        raise samples.fault(0, f"has {found}, but the body has {body.joint_count} and {len(body.rest)}.")
    _check_positions(samples, body)
    groups: dict[object, list[int]] = {}
    for index, name in enumerate(samples.names):
        groups.setdefault(name, []).append(index)
    durations = _durations(body)
    shown = [_demonstration(samples, np.array(rows), durations) for rows in groups.values()]
    puppet: object = body
    if isinstance(puppet, Puppet):
        _check_outcomes(path, shown, puppet)
    return shown


def write_demonstrations(path: Path, demonstrations: Sequence[Demonstration], notes: Sequence[str] = ()) -> None:
    joints, width = demonstrations[0].trajectory.positions.shape[1], len(demonstrations[0].outcome)
    with path.open("w", newline="", encoding="utf-8") as file:
        file.writelines(f"{note}\n" for note in notes)
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(
            ["demonstration", "time", *(f"joint_{i}" for i in range(joints)), *(f"outcome_{i}" for i in range(width))]
        )
        for number, shown in enumerate(demonstrations):
            table = np.column_stack([shown.trajectory.times, shown.trajectory.positions])
            for index, sample in enumerate(table, 1):
                outcome = shown.outcome.tolist() if index == len(table) else [""] * width
                writer.writerow([number, *sample.tolist(), *outcome])


def _refuse_if_stale(path: Path, notes: str, body: Mimic) -> None:
    if changed := differences(notes, body):
        raise InputError(
            f"{path.name} holds demonstrations made for another body: {'; '.join(changed)}. Make new ones with "
            "`autotelic remake SCENARIO --to FOLDER` and the same --set options, and name one of its files here."
        )


def _read_csv(path: Path, body: Mimic) -> _Samples:
    sheet = read_sheet(path, lambda names: sum(bool(_HEADING.fullmatch(name)) for name in names), MAX_SAMPLES)
    _refuse_if_stale(path, sheet.notes, body)
    name, time = sheet.named("demonstration") or sheet.named("demo"), sheet.named("time") or sheet.named("t")
    joints, outcomes = sheet.numbered("joint"), sheet.numbered("outcome") or sheet.named("x", "y", "z")
    if missing := [key for key, columns in zip(_KEYS, (name, time, joints, outcomes), strict=True) if not columns]:
        expected = (
            f"demonstration, time, joint_0 to joint_{body.joint_count - 1}, outcome_0 to outcome_{len(body.rest) - 1}"
        )
        raise sheet.fault(
            sheet.rows[0][0], f"no header above it names the {' and '.join(missing)} columns. Expected: {expected}."
        )
    numbers = sheet.numbers([*time, *joints, *outcomes], optional=outcomes)
    sheet.tell_what_is_left_out([*name, *time, *joints, *outcomes])
    names: list[str] = []
    for row, cells in sheet.rows:
        given = cells[name[0]] if name[0] < len(cells) else ""
        given = "" if BLANK.fullmatch(given) else given
        if not given and not names:
            raise sheet.fault(row, "names no demonstration.")
        names.append(given.lower() or names[-1])  # Merged cells are saved as one value above blanks.
    times, positions, results = np.split(numbers, [1, 1 + len(joints)], axis=1)
    return _Samples(names, times[:, 0], positions, results, lambda index, text: sheet.fault(sheet.rows[index][0], text))


def _read_npz(path: Path) -> _Samples:
    expected = "demonstration (rows,), time (rows,), joints (rows, joints) and outcome (rows, outcome numbers)"
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
        if size > MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES:,} bytes, which is the limit")
        with np.load(path, allow_pickle=False) as arrays:
            names, times, joints, outcomes = (arrays[key] for key in _KEYS)
            if others := sorted({*arrays} - {*_KEYS}):
                logging.getLogger("autotelic").warning(printable(f"{path.name}: not used: {', '.join(others[:8])}."))
        times, joints, outcomes = (np.asarray(array, dtype=float) for array in (times, joints, outcomes))
    except (OSError, ValueError, KeyError, TypeError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}. Expected the arrays {expected}.") from None
    found = (names, times, joints, outcomes)
    if [array.ndim for array in found] != [1, 1, 2, 2] or len({len(array) for array in found}) > 1 or not len(times):
        raise InputError(f"{path} has arrays of the shapes {[array.shape for array in found]}. Expected {expected}.")
    if len(times) > MAX_SAMPLES:
        raise InputError(f"{path} has more than {MAX_SAMPLES:,} rows, the limit for such a file.")
    samples = _Samples(names.tolist(), times, joints, outcomes, lambda i, text: InputError(f"{path}, row {i}: {text}"))
    if len(bad := np.flatnonzero(~np.isfinite(times + joints.sum(axis=1)) | np.isinf(outcomes).any(axis=1))):
        raise samples.fault(bad[0], "holds a number that is not finite.")
    return samples


def _check_positions(samples: _Samples, body: Mimic) -> None:
    """A movement may stray a little past what the body can do. Far past it, the units or the body are wrong."""
    extremes = np.vstack([body.trajectory(corner).positions for corner in (body.actions.low, body.actions.high)])
    low, high = extremes.min(axis=0), extremes.max(axis=0)
    if len(beyond := np.argwhere(np.abs(samples.joints - (low + high) / 2) > 0.75 * (high - low))):
        index, joint = beyond[0]
        limits = f"far outside its range of {low[joint]:.3g} to {high[joint]:.3g}"
        raise samples.fault(
            index, f"joint {joint} is at {samples.joints[index, joint]:g}, {limits}. Angles are in radians."
        )


def _check_outcomes(path: Path, shown: Sequence[Demonstration], body: Puppet) -> None:
    """Outcomes in other units lie far from where the body ends up when it is led through the same movements."""
    rng, some = random_stream(0, "rehearsal"), shown[:: -(-len(shown) // _REHEARSED)]
    told = np.array([one.outcome for one in some])
    found = body.follow([one.trajectory for one in some], draw_seeds(len(some), rng))
    gaps = np.linalg.norm(told - found, axis=1)
    if np.isnan(gaps).all() or np.nanmedian(gaps) <= extent_of(found, body.rest):
        return
    movements = [body.trajectory(action) for action in body.actions.sample(_REHEARSED, rng)]
    extent = extent_of(found, body.rest, body.follow(movements, draw_seeds(_REHEARSED, rng)))
    if np.nanmedian(gaps) > 3 * extent > 0:
        worst = np.nanargmax(gaps)
        raise InputError(
            f"{path} gives the outcome ({point_text(told[worst], extent)}) for a movement that takes the body to "
            f"({point_text(found[worst], extent)}), and most others are as far off. Give outcomes in the body's units."
        )


def _durations(body: Mimic) -> tuple[float, float] | None:
    """Of the body's shortest and longest movement. None if it heeds only a movement's last pose."""
    ends = [body.trajectory(corner) for corner in (body.actions.low, body.actions.high)]
    shortest, longest = sorted(float(end.times[-1]) for end in ends)
    fits = [body.fit(Trajectory([0, longest], [end.positions[-1], ends[1].positions[-1]])) for end in ends]
    return None if shortest == longest and np.array_equal(fits[0], fits[1]) else (shortest, longest)


def _demonstration(samples: _Samples, rows: Indices, durations: tuple[float, float] | None) -> Demonstration:
    name, times = f'demonstration "{samples.names[rows[0]]}"', samples.times[rows]
    if len(rows) < 2:
        raise samples.fault(rows[0], f"{name} has one sample. A movement needs at least two.")
    if len(backwards := np.flatnonzero(np.diff(times) <= 0)):
        raise samples.fault(rows[backwards[0] + 1], f"time must rise within {name}.")
    trajectory = Trajectory(times - times[0], samples.joints[rows])
    if durations and not durations[0] / 4 <= (seconds := trajectory.times[-1]) <= durations[1] * 4:
        own = " to ".join(f"{duration:g}" for duration in sorted({*durations}))
        raise samples.fault(
            rows[-1], f"{name} lasts {seconds:g} s, but the body moves for {own} s. Times are in seconds."
        )
    given = rows[~np.isnan(samples.outcomes[rows]).all(axis=1)]
    if not len(given):
        raise samples.fault(rows[-1], f"{name} has no outcome. Give it in any one of its rows.")
    outcome = samples.outcomes[given[0]]
    if len(other := given[(samples.outcomes[given] != outcome).any(axis=1)]):
        raise samples.fault(
            other[0], f"{name} needs one whole outcome, but this one is partial or differs from an earlier row's."
        )
    return Demonstration(trajectory, outcome)
