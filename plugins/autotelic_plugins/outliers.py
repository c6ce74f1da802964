"""Tells which outcomes lie far from all the rest. Only trying an action again can tell if such a reading is real."""

import numpy as np

from autotelic import Array, Box, Mask


def around(points: Array) -> Box:
    """The smallest box that holds the points."""
    return Box(points.min(axis=0), points.max(axis=0))


def bulk(points: Array) -> Box:
    """The box that holds the middle nine tenths of the points on each axis. Misses are left out."""
    return Box(*np.nanquantile(points, [0.05, 0.95], axis=0, method="nearest"))


def excess(points: Array, box: Box) -> Array:
    """How far each point lies outside the box, along the axis where that is most. NaN for a miss."""
    return np.asarray(np.abs(points - box.clip(points)).max(axis=-1))


def far_out(points: Array, box: Box, margin: float = 1.0) -> Mask:
    """The points that lie outside the box by more than `margin` times its longest side."""
    return np.asarray(excess(points, box) > margin * box.span.max())
