"""The moment at which a movement's outcome is read: when two things touch, or when something crosses a height."""

from typing import Literal

import numpy as np
from attrs import frozen

from autotelic import Array, InputError, Mask
from autotelic_plugins.bodies.models.contacts import Contacts
from autotelic_plugins.bodies.models.outcomes import OBJECT, SENSOR
from autotelic_plugins.bodies.models.robot import Robot

Direction = Literal["either", "down", "up"]


@frozen(eq=False)
class Touch:
    """The first step at which a pair is in contact that was not at the step before."""

    contacts: Contacts

    def crossings(self, sensed: Array) -> tuple[Mask, Array]:
        """Between which steps of `sensed` (n, steps, sensor data) it happens, and how far between them."""
        touching = np.asarray(self.contacts.made(sensed).any(axis=2))
        crossed = touching[:, 1:] & ~touching[:, :-1]
        return crossed, np.ones(crossed.shape)


@frozen(eq=False)
class Crossing:
    """The moment at which one column of the sensor data crosses a height."""

    column: int
    height: float
    direction: Direction

    @classmethod
    def sensing(cls, robot: Robot, sensor: str, height: float, direction: Direction) -> "Crossing":
        """Add a sensor for the position of what `sensor` senses."""
        own = robot.spec.sensor(sensor)
        if own.objtype not in (OBJECT.mjOBJ_SITE, OBJECT.mjOBJ_XBODY, OBJECT.mjOBJ_BODY, OBJECT.mjOBJ_GEOM):
            raise InputError("at_height needs an outcome that belongs to a site, body or geom.")
        robot.spec.add_sensor(type=SENSOR.mjSENS_FRAMEPOS, objtype=own.objtype, objname=own.objname)
        robot.compile()
        return cls(robot.model.nsensordata - 1, height, direction)

    def crossings(self, sensed: Array) -> tuple[Mask, Array]:
        """Between which steps of `sensed` (n, steps, sensor data) it happens, and how far between them."""
        above = np.nan_to_num(sensed[..., self.column]) - self.height
        before = above[:, :-1]
        after = above[:, 1:]
        down = (before > 0) & (after <= 0)
        up = (before < 0) & (after >= 0)
        crossed = {"down": down, "up": up, "either": down | up}[self.direction]
        return crossed, np.divide(before, before - after, out=np.ones_like(before), where=crossed)
