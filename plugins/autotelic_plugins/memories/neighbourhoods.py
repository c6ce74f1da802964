"""Neighbours among actions, at a cost that does not grow with the memory."""

import numpy as np
from attrs import define, field

from autotelic import Array, Box, Indices, Rows
from autotelic_plugins.memories.nearest import Nearest

EXACT_UP_TO = 6000
"""Up to this many trials, all are searched."""
POOL = 256
"""Beyond that, only this many with the nearest outcomes, and those made just before and after each centre."""
WINDOW = 32
_GOALS_AT_ONCE = 16


class ActionSearch:
    """Measures distance with each axis scaled to a range of 1."""

    def __init__(self, box: Box) -> None:
        self._centre, self._span = box.centre, np.where(box.span > 0, box.span, 1)
        self._points, self._halves = Rows(box.dimensions, dtype=np.float32), Rows(dtype=np.float32)

    def scaled(self, actions: Array) -> Array:
        return (actions - self._centre) / self._span

    def around(self, actions: Array, centres: Indices, k: int, pool: Indices | None) -> Indices:
        """The `k` rows of `actions` nearest each of the rows `centres`, (centres, k), with the centre first."""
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
        apart = self.scaled(actions[centres]).astype(points.dtype) @ points.T
        np.subtract(halves, apart, out=apart)
        each = np.arange(len(centres))
        apart[each, centres if rows is None else rows.searchsorted(centres)] = np.inf
        near = np.empty((len(centres), min(k, len(points)) - 1), dtype=np.int64)
        if k <= 8:  # Picking off a few minima is much quicker than partitioning.
            for column in near.T:
                column[:] = apart.argmin(axis=1)
                apart[each, column] = np.inf
        else:
            near = apart.argpartition(near.shape[1])[:, : near.shape[1]]
        return np.column_stack([centres, near if rows is None else rows[near]])


@define
class Neighbourly(Nearest):
    """A memory that looks at the actions around those whose outcomes came near a goal."""

    _search: ActionSearch = field(init=False)
    _rest: Array = field(init=False)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        self._search, self._rest = ActionSearch(self._box), self.body.rest[self._columns]

    def suggest(self, goals: Array) -> Array:
        answer = super().suggest
        return np.vstack(
            [answer(goals[start : start + _GOALS_AT_ONCE]) for start in range(0, len(goals) or 1, _GOALS_AT_ONCE)]
        )

    def _neighbourhoods(self, goals: Array, count: int, size: int) -> tuple[Array, Indices, Indices]:
        """Distances and rows (goals, count) of the nearest outcomes, and the `size` rows around each among actions."""
        actions, exact = self._actions.array, len(self._actions) <= EXACT_UP_TO
        distances, rows = self._index.query(goals, count if exact else POOL)
        near = self._landed.array[rows]
        centres = near[:, :count]
        if exact:
            members = self._search.around(actions, centres.ravel(), size, None)
        else:
            members = np.vstack([self._search.around(actions, pool[:count], size, pool) for pool in near])
        return distances[:, :count], centres, members.reshape(*centres.shape, -1)
