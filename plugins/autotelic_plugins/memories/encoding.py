"""The base of the memories that learn their goal space from pictures."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import define, field
from numpy.typing import NDArray

from autotelic import (
    Anatomy,
    Array,
    Box,
    Indices,
    InputError,
    LearnedSpace,
    Memory,
    Neighbours,
    Rows,
    Trials,
    parameter,
)
from autotelic.scenarios import Description
from autotelic_plugins.memories.regression import Forecast, Forecasting, Regression

Encoder = Callable[[Array], Array]
_FIRST, _LAST = 32, 8192
_FIRST_REPEATS, _PERIOD = 24, 50


@define
class Encoding(Memory, Forecasting):
    """Answers goals in a code of the trials' `observations`, which is learned anew each time that they have doubled.

    A subclass gives `features` and `fit`. The memory `regression` does the rest, in that code.
    """

    body: Anatomy
    dimensions: int = parameter(4, "How many numbers the code has.", at_least=1, at_most=100)
    _space: LearnedSpace = field(init=False)
    _actions: Rows = field(init=False)
    _features: Rows | None = field(init=False, default=None)
    _rows: dict[bytes, int] = field(init=False, factory=dict)
    _pairs: Rows = field(init=False, factory=lambda: Rows(2, dtype=np.int64))
    _encoder: Encoder | None = field(init=False, default=None)
    _fitted: int = field(init=False, default=0)
    _coded: Regression = field(init=False)

    @abstractmethod
    def features(self, pictures: NDArray[Any]) -> Array:
        """A fixed summary of each picture, (n, features), which is kept in its place."""

    @abstractmethod
    def fit(self, features: Array, pairs: Indices) -> Encoder:
        """A function from features to codes (n, `dimensions`). Each row of `pairs` has two trials of one action."""

    def __attrs_post_init__(self) -> None:
        if self.body.context_names or self.body.stepped:
            raise InputError("body: a memory of pictures needs a body that starts each action alike.")
        self._space = LearnedSpace.of_size(self.dimensions, self._encode, lambda: self._fitted)
        self._actions, self._coded = Rows(self.body.actions.dimensions), self._empty()

    @property
    def outcome_space(self) -> LearnedSpace:
        return self._space

    def add(self, trials: Trials) -> None:
        if trials.observations is None:
            raise InputError("This memory learns from pictures, and the body gives none as `observations`.")
        features, first = self.features(trials.observations), len(self._actions)
        self._features = self._features or Rows(features.shape[1])
        self._features.extend(features)
        self._actions.extend(trials.actions)
        for row, action in enumerate(trials.actions, first):
            if (earlier := self._rows.setdefault(action.tobytes(), row)) != row:
                self._pairs.extend(np.array([[earlier, row]]))
        count = min((1 << len(self._actions).bit_length()) // 2, _LAST)
        if count > max(self._fitted, _FIRST - 1):
            pairs = self._pairs.array[self._pairs.array[:, 1] < count]
            self._encoder, self._fitted = self.fit(self._features.array[:count], pairs), count
            self._coded, first = self._empty(), 0
        self._coded.add(Trials(self._actions.array[first:], self._codes(self._features.array[first:])))

    def nearest(self, goals: Array, k: int) -> Neighbours:
        return self._coded.nearest(goals, k)

    def suggest(self, goals: Array) -> Array:
        return self._coded.suggest(goals)

    def forecast(self, goals: Array, contexts: Array) -> Forecast:
        return self._coded.forecast(goals, contexts)

    def recheck(self) -> Array | None:
        """Repeats show what in a picture does not come from the action."""
        count, done = len(self._actions), len(self._pairs)
        return (
            self._actions.array[-1 - count // 4].copy()
            if done < min(count, _FIRST_REPEATS + count // _PERIOD) - 1
            else None
        )

    def _empty(self) -> Regression:
        names = [*self._space.axes]
        body = self.body if isinstance(self.body, Description) else Description.of(self.body)
        box: Box = body.actions
        coded = Description(
            box, self._space.rest, {"outcome": slice(None)}, names, self._space.units, body.action_phases
        )
        return Regression(coded, adapt=False)

    def _codes(self, features: Array) -> Array:
        """Row by row, so that the last bits do not depend on the batches."""
        encoder = self._encoder
        return (
            np.array([encoder(row[None])[0] for row in features])
            if encoder
            else np.zeros((len(features), self.dimensions))
        )

    def _encode(self, pictures: NDArray[Any]) -> Array:
        return self._codes(self.features(pictures))
