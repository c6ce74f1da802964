"""A body with several outcome spaces."""

from collections.abc import Mapping, Sequence

import numpy as np
from attrs import define

from autotelic import Array, Body, Box, Indices, Trials, parameter
from autotelic_plugins.bodies.planar_arm import PlanarArm


@define
class ArmAndBall(Body):
    """A planar arm takes two poses, and carries a ball if the first is near it. Spaces: hand, ball, and pure noise."""

    joints: int = parameter(4, "Number of joints. An action has two poses.", at_least=1, at_most=1000)
    ball: tuple[float, float] = parameter((0.3, 0.7), "Where the ball lies.", at_least=-10, at_most=10)
    grasp: float = parameter(0.25, "The hand takes the ball from within this distance.", above=0)

    @property
    def actions(self) -> Box:
        return Box.unit(2 * self.joints)

    @property
    def rest(self) -> Array:
        return np.array([1.0, 0, *self.ball, 0, 0])

    @property
    def spaces(self) -> Mapping[str, slice]:
        return {"hand": slice(0, 2), "ball": slice(2, 4), "noise": slice(4, 6)}

    @property
    def axis_names(self) -> Sequence[str]:
        return [f"{space}_{axis}" for space in self.spaces for axis in "xy"]

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        first, hand = (PlanarArm(joints=self.joints).perform(pose, seeds).outcomes for pose in np.hsplit(actions, 2))
        ball = np.where(np.linalg.norm(first - self.ball, axis=1, keepdims=True) <= self.grasp, hand, self.ball)
        noise = [np.random.default_rng(seed).uniform(-1, 1, 2) for seed in seeds]
        return Trials(actions, np.hstack([hand, ball, noise]))
