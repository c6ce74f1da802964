"""Exact nearest-neighbour search over points that keep arriving."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from autotelic import Array, Indices, Rows

_BLOCK, _FAN = 256, 16
_FEW = 12_000
"""Up to here, one point is found quicker by brute force. In up to three dimensions, its distance has the same bits."""


class PointIndex:
    """A few k-d trees of falling sizes, and a short tail that is searched by brute force.

    The sizes are the digits of the number of points in base 16, so each point is rebuilt into a tree only O(log n)
    times. They depend on that number alone, so neither batching nor earlier queries can change how a tie is broken.
    """

    def __init__(self, dimensions: int) -> None:
        self._points = Rows(dimensions)
        self._trees: dict[tuple[int, int], cKDTree] = {}
        self._covered = 0

    def __len__(self) -> int:
        return len(self._points)

    def add(self, points: Array) -> None:
        self._points.extend(points)

    def query(self, goals: Array, k: int, slack: float = 0) -> tuple[Array, Indices]:
        """Distances and row numbers, each (goals, min(k, points)), nearest first. A `slack` makes it approximate."""
        if k == len(goals) == 1 and 0 < len(self) <= _FEW and goals.shape[1] <= 3:
            distances = cdist(goals, self._points.array, "sqeuclidean")
            least = distances[:, row := distances.argmin(), None]
            if np.count_nonzero(distances == least) == 1:  # Only the trees know how they break a tie.
                return np.sqrt(least), np.array([[row]])
        self._plant()
        tail = self._points.array[self._covered :]
        each, distances = np.arange(len(goals))[:, None], cdist(goals, tail)
        if len(tail) > k:
            rows = distances.argmin(axis=1)[:, None] if k == 1 else distances.argpartition(k)[:, :k]
            distances, rows = distances[each, rows], rows + self._covered
        else:
            rows = np.arange(self._covered, len(self)) + 0 * each
        found, where = [distances], [rows]
        for (start, stop), tree in self._trees.items():
            answer: Any = tree.query(goals, count := min(k, stop - start), eps=slack)
            found.append(answer[0].reshape(-1, count))
            where.append(answer[1].reshape(-1, count) + start)
        every = np.concatenate(found, axis=1)
        best = (
            each,
            every.argmin(axis=1)[:, None] if k == 1 and every.size else every.argsort(axis=1, kind="stable")[:, :k],
        )
        # A distance too large for a float comes back from a tree with a row number past its end.
        return every[best], np.minimum(np.concatenate(where, axis=1)[best], len(self) - 1)

    def _plant(self) -> None:
        covered = len(self) - len(self) % _BLOCK
        if covered == self._covered:
            return
        edges, size = {0}, _BLOCK
        while size <= covered:
            edges.add(covered - covered % size)
            size *= _FAN
        spans = list(pairwise(sorted(edges)))
        self._trees = {span: tree for span, tree in self._trees.items() if span in spans}
        self._trees = {span: self._trees.get(span) or self._tree(*span) for span in spans}
        self._covered = covered

    def _tree(self, start: int, stop: int) -> cKDTree:
        return cKDTree(self._points.array[start:stop], balanced_tree=False, copy_data=True)
