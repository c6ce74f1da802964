"""What the bodies that move by the primitive have in common."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
from attrs import define, field

from autotelic import Array, Body, Box, Filmed, Indices, Puppet, Threaded, Trajectory, Trials
from autotelic_plugins.bodies.simulation.primitive import Primitive, resample
from autotelic_plugins.bodies.simulation.simulator import Simulator

Controls = Callable[[Indices, Array], Array]
"""Gives the actuator commands (rows, times, actuators) of some movements of a batch, at some times."""


@define
class MovingBody(Body, Puppet, Threaded, Filmed):
    """A MuJoCo model whose actuators follow a movement primitive, with noise on the movement."""

    noise: float = field(init=False)
    _primitive: Primitive = field(init=False)
    _simulator: Simulator = field(init=False)

    @abstractmethod
    def _simulate(self, actions: Array, controls: Controls) -> Trials:
        """Carry out one movement for each row of `actions`."""

    @property
    def actions(self) -> Box:
        return self._primitive.actions

    @property
    def joint_count(self) -> int:
        return self._primitive.ranges.dimensions

    def use_threads(self, count: int) -> None:
        self._simulator.use_threads(count)

    def fit(self, trajectory: Trajectory) -> Array:
        return self._primitive.fit(trajectory)

    def trajectory(self, action: Array) -> Trajectory:
        return self._primitive.trajectory(action)

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        return self._simulate(actions, self._controls(actions + self._noise(seeds)))

    def follow(self, trajectories: Sequence[Trajectory], seeds: Indices) -> Array:
        """Led through a trajectory, the body has the same noise as in its own movements."""
        primitive, noise = self._primitive, self._noise(seeds)
        jitter = noise[:, -1] * (primitive.longest - primitive.shortest) / 2
        durations = np.maximum([trajectory.times[-1] for trajectory in trajectories] + jitter, primitive.shortest / 10)

        def controls(rows: Indices, times: Array) -> Array:
            phases = primitive.phases(durations[rows], times)
            led = np.array([resample(trajectories[row], phase) for row, phase in zip(rows, phases, strict=True)])
            return np.asarray(led + primitive.positions(noise[rows], phases) - primitive.ranges.centre)

        return self._simulate(noise, controls).outcomes

    def _rehearse(self, action: Array, seed: int, seconds: float) -> tuple[Array, Array]:
        """The joint positions and the sensors at the start of each step of one movement."""
        simulator = self._simulator
        times = (np.arange(round(seconds / simulator.model.opt.timestep)) + 0.5) * simulator.model.opt.timestep
        controls = self._controls(action + self._noise(np.array([seed])))(np.arange(1), times)
        path, sensed, _ = simulator.advance(simulator.start[None], controls)
        return simulator.poses(np.vstack([simulator.start, path[0, :-1]])), sensed[0]

    def _controls(self, actions: Array) -> Controls:
        primitive, durations = self._primitive, self._primitive.durations(actions)
        return lambda rows, times: primitive.positions(actions[rows], primitive.phases(durations[rows], times))

    def _noise(self, seeds: Indices) -> Array:
        width = self._primitive.width
        return self.noise * np.array([np.random.default_rng(seed).standard_normal(width) for seed in seeds.tolist()])
