"""Films a MuJoCo model, as lines."""

from collections.abc import Iterator
from itertools import product

import mujoco
import numpy as np
from attrs import evolve

from autotelic import Array, Film, Stroke

_SHAPE = mujoco.mjtGeom
_CORNERS = np.array(list(product((-1, 1), repeat=3)))
_EDGES = [(i, j) for i, j in product(range(8), repeat=2) if i < j and np.abs(_CORNERS[i] - _CORNERS[j]).sum() == 2]


def film_poses(model: mujoco.MjModel, poses: Array, interval: float, target: Array | None, caption: str = "") -> Film:
    """`poses` has the model's `qpos` in each frame."""
    data, frames, trail = mujoco.MjData(model), [], []
    for pose in poses:
        data.qpos = pose
        mujoco.mj_fwdPosition(model, data)
        frames.append(list(_strokes(model, data)))
        trail.append(_tracked(model, data))
    film = Film(frames, np.array(trail), interval, target, caption, mujoco=(model, poses))
    floors = model.geom_rgba[model.geom_type == int(_SHAPE.mjGEOM_PLANE)]
    return evolve(film, floor=0.5 + floors[0, :3] / 2) if len(floors) else film


def _tracked(model: mujoco.MjModel, data: mujoco.MjData) -> Array:
    """The place of the last part of the first limb, or of what hangs from it by a tendon."""
    limbs = model.body_rootid[model.geom_bodyid]
    own = model.ntendon or not model.nu or limbs == limbs[np.argmax(model.body_dofnum[model.geom_bodyid] > 0)]
    parts = np.flatnonzero(np.broadcast_to(own, limbs.shape))
    return np.array(data.geom_xpos[parts[-1]] if len(parts) else np.zeros(3))


def _strokes(model: mujoco.MjModel, data: mujoco.MjData) -> Iterator[Stroke]:
    """Round shapes as thick lines, others as the edges of their boxes, and tendons and bare links as thin lines."""
    for i in range(model.ngeom):
        shape, size, rgba = _SHAPE(model.geom_type[i]), model.geom_size[i], model.geom_rgba[i]
        centre, axes = data.geom_xpos[i].copy(), data.geom_xmat[i].reshape(3, 3)
        if shape in (_SHAPE.mjGEOM_SPHERE, _SHAPE.mjGEOM_CAPSULE, _SHAPE.mjGEOM_CYLINDER):
            reach = axes[:, 2] * (0 if shape == _SHAPE.mjGEOM_SPHERE else size[1])
            yield Stroke(centre - reach, centre + reach, size[0], rgba)
        elif shape != _SHAPE.mjGEOM_PLANE:
            corners = centre + (model.geom_aabb[i, :3] + _CORNERS * model.geom_aabb[i, 3:]) @ axes.T
            yield from (Stroke(corners[a], corners[b], 0.0, rgba) for a, b in _EDGES)
    for body in np.flatnonzero((model.body_geomnum[model.body_parentid] == 0) & (model.body_parentid > 0)):
        yield Stroke(data.xpos[model.body_parentid[body]].copy(), data.xpos[body].copy(), 0.0, (0, 0, 0, 1))
    wraps = data.wrap_xpos.reshape(-1, 3).copy()
    for first, count, rgba in zip(data.ten_wrapadr, data.ten_wrapnum, model.tendon_rgba, strict=True):
        yield from (Stroke(wraps[i], wraps[i + 1], 0.0, rgba) for i in range(first, first + count - 1))
