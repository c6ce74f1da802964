import numpy as np
from attrs import define

from autotelic import Array, Body, Box, Indices, Trials, parameter


@define
class MyBody(Body):
    """A thrower. An action is a heading, an elevation and a speed, and the outcome is where the ball lands."""

    noise: float = parameter(0.005, "Deviation of the noise on each action.", at_least=0)

    @property
    def actions(self) -> Box:
        return Box([-np.pi, 0, 0], [np.pi, np.pi / 2, 1])

    @property
    def rest(self) -> Array:
        return np.zeros(2)

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        noise = np.array([np.random.default_rng(seed).normal(0, self.noise, 3) for seed in seeds])
        heading, elevation, speed = (actions + noise).T
        distance = speed**2 * np.sin(2 * elevation)
        return Trials(actions, np.column_stack([distance * np.cos(heading), distance * np.sin(heading)]))
