"""The movement behind an action, as a robot's controller wants it."""

from attrs import evolve

from autotelic.api.abilities import Articulated, Mimic
from autotelic.api.arrays import Array
from autotelic.api.errors import InputError
from autotelic.api.primitives import Primitive, ticks
from autotelic.api.records import Trajectory

RATE = 100.0
"""Samples per second, by default."""


def trajectory_of(mover: object, action: Array, rate: float) -> Trajectory:
    """`mover` is a body or its primitive. A body that has none is taken to go straight between its own samples."""
    if isinstance(primitive := mover.primitive if isinstance(mover, Articulated) else mover, Primitive):
        return primitive.trajectory(action, rate)
    if not isinstance(mover, Mimic):
        raise InputError("This body has no joints, so an action has no trajectory.")
    path = mover.trajectory(action)
    times, joints = ticks(path.times[-1], rate), path.joints or [f"joint_{n}" for n in range(mover.joint_count)]
    return evolve(path, times=times, positions=path.at(times), joints=joints)
