"""The simplest body with a context."""

from collections.abc import Sequence

import numpy as np
from attrs import define, evolve

from autotelic import Array, Box, Film, Filmed, Indices, Starts, Stateful, Trials, parameter
from autotelic_plugins.bodies.planar_arm import PlanarArm


@define
class MountedArm(Stateful, Filmed):
    """The planar arm on a base that is shifted and turned at random before each action. The context is the base."""

    joints: int = parameter(7, "Number of joints.", at_least=1, at_most=10_000)
    shift: float = parameter(
        0.3, "The farthest that the base lies from the origin on each axis.", at_least=0, at_most=1e6
    )
    turn: float = parameter(0.8, "The farthest that it is turned, in radians.", at_least=0, at_most=np.pi)

    @property
    def actions(self) -> Box:
        return Box.unit(self.joints)

    @property
    def rest(self) -> Array:
        return np.array([1.0, 0.0])

    @property
    def context_names(self) -> Sequence[str]:
        return ["base_x", "base_y", "base_angle"]

    def reset(self, seeds: Indices) -> Starts:
        shares = np.array([np.random.default_rng(seed).uniform(-1, 1, 3) for seed in seeds.tolist()])
        bases = shares * [self.shift, self.shift, self.turn]
        return Starts(bases, bases.copy())

    def states_in(self, contexts: Array) -> Array:
        return contexts

    def step(self, states: Array, actions: Array, seeds: Indices) -> Trials:
        return Trials(actions, _mounted(PlanarArm(joints=self.joints).perform(actions, seeds).outcomes, states))

    def film(self, action: Array, seed: int, goal: Array) -> Film:
        return self.film_from(self.starts(np.array([seed])).states[0], action, seed, goal)

    def film_from(self, state: Array, action: Array, seed: int, goal: Array) -> Film:
        arm = PlanarArm(joints=self.joints)
        return evolve(arm, heading=state[2]).film_at(state[:2], action, goal)


def _mounted(tips: Array, bases: Array) -> Array:
    cosines, sines = np.cos(bases[:, 2:]), np.sin(bases[:, 2:])
    return np.asarray(bases[:, :2] + cosines * tips + sines * tips[:, ::-1] * [-1, 1])
