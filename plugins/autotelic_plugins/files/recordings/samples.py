"""A recording's numbers in the body's own joints and units."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np
from attrs import field, frozen

from autotelic import Array, Articulated, InputError, Mimic, Primitive
from autotelic_plugins.files.recordings.columns import COMMANDS, DEMONSTRATION, TIME, Columns
from autotelic_plugins.files.recordings.log import Log
from autotelic_plugins.files.units import factor
from autotelic_plugins.points import listed

_NO_POSITIONS = ("ctrl", "action", "choice")
_EPOCHS = ((1e17, 1e-9), (1e14, 1e-6), (1e11, 1e-3))
"""A time above each bound can only count nanoseconds, microseconds or milliseconds since 1970."""


@frozen
class Hints:
    """What a scenario says of its recordings. The teacher `repertoire` documents each."""

    columns: Mapping[str, str] = field(factory=dict)
    units: Mapping[str, str] = field(factory=dict)
    rate: float | None = None
    use_outcomes: bool = True
    verbatim: bool = False


@frozen(eq=False)
class Joints:
    """What a body's own movements tell of its joints."""

    names: Sequence[str]
    units: Sequence[str]
    low: Array
    high: Array
    primitive: Primitive | None

    @classmethod
    def of(cls, body: Mimic) -> "Joints":
        ends, count = [body.trajectory(corner) for corner in (body.actions.low, body.actions.high)], body.joint_count
        extremes, primitive = (
            np.vstack([end.positions for end in ends]),
            body.primitive if isinstance(body, Articulated) else None,
        )
        names, units = ends[0].joints or [f"joint_{n}" for n in range(count)], ends[0].units or [""] * count
        return cls(names, units, extremes.min(axis=0), extremes.max(axis=0), primitive)

    @property
    def smooth(self) -> bool:
        return self.primitive is not None and self.primitive.start is not None


@frozen(eq=False)
class Samples:
    """NaN stands where a row has no value."""

    log: Log
    names: Sequence[str]
    """Of each row's demonstration. Empty if the file is one demonstration."""
    times: Array
    positions: Array
    outcomes: Array
    used: Sequence[int]
    """The columns that were read."""
    commands: bool
    """Whether it holds commands, and no measured positions. One that stays the same is then no pause."""


def samples_of(log: Log, body: Mimic, joints: Joints, hints: Hints) -> Samples:
    columns = Columns(log, hints.columns)
    own, (time, fraction), name = _joint_columns(columns, joints, hints), columns.time(), columns.demonstration()
    results = columns.outcome([*body.axis_names], [*body.spaces]) if hints.use_outcomes else []
    results = [] if {*results} & {*own} else results  # A gantry's joints may be called x and y.
    commands = hints.verbatim or bool({*joints.units} & {*_NO_POSITIONS})
    if len(results) not in (0, len(body.rest)):
        raise log.fault(
            0,
            f"has {len(results)} outcome numbers, but the body has {len(body.rest)}: {listed(body.axis_names)}. "
            "To find outcomes on the model instead, set use_outcomes = false.",
        )
    positions = [_positions(log, column, joint, joints, hints) for joint, column in enumerate(own)]
    outcomes = [
        log.numbers(column, unit, _unit(hints, axis, "outcome", unit))
        for column, axis, unit in zip(results, body.axis_names, body.axis_units, strict=False)
    ]
    if hints.rate:
        times = np.arange(len(log)) / hints.rate
    elif time is None:
        raise log.fault(0, f"no column gives the time. Name one in `columns`, or set `rate`. {_headings(log)}")
    else:
        times = log.numbers(time, "s", _unit(hints, TIME, TIME, "s"))
        times = times * next((scale for bound, scale in _EPOCHS if np.fmax.reduce(times) > bound), 1)
        times = times if fraction is None else times + log.numbers(fraction, "s", "ns")
    used = [column for column in (*own, *results, time, fraction, name) if column is not None]
    found = np.transpose(outcomes) if outcomes else np.full((len(log), len(body.rest)), np.nan)
    return Samples(log, [] if name is None else log.labels(name), times, np.transpose(positions), found, used, commands)


