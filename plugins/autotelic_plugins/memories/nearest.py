"""The plainest skill, and the store of trials that the other memories build on."""

import numpy as np
from attrs import define, field

from autotelic import Anatomy, Array, Box, Indices, Memory, Neighbours, Rows, Space, Trials, parameter
from autotelic_plugins.memories.index import PointIndex


@define
class Nearest(Memory):
    """Answer a goal with the action whose outcome came nearest to it."""

    body: Anatomy
    space: str | None = parameter(
        None, "An outcome space of the body, or of the scenario's [spaces]. By default, the whole outcome."
    )
    _box: Box = field(init=False)
    _space: Space = field(init=False)
    _actions: Rows = field(init=False)
    _outcomes: Rows = field(init=False)
    _landed: Rows = field(init=False, factory=lambda: Rows(dtype=np.int64))
    _index: PointIndex = field(init=False)

    def __attrs_post_init__(self) -> None:
        self._box, self._space = self.body.actions, self.body.outcome_space(self.space)
        self._actions, self._outcomes = Rows(self._box.dimensions), Rows(self._space.dimensions)
        self._index = PointIndex(len(self._space.embed(self._space.rest)))

    @property
    def outcome_space(self) -> Space:
        return self._space

    def add(self, trials: Trials) -> None:
        outcomes = self._space.of(trials)
        landed = (~np.isnan(outcomes[:, 0])).nonzero()[0]
        self._landed.extend(landed + len(self._actions))
        self._index.add(self._space.embed(outcomes[landed]))
        self._actions.extend(trials.actions)
        self._outcomes.extend(outcomes)

    def nearest(self, goals: Array, k: int) -> Neighbours:
        distances, rows = self._index.query(self._space.embed(goals), k)
        indices = self._landed.array[rows]
        return Neighbours(indices, distances, self._actions.array[indices], self._outcomes.array[indices])

    def suggest(self, goals: Array) -> Array:
        if not len(self._landed) or not len(goals):
            return np.tile(self._box.centre, (len(goals), 1))
        return self._answer(goals)

    def _points(self, rows: Indices) -> Array:
        """The outcomes of these trials, where the space's distance is Euclidean."""
        return self._space.embed(self._outcomes.array[rows])

    def _answer(self, goals: Array) -> Array:
        return self.nearest(goals, 1).actions[:, 0]
