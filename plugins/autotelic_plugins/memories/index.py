"""Exact nearest-neighbour search over points that keep arriving."""

from itertools import pairwise

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from autotelic import Array, Indices, Rows

_BLOCK, _FAN = 256, 16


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

    def query(self, goals: Array, k: int) -> tuple[Array, Indices]:
        """Distances and row numbers, each (goals, min(k, points)), nearest first."""
        self._plant()
        tail = self._points.array[self._covered :]
        distances, rows = [cdist(goals, tail)], []
        if len(tail) > k:
            near = distances[0].argmin(axis=1)[:, None] if k == 1 else distances[0].argpartition(k)[:, :k]
            distances[0] = distances[0][np.arange(len(goals))[:, None], near]
            rows.append(near + self._covered)
        else:
            rows.append(np.broadcast_to(np.arange(self._covered, len(self)), distances[0].shape))
        for (start, stop), tree in self._trees.items():
            found, where = tree.query(goals, min(k, stop - start))
            distances.append(np.reshape(found, (len(goals), -1)))
            # A distance too large for a float comes back with a row number past the end.
            rows.append(np.minimum(np.reshape(where, (len(goals), -1)) + start, stop - 1))
        every = np.concatenate(distances, axis=1)
        best = np.arange(len(goals))[:, None], every.argsort(axis=1, kind="stable")[:, :k]
        return every[best], np.concatenate(rows, axis=1)[best]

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
