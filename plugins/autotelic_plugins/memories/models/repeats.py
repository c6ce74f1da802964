"""Measures a body's noise from the actions that were tried more than once."""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from autotelic import Array, Indices

_LATEST = 100
_MOST = 20
"""Times the median that one repeat can count for, so that a wrong reading does not make a body look noisy."""


class Repeat(NamedTuple):
    row: int
    earlier: int
    half: float
    """Half of the squared distance between their outcomes. It is infinite if only one of them missed."""


class Repeats:
    def __init__(self) -> None:
        self._rows: dict[int, int] = {}
        self._count = 0
        self.found: list[Repeat] = []
        self._latest: tuple[int, float | None] = 0, None

    def add(self, inputs: Array, points: Callable[[Indices], Array]) -> None:
        """The next trials' inputs. `points` gives the outcomes of any trials so far, by their numbers."""
        for row, key in enumerate(map(hash, map(np.ndarray.tobytes, inputs)), self._count):
            earlier = self._rows.get(key)
            if earlier is not None and not np.isnan(pair := points(np.array([earlier, row]))).all():
                half = float(((pair[1] - pair[0]) ** 2).sum() / 2)
                self.found.append(Repeat(row, earlier, math.inf if math.isnan(half) else half))
            self._rows[key] = row
        self._count += len(inputs)

    def variance(self, before: float = math.inf) -> float | None:
        """Of an outcome, summed over its axes. It is 0 for a body that repeats exactly, and None while unknown."""
        stop = bisect_left(self.found, before, key=lambda repeat: repeat.row)
        if stop != self._latest[0]:
            halves = sorted(half for *_, half in self.found[max(stop - _LATEST, 0) : stop] if half < math.inf)
            self._latest = (
                stop,
                float(np.minimum(halves, _MOST * halves[(len(halves) - 1) // 2]).mean()) if halves else None,
            )
        return self._latest[1]
