"""The field's usual toy body."""

import math
from collections.abc import Sequence

import numpy as np
from attrs import define

from autotelic import Array, Body, Box, Indices, Trajectory, Trials, parameter


@define
class PlanarArm(Body):
    """An arm of equal links, of total length 1, in a plane. The outcome is its tip's (x, y)."""

    joints: int = parameter(7, "Number of joints. Each has one action in [-1, 1].", at_least=1, at_most=10_000)
    max_angle: float = parameter(math.pi / 3, "A joint's angle at action 1, in radians.", above=0, at_most=100)

    @property
    def actions(self) -> Box:
        return Box.unit(self.joints)

    @property
    def rest(self) -> Array:
        return np.array([1.0, 0.0])

    @property
    def joint_count(self) -> int:
        return self.joints

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        return Trials(actions, self._links(actions).sum(axis=-1).T / self.joints)

    def fit(self, trajectory: Trajectory) -> Array:
        """Only the final pose matters."""
        return np.clip(trajectory.positions[-1] / self.max_angle, -1, 1)

    def trajectory(self, action: Array) -> Trajectory:
        return Trajectory([0, 1], [np.zeros(self.joints), action * self.max_angle])

    def follow(self, trajectories: Sequence[Trajectory], seeds: Indices) -> Array:
        return self.perform(np.array([self.fit(trajectory) for trajectory in trajectories]), seeds).outcomes

    def _links(self, actions: Array) -> Array:
        """The direction of each link, (2, n, joints)."""
        headings = np.cumsum(actions * self.max_angle, axis=1)
        return np.array([np.cos(headings), np.sin(headings)])
