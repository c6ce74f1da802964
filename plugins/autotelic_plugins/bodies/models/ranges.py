"""How far and how fast each driven control may go."""

import logging
import math
from collections.abc import Mapping, Sequence

import mujoco
import numpy as np

from autotelic import Array, Box, InputError, Primitive, Trajectory
from autotelic_plugins.bodies.articulated import DEFAULT_SPEED
from autotelic_plugins.bodies.models.controls import Control, coupled, matching, names_of
from autotelic_plugins.points import listed


def command_ranges(
    model: mujoco.MjModel, driven: Sequence[Control], fallback: tuple[float, float] | None, within_joints: bool
) -> Array:
    """(controls, 2) Each one's `ctrlrange`, or else the `fallback`, or else what its joint or its force allows."""
    if fallback and fallback[0] >= fallback[1]:
        raise InputError("control_range must be [low, high], with low below high.")
    ranges, guessed = model.actuator_ctrlrange[[control.number for control in driven]], []
    for row, control in zip(ranges, driven, strict=True):
        joint = control.joint
        limits = model.jnt_range[joint] if control.unit != "ctrl" and model.jnt_limited[joint] else None
        forces, gain = model.actuator_forcerange[control.actuator], model.actuator_gainprm[control.actuator, 0]
        if row[0] < row[1]:
            pass
        elif fallback or limits is not None:
            row[:] = fallback or limits
        elif control.unit == "rad":
            row[:] = -2 * math.pi, 2 * math.pi
        elif forces.any() and gain > 0 and not control.is_servo:
            row[:] = forces / gain
        else:
            row[:] = -1, 1
            guessed.append(control.name)
        if within_joints and limits is not None and max(row[0], limits[0]) < min(row[1], limits[1]):
            row[:] = row.clip(*limits)
    if guessed:
        logging.getLogger("autotelic").warning(
            f"The model gives no range for {listed(guessed, 4)}, so it is -1 to 1. To change it, set `control_range`."
        )
    return np.asarray(ranges)


def beyond_ranges(commands: Trajectory, allowed: Primitive) -> str | None:
    """In words, how the commands leave the ranges of `allowed`, if they do. Its start may lie outside them."""
    if locked := [joint for joint in commands.joints if joint not in allowed.joints]:
        return f"{locked[0]} would be moved, though its limits lock it"
    bounds = allowed.bounds
    beyond = np.abs(commands.positions - bounds.clip(commands.positions)) > 1e-9 * bounds.span
    for joint in np.flatnonzero(beyond.any(axis=0)).tolist():
        return f"{commands.joints[joint]} would leave its range, {bounds.low[joint]:.4g} to {bounds.high[joint]:.4g}"
    return None


def jumping(start: Array, ranges: Array, driven: Sequence[Control]) -> list[str]:
    """The servos that cannot hold the start, since it lies outside their range."""
    outside = np.abs(start - start.clip(*ranges.T)) > 1e-3 * np.ptp(ranges, axis=1)
    return [control.name for control, jumps in zip(driven, outside, strict=True) if jumps and control.is_servo]


def narrowed(
    ranges: Array, driven: Sequence[Control], wanted: Mapping[str, tuple[float, float]], start: Array | None
) -> Box:
    """Of several patterns that fit a control, the last counts. Otherwise a hinge gets the one turn around `start`."""
    result = ranges.copy()
    for number, (low, high) in enumerate(ranges):
        if start is not None and driven[number].unit == "rad" and high - low > 2 * math.pi:
            result[number] = np.clip(start[number], low + math.pi, high - math.pi) + np.array([-math.pi, math.pi])
    for pattern, number in matching("ranges", wanted, names_of(driven)):
        if (
            driven[number].unit == "rad"
            and np.abs(wanted[pattern]).max() > max(np.abs(ranges[number]).max(), math.tau) + 1
        ):
            raise InputError(
                f'ranges: "{pattern}" goes far past the limits of {driven[number].name}. Angles are in radians.'
            )
        result[number] = np.clip(wanted[pattern], *ranges[number])
        if result[number, 0] >= result[number, 1]:
            own = "{:.4g} to {:.4g}".format(*ranges[number])
            raise InputError(
                f'ranges: "{pattern}" leaves nothing of the range of {driven[number].name}, which is {own}.'
            )
    return Box(*result.T)


def speed_limits(
    model: mujoco.MjModel, driven: Sequence[Control], own: Mapping[str, float], max_speed: float | None
) -> Array:
    """Of each command. `own` has the file's limits by joint, and a joint that mimics another slows that one too."""
    limits = np.array([own.get(model.joint(joint).name, math.inf) for joint in range(model.njnt)])
    for follower, leader, law in coupled(model):
        limits[leader] = min(limits[leader], min(limits[follower], max_speed or math.inf) / max(abs(law.coef[1]), 1e-9))
    speeds = []
    for control in driven:
        own_limit = limits[control.joint] if control.joint is not None else math.inf
        limit = min(own_limit, max_speed or (DEFAULT_SPEED if math.isinf(own_limit) else math.inf))
        gear = np.abs(model.actuator_gear[model.actuator_outadr[control.actuator]]).max()
        speeds.append(limit * gear / abs(control.scale) if control.is_servo else 1e12)
    return np.array(speeds)
