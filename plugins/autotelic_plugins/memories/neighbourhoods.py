"""Neighbours among actions, at a cost that does not grow with the memory."""

import numpy as np

from autotelic import Array, Box, Indices, Rows

EXACT_UP_TO = 6000
"""Up to this many trials, all are searched."""
POOL = 256
"""Beyond that, only this many with the nearest outcomes, and those made just before and after each centre."""
WINDOW = 32


class ActionSearch:
    """Measures distance with each axis scaled to a range of 1."""

    def __init__(self, box: Box) -> None:
        self._centre, self._span = box.centre, np.where(box.span > 0, box.span, 1)
        self._points, self._halves = Rows(box.dimensions, dtype=np.float32), Rows(dtype=np.float32)

    def scaled(self, actions: Array) -> Array:
        return (actions - self._centre) / self._span

    def around(self, actions: Array, centres: Indices, k: int, pool: Indices | None) -> Indices:
        """The `k` rows of `actions` nearest each of the rows `centres`, (centres, k), in no order."""
        if pool is None:
            fresh = self.scaled(actions[len(self._points) :])
            self._points.extend(fresh)
            self._halves.extend((fresh**2).sum(axis=1) / 2)
            points, halves, rows = self._points.array, self._halves.array, None
        else:
            recent = np.clip(centres[:, None] + np.arange(-WINDOW, WINDOW + 1), 0, len(actions) - 1)
            rows = np.union1d(pool, recent)
            points = self.scaled(actions[rows])
            halves = (points**2).sum(axis=1) / 2
        # |a - b|² / 2 less |a|² / 2, which ranks the same and is one matrix product.
        apart = halves - self.scaled(actions[centres]).astype(points.dtype) @ points.T
        k = min(k, len(points))
        near: Indices = apart.argpartition(k - 1)[:, :k]
        return near if rows is None else rows[near]
