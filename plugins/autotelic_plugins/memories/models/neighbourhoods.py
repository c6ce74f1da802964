"""Neighbours among actions, at a cost that hardly grows with the memory."""

import numpy as np
from attrs import define, field

from autotelic import Array, Box, Indices, Rows, tracked
from autotelic_plugins.memories.index import PointIndex
from autotelic_plugins.memories.models.metric import Metric
from autotelic_plugins.memories.nearest import Nearest

EXACT_UP_TO = 20_000
"""Up to this many trials, all are searched. Beyond that, k-d trees are, so that the cost hardly grows."""
_SLACK = 3.0
"""The trees skip branches that cannot bring a neighbour 1 + this times as near. Most that they find are the nearest."""
MOST = 256
_GOALS_AT_ONCE = 32
_FOLDS = 10


class ActionSearch:
    """Measures distance with each axis scaled to a range of 1, and then stretched by `metric` if there is one."""

    def __init__(self, box: Box, metric: Metric | None = None) -> None:
        self._metric = metric
        self._centre, self._span = box.centre, np.where(box.span > 0, box.span, 1)
        self._points, self._halves = Rows(box.dimensions, dtype=np.float32), Rows(dtype=np.float32)
        self._index = PointIndex(box.dimensions)

    def scaled(self, actions: Array) -> Array:
        return (actions - self._centre) / self._span

    def steps(self, actions: Array, centres: Indices, members: Indices) -> Array:
        """From each of the rows `centres` to its row of `members`, scaled."""
        steps = actions.take(members, axis=0)
        steps -= actions[centres, None]
        return np.divide(steps, self._span, out=steps)

    def around(self, actions: Array, centres: Indices, k: int) -> Indices:
        """The `k` rows of `actions` nearest each of the rows `centres`, (centres, k), with the centre first."""
        self._catch_up(actions)
        if len(self._points) > EXACT_UP_TO:
            return self._around_in_trees(centres, k)
        # |a - b|² / 2 less |a|² / 2, which ranks the same and is one matrix product.
        apart = self._points.array[centres] @ self._points.array.T
        np.subtract(self._halves.array, apart, out=apart)
        apart[np.arange(len(centres)), centres] = np.inf
        return np.column_stack([centres, _lowest(apart, min(k, len(actions)) - 1)])

    def near(self, actions: Array, points: Array, k: int) -> Indices:
        """The `k` rows of `actions` nearest each of `points`, which need not be among them, (points, k)."""
        self._catch_up(actions)
        halves, known = self._halves.array[: len(actions)], self._points.array[: len(actions)]
        apart = halves - self._stretched(self.scaled(points)).astype(np.float32) @ known.T
        return _lowest(apart, k) if k < len(actions) else np.indices(apart.shape)[1]

    def _around_in_trees(self, centres: Indices, k: int) -> Indices:
        self._index.add(self._points.array[len(self._index) :])
        rows = self._index.query(self._points.array[centres], k, _SLACK)[1]
        others = np.take_along_axis(rows, (rows == centres[:, None]).argsort(axis=1, kind="stable"), axis=1)
        return np.column_stack([centres, others[:, :-1]])

    def _catch_up(self, actions: Array) -> None:
        if len(actions) <= len(self._points):
            return
        fresh = self._stretched(self.scaled(actions[len(self._points) :]))
        self._points.extend(fresh)
        self._halves.extend((fresh**2).sum(axis=1) / 2)

    def _stretched(self, points: Array) -> Array:
        # Row by row, since the last bits of one large product depend on how the trials were batched.
        return self._metric.stretch(points[..., None, :])[..., 0, :] if self._metric else points


def _lowest(values: Array, k: int) -> Indices:
    """The columns of each row's `k` lowest values, which it may overwrite."""
    if k > 7 and (length := values.shape[1] // _FOLDS) > 4 * k:
        # Fold each row onto itself. The k lowest lie in the k columns of lowest minima, or in what is left over.
        minima = values[:, : _FOLDS * length].reshape(len(values), _FOLDS, length).min(axis=1)
        folded = minima.argpartition(k)[:, :k, None] + length * np.arange(_FOLDS)
        spare = np.broadcast_to(np.arange(_FOLDS * length, values.shape[1]), (len(values), values.shape[1] % _FOLDS))
        columns, rows = np.hstack([folded.reshape(len(values), k * _FOLDS), spare]), np.arange(len(values))[:, None]
        return np.asarray(columns[rows, values.take(columns + rows * values.shape[1]).argpartition(k)[:, :k]])
    if k > 7:
        return values.argpartition(k)[:, :k]
    columns = np.empty((len(values), k), dtype=np.int64)
    for column in columns.T:  # Picking off a few minima is much quicker than partitioning.
        column[:] = values.argmin(axis=1)
        values[np.arange(len(values)), column] = np.inf
    return columns


def in_batches(*arrays: Array) -> list[tuple[Array, ...]]:
    """A few rows of each at a time, since each goal's neighbourhoods take much room."""
    starts = range(0, len(arrays[0]) or 1, _GOALS_AT_ONCE)
    return [tuple(array[start : start + _GOALS_AT_ONCE] for array in arrays) for start in starts]


@define
class NeighbourhoodMemory(Nearest):
    """A memory that looks at the actions around those whose outcomes came near a goal.

    An *input* is an action followed by its context.
    """

    _inputs: Rows = field(init=False)
    _search: ActionSearch = field(init=False)
    _rest: Array = field(init=False)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        self._inputs = Rows(self._box.dimensions + self._sees) if self._sees else self._actions
        self._search, self._rest = ActionSearch(self._input_box(0)), self._space.embed(self._space.rest)

    def _extend(self, actions: Array, contexts: Array, outcomes: Array) -> None:
        before = self._measured_on()
        super()._extend(actions, contexts, outcomes)
        if self._sees:
            self._inputs.extend(np.hstack([actions, contexts]))
            if before != self._measured_on():
                self._rescale()

    def _rescale(self) -> None:
        self._search = ActionSearch(self._input_box(self._measured_on()))

    def _input_box(self, count: int) -> Box:
        """A context's range is that of an even spread like the one of the first `count` trials with an outcome."""
        if not self._sees:
            return self._box
        contexts = self._contexts.array[self._landed.array[:count]] if count else np.zeros((1, self._sees))
        centre, half = contexts.mean(axis=0), 3**0.5 * contexts.std(axis=0)
        return Box(np.r_[self._box.low, centre - half], np.r_[self._box.high, centre + half])

    def _suggest(self, goals: Array, contexts: Array) -> Array:
        answer = super()._suggest
        return np.vstack([answer(*batch) for batch in tracked(in_batches(goals, contexts), "answering goals")])

    def _candidates(self, goals: Array, contexts: Array, count: int) -> tuple[Array, Indices]:
        return self._query(goals, contexts, count)

    def _neighbourhoods(self, goals: Array, contexts: Array, count: int, size: int) -> tuple[Array, Indices, Indices]:
        """Distances and rows (goals, count) of the nearest outcomes, and the `size` rows around each among inputs."""
        distances, centres = self._candidates(goals, contexts, count)
        members = self._search.around(self._inputs.array, centres.ravel(), size)
        return distances, centres, members.reshape(*centres.shape, -1)
