"""Makes a compiled model differ from its file, as a real robot does."""

from collections.abc import Iterator, Mapping
from copy import copy
from typing import Any

import mujoco
import numpy as np
from attrs import define, field

from autotelic import InputError
from autotelic_plugins.bodies.models.controls import controls_of, matching, names_of, unit_of
from autotelic_plugins.bodies.simulation.moving import MovingBody

_RIGID = 1e7
"""The inertia that holds a stuck joint, as a multiple of its own."""
_GAINS = {mujoco.mjtGain.mjGAIN_FIXED: 1, mujoco.mjtGain.mjGAIN_PID: 1, mujoco.mjtGain.mjGAIN_AFFINE: 3}
"""How many of an actuator's gain parameters are in proportion to its force."""


def _table(help: str) -> Any:
    """Shown after the body's own parameters."""
    return field(factory=dict, kw_only=True, metadata={"help": help, "last": True})


@define
class Alterable(MovingBody):
    """A body that a scenario can alter. Each parameter is a table by names, or by patterns like "arm_*"."""

    stuck: dict[str, float] = _table("Joints that are held at a position, like { elbow = 0.5 }.")
    offset: dict[str, float] = _table("Joints that have slipped: each stands this much farther than it reads.")
    gain: dict[str, float] = _table('Factors on the force of actuators, like { "*" = 0.5 }.')
    mass: dict[str, float] = _table("Factors on the mass and inertia of bodies. Added mass is not compensated.")
    stiffness: dict[str, float] = _table("Factors on the stiffness of joints.")
    damping: dict[str, float] = _table("Factors on the damping of joints.")

    def _alter(self, model: mujoco.MjModel, start: mujoco.MjData) -> None:
        """A stuck joint is moved in `start` too. The joints' readings and the actions keep their meaning."""
        joints = [[model.joint(joint).name] for joint in range(model.njnt)]
        for body, factor in _factors("mass", self.mass, [[model.body(body).name] for body in range(model.nbody)]):
            if not factor:
                raise InputError("mass: each factor must be above 0.")
            model.body_mass[body] *= factor
            model.body_inertia[body] *= factor
            model.body_gravcomp[body] /= factor
        if self.mass:
            strengths = model.actuator_acc0.copy()  # Muscles are scaled by it, and must not grow with their load.
            mujoco.mj_setConst(model, copy(start))
            model.actuator_acc0[:] = strengths
        controls = controls_of(model)
        for actuator, factor in {
            controls[number].actuator: factor for number, factor in _factors("gain", self.gain, names_of(controls))
        }.items():
            _weaken(model, actuator, factor)
        for joint, factor in _factors("stiffness", self.stiffness, joints):
            model.jnt_stiffness[joint] *= factor
        for joint, factor in _factors("damping", self.damping, joints):
            model.dof_damping[model.dof_jntid == joint] *= factor
        for joint, offset in _positions(model, "offset", self.offset):
            model.qpos0[model.jnt_qposadr[joint]] -= offset
        for joint, position in _positions(model, "stuck", self.stuck):
            dof = model.jnt_dofadr[joint]
            start.qpos[model.jnt_qposadr[joint]], start.qvel[dof] = position, 0
            inertia = _RIGID * max(model.dof_M0[dof], 1e-2)
            model.dof_armature[dof] += inertia
            model.dof_M0[dof] += inertia  # MuJoCo reads this one for a joint whose inertia is constant.


def _factors(key: str, factors: Mapping[str, float], names: list[list[str]]) -> Iterator[tuple[int, float]]:
    """Of several patterns that fit one thing, the last counts."""
    if not all(0 <= factor <= 1e6 for factor in factors.values()):
        raise InputError(f"{key}: each factor must be from 0 to 1,000,000.")
    yield from {number: factors[pattern] for pattern, number in matching(key, factors, names)}.items()


def _positions(model: mujoco.MjModel, key: str, positions: Mapping[str, float]) -> Iterator[tuple[int, float]]:
    joints = [joint for joint in range(model.njnt) if unit_of(model, joint)]
    found = matching(key, positions, [[model.joint(joint).name] for joint in joints])
    yield from {joints[number]: positions[pattern] for pattern, number in found}.items()


def _weaken(model: mujoco.MjModel, actuator: int, factor: float) -> None:
    kind, gains, biases = (
        mujoco.mjtGain(model.actuator_gaintype[actuator]),
        model.actuator_gainprm,
        model.actuator_biasprm,
    )
    if kind == mujoco.mjtGain.mjGAIN_MUSCLE:  # Its peak force, or the scale from which that is found.
        column = 2 if gains[actuator, 2] > 0 else 3
        gains[actuator, column] *= factor
        biases[actuator, column] *= factor
    elif kind in _GAINS:
        gains[actuator, : _GAINS[kind]] *= factor
        biases[actuator, :3] *= np.float64(factor)
    else:
        raise InputError(f'gain: "{model.actuator(actuator).name}" is of a kind whose force cannot be scaled.')
