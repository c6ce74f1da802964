"""The field's usual toy body."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from attrs import define, field

from autotelic import Array, Body, Box, Film, Filmed, Indices, InputError, Puppet, Trajectory, Trials, hint, parameter


@define
class PlanarArm(Body, Puppet, Filmed):
    """An arm of equal links in a plane. The outcome is its tip's (x, y)."""

    joints: int = parameter(7, "Number of joints. Each has one action in [-1, 1].", at_least=1, at_most=10_000)
    max_angle: float = parameter(math.pi / 3, "A joint's angle at action 1, in radians.", above=0, at_most=100)
    length: float = parameter(1.0, "Of all links together.", above=0, at_most=1e6)
    heading: float = parameter(0.0, "Where it points when straight, in radians from the x axis.")
    stuck: dict[str, float] = parameter({}, "Joints that are held at an angle, like { joint_2 = 0.8 }, from joint_0.")
    offset: dict[str, float] = parameter({}, "Joints that have slipped: each turns this much farther than it is told.")

    _faults: tuple[dict[int, float], dict[int, float]] = field(init=False)

    def __attrs_post_init__(self) -> None:
        self._faults = self._numbered("stuck", self.stuck), self._numbered("offset", self.offset)

    @property
    def actions(self) -> Box:
        return Box.unit(self.joints)

    @property
    def rest(self) -> Array:
        return np.array([self.length * math.cos(self.heading), self.length * math.sin(self.heading)])

    @property
    def joint_count(self) -> int:
        return self.joints

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        return Trials(actions, self._links(actions).sum(axis=-1).T * self.length / self.joints)

    def fit(self, trajectory: Trajectory) -> Array:
        """Only the final pose matters."""
        return self.actions.clip(trajectory.positions[-1] / self.max_angle)

    def trajectory(self, action: Array) -> Trajectory:
        return Trajectory([0, 1], [np.zeros(self.joints), action * self.max_angle], units=["rad"] * self.joints)

    def follow(self, trajectories: Sequence[Trajectory], seeds: Indices) -> Array:
        return self.perform(np.array([self.fit(trajectory) for trajectory in trajectories]), seeds).outcomes

    def film(self, action: Array, seed: int, goal: Array) -> Film:
        return self.film_at(np.zeros(2), action, goal)

    def film_at(self, base: Array, action: Array, goal: Array) -> Film:
        import mujoco  # Slow to import, and only drawing needs it.

        from autotelic_plugins.bodies.simulation.filming import film_poses

        spec, length, width = mujoco.MjSpec(), self.length / self.joints, 0.012 * self.length
        if self.joints > 500:
            raise InputError("An arm of more than 500 joints cannot be drawn.")
        link = spec.worldbody.add_body(
            pos=[*base, 0], quat=[math.cos(self.heading / 2), 0, 0, math.sin(self.heading / 2)]
        )
        for _ in range(self.joints):
            link.add_joint(axis=[0, 0, 1])
            link.add_geom(type=mujoco.mjtGeom.mjGEOM_CAPSULE, fromto=[0, 0, 0, length, 0, 0], size=[width, 0, 0])
            link = link.add_body(pos=[length, 0, 0])
        link.add_geom(size=[1.6 * width, 0, 0], rgba=[0.85, 0.35, 0.1, 1])
        poses = self._angles(np.linspace(0, action, 26))
        return film_poses(spec.compile(), poses, 0.04, lambda data: data.xpos[-1], goal)

    def _numbered(self, key: str, angles: Mapping[str, float]) -> dict[int, float]:
        names = [f"joint_{number}" for number in range(self.joints if angles else 0)]
        for name in angles:
            if f"joint_{name.removeprefix('joint_')}" not in names:
                raise InputError(f'{key}: the arm has no joint "{name}". {hint(name, names[:20])}')
        return {int(name.removeprefix("joint_")): angle for name, angle in angles.items()}

    def _angles(self, actions: Array) -> Array:
        angles, (stuck, offset) = actions * self.max_angle, self._faults
        for joint, angle in stuck.items():
            angles[:, joint] = angle
        for joint, angle in offset.items():
            angles[:, joint] += angle
        return angles

    def _links(self, actions: Array) -> Array:
        """The direction of each link, (2, n, joints)."""
        headings = np.cumsum(self._angles(actions), axis=1) + self.heading
        return np.array([np.cos(headings), np.sin(headings)])
