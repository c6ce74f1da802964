"""Measures a body's noise from the actions that were tried more than once."""

import math

import numpy as np

from autotelic import Array

WATCHED = 10_000
"""The first trials, among which repeats are looked for."""
_MOST = 20
"""Times the median that one repeat can count for, so that a wrong reading does not make a body look noisy."""


class Repeats:
    def __init__(self) -> None:
        self._latest: dict[bytes, Array] = {}
        self._halves: dict[int, float] = {}
        """Half of each repeat's squared distance from the outcome before, by its trial's number."""
        self._count = 0

    def add(self, actions: Array, points: Array) -> None:
        """The next trials, with their outcomes where the distance is Euclidean."""
        for action, point in zip(actions[: max(WATCHED - self._count, 0)], points, strict=False):
            if (earlier := self._latest.get(key := action.tobytes())) is not None:
                self._halves[self._count] = float(((point - earlier) ** 2).sum() / 2)
            self._latest[key] = point
            self._count += 1

    def variance(self, before: float = math.inf) -> float | None:
        """Of an outcome, summed over its axes. It is 0 for a body that repeats exactly, and None while unknown."""
        halves = sorted(half for trial, half in self._halves.items() if trial < before and not math.isnan(half))
        return float(np.minimum(halves, _MOST * halves[(len(halves) - 1) // 2]).mean()) if halves else None
