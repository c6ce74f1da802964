"""The arm and balls of Laversanne-Finot, Péré and Oudeyer (2018)."""

from collections.abc import Mapping, Sequence

import numpy as np
from attrs import define
from numpy.typing import NDArray

from autotelic import Array, Body, Box, Film, Filmed, Indices, Trials, parameter
from autotelic_plugins.bodies.simulation.kinematics import INTERVAL, Places, as_points, gaussians, line, normal_steps

_LINKS = np.array([0.3, 0.2, 0.2, 0.1, 0.1, 0.05, 0.05])
_BASIS = gaussians(range(8, 51, 7), 200)
_BALL, _DISTRACTOR, _GRASP = 0.6 + 0.6j, 0.7 - 0.45j, 0.1
_LOOKS = (0.15, (0, 114, 178)), (0.1, (230, 159, 0))
"""The radius and colour of the distractor, and of the ball, which is drawn over it."""
_PIXELS = (np.arange(64) + 0.5) / 32 - 1


@define
class Balls(Body, Filmed):
    """An arm of seven joints can catch a ball, while another one moves at random. The outcome is where both end."""

    pictures: bool = parameter(False, "Show the learner only a picture of the end, of 64 × 64 pixels.")

    @property
    def actions(self) -> Box:
        return Box.unit(49)

    @property
    def rest(self) -> Array:
        return as_points(np.array([_BALL, _DISTRACTOR])).ravel()

    @property
    def spaces(self) -> Mapping[str, slice]:
        return {"ball": slice(0, 2), "distractor": slice(2, 4)}

    @property
    def axis_names(self) -> Sequence[str]:
        return [f"{space}_{axis}" for space in self.spaces for axis in "xy"]

    @property
    def action_phases(self) -> Array:
        return np.tile(np.linspace(0, 1, 7), 7)

    @property
    def hides_outcomes(self) -> bool:
        return self.pictures

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        _, ball, distractor = (paths[:, -1] for paths in _paths(actions, seeds))
        outcomes = np.hstack([as_points(ball), as_points(distractor)])
        return Trials(actions, outcomes, observations=picture_of(outcomes) if self.pictures else None)

    def film(self, action: Array, seed: int, goal: Array) -> Film:
        joints, ball, distractor = (paths[0] for paths in _paths(action[None], np.array([seed])))
        frames = [
            line([0, *arm], 0.015)
            + [
                stroke
                for place, (size, rgb) in zip(pair, _LOOKS, strict=True)
                for stroke in line([place], size, np.divide(rgb, 255).tolist())
            ]
            for arm, *pair in zip(joints, distractor, ball, strict=True)
        ]
        return Film(frames, as_points(ball), INTERVAL, None if np.isnan(goal[0]) else goal[:2])


def picture_of(outcomes: Array) -> NDArray[np.uint8]:
    """(n, 64, 64, 3) over [-1, 1]², with y upward."""
    shown = np.zeros((len(outcomes), 64, 64), np.uint8)
    for number, (x, y) in enumerate((outcomes[:, 2:].T, outcomes[:, :2].T)):
        across, up = np.square(_PIXELS - x[:, None]), np.square(-_PIXELS - y[:, None])
        shown[up[:, :, None] <= _LOOKS[number][0] ** 2 - across[:, None]] = number + 1
    return np.array([(255, 255, 255), *(colour for _, colour in _LOOKS)], np.uint8)[shown]


def _paths(actions: Array, seeds: Indices) -> tuple[Places, Places, Places]:
    """Of the joints (n, steps, 7), the ball and the distractor (n, steps)."""
    angles = np.pi * np.clip(_BASIS @ actions.reshape(-1, 7, 7).mT, -1, 1)
    joints = (_LINKS * np.exp(1j * angles.cumsum(axis=2))).cumsum(axis=2)
    caught = np.maximum.accumulate(np.abs(joints[..., -1] - _BALL) <= _GRASP, axis=1)
    walk, place = as_points(normal_steps(seeds, 1, 0.1)[:, 0]), as_points(np.array(_DISTRACTOR))
    for step in walk.swapaxes(0, 1):
        place = step[:] = np.minimum(np.maximum(place + step, -0.95), 0.95)
    return joints, np.where(caught, joints[..., -1], _BALL), walk @ np.array([1, 1j])
