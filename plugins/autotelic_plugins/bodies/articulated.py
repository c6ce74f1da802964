"""The base of the bodies that move by a primitive, and can so imitate a trajectory."""

import numpy as np
from attrs import define, field

from autotelic import Array, Articulated, Body, Box, Mimic, Primitive, Trajectory

DEFAULT_SPEED = 1.0
"""In rad/s or m/s, where neither a scenario nor a file gives a limit. Collaborative arms allow a little more."""


def fitted(primitive: Primitive, trajectory: Trajectory) -> Array:
    """Take the duration, then fit each joint's values by bounded least squares, at equal phases.

    A movement that comes to rest ends where the trajectory does, since that decides its outcome.
    """
    from scipy.optimize import lsq_linear  # Slow to import, and only imitation needs it.

    ranges, phases = primitive.ranges, primitive.phases
    weights, positions = primitive.weights(phases), trajectory.at(phases * trajectory.times[-1])
    targets, last = (positions - ranges.centre) / (ranges.span / 2), np.empty((ranges.dimensions, 0))
    if primitive.start is not None:
        last = targets[-1:].T.clip(-1, 1)
        first = (primitive.start - ranges.centre) / (ranges.span / 2)
        targets = targets - np.outer(1 - weights.sum(axis=1), first) - np.outer(weights[:, -1], last)
        weights = weights[:, :-1]
    values = np.linalg.lstsq(weights, targets)[0].T
    for joint in np.flatnonzero((np.abs(values) > 1).any(axis=1)):
        values[joint] = lsq_linear(weights, targets[:, joint], (-1, 1), method="bvls").x
    duration = 2 * (trajectory.times[-1] - primitive.shortest) / (primitive.longest - primitive.shortest or 1) - 1
    box = primitive.actions
    return box.clip(np.append(np.hstack([values, last]), duration)[: box.dimensions])


@define
class PrimitiveBody(Body, Articulated, Mimic):
    """A subclass sets `_primitive`."""

    _primitive: Primitive = field(init=False)

    @property
    def primitive(self) -> Primitive:
        return self._primitive

    @property
    def actions(self) -> Box:
        return self._primitive.actions

    @property
    def joint_count(self) -> int:
        return self._primitive.ranges.dimensions

    def fit(self, trajectory: Trajectory) -> Array:
        return fitted(self._primitive, trajectory)

    def trajectory(self, action: Array) -> Trajectory:
        return self._primitive.trajectory(action)