def check_hints(hints: Hints, body: Mimic, joints: Joints) -> None:
    names = [TIME, *joints.names, *body.axis_names]
    for key, given, known in (
        ("columns", hints.columns, [DEMONSTRATION, *names]),
        ("units", hints.units, ["joints", "outcome", *names]),
    ):
        for pattern in given:
            if not any(name == pattern or fnmatchcase(name, pattern) for name in known):
                raise InputError(f'{key}: "{pattern}" is nothing that is read. Choose from: {listed(known, 20)}.')


def _joint_columns(columns: Columns, joints: Joints, hints: Hints) -> list[int]:
    log, named = columns.log, columns.by_name(joints.names)
    found, mapped = [column for column in named if column is not None], columns.maps(joints.names)
    numbered, stem = ([], "") if mapped else columns.by_number()
    commands = hints.verbatim or (stem in COMMANDS and len(numbered) == len(named))
    if len(numbered) == len(named) and (commands or len({*found}) < len(named)):
        found = numbered
        if joints.primitive and not (joints.primitive.in_order or commands):
            raise InputError(
                f"{log.path} numbers its joints, and the model's actuators are in another order than its joints. "
                f"Head the columns {listed(joints.names)}, or map them in `columns`."
            )
    elif (
        {*found} < {*numbered}
        and numbered[0] not in found
        and len(found) == len(named)
        and _counts_from_0(log, numbered)
    ):
        raise InputError(
            f'{log.path} counts its joints from 0, so "{log.headings[numbered[0]]}" may be {joints.names[0]} or '
            "another joint. Map the names in `columns`."
        )
    elif len({*found}) < len(named):
        missing = [joint for joint, column in zip(joints.names, named, strict=True) if column is None]
        count = f"has {len(numbered)} numbered joints, but the body has {len(named)}. It " if numbered else ""
        raise log.fault(
            0,
            f"{count}has no column for {listed(missing or joints.names, 4)}. {_headings(log)} Map names in `columns`, "
            "or drive fewer joints with the body's `actuators`.",
        )
    # An environment does not say what its actions are, so the plain layout may well hold them.
    forces = ("ctrl",) if stem == "joint" else _NO_POSITIONS
    motors = [joint for joint, unit in zip(joints.names, joints.units, strict=True) if unit in forces]
    if motors and not commands:
        raise InputError(
            f"{log.path} holds joint positions, but the commands of {listed(motors, 3)} are forces or the like. "
            "To track positions, set servos = true in a `mujoco` body. If the file holds commands, set verbatim = true."
        )
    return found


def _counts_from_0(log: Log, numbered: Sequence[int]) -> bool:
    return re.findall(r"\d+", log.headings[numbered[0]])[-1:] == ["0"]


def _positions(log: Log, column: int, joint: int, joints: Joints, hints: Hints) -> Array:
    """LeRobot may give them in "%": from -100 to 100 across a joint's range."""
    name, target, low, high = joints.names[joint], joints.units[joint], joints.low[joint], joints.high[joint]
    if _hinted(hints, name, "joints") == "%":
        return np.asarray((low + high) / 2 + log.numbers(column, target, target) * (high - low) / 200)
    return log.numbers(column, target, _unit(hints, name, "joints", target))


def _hinted(hints: Hints, name: str, group: str) -> str | None:
    own = [unit for pattern, unit in hints.units.items() if name == pattern or fnmatchcase(name, pattern)]
    return own[-1] if own else hints.units.get(group)


def _unit(hints: Hints, name: str, group: str, target: str) -> str | None:
    if (unit := _hinted(hints, name, group)) is not None and factor(unit, target) is None:
        raise InputError(f'units: "{unit}" cannot be converted to the unit of {name}, which is {target or "unknown"}.')
    return unit


def _headings(log: Log) -> str:
    return f"Its columns are {listed([f'{heading:.50}' for heading in log.headings if heading], 10)}."
