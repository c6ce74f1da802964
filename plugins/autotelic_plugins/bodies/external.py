"""A robot that lives outside this program."""

from collections.abc import Sequence

import numpy as np
from attrs import define, field

from autotelic import (
    REQUIRED,
    Array,
    Articulated,
    Body,
    Box,
    Delegated,
    Indices,
    InputError,
    Mimic,
    Primitive,
    Trajectory,
    Trials,
    parameter,
)
from autotelic_plugins.bodies.articulated import DEFAULT_SPEED, fitted
from autotelic_plugins.files.units import factor

_ABSENT = '"external" stands for a real robot, which only a Python program can move, through AskTell.'


@define
class External(Body, Articulated, Mimic, Delegated):
    """A real robot, which `AskTell` drives. With `joints`, an action is a smooth movement, and otherwise a pose."""

    low: list[float] = parameter(REQUIRED, "The lowest value of each joint or action.", at_least=-1e12, at_most=1e12)
    high: list[float] = parameter(REQUIRED, "The highest value of each joint or action.", at_least=-1e12, at_most=1e12)
    at_rest: list[float] = parameter(REQUIRED, "The outcome of doing nothing.", at_least=-1e12, at_most=1e12)
    outcome_unit: str = parameter("", 'The unit of an outcome\'s numbers, like "m", to which files are converted.')
    joints: list[str] | None = parameter(None, "The joints' names, as the robot and its logs call them.")
    units: list[str] | None = parameter(None, 'The unit of each joint, like "deg" or "m". By default "rad".')
    start: list[float] | None = parameter(None, "The position of each joint in which every movement begins.")
    duration: float = parameter(
        1.0, "Seconds that a movement lasts. It takes longer if it would be too fast.", above=0, at_most=600
    )
    max_speed: float | list[float] | None = parameter(
        None, "Of all joints or of each, in their units per second. By default, 1 rad/s or 1 m/s.", above=0
    )
    knots: int = parameter(
        1, "Values per joint, evenly spaced in time. With 1, it goes straight to a pose.", at_least=1, at_most=100
    )
    context: list[str] = parameter([], "A name for each number that is seen before a movement, and given to `ask`.")
    _primitive: Primitive | None = field(init=False, default=None)

    def __attrs_post_init__(self) -> None:
        if not 0 < len(self.low) == len(self.high) or (np.array(self.low) >= self.high).any():
            raise InputError("low and high must have one number for each action, with low below high.")
        if not self.at_rest:
            raise InputError("at_rest must have one number for each outcome.")
        if self.joints is not None:
            self._primitive = self._described(self.joints, Box(self.low, self.high))
        elif self.units or self.start or self.max_speed or self.knots > 1:
            raise InputError("joints must name the joints, since units, start, max_speed and knots describe them.")

    @property
    def actions(self) -> Box:
        return self._primitive.actions if self._primitive else Box(self.low, self.high)

    @property
    def rest(self) -> Array:
        return np.array(self.at_rest)

    @property
    def axis_units(self) -> Sequence[str]:
        return [self.outcome_unit] * len(self.at_rest)

    @property
    def context_names(self) -> Sequence[str]:
        return self.context

    @property
    def primitive(self) -> Primitive | None:
        return self._primitive

    @property
    def joint_count(self) -> int:
        return len(self.low)

    @property
    def without_caller(self) -> str:
        return _ABSENT

    def fit(self, trajectory: Trajectory) -> Array:
        return fitted(self._primitive, trajectory) if self._primitive else self.actions.clip(trajectory.positions[-1])

    def trajectory(self, action: Array) -> Trajectory:
        return self._primitive.trajectory(action) if self._primitive else Trajectory([0, self.duration], [action] * 2)

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        raise InputError(f"{_ABSENT} Skill.suggest gives the learned actions without trying them.")

    def _described(self, joints: list[str], ranges: Box) -> Primitive:
        count = ranges.dimensions
        units = self.units or ["rad"] * count
        speeds = self.max_speed or [DEFAULT_SPEED * (factor("rad", u) or factor("m", u) or 1) for u in units]
        speeds = speeds if isinstance(speeds, list) else [speeds] * count
        for key, values in {
            "joints": {*joints},
            "units": units,
            "start": self.start or (),
            "max_speed": speeds,
        }.items():
            if len(values) != count or len(joints) != count:
                raise InputError(f"{key} must have {count} {'different ' * (key == 'joints')}items, like low and high.")
        if not ranges.contains(start := np.array(self.start)):
            raise InputError("start must lie between low and high.")
        return Primitive(ranges, self.duration, self.duration, self.knots, start, np.array(speeds), joints, units)
