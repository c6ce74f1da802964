"""What is watched for during a movement: the moment at which its outcome is read, and contacts that spoil it."""

from typing import Literal

import mujoco
import numpy as np
from attrs import frozen

from autotelic import Array, InputError, Mask
from autotelic_plugins.bodies.models.outcomes import OBJECT, SENSOR

Direction = Literal["either", "down", "up"]


@frozen(eq=False)
class Events:
    """Each is a signal: a weighted sum of the sensors, with weights (sensor data,). An event is its change of sign."""

    ending: Array | None = None
    level: float = 0.5
    direction: Direction = "up"
    interpolated: bool = False
    forbidden: Array | None = None
    """A count of contacts."""

    def crossings(self, sensed: Array) -> tuple[Mask, Array]:
        """Between which steps of `sensed` (n, steps, sensor data) the ending happens, and how far between them."""
        assert self.ending is not None
        signal = np.nan_to_num(sensed) @ self.ending - self.level
        before, after = signal[:, :-1], signal[:, 1:]
        down, up = (before > 0) & (after <= 0), (before < 0) & (after >= 0)
        crossed = {"down": down, "up": up, "either": down | up}[self.direction]
        shares = np.divide(before, before - after, out=np.ones_like(before), where=crossed & self.interpolated)
        return crossed, shares


def add_height_sensor(spec: mujoco.MjSpec, sensor: str) -> str:
    """One of the position of what `sensor` senses."""
    own = spec.sensor(sensor)
    if own.objtype not in (OBJECT.mjOBJ_SITE, OBJECT.mjOBJ_XBODY, OBJECT.mjOBJ_BODY, OBJECT.mjOBJ_GEOM):
        raise InputError("at_height needs an outcome that belongs to a site, body or geom.")
    spec.add_sensor(name="height of the outcome", type=SENSOR.mjSENS_FRAMEPOS, objtype=own.objtype, objname=own.objname)
    return "height of the outcome"


def signal(model: mujoco.MjModel, weights: dict[str, float]) -> Array:
    """The weights (sensor data,) that sum the last number of each of these sensors."""
    row = np.zeros(model.nsensordata)
    for name, weight in weights.items():
        row[model.sensor(name).adr[0] + model.sensor(name).dim[0] - 1] = weight
    return row
