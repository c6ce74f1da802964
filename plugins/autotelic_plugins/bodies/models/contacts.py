"""Sensors that count contacts: those that a scenario names, and the collisions of an arm."""

import logging
from collections.abc import Sequence

import mujoco
import numpy as np

from autotelic import InputError, Mask, hint
from autotelic_plugins.bodies.models.outcomes import OBJECT, SENSOR
from autotelic_plugins.bodies.models.robot import Robot
from autotelic_plugins.points import listed

Side = tuple[mujoco.mjtObj, int]
"""A geom, the world's own geoms, or a body with all that hangs from it."""


def named_contact(robot: Robot, key: str, names: Sequence[str]) -> str:
    """A sensor for the contacts of a body or geom with another or, if only one is named, with anything."""
    if not 1 <= len(names) <= 2:
        raise InputError(f'{key}: a contact is one or two names of bodies or geoms, like ["ball", "floor"].')
    model = robot.model
    known: dict[str, Side] = {model.geom(geom).name: (OBJECT.mjOBJ_GEOM, geom) for geom in range(model.ngeom)}
    known |= {model.body(n).name: (OBJECT.mjOBJ_XBODY if n else OBJECT.mjOBJ_BODY, n) for n in range(model.nbody)}
    for name in names:
        if not name or name not in known:
            raise InputError(f'{key}: the model has no body or geom "{name}". {hint(name, filter(None, known))}')
    sides = [known[name] for name in names]
    one, other, *_ = *(_geoms(model, side) for side in sides), np.ones(model.ngeom, dtype=bool)
    if not (_may_touch(model, one, other) or _may_touch(model, other, one) or model.nflex):
        raise InputError(f"{key}: {' and '.join(names)} can never touch, for lack of geoms that collide.")
    return _sensor(robot, sides)


def collisions(robot: Robot, first: int, last: int) -> dict[str, float]:
    """Sensors with weights, whose sum counts the contacts of the arm between these links.

    Those within its gripper do not count, nor do those that are there at the start.
    """
    model, (arm, gripper) = robot.model, ((OBJECT.mjOBJ_XBODY, link) for link in (first, last))
    pairs = np.unique(np.sort(robot.start.contact.geom), axis=0)
    pairs = pairs[(pairs >= 0).all(axis=1)]
    pairs = pairs[_geoms(model, arm)[pairs].any(axis=1) & ~_geoms(model, gripper)[pairs].all(axis=1)]
    if len(pairs):
        bodies = dict.fromkeys(
            " with ".join(model.body(body).name for body in pair) for pair in model.geom_bodyid[pairs]
        )
        logging.getLogger("autotelic").warning(
            f"These contacts are there at the start, so they never count as collisions: {listed([*bodies], 3)}."
        )
    allowed = [[gripper, gripper], *([(OBJECT.mjOBJ_GEOM, geom) for geom in pair] for pair in pairs.tolist())]
    return {_sensor(robot, [arm]): 1.0} | {_sensor(robot, sides): -1.0 for sides in allowed}


def _sensor(robot: Robot, sides: Sequence[Side]) -> str:
    spec = robot.spec
    sensor = spec.add_sensor(name=f"contacts {len(spec.sensors)}", type=SENSOR.mjSENS_CONTACT, intprm=[1, 0, 1])
    for prefix, (kind, number) in zip(("obj", "ref"), sides, strict=False):
        element = next(one for one in (spec.geoms if kind == OBJECT.mjOBJ_GEOM else spec.bodies) if one.id == number)
        element.name = element.name or f"part {number}"
        setattr(sensor, f"{prefix}type", kind)
        setattr(sensor, f"{prefix}name", element.name)
    return str(sensor.name)


def _geoms(model: mujoco.MjModel, side: Side) -> Mask:
    kind, number = side
    if kind == OBJECT.mjOBJ_GEOM:
        return np.asarray(np.arange(model.ngeom) == number)
    within = np.arange(model.nbody) == number
    for body in range(number + 1, model.nbody) if number else ():
        within[body] = within[model.body_parentid[body]]
    return np.asarray(within[model.geom_bodyid])


def _may_touch(model: mujoco.MjModel, one: Mask, other: Mask) -> bool:
    types, affinities = (
        np.bitwise_or.reduce(model.geom_contype[one]),
        np.bitwise_or.reduce(model.geom_conaffinity[other]),
    )
    return bool(types & affinities or (one[model.pair_geom1] & other[model.pair_geom2]).any())
