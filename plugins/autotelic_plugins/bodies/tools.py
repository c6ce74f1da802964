"""The tool world of Forestier, Portelas, Mollard and Oudeyer (2022)."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from attrs import define

from autotelic import Array, Body, Box, Film, Filmed, Indices, Mask, Mimic, Trajectory, Trials
from autotelic_plugins.bodies.simulation.kinematics import (
    INTERVAL,
    STEPS,
    Places,
    as_points,
    gaussians,
    line,
    normal_steps,
)

_LINKS, _STICK = np.array([0.5, 0.3, 0.2]), 0.5
_BASIS = gaussians(range(9, 50, 10), 50)
_HANDLES, _ANGLES = (-0.75 + 0.25j, 0.75 + 0.25j), (0.75 * np.pi, 0.25 * np.pi)
_TOYS, _WALKERS = (-0.3 + 1.1j, 0.3 + 1.1j), np.array([-0.1 + 1.1j, 0.1 + 1.1j])
_STILL = np.array([side * x + y * 1j for x, y in ((0.3, 1.5), (0.5, 1.5), (0.5, 1.1), (0.7, 1.1)) for side in (-1, 1)])
_GRASP, _TOUCH = 0.03, 0.01
_SAMPLES = STEPS[::10]
_OBJECTS = [
    *(f"{thing}_{kind}" for thing in ("stick", "toy") for kind in ("magnetic", "velcro")),
    *(f"still_{number}" for number in range(1, 9)),
    "walker_1",
    "walker_2",
]
_COLOURS = (0.84, 0.37, 0), (0, 0.45, 0.7)


class _Paths(NamedTuple):
    """Each has the axes (n, ..., steps)."""

    joints: Places
    closed: Mask
    handles: Places
    objects: Places


@define
class Tools(Body, Mimic, Filmed):
    """An arm can grasp two sticks, each of which can take one toy. Ten other things stand still or move at random.

    Each of its 15 spaces holds five samples in time. Those of the hand have the gripper too: 1 if it is open, or −1.
    """

    @property
    def actions(self) -> Box:
        return Box.unit(20)

    @property
    def rest(self) -> Array:
        paths = _paths(np.zeros((1, 20)), np.zeros((1, 2, len(STEPS)), complex))
        return np.asarray(_sampled(paths)[0])

    @property
    def spaces(self) -> Mapping[str, slice]:
        return {"hand": slice(0, 15)} | {name: slice(15 + 10 * n, 25 + 10 * n) for n, name in enumerate(_OBJECTS)}

    @property
    def axis_names(self) -> Sequence[str]:
        parts = {"hand": ("x", "y", "gripper")} | dict.fromkeys(_OBJECTS, ("x", "y"))
        return [f"{name}_{step}_{part}" for name, own in parts.items() for step in _SAMPLES for part in own]

    @property
    def action_phases(self) -> Array:
        return np.linspace(0, 1, 5).repeat(4)

    @property
    def joint_count(self) -> int:
        return 4

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        return Trials(actions, _sampled(_paths(actions, normal_steps(seeds, 2, 0.1))))

    def trajectory(self, action: Array) -> Trajectory:
        """The commands of the three joints and the gripper, before they are clipped."""
        return Trajectory(STEPS * INTERVAL, _BASIS @ action.reshape(5, 4))

    def fit(self, trajectory: Trajectory) -> Array:
        commands = trajectory.at(np.linspace(0, trajectory.times[-1], len(STEPS)))
        return self.actions.clip(np.linalg.lstsq(_BASIS, commands)[0].ravel().astype(float))

    def film(self, action: Array, seed: int, goal: Array) -> Film:
        paths = _paths(action[None], normal_steps(np.array([seed]), 2, 0.1))
        joints, closed, handles, objects = (path[0].T for path in paths)
        frames = []
        for arm, shut, ends, things in zip(joints, closed, handles, objects, strict=True):
            strokes = line([0, *arm], 0.02) + line(arm[-1:], 0.03 if shut else 0.05, (0.1, 0.1, 0.1))
            for kind, colour in enumerate(_COLOURS):
                strokes += line([ends[kind], things[kind]], 0.012, colour) + line([things[2 + kind]], 0.045, colour)
            for number, thing in enumerate(things[4:]):
                strokes += line([thing], 0.035, (0.7, 0.7, 0.7) if number < 8 else (0, 0.62, 0.45))
            frames.append(strokes)
        aimed = [number for number, own in enumerate(self.spaces.values()) if not np.isnan(goal[own.start])]
        if aimed[:1] in ([], [0]):
            return Film(frames, as_points(joints[:, -1]), INTERVAL, goal[12:14] if aimed else None)
        stop = 15 + 10 * aimed[0]
        return Film(frames, as_points(objects[:, aimed[0] - 1]), INTERVAL, goal[stop - 2 : stop])


def _sampled(paths: _Paths) -> Array:
    hands = np.dstack([as_points(paths.joints[:, -1, _SAMPLES]), np.where(paths.closed[:, _SAMPLES], -1, 1)])
    return np.hstack([hands.reshape(len(hands), -1), as_points(paths.objects[..., _SAMPLES]).reshape(len(hands), -1)])


def _paths(actions: Array, walks: Places) -> _Paths:
    channels = np.clip(actions.reshape(-1, 5, 4).mT @ _BASIS.T, -1, 1)
    directions = np.exp(1j * np.pi * (0.5 + channels[:, :3].cumsum(axis=1)))
    joints, closed = (_LINKS[:, None] * directions).cumsum(axis=1), channels[:, 3] < 0
    handles = np.empty((len(actions), 2, len(STEPS)), complex)
    objects = np.empty((len(actions), len(_OBJECTS), len(STEPS)), complex)
    for kind in (0, 1):
        handles[:, kind], tips = _stick(joints[:, -1], directions[:, -1], closed, _HANDLES[kind], _ANGLES[kind])
        taken = np.maximum.accumulate(np.abs(tips - _TOYS[kind]) <= _TOUCH, axis=1)
        objects[:, kind], objects[:, 2 + kind] = tips, np.where(taken, tips, _TOYS[kind])
    objects[:, 4:12], objects[:, 12:] = _STILL[:, None], _WALKERS[:, None] + walks.cumsum(axis=2)
    return _Paths(joints, closed, handles, objects)


def _stick(hands: Places, directions: Places, closed: Mask, handle: complex, angle: float) -> tuple[Places, Places]:
    """The paths of its handle and its tip. It may be dropped and grasped again."""
    handles, tips = np.full(hands.shape, handle), np.full(hands.shape, handle + _STICK * np.exp(1j * angle))
    closing = np.diff(closed.astype(int), prepend=1) > 0
    while len(rows := np.flatnonzero((grasps := closing & (np.abs(hands - handles) <= _GRASP)).any(axis=1))):
        after = np.maximum.accumulate(grasps[rows], axis=1)
        held = after & ~np.maximum.accumulate(after & ~closed[rows], axis=1)
        latest = rows[:, None], np.maximum.accumulate(held * STEPS, axis=1)
        handles[rows] = np.where(after, hands[latest], handles[rows])
        tips[rows] = np.where(after, hands[latest] + _STICK * directions[latest], tips[rows])
        closing[rows] &= after & ~held
    return handles, tips
