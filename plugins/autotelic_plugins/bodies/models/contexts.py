"""The parts of a model's start that are drawn anew for each trial, and shown as its context."""

from collections.abc import Collection, Mapping

import mujoco
import numpy as np
from attrs import frozen

from autotelic import Array, Box, InputError, hint
from autotelic_plugins.bodies.models.controls import unit_of

Span = tuple[float, float]
_PARTS = ("x", "y", "z", "yaw")


@frozen(eq=False)
class RandomStart:
    names: list[str]
    box: Box
    places: list[int]
    """Of each number within `qpos`. For a yaw, that of the quaternion."""
    yaws: list[bool]

    def poses(self, start: Array, contexts: Array) -> Array:
        """The `qpos` for each context, with all else as in `start`."""
        poses = np.tile(start, (len(contexts), 1))
        for place, is_yaw, values in zip(self.places, self.yaws, contexts.T, strict=True):
            if is_yaw:
                turn = start[place : place + 4]
                halves = values[:, None] / 2
                poses[:, place : place + 4] = np.cos(halves) * turn + np.sin(halves) * turn[::-1] * [-1, -1, 1, 1]
            else:
                poses[:, place] = values
        return poses


def random_start(
    model: mujoco.MjModel, context: Mapping[str, Span | dict[str, Span]], held: Collection[int | None]
) -> RandomStart:
    """`held` are the joints that a servo would pull straight back."""
    spans: dict[str, Span] = {}
    for name, value in context.items():  # TOML reads cube.x as a table, and "cube.x" as one key.
        spans |= {f"{name}.{part}": span for part, span in value.items()} if isinstance(value, dict) else {name: value}
    places = _places(model)
    for name, (low, high) in spans.items():
        if name not in places:
            raise InputError(
                f'context: "{name}" is no hinge or slide, nor the .x, .y, .z or .yaw of a body with a free joint. '
                f"{hint(name, places)}"
            )
        joint = model.joint(places[name][0])
        if low >= high:
            raise InputError(f"context: the range of {name} must be [low, high], with low below high.")
        if joint.limited[0] and not joint.range[0] <= low < high <= joint.range[1]:
            raise InputError("context: {} must keep to its range, {:.4g} to {:.4g}.".format(name, *joint.range))
        if joint.id in held:
            raise InputError(f"context: a servo holds {name} at its start, and would pull it back at once.")
    box = Box(*np.reshape([*spans.values()], (-1, 2)).T)
    yaws = [not unit_of(model, places[name][0]) and name.endswith(".yaw") for name in spans]
    return RandomStart([*spans], box, [places[name][1] for name in spans], yaws)


def _places(model: mujoco.MjModel) -> dict[str, tuple[int, int]]:
    """The joint behind each name, and the place in `qpos`."""
    places = {}
    for number in range(model.njnt):
        joint, first = model.joint(number), int(model.jnt_qposadr[number])
        if unit_of(model, number):
            places[joint.name] = number, first
        elif joint.type[0] == int(mujoco.mjtJoint.mjJNT_FREE):
            for name in filter(None, (joint.name, model.body(joint.bodyid[0]).name)):
                places |= {f"{name}.{part}": (number, first + shift) for shift, part in enumerate(_PARTS)}
    return {name: place for name, place in places.items() if name}
