"""SAGG-RIAC: pursue self-chosen goals by random actions and local search."""

from typing import Protocol, runtime_checkable

import numpy as np
from attrs import define
from scipy.optimize import minimize

from autotelic import Array, GoalSpace, Memory, Strategy, World, parameter
from autotelic_plugins.strategies.competence import competence_at, take_stock

_MISS = 1e100
"""The cost of an action with no outcome: worse than any that has one."""


@runtime_checkable
class Localities(Protocol):
    """A memory that groups similar actions."""

    def locality(self, goal: Array) -> tuple[Array, Array, Array]: ...


@define
class SaggRiac(Strategy):
    """Pick a goal. Act at random while nothing known is near it, and otherwise close in by Nelder-Mead."""

    goals: GoalSpace
    memory: Memory
    length: int = parameter(5, "Actions spent on each goal.", at_least=1, at_most=10_000)
    batch: int = parameter(5, "Goals per episode, pursued one after another.", at_least=1, at_most=10_000)
    exploration: float = parameter(1.0, "Odds of a random action: this times the incompetence at the goal.", at_least=0)
    simplex: int = parameter(5, "The most stored trials in a simplex.", at_least=1, at_most=1000)
    spread: float = parameter(
        0.03, "Noise on each action of the search, as a share of its range.", at_least=0, at_most=10
    )

    def episode(self, world: World) -> None:
        goals = self.goals.sample(self.batch, world.rng) if world.goal is None else world.goal
        for goal in goals:
            self._pursue(goal[None], world)
        take_stock(goals, self.goals, self.memory, world)

    def _pursue(self, goal: Array, world: World) -> None:
        """Spend `length` actions on a goal, (1, dimensions): the global regime first, then the local one."""
        odds = min(1, -self.exploration * competence_at(goal, self.goals, self.memory, world)[0])
        if random := world.rng.binomial(self.length, odds):
            world.act(world.actions.sample(random, world.rng), goal)
        if random < self.length:
            self._search(goal, self.length - random, world)

    def _search(self, goal: Array, count: int, world: World) -> None:
        """Nelder-Mead in the span of the best guess and its stored neighbours, which cost no action."""
        start, actions, outcomes = self._simplex(goal)
        if not len(actions):
            world.act(world.actions.sample(count, world.rng), goal)
            return
        stored = self.goals.distance(goal, outcomes)
        best = stored.argsort()[: self.simplex]
        edges, known = actions[best] - start, stored[best].tolist()

        def cost(point: Array) -> float:
            if known:  # SciPy first asks for the vertices, in order.
                return float(known.pop(0))
            action = world.actions.perturb((start + point @ edges)[None], self.spread, world.rng)
            distance = self.goals.distance(goal, world.act(action, goal).outcomes[:, self.memory.columns])[0]
            return _MISS if np.isnan(distance) else float(distance)

        vertices = np.eye(len(best) + 1, len(best))
        options = {"initial_simplex": vertices, "maxfev": len(best) + count, "xatol": -1, "fatol": -1}
        minimize(cost, vertices[-1], method="Nelder-Mead", options=options)  # type: ignore[call-overload]

    def _simplex(self, goal: Array) -> tuple[Array, Array, Array]:
        near = self.memory.nearest(goal, 1 if isinstance(self.memory, Localities) else self.simplex)
        if near.indices.size and isinstance(self.memory, Localities):
            return self.memory.locality(goal[0])
        return self.memory.suggest(goal)[0], near.actions[0], near.outcomes[0]
