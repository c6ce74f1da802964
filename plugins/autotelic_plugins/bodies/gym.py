"""Any Gymnasium environment as a body."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from attrs import define, field

from autotelic import (
    REQUIRED,
    Array,
    Box,
    Indices,
    InputError,
    Primitive,
    Puppet,
    Starts,
    Stateful,
    Threaded,
    Trajectory,
    Trials,
    Upgrading,
    Wrapping,
    parameter,
)
from autotelic_plugins.bodies.articulated import PrimitiveBody
from autotelic_plugins.bodies.simulation.environment import Environment
from autotelic_plugins.bodies.simulation.helpers import Helpers

_CONTEXT_SEEDS = 2**31
_AT_ONCE = 10_000
"""Steps whose controls are held in memory."""
Episode = tuple[Array, int]
"""Its controls, and the seed of its reset."""
Ending = tuple[list[float], bool, bool]
"""The outcome, whether the simulation diverged, and whether the environment ended the episode early."""


@define
class Gym(Stateful, PrimitiveBody, Puppet, Threaded, Upgrading, Wrapping):
    """A Gymnasium environment. An action is one episode, played in open loop through a few values per control."""

    env: str = parameter(REQUIRED, 'The id of a registered environment, like "Pendulum-v1".')
    outcome: str | list[int] = parameter(
        REQUIRED, 'Of the final observation: a key like "achieved_goal", or entries when it is flattened, from 0.'
    )
    arguments: dict[str, Any] = parameter({}, "Passed to `gymnasium.make`, like { g = 3.7 }.")
    steps: int = parameter(
        50, "Steps in an episode, unless the environment ends it sooner.", at_least=1, at_most=100_000
    )
    knots: int = parameter(4, "Values per control, evenly spaced in time.", at_least=1, at_most=100)
    random_start: bool = parameter(
        False, "Reset the environment with another seed for each episode. By default, all begin alike."
    )
    time_limit: bool = parameter(False, "Let the environment's registered time limit end an episode before `steps`.")
    context: str | list[int] | None = parameter(
        None, "What the learner sees of the first observation: a key, or entries. It needs random_start."
    )
    _seeds: int = field(init=False, default=2**63)
    _world: Environment = field(init=False)
    _entries: list[int] = field(init=False)
    _seen: list[int] = field(init=False)
    _helpers: Helpers[Episode, Ending] = field(init=False)

    def __attrs_post_init__(self) -> None:
        if self.context is not None and not self.random_start:
            raise InputError("context needs random_start = true. Otherwise it would be the same in every episode.")
        self._world = world = Environment(self.env, self.arguments, self.time_limit)
        self._entries, self._primitive = world.entries("outcome", self.outcome), self._primitive_over(world.ranges)
        self._seen = [] if self.context is None else [*dict.fromkeys(world.entries("context", self.context))]
        elsewhere = partial(_player, world.spec, self.arguments, self.time_limit, self._entries)
        self._helpers = Helpers(partial(_episode, world, self._entries), elsewhere)
        if self.random_start:
            try:
                world.reset(2**62)
            except (ValueError, OverflowError, TypeError):  # RandomState and many C libraries take 32 bits.
                self._seeds = 2**31

    @classmethod
    def upgraded_values(cls, values: dict[str, Any], version: str) -> dict[str, Any]:
        return values | {"time_limit": True} if version == "0.1.0" else values

    def use_threads(self, count: int) -> None:
        self._helpers.wanted = count - 1

    def wrapped_objects(self) -> Iterator[object]:
        return self._world.layers()

    @property
    def rest(self) -> Array:
        """The outcome's entries in the first observation."""
        return self._world.first[self._entries]

    @property
    def axis_names(self) -> Sequence[str]:
        """After the entries of the observation, unless a key names them or one is taken twice."""
        distinct = isinstance(self.outcome, list) and len({*self.outcome}) == len(self.outcome)
        return [f"observation_{entry}" for entry in self.outcome] if distinct else super().axis_names

    @property
    def context_names(self) -> Sequence[str]:
        return [f"start_{entry}" for entry in self._seen]

    def reset(self, seeds: Indices) -> Starts:
        """A state is the seed of the environment's reset."""
        own = seeds % _CONTEXT_SEEDS
        return Starts(
            own[:, None].astype(float), np.array([self._world.reset(seed)[self._seen] for seed in own.tolist()])
        )

    def step(self, states: Array, actions: Array, seeds: Indices) -> Trials:
        return self._play(actions, self._controls(actions), states[:, 0].astype(np.int64))

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        return super().perform(actions, seeds) if self._seen else self._play(actions, self._controls(actions), seeds)

    def follow(self, trajectories: Sequence[Trajectory], seeds: Indices) -> Array:
        """Each takes the episode's own time."""
        controls = (path.at(np.linspace(0, path.times[-1], self.steps)) for path in trajectories)
        return self._play(np.empty((len(seeds), 0)), controls, seeds).outcomes

    def _controls(self, actions: Array) -> Iterator[Array]:
        phases = np.linspace(0, 1, self.steps)[None]
        return (self._primitive.positions(action[None], phases)[0] for action in actions)

    def _primitive_over(self, ranges: Box) -> Primitive:
        env, count = self._world.env.unwrapped, ranges.dimensions
        step = self._world.step_seconds()
        # Without one, the frame rate only lets recordings be matched. No trajectory gets its times from that.
        seconds = (step or 1 / (env.metadata.get("render_fps") or 1)) * max(self.steps - 1, 1)
        unit = "choice" if self._world.whole else "action" if self._world.physics is None else "ctrl"
        names = [f"action_{number}" for number in range(count)]
        return Primitive(
            ranges, seconds, seconds, self.knots, joints=names, units=[unit] * count, steps=None if step else self.steps
        )

    def _play(self, actions: Array, controls: Iterable[Array], seeds: Indices) -> Trials:
        starts = [seed % self._seeds if self.random_start else 0 for seed in seeds.tolist()]
        waiting, episodes = zip(controls, starts, strict=True), []
        while some := [*islice(waiting, _AT_ONCE // self.steps + 2)]:
            episodes += self._helpers.map(some)
        outcomes, diverged, early = map(np.array, zip(*episodes, strict=True))
        return Trials(actions, np.where(diverged[:, None], np.nan, outcomes), diverged, ended_early=early & ~diverged)


def _episode(world: Environment, entries: list[int], episode: Episode) -> Ending:
    world.reset(episode[1])
    observation, diverged, left = world.play(episode[0])
    return observation[entries].tolist(), bool(diverged), bool(left)


def _player(spec: Any, arguments: dict[str, Any], time_limit: bool, entries: list[int]) -> Callable[[Episode], Ending]:
    return partial(_episode, Environment.registered(spec, arguments, time_limit), entries)
