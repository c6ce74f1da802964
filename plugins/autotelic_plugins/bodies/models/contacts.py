"""Sensors that tell when two parts of a model touch, or come too near each other."""

from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np
from attrs import frozen

from autotelic import Array, Indices, InputError, Mask, hint
from autotelic_plugins.bodies.models.chains import subtree
from autotelic_plugins.bodies.models.outcomes import OBJECT, SENSOR
from autotelic_plugins.bodies.models.robot import Robot

_COUNT_AND_DISTANCE = 1 << int(mujoco.mjtConDataField.mjCONDATA_FOUND) | 1 << int(mujoco.mjtConDataField.mjCONDATA_DIST)
_NEAREST = 1
"""A contact sensor's `reduce` for the contact of least distance."""


class Part(NamedTuple):
    """A geom, a body with its own geoms, or (as an XBODY) a body with all that hangs from it."""

    kind: mujoco.mjtObj
    number: int

    def geoms(self, model: mujoco.MjModel) -> Mask:
        if self.kind == OBJECT.mjOBJ_GEOM:
            return np.asarray(np.arange(model.ngeom) == self.number)
        if self.kind == OBJECT.mjOBJ_BODY:
            return np.asarray(model.geom_bodyid == self.number)
        return np.asarray(subtree(model, self.number)[model.geom_bodyid])


class Pair(NamedTuple):
    """Two parts, or one that stands against anything. They count as in contact when nearer than `distance`."""

    parts: Sequence[Part]
    name: str
    distance: float
    leeway: float = 0.0
    """How much of that distance is only a margin of safety."""


@frozen(eq=False)
class Contacts:
    """The sensors of some pairs. Each gives a count of contacts in one of `columns`, and their least distance next."""

    columns: Indices
    names: Sequence[str]
    distances: Array
    leeways: Array

    @classmethod
    def sensing(cls, robot: Robot, pairs: Sequence[Pair]) -> "Contacts":
        """Add the sensors to the robot's model."""
        spec = robot.spec
        geoms = {geom.id: geom for geom in spec.geoms}
        bodies = {body.id: body for body in spec.bodies}
        for number, pair in enumerate(pairs, robot.model.nsensor):
            sensor = spec.add_sensor(name=f"contacts {number}", type=SENSOR.mjSENS_CONTACT)
            sensor.intprm = [_COUNT_AND_DISTANCE, _NEAREST, 1]
            for prefix, part in zip(("obj", "ref"), pair.parts, strict=False):
                element = (geoms if part.kind == OBJECT.mjOBJ_GEOM else bodies)[part.number]
                element.name = element.name or f"part {part.number}"
                setattr(sensor, f"{prefix}type", part.kind)
                setattr(sensor, f"{prefix}name", element.name)
        columns = robot.model.nsensordata + 2 * np.arange(len(pairs))
        if pairs:
            robot.compile()
        distances = np.array([pair.distance for pair in pairs])
        return cls(columns, [pair.name for pair in pairs], distances, np.array([pair.leeway for pair in pairs]))

    def made(self, sensed: Array) -> Mask:
        """Which pairs are in contact, (..., pairs), in `sensed` (..., sensor data)."""
        return np.asarray((sensed[..., self.columns] > 0) & (sensed[..., self.columns + 1] <= self.distances))


def named_parts(model: mujoco.MjModel, key: str, names: Sequence[str]) -> list[Part]:
    """The one or two bodies or geoms that the parameter `key` names."""
    if not 1 <= len(names) <= 2:
        raise InputError(f'{key}: a contact is one or two names of bodies or geoms, like ["ball", "floor"].')
    known = {model.geom(geom).name: Part(OBJECT.mjOBJ_GEOM, geom) for geom in range(model.ngeom)}
    known |= {model.body(body).name: Part(OBJECT.mjOBJ_XBODY, body) for body in range(1, model.nbody)}
    known[model.body(0).name] = Part(OBJECT.mjOBJ_BODY, 0)
    for name in names:
        if not name or name not in known:
            raise InputError(f'{key}: the model has no body or geom "{name}". {hint(name, filter(None, known))}')
    return [known[name] for name in names]


def unchecked_links(robot: Robot, allowed: Sequence[Sequence[str]]) -> list[str]:
    """The links whose shapes are missing, but for those that are `allowed` to touch anything."""
    model = robot.model
    bodies = {model.body(body).name: body for body in range(model.nbody)}
    excused = [subtree(model, bodies[names[0]]) for names in allowed if len(names) == 1 and names[0] in bodies]
    return [link for link in robot.shapeless if not any(within[bodies[link]] for within in excused)]


def named_pair(model: mujoco.MjModel, key: str, names: Sequence[str]) -> Pair:
    """The contact of a body or geom with another or, if only one is named, with anything.

    It takes its distance from the model's own margins and gaps, so call this before a clearance widens those.
    """
    parts = named_parts(model, key, names)
    one = parts[0].geoms(model)
    other = parts[1].geoms(model) if len(parts) == 2 else np.ones(model.ngeom, dtype=bool)
    if not (_may_touch(model, one, other) or _may_touch(model, other, one) or model.nflex):
        raise InputError(f"{key}: {' and '.join(names)} can never touch, for lack of geoms that collide.")
    reaches = model.geom_margin + model.geom_gap
    others = max(reaches[other].max(initial=0), (model.flex_margin + model.flex_gap).max(initial=0))
    distance = max(reaches[one].max(initial=0) + others, (model.pair_margin + model.pair_gap).max(initial=0))
    return Pair(parts, " and ".join([*names, "something"][:2]), distance)


def _may_touch(model: mujoco.MjModel, one: Mask, other: Mask) -> bool:
    types = np.bitwise_or.reduce(model.geom_contype[one])
    affinities = np.bitwise_or.reduce(model.geom_conaffinity[other])
    return bool(types & affinities or (one[model.pair_geom1] & other[model.pair_geom2]).any())
