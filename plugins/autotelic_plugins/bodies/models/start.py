"""The state in which every movement begins."""

import logging
from collections.abc import Mapping, Sequence

import mujoco
import numpy as np

from autotelic import InputError, hint
from autotelic_plugins.bodies.models.controls import FILTERS, Control, coupled, matching, unit_of
from autotelic_plugins.points import listed

_DEEP = 2e-3
"""Metres of overlap, or radians past a limit, beyond what a resting weight causes."""


def keyframe_number(model: mujoco.MjModel, name: str | None) -> int | None:
    """By default that of "home", or of the only keyframe. "" means none."""
    names = [model.key(number).name for number in range(model.nkey)]
    if name is None:
        return names.index("home") if "home" in names else 0 if len(names) == 1 else None
    if name and name not in names:
        raise InputError(f'keyframe: the model has no keyframe "{name}". {hint(name, filter(None, names))}')
    return names.index(name) if name else None


def start_state(model: mujoco.MjModel, key: int | None, positions: Mapping[str, float], urdf: bool) -> mujoco.MjData:
    """The keyframe, with some joints at other `positions`. A URDF has no pose, so its joints begin at 0 if they may."""
    data = mujoco.MjData(model)
    if key is not None:
        mujoco.mj_resetDataKeyframe(model, data, key)
        # A rollout puts mocap bodies back where the model has them.
        mocap = np.flatnonzero(model.body_mocapid >= 0)
        model.body_pos[mocap], model.body_quat[mocap] = data.mocap_pos, data.mocap_quat
    joints = [joint for joint in range(model.njnt) if unit_of(model, joint)]
    moved = {joint: model.jnt_range[joint].mean() for joint in _past_limits(model, data, 0)} if urdf else {}
    for pattern, number in matching("start", positions, [[model.joint(joint).name] for joint in joints]):
        joint, position = model.joint(joints[number]), positions[pattern]
        if joint.limited[0] and not joint.range[0] <= position <= joint.range[1]:
            limits = "{:.4g} to {:.4g}".format(*joint.range)
            raise InputError(
                f"start: {position:g} is outside the range of {joint.name}, {limits} {unit_of(model, joint.id)}."
            )
        moved[joint.id] = position
    data.qpos[model.jnt_qposadr[[*moved]]] = [*moved.values()]
    for follower, leader, law in coupled(model):
        if urdf or leader in moved:
            own, theirs = model.jnt_qposadr[[follower, leader]]
            data.qpos[own] = model.qpos0[own] + law(data.qpos[theirs] - model.qpos0[theirs])
    mujoco.mj_fwdPosition(model, data)
    return data


def hold(model: mujoco.MjModel, data: mujoco.MjData, controls: Sequence[Control], filters: bool) -> None:
    """Command each of these servos to stay where it is and, with `filters`, let their filters have settled on that."""
    for control in controls:
        if control.is_servo:
            length = data.actuator_length[model.actuator_outadr[control.actuator]]
            data.ctrl[control.number] = (length - control.offset) / control.scale
            if filters and mujoco.mjtDyn(model.actuator_dyntype[control.actuator]) in FILTERS:
                data.act[model.actuator_actadr[control.actuator]] = data.ctrl[control.number]


def report_faults(model: mujoco.MjModel, data: mujoco.MjData) -> None:
    faults = []
    if joints := _past_limits(model, data, _DEEP):
        faults.append(f"past the limit of {listed([model.joint(joint).name for joint in joints], 3)}")
    deep = data.contact.geom[(data.contact.dist < -_DEEP) & (data.contact.geom >= 0).all(axis=1)]
    if pairs := {" with ".join(label_of(model, geom) for geom in pair): None for pair in deep.tolist()}:
        faults.append(f"in collision, of {listed([*pairs], 3)}")
    if faults:
        keys = listed([name for number in range(model.nkey) if (name := model.key(number).name)], 5)
        advice = f"Set `start`, or a `keyframe` among {keys}." if keys else "Set `start` to move some joints."
        logging.getLogger("autotelic").warning(f"The model starts {', and '.join(faults)}. {advice}")


def _past_limits(model: mujoco.MjModel, data: mujoco.MjData, slack: float) -> list[int]:
    positions, (low, high) = data.qpos[model.jnt_qposadr], model.jnt_range.T
    beyond = model.jnt_limited.astype(bool) & ((positions < low - slack) | (positions > high + slack))
    return [joint for joint in np.flatnonzero(beyond).tolist() if unit_of(model, joint)]


def label_of(model: mujoco.MjModel, geom: int) -> str:
    """What a user calls a geom: the name of its link or, for one of the world's, its own."""
    body = model.geom_bodyid[geom]
    return str((body and model.body(body).name) or model.geom(geom).name or f"geom {geom}")
