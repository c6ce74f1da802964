"""Turns the name of an outcome, like "tip" or "tip.xy", into a sensor of the model."""

import re
from collections.abc import Sequence

import mujoco
import numpy as np
from attrs import frozen

from autotelic import Array, Indices, InputError, hint
from autotelic.api.units import QUATERNION
from autotelic_plugins.bodies.models.controls import unit_of

OBJECT, SENSOR = mujoco.mjtObj, mujoco.mjtSensor
_FRAMES = {"": SENSOR.mjSENS_FRAMEPOS, "orientation": SENSOR.mjSENS_FRAMEQUAT, "velocity": SENSOR.mjSENS_FRAMELINVEL}
_JOINTS = {"": SENSOR.mjSENS_JOINTPOS, "joint": SENSOR.mjSENS_JOINTPOS, "velocity": SENSOR.mjSENS_JOINTVEL}
_VECTORS = {SENSOR.mjSENS_FRAMEPOS: "m", SENSOR.mjSENS_FRAMELINVEL: "m/s"}
_TURNS = SENSOR.mjSENS_FRAMEQUAT, SENSOR.mjSENS_BALLQUAT
_AXES = re.compile(r"(?!.*(.).*\1)[xyz]{1,3}")
_PARTS = 'Write NAME, or NAME.PART with some of "xyz", "orientation", "velocity" or "joint".'


@frozen
class Outcome:
    """A sensor, of which only some `axes` may count."""

    name: str
    sensor: str
    axes: str = ""


@frozen(eq=False)
class Readings:
    """Where the outcomes lie among a model's sensor data."""

    columns: Indices
    spaces: dict[str, slice]
    names: list[str]
    units: list[str]
    ranges: Indices
    """The numbers of the outcome that rangefinders give. They read −1 when they see nothing."""

    def of(self, sensed: Array) -> Array:
        outcomes = sensed[:, self.columns]
        outcomes[:, self.ranges] = np.where(outcomes[:, self.ranges] < 0, np.nan, outcomes[:, self.ranges])
        return outcomes


def things_in(spec: mujoco.MjSpec) -> dict[str, mujoco.mjtObj]:
    """The kind of each named thing. Of several with one name, the first kind in this order counts."""
    kinds = {
        OBJECT.mjOBJ_SENSOR: spec.sensors,
        OBJECT.mjOBJ_SITE: spec.sites,
        OBJECT.mjOBJ_XBODY: spec.bodies,
        OBJECT.mjOBJ_GEOM: spec.geoms,
        OBJECT.mjOBJ_JOINT: spec.joints,
    }
    return {thing.name: kind for kind, found in reversed(kinds.items()) for thing in found if thing.name}


def add_outcome(spec: mujoco.MjSpec, name: str, things: dict[str, mujoco.mjtObj]) -> Outcome:
    thing, _, part = (name, "", "") if name in things or "." not in name else name.rpartition(".")
    if thing not in things or (part == "joint" and not spec.joint(thing)):
        raise InputError(
            f'outcome: the model has no sensor, site, body, geom or joint "{thing}". {hint(thing, things)}'
        )
    kind = OBJECT.mjOBJ_JOINT if part == "joint" else things[thing]
    axes, part = (part, "") if _AXES.fullmatch(part) else ("", part)
    if kind == OBJECT.mjOBJ_SENSOR and not part:
        return Outcome(name, thing, axes)
    sensors = _FRAMES
    if kind == OBJECT.mjOBJ_JOINT:
        joint, sensors = spec.joint(thing), _JOINTS
        if joint.type == mujoco.mjtJoint.mjJNT_BALL:
            sensors = dict.fromkeys(("", "joint", "orientation"), SENSOR.mjSENS_BALLQUAT)
        elif joint.type == mujoco.mjtJoint.mjJNT_FREE:
            joint.parent.name = joint.parent.name or thing
            thing, kind, sensors = joint.parent.name, OBJECT.mjOBJ_XBODY, _FRAMES
    if part not in sensors or kind == OBJECT.mjOBJ_SENSOR:
        raise InputError(f'outcome: "{thing}" has no part "{part}". {_PARTS}')
    spec.add_sensor(name=f"outcome {name}", type=sensors[part], objtype=kind, objname=thing)
    return Outcome(name, f"outcome {name}", axes)


def readings_of(model: mujoco.MjModel, outcomes: Sequence[Outcome], raw: bool) -> Readings:
    columns, names, units, ranges = list[int](), list[str](), list[str](), list[int]()
    spaces = {}
    for outcome in outcomes:
        sensor, first = model.sensor(outcome.sensor), len(columns)
        kind, size = SENSOR(sensor.type[0]), int(sensor.dim[0])
        if outcome.axes and size != 3:
            raise InputError(f'outcome: "{outcome.name}" has no x, y and z to choose from.')
        stem = outcome.name.removesuffix(f".{outcome.axes}")
        prefix, parts = f"{stem}_" * (len(outcomes) > 1), ["xyz".index(axis) for axis in outcome.axes] or range(size)
        if kind in _VECTORS or outcome.axes:
            labels, unit = [prefix + "xyz"[part] for part in parts], _VECTORS.get(kind, "")
        elif kind in _TURNS and not raw:
            labels, unit = [f"{prefix.replace('.orientation', '')}q{axis}" for axis in "wxyz"], QUATERNION
        elif kind == SENSOR.mjSENS_JOINTPOS:
            labels, unit = [stem.removesuffix(".joint")], unit_of(model, sensor.objid[0]) or ""
        else:
            labels, unit = [f"{stem}_{part}" for part in parts], ""
        if kind == SENSOR.mjSENS_RANGEFINDER and model.sensor_intprm[sensor.id, 0] == 1 and not raw:
            ranges += range(first, first + size)
            unit = "m"
        columns += [sensor.adr[0] + part for part in parts]
        names, units = names + labels, units + [unit] * len(labels)
        spaces[outcome.name] = slice(first, len(columns))
    return Readings(np.array(columns), spaces, names, units, np.array(ranges, dtype=np.int64))


def posed_body(model: mujoco.MjModel, outcome: Outcome) -> int | None:
    """The body whose pose alone decides this outcome, if there is one."""
    sensor = model.sensor(outcome.sensor)
    if SENSOR(sensor.type[0]) not in (SENSOR.mjSENS_FRAMEPOS, SENSOR.mjSENS_JOINTPOS, *_TURNS):
        return None
    owners = {OBJECT.mjOBJ_SITE: model.site_bodyid, OBJECT.mjOBJ_GEOM: model.geom_bodyid}
    owners |= {OBJECT.mjOBJ_JOINT: model.jnt_bodyid, OBJECT.mjOBJ_CAMERA: model.cam_bodyid}
    return int(owners.get(OBJECT(sensor.objtype[0]), range(model.nbody))[sensor.objid[0]])
