"""The chance that an action has no outcome."""

import numpy as np
from scipy.spatial import cKDTree

from autotelic import Array, Mask
from autotelic_plugins.memories.models.neighbourhoods import ActionSearch

_NEIGHBOURS = 32
_POWERS = (2, 4, 8, 16)
_HELD_OUT = 1000


class MissChances:
    """The share of misses among the nearest trials, each weighted by a power of 1 / distance.

    The power is the one that best predicts held-out trials, by their squared error (the Brier score).
    """

    def __init__(self, inputs: Array, missed: Mask, search: ActionSearch) -> None:
        self._missed = missed
        self._scaled = search.scaled
        self._power = _POWERS[0]
        self._tree = cKDTree(self._scaled(inputs)) if 0 < missed.sum() < len(missed) else None
        if self._tree:
            held = np.unique(np.linspace(0, len(inputs) - 1, _HELD_OUT).astype(int))
            distances, misses = (others[:, 1:] for others in self._around(inputs[held]))
            self._power = min(_POWERS, key=lambda power: ((_share(distances, misses, power) - missed[held]) ** 2).sum())

    def at(self, inputs: Array) -> Array:
        if not self._tree:
            return np.full(len(inputs), self._missed.mean())
        return _share(*self._around(inputs), self._power)

    def _around(self, inputs: Array) -> tuple[Array, Array]:
        """The distances to the nearest trials, and which of those missed."""
        assert self._tree
        distances, rows = self._tree.query(self._scaled(inputs), min(_NEIGHBOURS, len(self._missed)))
        return np.asarray(distances), np.asarray(self._missed[rows], dtype=float)


def _share(distances: Array, misses: Array, power: int) -> Array:
    """The weighted mean of `misses` (n, neighbours), whose first is the nearest."""
    weights = ((distances[:, :1] + 1e-9) / (distances + 1e-9)) ** power
    return np.asarray((weights * misses).sum(axis=1) / weights.sum(axis=1))
