"""Tells the parts of a model apart: the robot with its grippers and feet, fixed things, and loose objects."""

import mujoco
import numpy as np
from attrs import frozen

from autotelic import Array, Mask
from autotelic_plugins.bodies.models.chains import moved_by, subtree
from autotelic_plugins.bodies.models.robot import Robot

_FREE = int(mujoco.mjtJoint.mjJNT_FREE)
_SLIDE = int(mujoco.mjtJoint.mjJNT_SLIDE)
_LONGEST_FINGER = 0.2
"""Metres. The branches of a fork that are longer than this are arms or legs."""
_GROUND = [int(mujoco.mjtGeom.mjGEOM_PLANE), int(mujoco.mjtGeom.mjGEOM_HFIELD)]


@frozen(eq=False)
class Roles:
    """Each mask has one item for each body of the model. What is neither `robot` nor `fixed` is a loose object."""

    robot: Mask
    """The links of each kinematic tree that has an actuated joint."""
    fixed: Mask
    """What no joint moves, which includes the base of an arm."""
    grippers: list[Mask]
    """Each fork of short fingers, with the link that it branches from."""
    feet: Mask
    """The last links of a robot whose base is free to move, if they start near its lowest point and are no fingers."""
    has_fixed_base: bool
    actuated: set[int]
    """The joints that some actuator moves."""
    size: float
    """The length of the robot's longest chain of links, in metres."""

    @classmethod
    def of(cls, robot: Robot) -> "Roles":
        model = robot.model
        actuated = {joint for control in robot.controls for joint in moved_by(model, robot.start, control)}
        trees = model.body_treeid
        own = np.isin(trees, trees[model.jnt_bodyid[[*actuated]]])
        starts, ends = _chain_lengths(model)
        links = np.flatnonzero(own & (model.body_jntnum > 0))
        branches = np.bincount(model.body_weldid[model.body_parentid[links]], minlength=model.nbody)

        size = float(ends[own].max(initial=0)) or 1.0

        grippers = []
        for link in links[branches[links] > 1].tolist():
            fingers = links[model.body_weldid[model.body_parentid[links]] == link].tolist()
            longest = max(ends[subtree(model, finger)].max() - starts[finger] for finger in fingers)
            if longest < min(_LONGEST_FINGER, starts[link] / 2):
                grippers.append(subtree(model, link))

        roaming = np.isin(trees, [trees[link] for link in links.tolist() if _roams(model, link, actuated)])
        heights = np.full(model.nbody, np.inf)
        np.minimum.at(heights, model.body_weldid[model.geom_bodyid], robot.start.geom_xpos[:, 2])
        is_low = heights[model.body_weldid] <= heights[roaming].min(initial=np.inf) + size / 4
        feet = roaming & is_low & (branches[model.body_weldid] == 0) & ~np.any(grippers, axis=0)
        return cls(own, trees < 0, grippers, feet, not roaming.any(), actuated, size)

    def floors(self, model: mujoco.MjModel, start: mujoco.MjData) -> Mask:
        """The geoms that feet may stand on: planes, height fields, and fixed shapes that lie below the robot."""
        upward = start.geom_xmat[:, 6:]
        centres, halves = np.split(model.geom_aabb, 2, axis=1)
        tops = start.geom_xpos[:, 2] + (upward * centres + np.abs(upward) * halves).sum(axis=1)
        lowest = start.geom_xpos[self.robot[model.geom_bodyid], 2].min(initial=np.inf)
        is_ground = np.isin(model.geom_type, _GROUND) & (upward[:, 2] > 0.5)
        return np.asarray(self.fixed[model.geom_bodyid] & (is_ground | (tops < lowest)))


def _roams(model: mujoco.MjModel, link: int, actuated: set[int]) -> bool:
    """Whether this link is the base of a robot, and is carried by a free joint or by a slide that nothing drives."""
    if model.body_weldid[model.body_parentid[link]]:
        return False
    joints = np.flatnonzero(model.jnt_bodyid == link).tolist()
    kinds = {joint: model.jnt_type[joint] for joint in joints}
    return any(kind == _FREE or (kind == _SLIDE and joint not in actuated) for joint, kind in kinds.items())


def _chain_lengths(model: mujoco.MjModel) -> tuple[Array, Array]:
    """Measure each body's chain of links from its tree's first joint: to its frame, and to its farthest point."""
    steps = np.linalg.norm(model.body_pos, axis=1) * (model.body_treeid[model.body_parentid] >= 0)
    np.add.at(steps, model.jnt_bodyid, np.ptp(model.jnt_range, axis=1) * (model.jnt_type == _SLIDE))
    starts = np.zeros(model.nbody)
    for body in range(1, model.nbody):
        starts[body] = starts[model.body_parentid[body]] + steps[body]
    radii = np.zeros(model.nbody)
    np.maximum.at(radii, model.geom_bodyid, np.linalg.norm(model.geom_pos, axis=1) + model.geom_rbound)
    np.maximum.at(radii, model.site_bodyid, np.linalg.norm(model.site_pos, axis=1))
    return starts, starts + radii
