"""Neighbours among actions, at a cost that does not grow with the memory."""

import numpy as np
from attrs import define, field

from autotelic import Array, Box, Indices, Rows
from autotelic_plugins.memories.models.metric import Metric
from autotelic_plugins.memories.nearest import Nearest

EXACT_UP_TO = 20_000
"""Up to this many trials, all are searched."""
WINDOW = 24
"""Beyond that, only those this soon before or after a centre, and those whose outcomes came nearest the same goal."""
MOST = 256
_GOALS_AT_ONCE = 16


class ActionSearch:
    """Measures distance with each axis scaled to a range of 1, and then stretched by `metric` if there is one."""

    def __init__(self, box: Box, metric: Metric | None = None) -> None:
        self._metric = metric
        self._centre, self._span = box.centre, np.where(box.span > 0, box.span, 1)
        self._points, self._halves = Rows(box.dimensions, dtype=np.float32), Rows(dtype=np.float32)

    def scaled(self, actions: Array) -> Array:
        return (actions - self._centre) / self._span

    def around(self, actions: Array, centres: Indices, k: int) -> Indices:
        """The `k` rows of `actions` nearest each of the rows `centres`, (centres, k), with the centre first."""
        self._catch_up(actions)
        # |a - b|² / 2 less |a|² / 2, which ranks the same and is one matrix product.
        apart = self._points.array[centres] @ self._points.array.T
        np.subtract(self._halves.array, apart, out=apart)
        apart[np.arange(len(centres)), centres] = np.inf
        return np.column_stack([centres, _lowest(apart, min(k, len(actions)) - 1)])

    def near(self, actions: Array, points: Array, k: int) -> Indices:
        """The `k` rows of `actions` nearest each of `points`, which need not be among them, (points, k)."""
        self._catch_up(actions)
        apart = self._halves.array - self._stretched(self.scaled(points)).astype(np.float32) @ self._points.array.T
        return np.asarray(apart.argpartition(min(k, len(actions)) - 1)[:, :k])

    def among(self, actions: Array, centres: Indices, k: int, pools: Indices) -> Indices:
        """Like `around`, but among each centre's row of `pools` and the trials just before and after it."""
        offsets = np.r_[-WINDOW:0, 1 : WINDOW + 1]
        rows = np.hstack([pools, centres[:, None] + offsets])
        barred = (rows < 0) | (rows >= len(actions))
        barred[:, : pools.shape[1]] = np.abs(pools - centres[:, None]) <= WINDOW
        steps = self._stretched((actions.take(rows, axis=0, mode="clip") - actions[centres, None]) / self._span)
        apart = np.einsum("nmd,nmd->nm", steps, steps)
        # The pool was chosen for its outcomes. Unrelated actions from it would make any centre look reliable.
        barred[:, : pools.shape[1]] |= (
            apart[:, : pools.shape[1]] > apart[:, pools.shape[1] :].mean(axis=1, keepdims=True) / 4
        )
        apart[barred] = np.inf
        nearest = np.take_along_axis(rows, _lowest(apart, min(k - 1, rows.shape[1] - 1)), axis=1)
        return np.column_stack([centres, nearest.clip(0, len(actions) - 1)])

    def _catch_up(self, actions: Array) -> None:
        fresh = self._stretched(self.scaled(actions[len(self._points) :]))
        self._points.extend(fresh)
        self._halves.extend((fresh**2).sum(axis=1) / 2)

    def _stretched(self, points: Array) -> Array:
        # Row by row, since the last bits of one large product depend on how the trials were batched.
        return self._metric.stretch(points[..., None, :])[..., 0, :] if self._metric else points


def _lowest(values: Array, k: int) -> Indices:
    """The columns of each row's `k` lowest values, which it may overwrite."""
    if k > 7:
        return values.argpartition(k)[:, :k]
    columns = np.empty((len(values), k), dtype=np.int64)
    for column in columns.T:  # Picking off a few minima is much quicker than partitioning.
        column[:] = values.argmin(axis=1)
        values[np.arange(len(values)), column] = np.inf
    return columns


def in_batches(goals: Array) -> list[Array]:
    """A few goals at a time, since each one's neighbourhoods take much room."""
    return [goals[start : start + _GOALS_AT_ONCE] for start in range(0, len(goals) or 1, _GOALS_AT_ONCE)]


@define
class NeighbourhoodMemory(Nearest):
    """A memory that looks at the actions around those whose outcomes came near a goal."""

    _search: ActionSearch = field(init=False)
    _rest: Array = field(init=False)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        self._search, self._rest = ActionSearch(self._box), self._space.embed(self._space.rest)

    def suggest(self, goals: Array) -> Array:
        return np.vstack(list(map(super().suggest, in_batches(goals))))

    def _neighbourhoods(self, goals: Array, count: int, size: int) -> tuple[Array, Indices, Indices]:
        """Distances and rows (goals, count) of the nearest outcomes, and the `size` rows around each among actions."""
        actions, exact = self._actions.array, len(self._actions) <= EXACT_UP_TO
        distances, rows = self._index.query(self._space.embed(goals), count if exact else max(count, size, WINDOW))
        near = self._landed.array[rows]
        centres = near[:, :count]
        if exact:
            members = self._search.around(actions, centres.ravel(), size)
        else:
            members = self._search.among(actions, centres.ravel(), size, near.repeat(centres.shape[1], axis=0))
        return distances[:, :count], centres, members.reshape(*centres.shape, -1)
