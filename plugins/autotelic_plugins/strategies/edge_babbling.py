"""Goal babbling that needs no bounds."""

from typing import Protocol, runtime_checkable

import numpy as np
from attrs import define, field

from autotelic import Array, Box, GoalSpace, Memory, Rng, Strategy, Trials, World, parameter
from autotelic_plugins.goal_spaces.box import Bounded
from autotelic_plugins.outliers import around, excess
from autotelic_plugins.strategies.competence import take_stock

_OFFERS = 6
"""Goals that are drawn for each one that is pursued."""
_CHECKS = 3
"""Repeats of an action whose outcome lay far out. A real event that happens every other time is then seldom lost."""


@runtime_checkable
class Forecasting(Protocol):
    """A memory that knows how far from a goal its action will end, on average."""

    def forecast(self, goals: Array) -> tuple[Array, Array]:
        """An action to practise for each goal, and that distance."""


@define
class EdgeBabbling(Strategy):
    """Pursue goals among and just beyond known outcomes. Vary an action boldly only where it will fall short.

    Distances are shares of the extent of what has been reached, and variations are shares of an action's range.
    """

    memory: Memory
    goals: GoalSpace | None = None
    margin: float = parameter(0.2, "How far from a known outcome a goal may lie.", above=0, at_most=1e6)
    edge: float = parameter(
        0.5, "The largest share of goals that lie beyond a quarter of that margin.", at_least=0, at_most=1
    )
    tolerance: float = parameter(0.02, "An action that ends farther from its goal falls short.", at_least=0)
    spread: float = parameter(0.003, "The variation of an action that will reach its goal.", at_least=0, at_most=10)
    bold_spread: float = parameter(0.05, "The variation of one that will fall short.", at_least=0, at_most=10)
    opening: int = parameter(50, "The first actions are random, and then a share of this / actions so far.", at_least=0)
    batch: int = parameter(5, "Goals per episode, with one action each.", at_least=1, at_most=10_000)
    _reached: Box | None = field(init=False, default=None)
    _spent: int = field(init=False, default=0)

    def episode(self, world: World) -> None:
        rng, box = world.rng, world.actions
        self._spent += self.batch
        actions = box.sample(self.batch, rng)
        if self._reached is None:
            self._note(world.act(actions), world)
            return
        goals = self._choose(self._reached, rng) if world.goal is None else world.goal.repeat(self.batch, axis=0)
        if (aimed := rng.random(self.batch) >= self.opening / self._spent).any():
            answers, shortfalls = self._forecast(goals[aimed])
            short = shortfalls[:, None] > self.tolerance * self._reached.span.mean()
            actions[aimed] = box.perturb(answers, np.where(short, self.bold_spread, self.spread), rng)
        self._note(world.act(actions, goals), world)
        if self.goals:
            take_stock(goals, self.goals, self.memory, world)

    def _choose(self, reached: Box, rng: Rng) -> Array:
        """From the goal space where that is within reach, so a box that is far too wide does no harm."""
        near = Box(reached.low - self.margin * reached.span, reached.high + self.margin * reached.span)
        source: object = self.goals
        offers = (self.goals or near).sample(_OFFERS * self.batch, rng)
        if isinstance(source, Bounded):
            both = Box(near.clip(source.box.low), near.clip(source.box.high))
            offers = np.where(near.contains(offers)[:, None], offers, both.sample(len(offers), rng))
        offers = near.clip(offers)
        gaps = self.memory.nearest(offers, 1).distances[:, 0] / (self.margin * reached.span.mean() or 1)
        beyond = (gaps > 0.25) & (gaps <= 1)
        surplus = beyond & (beyond.cumsum() > rng.binomial(self.batch, self.edge))
        # Offers are taken in their random order, but the surplus comes after those, and what is too far comes last.
        return offers[np.lexsort((surplus, np.maximum(gaps, 1)))[: self.batch]]

    def _forecast(self, goals: Array) -> tuple[Array, Array]:
        memory: object = self.memory
        if isinstance(memory, Forecasting):
            return memory.forecast(goals)
        return self.memory.suggest(goals), self.memory.nearest(goals, 1).distances[:, 0]

    def _note(self, trials: Trials, world: World) -> None:
        """Widen what has been reached. An outcome beyond where any goal lies counts only as far as it repeats."""
        actions, outcomes = trials.actions[~trials.missed], trials.outcomes[~trials.missed][:, self.memory.columns]
        if not len(outcomes):
            return
        reached = self._reached or self._beginning(actions, outcomes, world)
        for row in np.argsort(-excess(outcomes, reached)):
            point: Array | None = outcomes[row]
            if excess(outcomes[row], reached) > self.margin * reached.span.max():
                point = self._confirmed(actions[row], outcomes[row], reached, world)
            if point is not None:
                reached = around(np.array([reached.low, reached.high, point]))
        self._reached = reached

    def _beginning(self, actions: Array, outcomes: Array, world: World) -> Box:
        """At first only the median outcome is believed, and it takes three readings to outvote a wrong one."""
        if len(outcomes) < 3:
            self._spent += 2
            outcomes = np.vstack([outcomes, world.act(actions[[0, 0]]).outcomes[:, self.memory.columns]])
        return around(np.nanmedian(outcomes, axis=0, keepdims=True))

    def _confirmed(self, action: Array, outcome: Array, reached: Box, world: World) -> Array | None:
        """What both `outcome` and a repeat of its action show to be within reach, if a repeat goes half as far."""
        for _ in range(_CHECKS):
            self._spent += 1
            again = world.act(action[None]).outcomes[0, self.memory.columns]
            agreed: Array = np.median([outcome, again, reached.clip(outcome)], axis=0)
            if excess(agreed, reached) > excess(outcome, reached) / 2:
                return agreed
        return None
