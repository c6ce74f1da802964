"""Gives joints position servos, which are sized from the model itself."""

from collections.abc import Collection, Sequence

import mujoco
import numpy as np

from autotelic_plugins.bodies.models.controls import Control, coupled, unit_of

_FREQUENCY = 60.0
"""Of each servo, in rad/s. It then lags 33 ms behind its command, about as an industrial arm does."""
_PHASE_PER_STEP = 0.3
"""Of that frequency, at most. The integration stays stable up to 1, even while the force is at its limit."""
_FULL_EFFORT_AT, _FRICTION_AT = 0.1, 2e-3
"""The errors, in rad or m, at which a servo gives all its effort, and at which it overcomes dry friction."""


def joints_to_drive(model: mujoco.MjModel, controls: Sequence[Control]) -> list[int]:
    """Those that the model's own actuators drive or, if it has none, every hinge and slide that follows no other."""
    if controls:
        return sorted({control.joint for control in controls if control.joint is not None and control.unit == "ctrl"})
    followers = {follower for follower, *_ in coupled(model)}
    return [joint for joint in range(model.njnt) if unit_of(model, joint) and joint not in followers]


def add_servos(
    spec: mujoco.MjSpec,
    model: mujoco.MjModel,
    data: mujoco.MjData,
    controls: Sequence[Control],
    joints: Collection[int],
) -> None:
    """Put a critically damped servo on each of `joints`, in the place of its actuators and with their strength."""
    frequency = min(_FREQUENCY, _PHASE_PER_STEP / model.opt.timestep)
    inertias, actuators = _inertias(model, data), [*spec.actuators]
    for joint in joints:
        element, dof = spec.joints[joint], model.jnt_dofadr[joint]
        element.name = element.name or f"joint_{joint}"
        own = [control for control in controls if control.joint == joint]
        effort = _effort(model, joint, own)
        # A light link would be too soft to hold anything, so it is given the inertia of a geared motor.
        stiffness = max(effort / _FULL_EFFORT_AT, model.dof_frictionloss[dof] / _FRICTION_AT)
        inertia = max(inertias[dof], (stiffness + frequency * model.dof_damping[dof]) / frequency**2)
        element.armature += inertia - inertias[dof]
        element.actgravcomp = True
        if effort:
            element.actfrclimited, element.actfrcrange = mujoco.mjtLimited.mjLIMITED_TRUE, [-effort, effort]
        servo, *others = [actuators[control.actuator] for control in own] or [spec.add_actuator(name=element.name)]
        for other in others:
            spec.delete(other)
        servo.trntype, servo.target, servo.gear = mujoco.mjtTrn.mjTRN_JOINT, element.name, [1, 0, 0, 0, 0, 0]
        servo.gainprm, servo.biasprm, servo.ctrlspec = np.zeros(len(servo.gainprm)), np.zeros(len(servo.biasprm)), 0
        servo.dyntype, servo.actdim, servo.ctrlrange = mujoco.mjtDyn.mjDYN_NONE, -1, [0, 0]
        servo.ctrllimited = servo.forcelimited = servo.actlimited = mujoco.mjtLimited.mjLIMITED_FALSE
        servo.set_to_position(kp=inertia * frequency**2, kv=2 * inertia * frequency)
    _hold_up(spec, model, {*joints, *(follower for follower, leader, _ in coupled(model) if leader in joints)})
    for key in spec.keys:  # Their commands were meant for the old actuators.
        key.ctrl = key.act = []
    if spec.option.integrator in (mujoco.mjtIntegrator.mjINT_EULER, mujoco.mjtIntegrator.mjINT_RK4):
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST


def _hold_up(spec: mujoco.MjSpec, model: mujoco.MjModel, joints: set[int]) -> None:
    """Compensate the gravity of each body that hangs from the world by these joints alone. Others would float."""
    held = np.ones(model.nbody, dtype=bool)
    for body, element in enumerate(spec.bodies):
        own = range(model.body_jntadr[body], model.body_jntadr[body] + model.body_jntnum[body])
        held[body] = held[model.body_parentid[body]] and joints.issuperset(own)
        if held[body] and model.body_weldid[body]:
            element.gravcomp = 1


def _inertias(model: mujoco.MjModel, data: mujoco.MjData) -> np.ndarray:
    """The diagonal of the mass matrix."""
    return np.array(data.M[model.M_rowadr + model.M_rownnz - 1])


def _effort(model: mujoco.MjModel, joint: int, own: Sequence[Control]) -> float:
    """The greatest force on a joint that the model allows, or 0 if it gives no limit."""
    limits = [np.abs(model.jnt_actfrcrange[joint]).max()]
    for control in own[:1]:
        actuator = control.actuator
        gear = abs(model.actuator_gear[actuator, 0])
        limits.append(gear * np.abs(model.actuator_forcerange[actuator]).max())
        if model.actuator_biastype[actuator] == int(mujoco.mjtBias.mjBIAS_NONE):
            strongest = np.abs(model.actuator_ctrlrange[control.number]).max()
            limits.append(gear * abs(model.actuator_gainprm[actuator, 0]) * strongest)
    return float(min(filter(None, limits), default=0))
