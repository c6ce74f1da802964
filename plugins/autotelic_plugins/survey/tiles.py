"""Square tiles over outcomes, on a grid through the origin."""

import numpy as np

from autotelic import Array, Indices, Rng


def tiles_of(points: Array, side: float) -> Indices:
    """A label for each point's tile, counting from 0."""
    corners, labels = np.floor(points / side), np.empty(len(points), np.int64)
    order = np.lexsort(corners.T[::-1])  # Several times as fast as np.unique along an axis.
    labels[order[:1]], labels[order[1:]] = 0, np.diff(corners[order], axis=0).any(axis=1).cumsum()
    return labels


def side_for(points: Array, count: int, least: int = 1) -> float:
    """The largest side, to about 1 %, at which `count` tiles hold `least` points or more; else the one with most."""
    side = float(np.ptp(points, axis=0).max()) or 1.0
    best = (0, side)
    for step in (0.8, 0.99):
        for _ in range(60):
            filled = int((np.bincount(tiles_of(points, side * step)) >= least).sum())
            best = max(best, (filled, side * step))
            if filled >= count:
                break
            side *= step
        else:
            return float(f"{best[1]:.3g}")
    return float(f"{side * 0.99:.3g}")


def draw_per_tile(labels: Indices, each: int, rng: Rng, least: int = 1) -> list[Indices]:
    """Up to `each` random members of every tile that has `least` or more."""
    order = rng.permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    return [members[:each] for members in np.split(order, np.cumsum(np.bincount(labels))[:-1]) if len(members) >= least]


def coverage(goals: Array, outcomes: Array, side: float) -> float:
    """The share of the goals' tiles that hold an outcome."""
    labels = tiles_of(np.vstack([goals, outcomes]), side)
    return float(np.isin(np.unique(labels[: len(goals)]), labels[len(goals) :]).mean())
