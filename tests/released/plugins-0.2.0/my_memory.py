import numpy as np
from attrs import define, field

from autotelic import Anatomy, Array, Memory, Neighbours, Rows, Space, Trials


@define
class MyMemory(Memory):
    """Answer a goal with the action whose outcome came nearest, found by brute force."""

    body: Anatomy
    _space: Space = field(init=False)
    _actions: Rows = field(init=False)
    _outcomes: Rows = field(init=False)

    def __attrs_post_init__(self) -> None:
        self._space = self.body.outcome_space()
        self._actions, self._outcomes = Rows(self.body.actions.dimensions), Rows(self._space.dimensions)

    @property
    def outcome_space(self) -> Space:
        return self._space

    def add(self, trials: Trials) -> None:
        self._actions.extend(trials.actions)
        self._outcomes.extend(self._space.of(trials))

    def nearest(self, goals: Array, k: int) -> Neighbours:
        actions, outcomes = self._actions.array, self._outcomes.array
        landed = np.flatnonzero(~np.isnan(outcomes[:, 0]))
        distances = self._space.distance(goals[:, None], outcomes[landed])
        order = distances.argsort(axis=1, kind="stable")[:, :k]
        rows = landed[order]
        return Neighbours(rows, np.take_along_axis(distances, order, axis=1), actions[rows], outcomes[rows])

    def suggest(self, goals: Array) -> Array:
        near = self.nearest(goals, 1)
        return near.actions[:, 0] if near.indices.size else np.tile(self.body.actions.centre, (len(goals), 1))
