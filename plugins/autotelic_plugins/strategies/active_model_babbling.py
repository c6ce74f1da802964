"""Active and random model babbling (Forestier, Portelas, Mollard and Oudeyer, 2022), as baselines."""

from collections.abc import Mapping

import numpy as np
from attrs import define, field

from autotelic import REQUIRED, Anatomy, Array, Box, InputError, Recorded, Rows, Space, Strategy, World, parameter
from autotelic_plugins.memories.index import PointIndex
from autotelic_plugins.memories.per_space import IDLE, PerSpace

_VARIATIONS = 4


@define
class ActiveModelBabbling(Strategy, Recorded):
    """Choose a space by progress, draw a goal in it, try four variations of the nearest action, and then that one."""

    memory: PerSpace
    body: Anatomy
    bounds: dict[str, float] = parameter(
        REQUIRED, 'Goals lie within ± this on each axis: by a space\'s name, or "*" for all others.'
    )
    uniform: float = parameter(
        0.2, "The odds of choosing a space at random. With 1, it is random model babbling.", at_least=0, at_most=1
    )
    random_share: float = parameter(0.1, "The odds of random actions in the place of a goal's.", at_least=0, at_most=1)
    deviation: float = parameter(0.05, "Of a variation, in an action's own units.", above=0)
    rate: float = parameter(1 / 200, "Of the moving mean of progress.", above=0, at_most=1)
    samples: int = parameter(
        1,
        "A space holds so many samples in time. A variation keeps what the action does before the first that moved.",
        at_least=1,
    )
    batch: int = parameter(4, "Goals per episode, pursued side by side in one space.", at_least=1, at_most=10_000)
    _spaces: Mapping[str, Space] = field(init=False)
    _progress: Array = field(init=False)
    _actions: Array = field(init=False)
    _has_acted: bool = field(init=False, default=False)
    _pursued: dict[str, tuple[PointIndex, Rows]] = field(init=False)
    """Each space's earlier goals, and what the unvaried action reached for them."""

    def __attrs_post_init__(self) -> None:
        self._spaces = self.memory.part_spaces
        self._progress, self._actions = np.zeros((2, len(self._spaces)))
        self._pursued = {name: (PointIndex(own.dimensions), Rows(own.dimensions)) for name, own in self._spaces.items()}
        for name, space in self._spaces.items():
            if not self.bounds.get(name, self.bounds.get("*", 0)) > 0 or space.dimensions % self.samples:
                raise InputError(f'bounds needs a number above 0 for "{name}", and samples must divide its axes.')

    def episode(self, world: World) -> None:
        rng, interest = world.rng, np.abs(self._progress)
        if not (self._has_acted or world.inherited) or rng.random() < self.random_share:
            world.act(world.actions.sample((_VARIATIONS + 1) * self.batch, rng))
            self._has_acted = True
            return
        by_interest = interest.any() and rng.random() >= self.uniform
        number = int(rng.choice(len(interest), p=interest / interest.sum() if by_interest else None))
        name, space = [*self._spaces.items()][number]
        reach = np.full(space.dimensions, self.bounds.get(name) or self.bounds["*"])
        goals = Box(-reach, reach).sample(self.batch, rng)
        world.act(self._varied(name, goals, world), goals.repeat(_VARIATIONS, axis=0), space)
        outcomes = space.of(world.act(self._nearest(name, goals, world)[0], goals, space))
        for progress in self._progress_at(name, goals, np.where(np.isnan(outcomes), space.rest, outcomes)):
            self._progress[number] += self.rate * (progress - self._progress[number])
        self._actions[number] += world.spent

    def snapshot(self) -> dict[str, Array]:
        """In the order of the memory's spaces."""
        return {"interest": np.abs(self._progress), "actions": self._actions.copy()}

    def _nearest(self, name: str, goals: Array, world: World) -> tuple[Array, Array]:
        """Among the trials that moved something there. While there are none, random actions."""
        space, memory = self._spaces[name], self.memory.part(name)
        for count in (1, IDLE + 1):
            near = memory.nearest(goals, count)
            stirred = self.memory.stillness.moved(name, near.outcomes.reshape(-1, space.dimensions)).reshape(
                near.indices.shape
            )
            if stirred.any(axis=1).all():
                first = np.arange(len(goals)), stirred.argmax(axis=1)
                return near.actions[first], near.outcomes[first]
        return world.actions.sample(len(goals), world.rng), np.tile(space.rest, (len(goals), 1))

    def _varied(self, name: str, goals: Array, world: World) -> Array:
        space, found = self._spaces[name], self._nearest(name, goals, world)
        actions, outcomes = (rows.repeat(_VARIATIONS, axis=0) for rows in found)
        if not self.memory.stillness.moved(name, outcomes).any():
            return world.actions.sample(len(actions), world.rng)
        stirred = (
            (np.abs(outcomes - space.rest) > self.memory.stillness.noise[name] + 1e-9)
            .reshape(len(actions), self.samples, -1)
            .any(axis=2)
        )
        free = self.body.action_phases * (self.samples - 1) >= stirred.argmax(axis=1)[:, None] - 1e-9
        return world.actions.clip(actions + free * self.deviation * world.rng.standard_normal(actions.shape))

    def _progress_at(self, name: str, goals: Array, outcomes: Array) -> Array:
        """How much nearer each outcome came than that of the nearest earlier goal, per dimension."""
        space, (index, reached) = self._spaces[name], self._pursued[name]
        before = reached.array[index.query(goals, 1)[1][:, 0]] if len(index) else outcomes
        index.add(goals)
        reached.extend(outcomes)
        return (space.distance(goals, before) - space.distance(goals, outcomes)) / space.dimensions
