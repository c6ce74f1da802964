"""Files of demonstrations, as CSV or NPZ: one row per sample. docs/demonstrations.md gives the layout."""

import csv
import zipfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from attrs import frozen

from autotelic import Array, Demonstration, Indices, InputError, Mimic, Trajectory
from autotelic_plugins.files.made_for import differences
from autotelic_plugins.files.spreadsheet import MAX_BYTES, read_sheet

MAX_SAMPLES = 500_000
_KEYS = ("demonstration", "time", "joints", "outcome")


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
    durations = sorted(float(body.trajectory(corner).times[-1]) for corner in (body.actions.low, body.actions.high))
    return [_demonstration(samples, np.array(rows), durations) for rows in groups.values()]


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
                outcome = [f"{value:.6g}" if index == len(table) else "" for value in shown.outcome]
                writer.writerow([number, *(f"{value:.6g}" for value in sample), *outcome])


def _refuse_if_stale(path: Path, notes: str, body: Mimic) -> None:
    if changed := differences(notes, body):
        raise InputError(
            f"{path.name} holds demonstrations made for another body: {'; '.join(changed)}. Make new ones with "
            "`autotelic remake SCENARIO --to FOLDER` and the same --set options, and name one of its files here."
        )


def _read_csv(path: Path, body: Mimic) -> _Samples:
    sheet = read_sheet(path, r"demonstration|demo|time|t|(joint|outcome)_\d+", MAX_SAMPLES)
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
    names: list[str] = []
    for row, cells in sheet.rows:
        given = cells[name[0]] if name[0] < len(cells) else ""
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
        times, joints, outcomes = (np.asarray(array, dtype=float) for array in (times, joints, outcomes))
    except (OSError, ValueError, KeyError, TypeError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}. Expected the arrays {expected}.") from None
    found = (names, times, joints, outcomes)
    if [array.ndim for array in found] != [1, 1, 2, 2] or len({len(array) for array in found}) > 1 or not len(times):
        raise InputError(f"{path} has arrays of the shapes {[array.shape for array in found]}. Expected {expected}.")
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


def _demonstration(samples: _Samples, rows: Indices, durations: Sequence[float]) -> Demonstration:
    name, times = f'demonstration "{samples.names[rows[0]]}"', samples.times[rows]
    if len(rows) < 2:
        raise samples.fault(rows[0], f"{name} has one sample. A movement needs at least two.")
    if len(backwards := np.flatnonzero(np.diff(times) <= 0)):
        raise samples.fault(rows[backwards[0] + 1], f"time must rise within {name}.")
    (shortest, longest), seconds = durations, times[-1] - times[0]
    if shortest < longest and not shortest / 4 <= seconds <= longest * 4:
        raise samples.fault(
            rows[-1],
            f"{name} lasts {seconds:g} s, but the body moves for {shortest:g} to {longest:g} s. Times are in seconds.",
        )
    given = rows[~np.isnan(samples.outcomes[rows]).all(axis=1)]
    if not len(given):
        raise samples.fault(rows[-1], f"{name} has no outcome. Give it in any one of its rows.")
    outcome = samples.outcomes[given[0]]
    if len(other := given[(samples.outcomes[given] != outcome).any(axis=1)]):
        raise samples.fault(
            other[0], f"{name} needs one whole outcome, but this one is partial or differs from an earlier row's."
        )
    return Demonstration(Trajectory(times - times[0], samples.joints[rows]), outcome)
