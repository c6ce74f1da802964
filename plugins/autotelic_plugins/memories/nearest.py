"""The plainest skill, and the store of trials that the other memories build on."""

from typing import Any

import numpy as np
from attrs import define, field

from autotelic import Anatomy, Array, Box, Indices, Memory, Neighbours, Rows, Space, Trials, parameter
from autotelic_plugins.memories.index import PointIndex

_MEASURED = 4096
"""The most trials on which the spread of the contexts is measured."""


def space_parameter() -> Any:
    return parameter(
        None, "An outcome space of the body, or of the scenario's [spaces]. By default, the whole outcome."
    )


def context_weight_parameter() -> Any:
    return parameter(
        1.0,
        "How much a context's numbers count beside a goal's, each by its own spread. With 0, it is blind to contexts.",
        at_least=0,
        at_most=1e6,
    )


@define
class Nearest(Memory):
    """Answer a goal with the action whose outcome came nearest to it, in the most similar context if there is one."""

    body: Anatomy
    space: str | None = space_parameter()
    context_weight: float = context_weight_parameter()
    _box: Box = field(init=False)
    _space: Space = field(init=False)
    _actions: Rows = field(init=False)
    _contexts: Rows = field(init=False)
    _outcomes: Rows = field(init=False)
    _landed: Rows = field(init=False, factory=lambda: Rows(dtype=np.int64))
    _index: PointIndex = field(init=False)
    _sees: int = field(init=False)
    """How many numbers of a context it heeds: all or none."""
    _joint: tuple[int, Array, PointIndex] | None = field(init=False, default=None)
    """The count at which contexts were scaled, their scales, and the index of outcomes with them."""

    def __attrs_post_init__(self) -> None:
        self._box, self._space = self.body.actions, self.body.outcome_space(self.space)
        self._sees = len(self.body.context_names) if self.context_weight else 0
        self._actions, self._outcomes = Rows(self._box.dimensions), Rows(self._space.dimensions)
        self._contexts, self._index = Rows(self._sees), PointIndex(len(self._space.embed(self._space.rest)))

    @property
    def outcome_space(self) -> Space:
        return self._space

    def add(self, trials: Trials) -> None:
        self._extend(trials.actions, *self._seen(trials))

    def nearest(self, goals: Array, k: int) -> Neighbours:
        return self._neighbours(*self._query(goals, goals[:, :0], k))

    def nearest_in(self, goals: Array, contexts: Array, k: int) -> Neighbours:
        return self._neighbours(*self._query(goals, contexts, k)) if self._sees else self.nearest(goals, k)

    def suggest(self, goals: Array) -> Array:
        return self._suggest(goals, goals[:, :0])

    def suggest_in(self, goals: Array, contexts: Array) -> Array:
        return self._suggest(goals, contexts) if self._sees else self.suggest(goals)

    def _seen(self, trials: Trials) -> tuple[Array, Array]:
        """The contexts that it heeds, and the outcomes. A trial whose context is unknown says nothing: it is a miss."""
        outcomes = self._space.of(trials)
        if not self._sees:
            return outcomes[:, :0], outcomes
        contexts = np.full((len(trials), self._sees), np.nan) if trials.contexts is None else trials.contexts
        return np.nan_to_num(contexts), np.where(np.isnan(contexts[:, :1]), np.nan, outcomes)

    def _extend(self, actions: Array, contexts: Array, outcomes: Array) -> None:
        landed = (~np.isnan(outcomes[:, 0])).nonzero()[0]
        self._landed.extend(landed + len(self._actions))
        self._index.add(self._space.embed(outcomes[landed]))
        self._actions.extend(actions)
        self._outcomes.extend(outcomes)
        if self._sees:
            self._contexts.extend(contexts)

    def _query(self, goals: Array, contexts: Array, k: int) -> tuple[Array, Indices]:
        points, index = self._space.embed(goals), self._index
        if contexts.shape[1] and len(self._landed):
            scales, index = self._with_contexts()
            points = np.hstack([points, contexts * scales])
        distances, rows = index.query(points, k)
        return distances, self._landed.array[rows]

    def _with_contexts(self) -> tuple[Array, PointIndex]:
        count = self._measured_on()
        if not self._joint or self._joint[0] != count:
            rows = self._landed.array[:count]
            points, spreads = self._points(rows), self._contexts.array[rows].std(axis=0)
            spread = np.sqrt(points.var(axis=0).mean()) or 1
            scales = self.context_weight * spread / np.where(spreads > 0, spreads, np.inf)
            self._joint = count, scales, PointIndex(points.shape[1] + self._sees)
        _, scales, index = self._joint
        rows = self._landed.array[len(index) :]
        index.add(np.hstack([self._points(rows), self._contexts.array[rows] * scales]))
        return scales, index

    def _measured_on(self) -> int:
        """The first trials with an outcome, on which spreads are measured anew each time that they have doubled."""
        return min((1 << len(self._landed).bit_length()) // 2, _MEASURED)

    def _neighbours(self, distances: Array, rows: Indices) -> Neighbours:
        return Neighbours(rows, distances, self._actions.array[rows], self._outcomes.array[rows])

    def _points(self, rows: Indices) -> Array:
        """The outcomes of these trials, where the space's distance is Euclidean."""
        return self._space.embed(self._outcomes.array[rows])

    def _suggest(self, goals: Array, contexts: Array) -> Array:
        if not len(self._landed) or not len(goals):
            return np.tile(self._box.centre, (len(goals), 1))
        return self._answer(goals, contexts)

    def _answer(self, goals: Array, contexts: Array) -> Array:
        return np.asarray(self._actions.array[self._query(goals, contexts, 1)[1][:, 0]])
