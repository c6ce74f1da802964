"""The plainest skill, and the store of trials that the other memories build on."""

import numpy as np
from attrs import define, field

from autotelic import Anatomy, Array, Box, InputError, Memory, Neighbours, Rows, Trials, hint, parameter
from autotelic_plugins.memories.index import PointIndex


@define
class Nearest(Memory):
    """Answer a goal with the action whose outcome came nearest to it."""

    body: Anatomy
    space: str | None = parameter(None, "One of the body's named outcome spaces. By default, the whole outcome.")
    _box: Box = field(init=False)
    _columns: slice = field(init=False)
    _actions: Rows = field(init=False)
    _outcomes: Rows = field(init=False)
    _landed: Rows = field(init=False, factory=lambda: Rows(dtype=np.int64))
    _index: PointIndex = field(init=False)

    def __attrs_post_init__(self) -> None:
        if self.space is not None and self.space not in self.body.spaces:
            raise InputError(
                f'space: the body has no outcome space "{self.space}". {hint(self.space, self.body.spaces)}'
            )
        self._box, self._columns = (
            self.body.actions,
            slice(None) if self.space is None else self.body.spaces[self.space],
        )
        width = len(self.body.rest[self._columns])
        self._actions, self._outcomes, self._index = Rows(self._box.dimensions), Rows(width), PointIndex(width)

    @property
    def columns(self) -> slice:
        return self._columns

    def add(self, trials: Trials) -> None:
        outcomes, landed = trials.outcomes[:, self._columns], np.flatnonzero(~trials.missed)
        self._landed.extend(landed + len(self._actions))
        self._index.add(outcomes[landed])
        self._actions.extend(trials.actions)
        self._outcomes.extend(outcomes)

    def nearest(self, goals: Array, k: int) -> Neighbours:
        distances, rows = self._index.query(goals, k)
        indices = self._landed.array[rows]
        return Neighbours(indices, distances, self._actions.array[indices], self._outcomes.array[indices])

    def suggest(self, goals: Array) -> Array:
        if not len(self._landed) or not len(goals):
            return np.tile(self._box.centre, (len(goals), 1))
        return self._answer(goals)

    def _answer(self, goals: Array) -> Array:
        return self.nearest(goals, 1).actions[:, 0]
