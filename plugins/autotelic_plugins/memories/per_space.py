"""One memory for each of a body's outcome spaces."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Literal

import numpy as np
from attrs import define, evolve, field

from autotelic import (
    Anatomy,
    Array,
    Divided,
    InputError,
    Memory,
    Neighbours,
    Rows,
    Space,
    Trials,
    hint,
    parameter,
)
from autotelic_plugins.memories.nearest import Nearest
from autotelic_plugins.memories.regression import Regression
from autotelic_plugins.memories.stillness import Stillness

IDLE = 16
"""The first trials are kept in every space, so that each knows what doing nothing to it looks like."""


@define
class PerSpace(Memory, Divided):
    """A memory for each of the body's spaces, with the trials that moved something there. The first one answers."""

    body: Anatomy
    each: Literal["regression", "nearest"] = parameter("regression", "The kind of those memories, with its defaults.")
    spaces: list[str] = parameter(["*"], 'Names or patterns like "toy_*". By default, all.')
    stillness: Stillness = field(init=False)
    _parts: dict[str, Memory] = field(init=False, factory=dict)
    _trials: list[Trials] = field(init=False, factory=list)
    _given: dict[str, int] = field(init=False)
    """How many of those batches each part has got."""
    _seen: dict[str, int] = field(init=False)
    _numbers: dict[str, Rows] = field(init=False)
    _wanted: set[str] = field(init=False, factory=set)

    def __attrs_post_init__(self) -> None:
        kind, own = Nearest if self.each == "nearest" else Regression, [*self.body.spaces]
        for pattern in self.spaces or [""]:
            names = [name for name in own if fnmatchcase(name, pattern)] or [pattern] * (pattern in (*own, "outcome"))
            if not names:
                raise InputError(f'spaces: the body has no outcome space "{pattern}". {hint(pattern, own)}')
            self._parts |= {name: kind(self.body, space=name) for name in names}
        self._given, self._seen = dict.fromkeys(self._parts, 0), dict.fromkeys(self._parts, 0)
        self.stillness = Stillness(self.part_spaces)
        self._numbers = {name: Rows(dtype=np.int64) for name in self._parts}

    @property
    def outcome_space(self) -> Space | None:
        return next(iter(self._parts.values())).outcome_space

    @property
    def adapts(self) -> bool:
        return self.each == "regression"

    @property
    def part_spaces(self) -> Mapping[str, Space]:
        return {name: part.outcome_space for name, part in self._parts.items() if part.outcome_space}

    def part(self, name: str) -> Memory:
        """It gets trials only from the first time that it is asked for, so a space that is left alone costs nothing."""
        memory = self._parts[name]
        self._wanted.add(name)
        if waiting := self._trials[self._given[name] :]:
            space, first = self.part_spaces[name], self._seen[name]
            starts = first + np.cumsum([0, *map(len, waiting)])
            kept = [
                np.flatnonzero(
                    self.stillness.moved(name, space.of(trials), start) | (start + np.arange(len(trials)) < IDLE)
                )
                for trials, start in zip(waiting, starts, strict=False)
            ]
            if parts := [trials[rows] for trials, rows in zip(waiting, kept, strict=True) if len(rows)]:
                memory.add(Trials.join(parts))
            self._numbers[name].extend(
                np.concatenate([start + rows for start, rows in zip(starts, kept, strict=False)])
            )
            self._given[name], self._seen[name] = len(self._trials), int(starts[-1])
        return memory

    def add(self, trials: Trials) -> None:
        self._trials.append(evolve(trials, stream=None, observations=None))
        self.stillness.add(trials)
        for name in self._wanted:
            self.part(name)

    def nearest(self, goals: Array, k: int) -> Neighbours:
        return self._numbered(self._first().nearest(goals, k))

    def nearest_in(self, goals: Array, contexts: Array, k: int) -> Neighbours:
        return self._numbered(self._first().nearest_in(goals, contexts, k))

    def suggest(self, goals: Array) -> Array:
        return self._first().suggest(goals)

    def suggest_in(self, goals: Array, contexts: Array) -> Array:
        return self._first().suggest_in(goals, contexts)

    def _first(self) -> Memory:
        return self.part(next(iter(self._parts)))

    def _numbered(self, near: Neighbours) -> Neighbours:
        """With the numbers that the first part's trials have in the run."""
        return evolve(near, indices=next(iter(self._numbers.values())).array[near.indices])
