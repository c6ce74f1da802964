"""Films a MuJoCo model."""

from collections.abc import Callable, Iterator
from itertools import product

import mujoco
import numpy as np
from attrs import evolve

from autotelic import Array, Film, Stroke

_SHAPE = mujoco.mjtGeom
_CORNERS = np.array(list(product((-1, 1), repeat=3)))
_PLACES = {
    "mjOBJ_SITE": "site_xpos",
    "mjOBJ_XBODY": "xpos",
    "mjOBJ_BODY": "xipos",
    "mjOBJ_GEOM": "geom_xpos",
    "mjOBJ_CAMERA": "cam_xpos",
}
_EDGES = [(i, j) for i, j in product(range(8), repeat=2) if i < j and np.abs(_CORNERS[i] - _CORNERS[j]).sum() == 2]


Place = Callable[[mujoco.MjData], Array]


def film_poses(
    model: mujoco.MjModel, poses: Array, interval: float, followed: Place, target: Array | None, caption: str = ""
) -> Film:
    """`poses` has the model's `qpos` in each frame, and `followed` gives the point that leaves a trail."""
    data, frames, trail = mujoco.MjData(model), [], []
    for pose in poses:
        data.qpos = pose
        mujoco.mj_fwdPosition(model, data)
        frames.append(list(_strokes(model, data)))
        trail.append(np.array(followed(data)))
    film = Film(frames, np.array(trail), interval, target, caption, mujoco=(model, poses))
    floors = model.geom_rgba[model.geom_type == int(_SHAPE.mjGEOM_PLANE)]
    return evolve(film, floor=0.7 + 0.3 * floors[0, :3]) if len(floors) else film


def place_of(model: mujoco.MjModel, sensor: int) -> Place:
    """Where the thing is that a sensor measures. For one of a tendon or an actuator, the last body stands in."""
    kind, number = mujoco.mjtObj(model.sensor_objtype[sensor]).name, model.sensor_objid[sensor]
    if kind == "mjOBJ_JOINT":
        kind, number = "mjOBJ_BODY", model.jnt_bodyid[number]
    array = "subtree_com" if "SUBTREE" in mujoco.mjtSensor(model.sensor_type[sensor]).name else _PLACES.get(kind)
    return lambda data: getattr(data, array)[number] if array else data.xipos[-1]


def _strokes(model: mujoco.MjModel, data: mujoco.MjData) -> Iterator[Stroke]:
    """A sketch for the terminal: round shapes as lines, boxes by their edges, and links with other shapes as bones."""
    sketched = {0}
    for i in np.flatnonzero(model.geom_group <= 2):
        shape, size, rgba = _SHAPE(model.geom_type[i]), model.geom_size[i], model.geom_rgba[i]
        centre, axes = data.geom_xpos[i].copy(), data.geom_xmat[i].reshape(3, 3)
        if shape in (_SHAPE.mjGEOM_SPHERE, _SHAPE.mjGEOM_CAPSULE, _SHAPE.mjGEOM_CYLINDER):
            reach = axes[:, 2] * (0 if shape == _SHAPE.mjGEOM_SPHERE else size[1])
            yield Stroke(centre - reach, centre + reach, size[0], rgba)
        elif shape == _SHAPE.mjGEOM_BOX:
            corners = centre + _CORNERS * size @ axes.T
            yield from (Stroke(corners[a], corners[b], 0.0, rgba) for a, b in _EDGES)
        else:
            continue
        sketched.add(model.geom_bodyid[i])
    for body, parent in enumerate(model.body_parentid.tolist()):
        if parent not in sketched:
            yield Stroke(data.xpos[parent].copy(), data.xpos[body].copy())
        if body not in sketched and body not in model.body_parentid:
            yield Stroke(data.xpos[body].copy(), 2 * data.xipos[body] - data.xpos[body])
    wraps = data.wrap_xpos.reshape(-1, 3).copy()
    for first, count, rgba in zip(data.ten_wrapadr, data.ten_wrapnum, model.tendon_rgba, strict=True):
        yield from (Stroke(wraps[i], wraps[i + 1], 0.0, rgba) for i in range(first, first + count - 1))
