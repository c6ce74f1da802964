"""A depth buffer for triangles. A pixel is one integer, its depth above its colour, so the nearest is the largest."""

import numpy as np
from numpy.typing import NDArray

from autotelic import Array, Indices, Mask

_WHITE = 0xFFFFFF
_DEPTH_STEPS, _FARTHEST = 2**12, 2**25
"""Per pixel of depth, and in pixels. Together with 24 bits of colour they fit 63."""


def blank(width: int, height: int) -> Indices:
    return np.full((height, width), _WHITE)


def colours_of(buffer: Indices) -> NDArray[np.uint8]:
    """(height, width, 3)"""
    return np.ascontiguousarray(buffer.astype("<u4").view(np.uint8).reshape(*buffer.shape, 4)[..., :3])


def paint(buffer: Indices, corners: Array, colours: Array, veiled: Mask) -> None:
    """Draw the triangles that face the viewer.

    Args:
        corners: (n, 3 corners, 3) in pixels: to the right, down, and toward the viewer.
        colours: (n, 3) from 0 to 1.
        veiled: (n,) Those that let half of what is behind them through, by covering every other pixel.
    """
    height, width = buffer.shape
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facing = normals[:, 2] < -1e-9
    corners, slopes = corners[facing], -normals[facing, :2] / normals[facing, 2:]
    codes, veiled = (255 * colours[facing].clip(0, 1)).astype(np.int64) @ [1, 1 << 8, 1 << 16], veiled[facing]
    top, middle, bottom = np.take_along_axis(corners, corners[..., 1:2].argsort(axis=1), axis=1).transpose(1, 0, 2)

    own, y = _between(top[:, 1], bottom[:, 1], height)  # A row for each line of pixels of each triangle.
    top, middle, bottom = top[own], middle[own], bottom[own]
    upper = (y + 0.5 < middle[:, 1])[:, None]
    one, other = _crossing(top, bottom, y), _crossing(middle, np.where(upper, top, bottom), y)
    depths = top[:, 2] + slopes[own, 0] * (0.5 - top[:, 0]) + slopes[own, 1] * (y + 0.5 - top[:, 1])

    line, x = _between(np.minimum(one, other), np.maximum(one, other), width)
    if veiled.any():
        kept = ~veiled[own][line] | ((x + y[line]) % 2 == 0)
        line, x = line[kept], x[kept]
    depth = (depths[line] + slopes[own, 0][line] * x).clip(1 - _FARTHEST, _FARTHEST - 1) + _FARTHEST
    np.maximum.at(
        buffer.ravel(), (y * width)[line] + x, (depth * _DEPTH_STEPS).astype(np.int64) << 24 | codes[own][line]
    )


def _between(low: Array, high: Array, size: int) -> tuple[Indices, Indices]:
    """Every pixel whose centre lies in one of these intervals: the number of the interval, and its own."""
    first, stop = (np.ceil(end - 0.5).clip(0, size).astype(np.int64) for end in (low, high))
    counts = stop - first
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) + (stop - counts.cumsum())[owners]


def _crossing(start: Array, end: Array, y: Indices) -> Array:
    """Where each edge meets the middle of its line of pixels."""
    steps = end - start
    return np.asarray(start[:, 0] + steps[:, 0] * (y + 0.5 - start[:, 1]) / np.where(steps[:, 1], steps[:, 1], 1))
