"""The movement primitive of SGIM: a few positions per joint, blended smoothly in time, and a duration."""

import numpy as np
from attrs import frozen

from autotelic import Array, Box, Trajectory

SAMPLES = 31
"""How many samples a trajectory has when the primitive writes or reads one."""


def blend(phases: Array, knots: int) -> Array:
    """Normalised Gaussian weights of evenly spaced knots, (..., knots). Their width is 0.6 of the spacing."""
    offsets = np.subtract.outer(np.arange(knots), phases * (knots - 1))  # Knots come first, which is quicker to sum.
    weights = np.exp(offsets * offsets * (-0.5 / 0.6**2))
    weights /= weights.sum(axis=0)
    return np.asarray(weights.transpose(*range(1, weights.ndim), 0))


def resample(trajectory: Trajectory, phases: Array) -> Array:
    """The positions at these shares of a trajectory's duration, (phases, joints)."""
    times = phases * trajectory.times[-1]
    return np.column_stack([np.interp(times, trajectory.times, joint) for joint in trajectory.positions.T])


@frozen
class Primitive:
    """An action is in [-1, 1]: `knots` positions for the first joint, then for the next, and last the duration.

    If `shortest` equals `longest`, there is no duration to choose, and the action has none.
    """

    ranges: Box
    shortest: float
    longest: float
    knots: int = 4

    @property
    def actions(self) -> Box:
        return Box.unit(self.width)

    @property
    def width(self) -> int:
        return self.ranges.dimensions * self.knots + (self.shortest < self.longest)

    def durations(self, actions: Array) -> Array:
        seconds = self.shortest + (actions[..., -1] + 1) / 2 * (self.longest - self.shortest)
        return np.maximum(seconds, self.shortest / 10)  # Noise may push an action past its bounds.

    def positions(self, actions: Array, phases: Array) -> Array:
        """Joint positions (n, steps, joints) at `phases` (n, steps)."""
        values = (
            actions[:, : self.ranges.dimensions * self.knots].reshape(len(actions), -1, self.knots).transpose(0, 2, 1)
        )
        return self.ranges.centre + self.ranges.span / 2 * (blend(phases, self.knots) @ values)

    def phases(self, durations: Array, times: Array) -> Array:
        """How far each movement has come at `times`, (n, times). After its end it holds its last position."""
        return np.minimum(times / durations[:, None], 1)

    def trajectory(self, action: Array) -> Trajectory:
        phases = np.linspace(0, 1, SAMPLES)
        return Trajectory(phases * self.durations(action), self.positions(action[None], phases[None])[0])

    def fit(self, trajectory: Trajectory) -> Array:
        """Take the duration, then fit each joint's knots by bounded least squares."""
        from scipy.optimize import lsq_linear  # Slow to import, and only imitation needs it.

        phases = np.linspace(0, 1, SAMPLES)
        weights = blend(phases, self.knots)
        targets = (resample(trajectory, phases) - self.ranges.centre) / (self.ranges.span / 2)
        knots = np.linalg.lstsq(weights, targets)[0].T
        for joint in np.flatnonzero(np.abs(knots).max(axis=1) > 1):
            knots[joint] = lsq_linear(weights, targets[:, joint], (-1, 1), method="bvls").x
        duration = 2 * (trajectory.times[-1] - self.shortest) / (self.longest - self.shortest or 1) - 1
        return self.actions.clip(np.append(knots, duration)[: self.width])
