"""Goal babbling that needs no bounds, and practises by its own best model."""

import numpy as np
from attrs import define, field

from autotelic import Array, Box, GoalSpace, Memory, Strategy, World, parameter
from autotelic_plugins.goal_spaces.box import Bounded
from autotelic_plugins.strategies.competence import take_stock


@define
class EdgeBabbling(Strategy):
    """Pursue goals within and just beyond what has been reached, each with a variation of the memory's answer."""

    memory: Memory
    goals: GoalSpace | None = None
    margin: float = parameter(
        0.05, "How far beyond the reached outcomes goals may lie, as a share of their extent.", at_least=0, at_most=1e6
    )
    spreads: tuple[float, float] = parameter(
        (0.01, 0.06), "The least and the largest variation, as shares of an action's range.", above=0, at_most=10
    )
    opening: int = parameter(
        60, "The first actions are random, and after that a falling share: this / actions so far.", at_least=0
    )
    batch: int = parameter(5, "Goals per episode, with one action each.", at_least=1, at_most=10_000)
    draws: int = parameter(1, "x")
    _reached: Box | None = field(init=False, default=None)
    _spent: int = field(init=False, default=0)

    def episode(self, world: World) -> None:
        self._spent += self.batch
        actions = world.actions.sample(self.batch, world.rng)
        if self._reached is None:
            self._note(world.act(actions).outcomes)
            return
        goals = self._goals(self._reached, world)
        spreads = np.exp(world.rng.uniform(*np.log(sorted(self.spreads)), (self.batch, 1)))
        aimed = world.rng.random(self.batch) >= self.opening / self._spent
        if aimed.any():
            actions[aimed] = world.actions.perturb(self.memory.suggest(goals[aimed]), spreads[aimed], world.rng)
        self._note(world.act(actions, goals).outcomes)
        if self.goals:
            take_stock(goals, self.goals, self.memory, world)

    def _goals(self, reached: Box, world: World) -> Array:
        """From the goal space where that is within reach. A box that is far too wide so does no harm."""
        if world.goal is not None:
            return world.goal.repeat(self.batch, axis=0)
        near = Box(reached.low - self.margin * reached.span, reached.high + self.margin * reached.span)
        count = self.batch * self.draws
        if self.goals is None:
            goals = near.sample(count, world.rng)
        else:
            goals = self.goals.sample(count, world.rng)
            if isinstance(self.goals, Bounded):
                both = Box(near.clip(self.goals.box.low), near.clip(self.goals.box.high))
                goals = np.where(near.contains(goals)[:, None], goals, both.sample(count, world.rng))
            goals = near.clip(goals)
        if self.draws > 1:
            gaps = self.memory.nearest(goals, 3).distances.mean(axis=1)
            odds = np.minimum(gaps, np.quantile(gaps, 0.7)) ** 2 + 1e-300
            goals = goals[world.rng.choice(count, self.batch, replace=False, p=odds / odds.sum())]
        return goals

    def _note(self, outcomes: Array) -> None:
        seen = outcomes[~np.isnan(outcomes[:, 0])][:, self.memory.columns]
        if self._reached:
            seen = np.vstack([seen, self._reached.low, self._reached.high])
        if len(seen):
            self._reached = Box(seen.min(axis=0), seen.max(axis=0))
