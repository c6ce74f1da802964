"""SAGG-RIAC: pursue self-chosen goals by random actions and local search."""

import numpy as np
from attrs import define, field

from autotelic import Array, GoalSpace, Indices, Memory, Strategy, World, parameter
from autotelic_plugins.memories.locality import Localities
from autotelic_plugins.strategies.shared.competence import competence_at, distance_of, update_competence
from autotelic_plugins.strategies.shared.nelder_mead import Search, nelder_mead


@define
class SaggRiac(Strategy):
    """Pick a goal. Act at random while nothing known is near it, and otherwise close in by Nelder-Mead."""

    goals: GoalSpace
    memory: Memory
    length: int = parameter(5, "Actions spent on each goal.", at_least=1, at_most=10_000)
    batch: int = parameter(5, "Goals per episode, pursued side by side.", at_least=1, at_most=10_000)
    exploration: float = parameter(
        1.0, "An action is random with probability: this times the lack of competence at its goal.", at_least=0
    )
    simplex: int = parameter(
        5, "The most stored trials that a goal's Nelder-Mead simplex starts with.", at_least=1, at_most=1000
    )
    spread: float = parameter(
        0.03, "Noise on each action of the search, as a share of its range.", at_least=0, at_most=10
    )

    _localities: Localities | None = field(init=False)

    def __attrs_post_init__(self) -> None:
        self._localities = self.memory if isinstance(self.memory, Localities) else None

    def episode(self, world: World) -> None:
        goals = self.goals.sample(self.batch, world.rng) if world.goal is None else world.goal
        odds = np.minimum(1, -self.exploration * competence_at(goals, self.goals, self.memory, world))
        random = world.rng.binomial(self.length, odds)
        if random.any():
            world.act(world.actions.sample(random.sum(), world.rng), goals.repeat(random, axis=0))
        if (local := random < self.length).any():
            self._close_in(goals[local], self.length - random[local], world)
        update_competence(goals, self.goals, self.memory, world)

    def _close_in(self, goals: Array, counts: Indices, world: World) -> None:
        """The local regime: one search for each goal, for that many actions."""
        if not (searches := self._searches(goals, world)):
            world.act(world.actions.sample(counts.sum(), world.rng), goals.repeat(counts, axis=0))
            return
        distance, space = distance_of(self.goals, self.memory, world), world.space(self.memory)
        points = np.array([next(search) for search in searches])
        for step in range(counts.max()):
            rows = np.flatnonzero(counts > step)
            trials = world.act(world.actions.perturb(points[rows], self.spread, world.rng), goals[rows])
            costs = np.fmin(distance(goals[rows], space.of(trials)), np.inf)
            for row, cost in zip(rows.tolist(), costs.tolist(), strict=True):
                points[row] = searches[row].send(cost)

    def _searches(self, goals: Array, world: World) -> list[Search]:
        """Each begins at the best guess, with the trials of its locality as the other vertices."""
        near = self.memory.nearest(goals, 1 if self._localities else self.simplex)
        if not near.indices.size:
            return []
        if self._localities:
            starts, actions, outcomes = self._localities.localities(goals)
        else:
            starts, actions, outcomes = self.memory.suggest(goals), near.actions, near.outcomes
        distance = distance_of(self.goals, self.memory, world)
        costs = distance(goals.repeat(outcomes.shape[1], axis=0), np.concatenate(outcomes)).reshape(len(goals), -1)
        best = [
            order[: min(self.simplex, count)]
            for order, count in zip(costs.argsort(), np.isfinite(costs).sum(axis=1), strict=True)
        ]
        return [
            nelder_mead(starts[row], actions[row, kept], costs[row, kept].tolist()) for row, kept in enumerate(best)
        ]
