"""The field's usual toy body."""

import math
from collections.abc import Sequence

import numpy as np
from attrs import define

from autotelic import Array, Body, Box, Film, Filmed, Indices, InputError, Puppet, Trajectory, Trials, parameter


@define
class PlanarArm(Body, Puppet, Filmed):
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
        return self.actions.clip(trajectory.positions[-1] / self.max_angle)

    def trajectory(self, action: Array) -> Trajectory:
        return Trajectory([0, 1], [np.zeros(self.joints), action * self.max_angle], units=["rad"] * self.joints)

    def follow(self, trajectories: Sequence[Trajectory], seeds: Indices) -> Array:
        return self.perform(np.array([self.fit(trajectory) for trajectory in trajectories]), seeds).outcomes

    def film(self, action: Array, seed: int, goal: Array) -> Film:
        import mujoco  # Slow to import, and only drawing needs it.

        from autotelic_plugins.bodies.simulation.filming import film_poses

        spec, length = mujoco.MjSpec(), 1 / self.joints
        if self.joints > 500:
            raise InputError("An arm of more than 500 joints cannot be drawn.")
        link = spec.worldbody.add_body()
        for _ in range(self.joints):
            link.add_joint(axis=[0, 0, 1])
            link.add_geom(type=mujoco.mjtGeom.mjGEOM_CAPSULE, fromto=[0, 0, 0, length, 0, 0], size=[0.012, 0, 0])
            link = link.add_body(pos=[length, 0, 0])
        link.add_geom(size=[0.02, 0, 0], rgba=[0.85, 0.35, 0.1, 1])
        return film_poses(spec.compile(), np.linspace(0, action * self.max_angle, 26), 0.04, goal)

    def _links(self, actions: Array) -> Array:
        """The direction of each link, (2, n, joints)."""
        headings = np.cumsum(actions * self.max_angle, axis=1)
        return np.array([np.cos(headings), np.sin(headings)])
