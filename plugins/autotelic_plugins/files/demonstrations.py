"""Recordings as demonstrations that fit a body. docs/reference/files.md gives the layouts."""

import csv
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from attrs import evolve

from autotelic import (
    Array,
    Demonstration,
    InputError,
    Mimic,
    Primitive,
    Puppet,
    Trajectory,
    draw_seeds,
    random_stream,
    tracked,
)
from autotelic_plugins.files.cells import name_of
from autotelic_plugins.files.made_for import differences
from autotelic_plugins.files.recordings.columns import is_known
from autotelic_plugins.files.recordings.formats import read_log, recordings_in
from autotelic_plugins.files.recordings.movements import MAX_SECONDS, Movement, movements_in
from autotelic_plugins.files.recordings.samples import Hints, Joints, check_hints, samples_of
from autotelic_plugins.points import extent_of, listed, point_text

_REHEARSED = 8
"""Of a file that was made for the body, the demonstrations that it is led through to check their outcomes."""
_FAR = 0.1
"""A share of the extent of the body's outcomes."""
_TEMPO = 1.25
"""An imitation that is faster or slower than its demonstration by more than this factor is reported."""


def read_demonstrations(path: Path, body: Mimic, hints: Hints | None = None) -> dict[str, Demonstration]:
    """Every demonstration in a file or folder, checked against `body`, by its file and its name there."""
    hints, joints = hints or Hints(), Joints.of(body)
    durations = _durations(body, joints.primitive)
    check_hints(hints, body, joints)
    names = {name_of(name) for name in (*joints.names, *hints.columns.values())}
    found, layouts = {}, set()
    for file in tracked(recordings_in(path), "reading recordings"):
        log = read_log(file, lambda headings: sum(is_known(heading, names) for heading in headings))
        if changed := differences(log.notes, body):
            raise InputError(
                f"{file.name} holds demonstrations made for another body: {'; '.join(changed)}. Make new ones with "
                "`autotelic remake SCENARIO --to FOLDER` and the same --set options, and name one of its files here."
            )
        verbatim = hints.verbatim or "made for:" in log.notes
        samples = samples_of(log, body, joints, evolve(hints, verbatim=verbatim))
        if tuple(log.headings) not in layouts:  # A folder's files are mostly alike.
            layouts.add(tuple(log.headings))
            log.tell_what_is_left_out(samples.used)
        movements = [*movements_in(samples, joints, durations[0] if durations else 0)]
        for movement in movements:
            _check_duration(movement, None if joints.smooth else durations)
        outcomes = _outcomes(movements, body, _REHEARSED if verbatim else len(movements))
        for movement, outcome in zip(movements, outcomes, strict=True):
            place = file.name if file == path else file.relative_to(path).as_posix()
            found[f"{place}: {movement.name}" if movement.name else place] = Demonstration(movement.trajectory, outcome)
    shown = {name: one for name, one in found.items() if not np.isnan(one.outcome).any()}
    if missed := [name for name in found if name not in shown]:
        cause = f"the body has no outcome when it is led through {listed(missed, 3)}, as after a forbidden contact."
        if not shown:
            raise InputError(f"{path}: {cause}")
        _tell(f"{path.name}: {cause} They are left out.")
    if durations and not verbatim:
        _tell_tempo(path, shown, body)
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


def _durations(body: Mimic, primitive: Primitive | None) -> tuple[float, float] | None:
    """Of the body's shortest and longest movement. None if it heeds only a movement's last pose, and takes no time."""
    if primitive:
        return primitive.shortest, primitive.longest
    ends = [body.trajectory(corner) for corner in (body.actions.low, body.actions.high)]
    shortest, longest = sorted(float(end.times[-1]) for end in ends)
    fits = [body.fit(Trajectory([0, longest], [end.positions[-1], ends[1].positions[-1]])) for end in ends]
    return None if shortest == longest and np.array_equal(fits[0], fits[1]) else (shortest, longest)


def _check_duration(movement: Movement, durations: tuple[float, float] | None) -> None:
    """Where speed decides the outcome, a movement at a very different tempo is another movement."""
    seconds, fault = movement.trajectory.times[-1], movement.samples.log.fault
    advice = 'If its times are not in seconds, say so like units = { time = "ms" }.'
    if durations and not durations[0] / 4 <= seconds <= durations[1] * 4:
        own = " to ".join(f"{duration:g}" for duration in sorted({*durations}))
        raise fault(movement.row, f"{movement.title} lasts {seconds:g} s, but the body moves for {own} s. {advice}")
    if seconds > MAX_SECONDS:
        raise fault(movement.row, f"{movement.title} lasts {seconds:,.0f} s, and the limit is {MAX_SECONDS}. {advice}")


def _outcomes(movements: Sequence[Movement], body: object, checked: int) -> Array:
    """Where the file gives none, the body is led through the movement. Where it does, some are `checked` that way."""
    told = np.array([movement.outcome for movement in movements])
    lacking = np.isnan(told[:, 0])
    if not isinstance(body, Puppet):
        for movement in (movements[row] for row in np.flatnonzero(lacking).tolist()):
            raise movement.samples.log.fault(
                movement.row, f"{movement.title} has no outcome, and there is no model to find it on. Give it in a row."
            )
        return told
    rng, rows = random_stream(0, "rehearsal"), np.arange(len(told))
    rows = rows[lacking | (rows % -(-len(rows) // checked) == 0)]
    found = np.full_like(told, np.nan)
    found[rows] = body.follow([movements[row].trajectory for row in rows], draw_seeds(len(rows), rng))
    gaps, path = np.linalg.norm(told - found, axis=1), movements[0].samples.log.path
    if (gaps > _FAR * extent_of(found, body.rest)).any():
        others = [body.trajectory(action) for action in body.actions.sample(_REHEARSED, rng)]
        extent, worst = (
            extent_of(found, body.rest, body.follow(others, draw_seeds(_REHEARSED, rng))),
            int(np.nanargmax(gaps)),
        )
        example = (
            f"gives the outcome ({point_text(told[worst], extent)}) for {movements[worst].title}, which takes the body "
            f"to ({point_text(found[worst], extent)})"
        )
        if np.nanmedian(gaps) > 3 * extent > 0:
            raise InputError(
                f"{path} {example}, and most others are as far off. Give outcomes in the body's units, or say theirs "
                'like units = { outcome = "mm" }. To find them on the model instead, set use_outcomes = false.'
            )
        if gaps[worst] > _FAR * extent and len(rows) == len(told):
            _tell(f"{path.name} {example}. The joints' order or the outcome's frame may differ from the model's.")
    return np.where(lacking[:, None], found, told)


def _tell_tempo(path: Path, shown: dict[str, Demonstration], body: Mimic) -> None:
    times = {
        name: (one.trajectory.times[-1], body.trajectory(body.fit(one.trajectory)).times[-1])
        for name, one in shown.items()
    }
    if unlike := [name for name, pair in times.items() if max(pair) > _TEMPO * min(pair)]:
        example = "{} lasts {:.3g} s, and its imitation {:.3g} s".format(unlike[0], *times[unlike[0]])
        _tell(f"{path.name}: {len(unlike)} of {len(shown)} demonstrations are imitated at another tempo. {example}.")


def _tell(text: str) -> None:
    logging.getLogger("autotelic").warning(text)
