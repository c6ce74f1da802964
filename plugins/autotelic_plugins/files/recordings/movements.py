"""Splits a recording into its movements, and cleans each."""

import logging
import math
from collections.abc import Iterator

import numpy as np
from attrs import frozen

from autotelic import Array, Indices, Trajectory
from autotelic_plugins.files.recordings.samples import Joints, Samples

MAX_SECONDS = 3600
_KEPT = 1000
"""The most samples of a movement that are kept. The run stores them with each demonstration."""
_JITTER = 0.05
"""Seconds by which messages may overtake each other."""
_STILL, _PAUSE = 0.005, 0.25
"""Standing still is staying within this share of the largest excursion, for this many seconds at least."""


@frozen(eq=False)
class Movement:
    """`outcome` is NaN where the file gives none."""

    samples: Samples
    name: str
    row: int
    """Its last."""
    trajectory: Trajectory
    outcome: Array

    @property
    def title(self) -> str:
        return _title(self.name)


def movements_in(samples: Samples, joints: Joints, shortest: float) -> Iterator[Movement]:
    """Trimming never leaves less than the body's `shortest` movement, which would stretch what is left."""
    for name, rows in _groups(samples).items():
        outcome = _outcome(samples, rows)
        times, positions = _ordered(samples, rows, _title(name), joints)
        if not samples.commands:
            positions = _within_turn(positions, joints)
            first, last = _moving(times, positions, shortest)
            kept = np.unique(np.linspace(first, last, _KEPT).round().astype(int))
            times, positions = times[kept], positions[kept]
        trajectory = Trajectory(times - times[0], positions, joints.names, joints.units)
        yield Movement(samples, name, int(rows[-1]), trajectory, outcome)


def _title(name: str) -> str:
    return f'demonstration "{name}"' if name else "the recording"


def _groups(samples: Samples) -> dict[str, Indices]:
    if not samples.names:
        return {"": np.arange(len(samples.times))}
    groups: dict[str, list[int]] = {}
    latest = ""
    for row, name in enumerate(samples.names):
        if not (latest := name or latest):  # Merged cells are saved as one value above blanks.
            raise samples.log.fault(row, "names no demonstration.")
        groups.setdefault(latest, []).append(row)
    return {name: np.array(rows) for name, rows in groups.items()}


def _outcome(samples: Samples, rows: Indices) -> Array:
    given = rows[~np.isnan(samples.outcomes[rows]).all(axis=1)]
    if len(given) and np.isnan(samples.outcomes[given[-1]]).any():
        raise samples.log.fault(given[-1], "has only a part of an outcome.")
    return np.asarray(samples.outcomes[(given if len(given) else rows)[-1]])


def _ordered(samples: Samples, rows: Indices, title: str, joints: Joints) -> tuple[Array, Array]:
    """One sample for each time. A joint that a row lacks, as where topics interleave, is taken from the rows around."""
    log, last = samples.log, rows[-1]
    rows = rows[~np.isnan(samples.positions[rows]).all(axis=1)]
    times, positions = samples.times[rows], samples.positions[rows]
    if len(timeless := rows[np.isnan(times)]):
        raise log.fault(timeless[0], "has no time.")
    if len(rows) < 2:
        raise log.fault(last, f"{title} has one sample. A movement needs at least two.")
    if len(back := np.flatnonzero(np.diff(times) < -_JITTER)) or not np.ptp(times):
        advice = "" if samples.names else ' If a new one begins here, add a column "demonstration".'
        raise log.fault(rows[back[0] + 1] if len(back) else last, f"time must rise within {title}.{advice}")
    _check_positions(samples, rows, joints)
    order = np.argsort(times, kind="stable")
    times, positions, moments = times[order], positions[order], np.unique(times)
    # No logger takes a second for each of many samples, and no one types waypoints that lie far apart.
    if np.median(np.diff(moments)) >= (1 if len(moments) > 50 else 10 if len(moments) > 2 else np.inf):
        raise log.fault(
            last,
            f"{title} lasts {np.ptp(moments):,.0f} s, with {len(moments):,} samples. If its times are not in seconds, "
            'say so in their heading, or like units = { time = "ms" }.',
        )
    columns = []
    for joint, column in zip(joints.names, positions.T, strict=True):
        if not (known := ~np.isnan(column)).any():
            raise log.fault(last, f"{title} has no position of {joint}.")
        if not known.all():
            logging.getLogger("autotelic").warning(f"{log.path.name}: empty cells are filled in from the rows around.")
        columns.append(np.interp(moments, times[known], column[known]))
    return moments, np.transpose(columns)


def _turning(joints: Joints) -> Array:
    """Which joints are hinges that go all the way round."""
    return np.asarray(joints.smooth & (np.array(joints.units) == "rad") & (joints.high - joints.low > math.tau - 1e-3))


def _check_positions(samples: Samples, rows: Indices, joints: Joints) -> None:
    """A movement may stray a little past what the body can do. Far past it, the units or the body are wrong."""
    low, high = joints.low, joints.high
    slack = np.where(_turning(joints), 1.6, 0.75) * (high - low)
    if len(beyond := np.argwhere(np.abs(samples.positions[rows] - (low + high) / 2) > slack)):
        row, joint = rows[beyond[0, 0]], beyond[0, 1]
        raise samples.log.fault(
            row,
            f"{joints.names[joint]} is at {samples.positions[row, joint]:g}, far outside its range of {low[joint]:.3g} "
            f'to {high[joint]:.3g}. If it is not in radians or metres, say so like units = {{ joints = "deg" }}, '
            'or "%" for -100 to 100 across the range.',
        )


def _within_turn(positions: Array, joints: Joints) -> Array:
    """A logger may wrap an angle, or count it from another turn than the one that the body keeps to."""
    turning, result = np.flatnonzero(_turning(joints)), positions.copy()
    angles, low, high = np.unwrap(positions[:, turning], 0.9 * math.tau, axis=0), joints.low, joints.high
    excess = angles[-1] - angles[-1].clip(low[turning], high[turning])
    result[:, turning] = angles - math.tau * np.sign(excess) * np.ceil(np.abs(excess) / math.tau - 0.002)
    return result


def _moving(times: Array, positions: Array, shortest: float) -> tuple[int, int]:
    """The first and the last sample of the part in which the robot moves."""
    tolerance = _STILL * np.ptp(positions, axis=0).max()
    left, arriving = (np.abs(positions - end).max(axis=1) > tolerance for end in positions[[0, -1]])
    first, last = max(int(left.argmax()) - 1, 0), min(len(times) - int(arriving[::-1].argmax()), len(times) - 1)
    first = first if times[first] - times[0] >= _PAUSE else 0
    last = last if times[-1] - times[last] >= _PAUSE else len(times) - 1
    return first, min(max(last, int(np.searchsorted(times, times[first] + shortest - 1e-9))), len(times) - 1)
