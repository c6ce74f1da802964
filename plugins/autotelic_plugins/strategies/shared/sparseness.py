"""Draws known outcomes where they lie thinnest."""

from collections.abc import Callable

import numpy as np

from autotelic import Array, Indices, Mask, Memory, Rng, Rows

NEIGHBOURS = 9
"""With the outcome itself. Its radius is the distance to the farthest of them."""
_POWER = 4
"""Of the radius. The area around an outcome and the error within it each go by about its square."""
_PATIENCE = 20
"""Draws after which an outcome has half its odds, since one that stays alone is a fluke or a wrong reading."""
_POOL = 4096
"""The most outcomes that one draw looks at, so that its cost does not grow with the run."""


class Sparseness:
    """Keeps each outcome's radius as it was when last measured. A radius only shrinks, so that is an upper bound."""

    def __init__(self, dimensions: int) -> None:
        self._outcomes, self._radii, self._draws = Rows(dimensions), Rows(), Rows()

    def __len__(self) -> int:
        return len(self._radii)

    def add(self, outcomes: Array, radii: Array) -> None:
        self._outcomes.extend(outcomes)
        self._radii.extend(radii)
        self._draws.extend(np.zeros(len(radii)))

    def draw(self, count: int, memory: Memory, wanted: Callable[[Array], Mask], rng: Rng) -> Array:
        """Three times as many by their stored radii, and among those by how much of that is left."""
        pool = np.arange(len(self)) if len(self) <= _POOL else rng.integers(len(self), size=_POOL)
        radii = self._radii.array[pool] * wanted(self._outcomes.array[pool])
        weights = (radii / (radii.max() or 1)) ** _POWER / (_PATIENCE + self._draws.array[pool])
        rows = pool[_by_weight(weights, 3 * count, rng)]
        stored = self._radii.array[rows]
        self._radii.array[rows] = radii = memory.nearest(self._outcomes.array[rows], NEIGHBOURS).distances[:, -1]
        left = np.divide(radii, stored, out=np.zeros(len(rows)), where=stored > 0)
        rows = rows[_by_weight(np.minimum(left, 1) ** _POWER, count, rng)]
        np.add.at(self._draws.array, rows, 1)
        return np.asarray(self._outcomes.array[rows])


def _by_weight(weights: Array, count: int, rng: Rng) -> Indices:
    """Uniform where all are 0."""
    sums = (weights if weights.any() else np.ones(len(weights))).cumsum()
    return np.asarray(sums[:-1].searchsorted(sums[-1] * rng.random(count), side="right"))
