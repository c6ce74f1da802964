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
    draws: int = parameter(6, "x")
    edge: float = parameter(0.3, "x")
    far: float = parameter(1.3, "x")
    novelty: float = parameter(1.5, "x")
    pull: float = parameter(0.0, "x")
    line: float = parameter(0.0, "x")
    gentle: float = parameter(1.0, "x")
    _reached: Box | None = field(init=False, default=None)
    _spent: int = field(init=False, default=0)

    def episode(self, world: World) -> None:
        self._spent += self.batch
        actions = world.actions.sample(self.batch, world.rng)
        actions = world.actions.centre + (actions - world.actions.centre) * world.rng.uniform(
            1 - self.gentle, 1, (self.batch, 1)
        )
        if self._reached is None:
            self._note(world.act(actions).outcomes)
            return
        goals = self._goals(self._reached, world)
        spreads = np.exp(world.rng.uniform(*np.log(sorted(self.spreads)), (self.batch, 1)))
        aimed = world.rng.random(self.batch) >= self.opening / self._spent
        if aimed.any():
            actions[aimed] = self._vary(self.memory.suggest(goals[aimed]), spreads[aimed], world)
        self._note(world.act(actions, goals).outcomes)
        if self.goals:
            take_stock(goals, self.goals, self.memory, world)

    def _vary(self, actions: Array, spreads: Array, world: World) -> Array:
        actions = actions + self.pull * spreads * np.abs(world.rng.standard_normal(spreads.shape)) * (
            world.actions.centre - actions
        )
        if self.line:
            others = self.memory.nearest(self._reached.sample(len(actions), world.rng), 1).actions[:, 0]
            actions = actions + self.line * spreads * world.rng.standard_normal(spreads.shape) * (others - actions)
        return world.actions.perturb(actions, spreads, world.rng)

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
        gaps = self.memory.nearest(goals, 1).distances[:, 0] / (self.margin * reached.span.mean() or 1)
        odds = np.where(gaps <= 1, gaps**self.novelty, 1e-6 / np.maximum(gaps, 1) ** 4) + 1e-100
        goals = goals[world.rng.choice(count, self.batch, replace=False, p=odds / odds.sum())]
        directions = world.rng.standard_normal(goals.shape)
        far = reached.centre + self.far * reached.span / 2 * directions / np.linalg.norm(
            directions, axis=1, keepdims=True
        )
        return np.where(world.rng.random((self.batch, 1)) < self.edge, far, goals)

    def _note(self, outcomes: Array) -> None:
        seen = outcomes[~np.isnan(outcomes[:, 0])][:, self.memory.columns]
        if self._reached:
            seen = np.vstack([seen, self._reached.low, self._reached.high])
        if len(seen):
            self._reached = Box(seen.min(axis=0), seen.max(axis=0))
