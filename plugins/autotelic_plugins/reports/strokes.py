"""A MuJoCo model in a pose, as lines."""

from collections.abc import Iterator
from itertools import product

import mujoco
import numpy as np

from autotelic import Array

_SHAPE = mujoco.mjtGeom
_CORNERS = np.array(list(product((-1, 1), repeat=3)))
_EDGES = [(i, j) for i, j in product(range(8), repeat=2) if i < j and np.abs(_CORNERS[i] - _CORNERS[j]).sum() == 2]

Stroke = tuple[Array, Array, float, Array]
"""Two ends, a radius and a colour."""


def _posed(model: mujoco.MjModel, pose: Array) -> mujoco.MjData:
    data = mujoco.MjData(model)
    data.qpos = pose
    mujoco.mj_fwdPosition(model, data)
    return data


def tracked(model: mujoco.MjModel, pose: Array) -> Array:
    """The place of the last part of the first limb, or of what hangs from it by a tendon."""
    limbs = model.body_rootid[model.geom_bodyid]
    own = model.ntendon or not model.nu or limbs == limbs[np.argmax(model.body_dofnum[model.geom_bodyid] > 0)]
    parts = np.flatnonzero(np.broadcast_to(own, limbs.shape))
    return np.array(_posed(model, pose).geom_xpos[parts[-1]] if len(parts) else np.zeros(3))


def strokes(model: mujoco.MjModel, pose: Array) -> Iterator[Stroke]:
    """Round shapes as thick lines, other shapes as the edges of their boxes, and tendons as thin lines."""
    data = _posed(model, pose)
    for i in range(model.ngeom):
        shape, size, rgba = _SHAPE(model.geom_type[i]), model.geom_size[i], model.geom_rgba[i]
        centre, axes = data.geom_xpos[i].copy(), data.geom_xmat[i].reshape(3, 3)
        if shape in (_SHAPE.mjGEOM_SPHERE, _SHAPE.mjGEOM_CAPSULE, _SHAPE.mjGEOM_CYLINDER):
            reach = axes[:, 2] * (0 if shape == _SHAPE.mjGEOM_SPHERE else size[1])
            yield centre - reach, centre + reach, size[0], rgba
        elif shape != _SHAPE.mjGEOM_PLANE:
            corners = centre + (model.geom_aabb[i, :3] + _CORNERS * model.geom_aabb[i, 3:]) @ axes.T
            yield from ((corners[a], corners[b], 0.0, rgba) for a, b in _EDGES)
    wraps = data.wrap_xpos.reshape(-1, 3).copy()
    for first, count, rgba in zip(data.ten_wrapadr, data.ten_wrapnum, model.tendon_rgba, strict=True):
        yield from ((wraps[i], wraps[i + 1], 0.0, rgba) for i in range(first, first + count - 1))
