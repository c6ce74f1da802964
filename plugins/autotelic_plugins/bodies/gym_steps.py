"""A Gymnasium environment in closed loop."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from attrs import define, field

from autotelic import REQUIRED, Array, Box, Indices, InputError, Starts, Stateful, Trials, Wrapping, parameter
from autotelic_plugins.bodies.simulation.environment import Environment

_SEEDS = 2**31


@define
class GymSteps(Stateful, Wrapping):
    """A Gymnasium environment in closed loop. Each action goes on from the last, and its outcome is the observation."""

    env: str = parameter(REQUIRED, "The id of an environment that is built on MuJoCo, or keeps all in `state`.")
    senses: str | list[int] | None = parameter(
        None, "A key of the observation, or entries when it is flattened. By default, all."
    )
    arguments: dict[str, Any] = parameter({}, "Passed to `gymnasium.make`.")
    hold: int = parameter(1, "The environment's steps for which an action is held.", at_least=1, at_most=10_000)
    _world: Environment = field(init=False)
    _entries: list[int] = field(init=False)

    def __attrs_post_init__(self) -> None:
        self._world = world = Environment(self.env, self.arguments)
        self._entries = world.entries("senses", [*range(len(world.first))] if self.senses is None else self.senses)
        if (world.physics is None and getattr(world.env.unwrapped, "state", None) is None) or not self._is_pure():
            raise InputError(f'env: "{self.env}" cannot be put back in an earlier state, which closed loop needs.')

    def wrapped_objects(self) -> Iterator[object]:
        return self._world.layers()

    @property
    def stepped(self) -> bool:
        return True

    @property
    def actions(self) -> Box:
        return self._world.ranges

    @property
    def rest(self) -> Array:
        return self._world.first[self._entries]

    @property
    def axis_names(self) -> Sequence[str]:
        distinct = len({*self._entries}) == len(self._entries)
        return [f"observation_{entry}" for entry in self._entries] if distinct else super().axis_names

    def reset(self, seeds: Indices) -> Starts:
        states = []
        for seed in seeds.tolist():
            self._world.reset(seed % _SEEDS)
            states.append(self._saved())
        return Starts(np.array(states), np.empty((len(seeds), 0)))

    def step(self, states: Array, actions: Array, seeds: Indices) -> Trials:
        """A step that ends the episode is a miss, and the next begins at a reset."""
        outcomes, after = np.full((len(states), len(self._entries)), np.nan), np.empty_like(states)
        diverged, ended = np.zeros((2, len(states)), dtype=bool)
        for row, seed in enumerate(seeds.tolist()):
            self._restore(states[row])
            self._world.env.unwrapped.np_random = np.random.default_rng(seed)
            seen, diverged[row], left = self._world.play(np.tile(actions[row], (self.hold, 1)))
            ended[row] = left is not None
            if ended[row] or diverged[row]:
                self._world.reset(seed % _SEEDS)
            else:
                outcomes[row] = seen[self._entries]
            after[row] = self._saved()
        return Trials(actions, outcomes, diverged, states=after, ended_early=ended)

    def _is_pure(self) -> bool:
        """Whether steps come out the same after other episodes."""
        seeds, actions = np.arange(8), self.actions.sample(8, np.random.default_rng(0))
        state = self.reset(seeds[:1]).states[0]
        first = self.drive(state, actions, seeds).outcomes
        self.drive(self.reset(seeds[1:2]).states[0], actions[::-1], seeds)
        return np.array_equal(first, self.drive(state, actions, seeds).outcomes, equal_nan=True)

    def _saved(self) -> Array:
        if (data := self._world.physics) is None:
            return np.array(self._world.env.unwrapped.state, dtype=float).ravel()
        return np.concatenate([data.qpos, data.qvel, data.act])

    def _restore(self, state: Array) -> None:
        env = self._world.env.unwrapped
        if (data := self._world.physics) is None:
            env.state = state.copy()
        else:
            positions, speeds, data.act[:] = np.split(state, np.cumsum([len(data.qpos), len(data.qvel)]))
            data.qacc_warmstart[:] = data.ctrl[:] = 0
            env.set_state(positions, speeds)
