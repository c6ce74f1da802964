"""Movement primitives: how the few numbers of an action become commands over time."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import Factory, asdict, field, frozen
from attrs.converters import optional

from autotelic.api.arrays import Array, Box, sealed
from autotelic.api.errors import InputError
from autotelic.api.records import Trajectory

MAX_RATE = 10_000
_HEADROOM = 0.95
"""The share of a speed limit that commands use. The rest is for a servo that lags and then catches up."""


def ticks(duration: float, rate: float) -> Array:
    """Times from 0 at `rate` per second, up to the first that is not before `duration`."""
    if not 0 < rate <= MAX_RATE:
        raise InputError(f"rate must be above 0 and at most {MAX_RATE:,} samples per second, not {rate:g}.")
    return np.arange(math.ceil(duration * rate - 1e-9) + 1) / rate


def blend(phases: Array, knots: int) -> Array:
    """Normalised Gaussian weights of evenly spaced knots, (..., knots). Their width is 0.6 of the spacing."""
    offsets = np.subtract.outer(np.arange(knots), phases * (knots - 1))  # Knots come first, which is quicker to sum.
    weights = np.exp(offsets * offsets * (-0.5 / 0.6**2))
    weights /= weights.sum(axis=0)
    return np.asarray(weights.transpose(*range(1, weights.ndim), 0))


def minimum_jerk(phases: Array) -> Array:
    """10s³ − 15s⁴ + 6s⁵, which goes from 0 to 1 with no speed or acceleration at either end."""
    return phases * phases * phases * (10 + phases * (6 * phases - 15))


def submovements(phases: Array, knots: int) -> Array:
    """The phase of each of `knots` submovements, (..., knots). Each begins when the one before is half done."""
    return np.clip(np.subtract.outer(phases * (knots + 1), np.arange(knots)) / 2, 0, 1)


@frozen(eq=False)
class Primitive:
    """An action is in [-1, 1]: `knots` values for the first joint, then for the next, and last the duration.

    Without a `start`, the values are blended by Gaussians, as in the SGIM paper. With one, they are the targets of
    overlapping minimum-jerk submovements, so the movement leaves `start` and ends on the last value, both at rest.

    Args:
        ranges: What each joint's values span.
        shortest: Seconds. If it equals `longest`, there is no duration to choose, and the action has none.
        longest: Seconds.
        knots: Values per joint.
        start: The commands before the movement, (joints,).
        speeds: The limit of each joint's speed, (joints,). A movement from `start` takes longer where it must.
        joints: A name for each. By default joint_0, joint_1, ...
        units: Like "rad" or "m" where a command is a position, "ctrl" where it is not, "action" or the whole
            number "choice" where an environment decides what it means, and "" where it is unknown.
        in_order: Whether the joints are in the robot's own order, so that a log may give them by number.
        steps: For an environment that does not say how long a step takes: how many a movement has.

    >>> primitive = Primitive(Box([-2], [2]), 1, 1, knots=1, start=[0.5], joints=["elbow"])
    >>> primitive.trajectory(np.array([1.0]), rate=2).positions.ravel()
    array([0.5 , 1.25, 2.  ])
    """

    ranges: Box
    shortest: float
    longest: float
    knots: int = 4
    start: Array | None = field(default=None, converter=optional(sealed))
    speeds: Array | None = field(default=None, converter=optional(sealed))
    joints: Sequence[str] = Factory(lambda self: [f"joint_{n}" for n in range(self.ranges.dimensions)], True)
    units: Sequence[str] = Factory(lambda self: [""] * self.ranges.dimensions, True)
    in_order: bool = True
    steps: int | None = None

    @property
    def actions(self) -> Box:
        """The actions that it accepts."""
        return Box.unit(self.ranges.dimensions * self.knots + (self.shortest < self.longest))

    @property
    def bounds(self) -> Box:
        """The limits of the commands: the ranges, and the way into them from a start that lies outside."""
        if self.start is None:
            return self.ranges
        return Box(np.minimum(self.ranges.low, self.start), np.maximum(self.ranges.high, self.start))

    @property
    def phases(self) -> Array:
        """Evenly spaced from 0 to 1, and just enough to show a movement's shape."""
        return np.linspace(0, 1, max(31, 3 * self.knots + 1))

    def weights(self, phases: Array) -> Array:
        """The share of each knot's value in the command at `phases`, (..., knots). `start` has what is left of 1."""
        if self.start is None:
            return blend(phases, self.knots)
        return -np.diff(minimum_jerk(submovements(phases, self.knots)), append=0)

    def durations(self, actions: Array) -> Array:
        """The seconds that each of `actions` (n, action dimensions) takes."""
        seconds = self.shortest + (actions[:, -1] + 1) / 2 * (self.longest - self.shortest)
        seconds = np.maximum(seconds, self.shortest / 10)  # Noise may push an action past its bounds.
        if self.speeds is None or self.start is None:
            return seconds
        phases = submovements(np.linspace(0, 1, 16 * (self.knots + 1) + 1), self.knots)
        rates = 15 * (self.knots + 1) * (phases * (1 - phases)) ** 2  # Of minimum_jerk, by the whole movement's phase.
        peaks = np.abs(rates @ self._strides(actions, self.start)).max(axis=1)
        return np.asarray(np.maximum(seconds, (peaks / self.speeds).max(axis=1) / _HEADROOM))

    def positions(self, actions: Array, phases: Array) -> Array:
        """The commands (n, steps, joints) at `phases` (n, steps), which run from 0 to 1."""
        if self.start is None:
            return self.ranges.centre + self.ranges.span / 2 * (blend(phases, self.knots) @ self._values(actions))
        return self.start + minimum_jerk(submovements(phases, self.knots)) @ self._strides(actions, self.start)

    def trajectory(self, action: Array, rate: float | None = None) -> Trajectory:
        """One action's movement at `phases` or, for a controller, with `rate` samples per second or one per step."""
        duration = self.durations(action[None])[0]
        if rate is None:
            commands = self.positions(action[None], self.phases[None])[0]
            return Trajectory(self.phases * duration, commands, self.joints, self.units)
        times = np.arange(self.steps, dtype=float) if self.steps else ticks(duration, rate)
        phases = np.linspace(0, 1, self.steps) if self.steps else np.minimum(times / duration, 1)
        commands = self.bounds.clip(self.positions(action[None], phases[None])[0])  # Rounding may pass a limit.
        commands = np.where(np.array(self.units) == "choice", commands.round(), commands)
        return Trajectory(times, commands, self.joints, self.units, timed=not self.steps)

    def as_plain(self) -> dict[str, Any]:
        """As lists and text, which `from_plain` reads."""
        values = asdict(self, recurse=False) | {"ranges": np.array([self.ranges.low, self.ranges.high])}
        return {name: np.asarray(value).tolist() for name, value in values.items()}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Primitive":
        """The primitive that `as_plain` described."""
        values: dict[str, Any] = plain | {"ranges": Box(*plain["ranges"])}
        return cls(**values)

    def _values(self, actions: Array) -> Array:
        """(n, knots, joints)"""
        count = self.ranges.dimensions * self.knots
        return actions[:, :count].reshape(len(actions), -1, self.knots).transpose(0, 2, 1)

    def _strides(self, actions: Array, start: Array) -> Array:
        """How far each submovement goes, (n, knots, joints)."""
        targets = self.ranges.centre + self.ranges.span / 2 * self._values(actions)
        return np.diff(targets - start, axis=1, prepend=0)
