"""The joints that lead from the world to an outcome."""

from collections.abc import Sequence

import mujoco
import numpy as np

from autotelic import Mask
from autotelic_plugins.bodies.models.controls import Control, coupled


def ancestry(model: mujoco.MjModel, body: int) -> list[int]:
    """The bodies with joints from the world down to this one."""
    line = []
    while body := int(model.body_weldid[body]):
        line.append(body)
        body = model.body_parentid[body]
    return line[::-1]


def subtree(model: mujoco.MjModel, body: int) -> Mask:
    """Which bodies are this one, or hang from it."""
    within = np.arange(model.nbody) == body
    for other in range(body + 1, model.nbody):
        within[other] = within[model.body_parentid[other]]
    return np.asarray(within)


def chain(model: mujoco.MjModel, body: int) -> set[int]:
    """The joints that move this body."""
    return set(np.flatnonzero(np.isin(model.jnt_bodyid, ancestry(model, body))).tolist())


def moved_by(model: mujoco.MjModel, data: mujoco.MjData, control: Control) -> set[int]:
    """The joints that a control acts on, also through a tendon, and those that follow them."""
    row = model.actuator_outadr[control.actuator]
    dofs = data.moment_colind[data.moment_rowadr[row] :][: data.moment_rownnz[row]]
    joints = set(model.dof_jntid[dofs].tolist())
    for one, other, _ in coupled(model):
        if joints & {one, other}:
            joints |= {one, other}
    return joints


def is_held(model: mujoco.MjModel, data: mujoco.MjData, controls: Sequence[Control], body: int) -> bool:
    """Whether servos hold every joint that moves this body. Their last commands then decide where it comes to rest."""
    held = {joint for control in controls if control.is_servo for joint in moved_by(model, data, control)}
    return set() < chain(model, body) <= held


def single_arm(
    model: mujoco.MjModel, data: mujoco.MjData, driven: Sequence[Control], bodies: Sequence[int]
) -> tuple[int, int] | None:
    """The first and the last link of the arm that carries these bodies, if only it and its gripper are driven."""
    links = max((ancestry(model, body) for body in bodies), key=len)
    own = chain(model, links[-1])
    gripper = {joint for joint in range(model.njnt) if links[-1] in ancestry(model, model.jnt_bodyid[joint])}
    alone = all(moved_by(model, data, control) & (own | gripper) for control in driven)
    return (links[0], links[-1]) if alone and all(chain(model, body) <= own for body in bodies) else None
