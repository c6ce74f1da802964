"""What the MuJoCo bodies that move by a primitive have in common."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
from attrs import define, evolve, field, frozen

from autotelic import Array, Filmed, Indices, Primitive, Puppet, Threaded, Trajectory, Trials
from autotelic.engine import RATE
from autotelic_plugins.bodies.articulated import PrimitiveBody
from autotelic_plugins.bodies.simulation.simulator import Simulator


@frozen(eq=False)
class Movements:
    """A batch of them. After its duration, each holds its last commands."""

    durations: Array
    commands: Callable[[Indices, Array], Array]
    """Of some rows, at their phases (rows, steps)."""
    poses: Array | None = None
    """The `qpos` in which each begins, if not the model's start."""

    @classmethod
    def of(cls, primitive: Primitive, actions: Array) -> "Movements":
        """The movement of each action."""
        return cls(primitive.durations(actions), lambda rows, phases: primitive.positions(actions[rows], phases))

    @classmethod
    def sampled(cls, primitive: Primitive, actions: Array, timestep: float) -> "Movements":
        """Each action's movement as `played` would make it of a trajectory with the default rate."""
        own = primitive.durations(actions)
        durations = np.ceil(own * RATE - 1e-9) / RATE + timestep / 2

        def commands(rows: Indices, phases: Array) -> Array:
            ticks = np.maximum(phases * durations[rows, None] - timestep / 2, 0) * RATE
            before, after = (
                primitive.positions(actions[rows], np.minimum(tick / RATE / own[rows, None], 1))
                for tick in (np.floor(ticks), np.floor(ticks) + 1)
            )
            return np.asarray(before + (ticks % 1)[..., None] * (after - before))

        return cls(durations, commands)

    @classmethod
    def played(cls, samples: Trajectory, timestep: float) -> "Movements":
        """One movement as a controller plays it: each step gets the command of its start, between two samples."""
        duration = samples.times[-1] + timestep / 2
        return cls(np.array([duration]), lambda _, phases: samples.at(phases[0] * duration - timestep / 2)[None])

    def at(self, rows: Indices, times: Array) -> Array:
        """The commands (rows, times, joints)."""
        return self.commands(rows, np.minimum(times / self.durations[rows, None], 1))


@define
class MovingBody(PrimitiveBody, Puppet, Threaded, Filmed):
    """A MuJoCo model whose actuators follow a movement primitive, with noise on the movement."""

    noise: float = field(init=False)
    _simulator: Simulator = field(init=False)

    @abstractmethod
    def _simulate(self, actions: Array, movements: Movements, seeds: Indices) -> Trials:
        """Carry out one movement for each row of `actions`."""

    def use_threads(self, count: int) -> None:
        self._simulator.use_threads(count)

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        return self._simulate(actions, self._movements(actions, seeds), seeds)

    def follow(self, trajectories: Sequence[Trajectory], seeds: Indices) -> Array:
        """Led through a trajectory, the body has the same noise as in its own movements."""
        primitive, noise = self._primitive, self._noise(seeds)
        paths = [_from_start(primitive, trajectory) for trajectory in trajectories]
        jitter = noise[:, -1] * (primitive.longest - primitive.shortest) / 2
        durations = np.maximum([path.times[-1] for path in paths] + jitter, primitive.shortest / 10)

        def commands(rows: Indices, phases: Array) -> Array:
            led = [paths[row].at(phase * paths[row].times[-1]) for row, phase in zip(rows, phases, strict=True)]
            still = primitive.positions(0 * noise[rows], phases)
            return np.asarray(np.array(led) + primitive.positions(noise[rows], phases) - still)

        return self._simulate(noise, Movements(durations, commands), seeds).outcomes

    def _movements(self, actions: Array, seeds: Indices) -> Movements:
        return self._commanded(actions + self._noise(seeds))

    def _commanded(self, actions: Array) -> Movements:
        return Movements.of(self._primitive, actions)

    def _trace(self, action: Array, seed: int, seconds: float, pose: Array | None = None) -> tuple[Array, Array]:
        """The joint positions and the sensors at the start of each step of one movement."""
        simulator = self._simulator
        times = (np.arange(round(seconds / simulator.model.opt.timestep)) + 0.5) * simulator.model.opt.timestep
        commands = self._movements(action[None], np.array([seed])).at(np.arange(1), times)
        path, sensed, _ = simulator.advance(start := simulator.starts(1, pose), commands)
        return simulator.poses(np.vstack([start, path[0, :-1]])), sensed[0]

    def _noise(self, seeds: Indices) -> Array:
        width = self.actions.dimensions
        if not self.noise:
            return np.zeros((len(seeds), width))
        return self.noise * np.array([np.random.default_rng(seed).standard_normal(width) for seed in seeds.tolist()])


def _from_start(primitive: Primitive, trajectory: Trajectory) -> Trajectory:
    """A body that never jumps first goes from its start to where the trajectory begins."""
    if primitive.start is None or np.allclose(trajectory.positions[0], primitive.start):
        return trajectory
    ranges = primitive.ranges
    approach = evolve(primitive, knots=1).trajectory((trajectory.positions[0] - ranges.centre) / (ranges.span / 2))
    times = np.r_[approach.times[:-1], approach.times[-1] + trajectory.times]
    return Trajectory(times, np.vstack([approach.positions[:-1], trajectory.positions]))
