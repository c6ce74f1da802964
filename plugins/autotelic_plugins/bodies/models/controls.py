"""What each control of a model commands."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

import mujoco
import numpy as np
from attrs import frozen

from autotelic import InputError, hint

_GAIN, _DYNAMICS = mujoco.mjtGain, mujoco.mjtDyn
FILTERS = _DYNAMICS.mjDYN_FILTER, _DYNAMICS.mjDYN_FILTEREXACT
_UNITS = {int(mujoco.mjtJoint.mjJNT_HINGE): "rad", int(mujoco.mjtJoint.mjJNT_SLIDE): "m"}


@frozen
class Control:
    """One number of `ctrl`. A position servo pulls its actuator's length to `offset` + `scale` × the command."""

    number: int
    actuator: int
    name: str
    """Its joint's, if it alone drives one hinge or slide, and otherwise its actuator's."""
    aliases: tuple[str, ...]
    joint: int | None
    unit: str
    """"rad" or "m" if the command is the joint's position, and otherwise "ctrl"."""
    scale: float = 0
    offset: float = 0

    @property
    def is_servo(self) -> bool:
        return self.scale != 0


def unit_of(model: mujoco.MjModel, joint: int) -> str | None:
    """Of a hinge or a slide."""
    return _UNITS.get(int(model.jnt_type[joint]))


def controls_of(model: mujoco.MjModel) -> list[Control]:
    joints = [_joint(model, actuator) for actuator in range(model.nactuator)]
    controls = []
    for actuator, joint in enumerate(joints):
        own, (scale, offset) = model.actuator(actuator).name, _servo(model, actuator)
        joint_name = "" if joint is None else model.joint(joint).name
        direct = joint is not None and not offset and scale == model.actuator_gear[actuator, 0]
        # Where a servo's command is not its joint's position, the joint's name above it would mislead.
        name = joint_name if joints.count(joint) == 1 and (direct or not scale) else ""
        name, first = name or own or f"actuator_{actuator}", int(model.actuator_ctrladr[actuator])
        unit = unit_of(model, joint) if direct and joint is not None else None
        inputs = range(model.actuator_ctrlnum[actuator])
        controls += [Control(first, actuator, name, (own, joint_name), joint, unit or "ctrl", scale, offset)][
            : len(inputs)
        ]
        controls += [Control(first + extra, actuator, f"{name}_{extra}", (), None, "ctrl") for extra in inputs[1:]]
    return controls


def mostly_servos(controls: Sequence[Control]) -> bool:
    """Whether most of their actuators are position servos."""
    servos = {control.actuator for control in controls if control.is_servo}
    return 2 * len(servos) > len({control.actuator for control in controls})


def matching(key: str, patterns: Iterable[str], names: Sequence[Sequence[str]]) -> Iterator[tuple[str, int]]:
    """Each name or pattern, like "arm_*", with each item that has a name which it fits."""
    for pattern in patterns:
        fits = [n for n, own in enumerate(names) if any(name == pattern or fnmatchcase(name, pattern) for name in own)]
        if not fits:
            known = {name for own in names for name in own if name}
            raise InputError(f'{key}: nothing that it could mean is called "{pattern}". {hint(pattern, known)}')
        yield from ((pattern, number) for number in fits)


def names_of(controls: Sequence[Control]) -> list[list[str]]:
    return [[name for name in (control.name, *control.aliases) if name] for control in controls]


def coupled(model: mujoco.MjModel) -> Iterator[tuple[int, int, np.polynomial.Polynomial]]:
    """Each joint that follows another, as a URDF's mimic joint does: itself, its leader, and its position by theirs."""
    ties = (model.eq_type == int(mujoco.mjtEq.mjEQ_JOINT)) & model.eq_active0.astype(bool) & (model.eq_obj2id >= 0)
    for tie in np.flatnonzero(ties):
        yield int(model.eq_obj1id[tie]), int(model.eq_obj2id[tie]), np.polynomial.Polynomial(model.eq_data[tie, :5])


def _joint(model: mujoco.MjModel, actuator: int) -> int | None:
    kinds = mujoco.mjtTrn.mjTRN_JOINT, mujoco.mjtTrn.mjTRN_JOINTINPARENT
    target = int(model.actuator_trnid[actuator, 0])
    return target if mujoco.mjtTrn(model.actuator_trntype[actuator]) in kinds and unit_of(model, target) else None


def _servo(model: mujoco.MjModel, actuator: int) -> tuple[float, float]:
    """The scale and the offset of a position servo, and (0, 0) for any other actuator."""
    kind, gain, bias = _GAIN(model.actuator_gaintype[actuator]), model.actuator_gainprm, model.actuator_biasprm
    if kind in (_GAIN.mjGAIN_PID, _GAIN.mjGAIN_DCMOTOR):
        return float(bool(model.actuator_ctrlspec[actuator] & int(mujoco.mjtCtrlInput.mjINPUT_POS))), 0
    affine = model.actuator_biastype[actuator] == int(mujoco.mjtBias.mjBIAS_AFFINE) and kind == _GAIN.mjGAIN_FIXED
    if (
        affine
        and _DYNAMICS(model.actuator_dyntype[actuator]) in (_DYNAMICS.mjDYN_NONE, *FILTERS)
        and (stiffness := -bias[actuator, 1]) > 0
    ):
        return gain[actuator, 0] / stiffness, bias[actuator, 0] / stiffness
    return 0, 0
