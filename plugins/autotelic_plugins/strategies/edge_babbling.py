"""Goal babbling that needs no bounds."""

from typing import Protocol, runtime_checkable

import numpy as np
from attrs import define, field

from autotelic import Array, Box, GoalSpace, Memory, Rng, Strategy, World, parameter
from autotelic_plugins.goal_spaces.box import Bounded
from autotelic_plugins.strategies.competence import take_stock

_OFFERS = 6
"""Goals that are drawn for each one that is pursued."""
_FAR = 1.5
"""How far out an edge goal lies, in half extents of what has been reached."""


@runtime_checkable
class NoiseGauge(Protocol):
    """A memory that estimates the body's noise."""

    def finds_no_noise(self) -> bool: ...


@define
class EdgeBabbling(Strategy):
    """Pursue goals in the gaps of what has been reached and beyond its edge, by variations of the memory's answers."""

    memory: Memory
    goals: GoalSpace | None = None
    edge: float = parameter(0.25, "Share of goals that lie far out, to push the edge.", at_least=0, at_most=1)
    margin: float = parameter(
        0.1, "How far from a known outcome the others may lie, as a share of the extent.", above=0, at_most=1e6
    )
    novelty: float = parameter(
        1.0, "Prefer goals by their distance from known outcomes, to this power.", at_least=0, at_most=10
    )
    spreads: tuple[float, float] = parameter(
        (0.004, 0.04), "The least and the largest variation, as shares of an action's range.", above=0, at_most=10
    )
    calm: float = parameter(
        0.3, "Scales the variations once the memory finds no noise for them to outweigh.", above=0, at_most=10
    )
    opening: int = parameter(40, "The first actions are random, and then a share of this / actions so far.", at_least=0)
    gentle: float = parameter(
        0.5, "Share of random actions that are scaled down toward the centre.", at_least=0, at_most=1
    )
    batch: int = parameter(5, "Goals per episode, with one action each.", at_least=1, at_most=10_000)
    _reached: Box | None = field(init=False, default=None)
    _spent: int = field(init=False, default=0)

    def episode(self, world: World) -> None:
        rng, box, column = world.rng, world.actions, (self.batch, 1)
        self._spent += self.batch
        scales = np.where(rng.random(column) < self.gentle, rng.random(column), 1)
        actions = box.clip(box.centre + scales * (box.sample(self.batch, rng) - box.centre))
        if self._reached is None:
            self._note(world.act(actions).outcomes)
            return
        goals = self._choose(self._reached, rng) if world.goal is None else world.goal.repeat(self.batch, axis=0)
        spreads = np.exp(rng.uniform(np.log(min(self.spreads)), np.log(max(self.spreads)), column))
        if isinstance(self.memory, NoiseGauge) and self.memory.finds_no_noise():
            spreads *= self.calm
        if (aimed := rng.random(self.batch) >= self.opening / self._spent).any():
            actions[aimed] = box.perturb(self.memory.suggest(goals[aimed]), spreads[aimed], rng)
        self._note(world.act(actions, goals).outcomes)
        if self.goals:
            take_stock(goals, self.goals, self.memory, world)

    def _choose(self, reached: Box, rng: Rng) -> Array:
        """From the goal space where that is within reach, so a box that is far too wide does no harm."""
        near = Box(reached.low - self.margin * reached.span, reached.high + self.margin * reached.span)
        directions = rng.standard_normal((self.batch, reached.dimensions))
        far = reached.centre + _FAR * reached.span / 2 * directions / np.linalg.norm(directions, axis=1, keepdims=True)
        source: object = self.goals
        offers = (self.goals or near).sample(_OFFERS * self.batch, rng)
        if isinstance(source, Bounded):
            both = Box(near.clip(source.box.low), near.clip(source.box.high))
            offers, far = (
                np.where(near.contains(offers)[:, None], offers, both.sample(len(offers), rng)),
                source.box.clip(far),
            )
        offers = near.clip(offers)
        gaps = self.memory.nearest(offers, 1).distances[:, 0] / (self.margin * reached.span.mean() or 1)
        odds = np.where(gaps <= 1, np.minimum(gaps, 1) ** self.novelty, 1e-6 * np.maximum(gaps, 1) ** -4) + 1e-100
        goals = offers[rng.choice(len(offers), self.batch, replace=False, p=odds / odds.sum())]
        return np.where(rng.random((self.batch, 1)) < self.edge, far, goals)

    def _note(self, outcomes: Array) -> None:
        seen = outcomes[~np.isnan(outcomes[:, 0])][:, self.memory.columns]
        if self._reached:
            seen = np.vstack([seen, self._reached.low, self._reached.high])
        if len(seen):
            self._reached = Box(seen.min(axis=0), seen.max(axis=0))
