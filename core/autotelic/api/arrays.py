"""Batches of points, one row each: the box that they lie in, and a table that grows."""

from functools import cached_property
from typing import Any

import numpy as np
from attrs import field, frozen
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Rng = np.random.Generator

LARGEST = 1e12
"""The largest number that a person may give as a goal or an outcome."""


def sealed(values: ArrayLike) -> Array:
    """A read-only copy, which can be shared without anyone changing it for the others."""
    array = np.array(values, dtype=np.float64)
    array.flags.writeable = False
    return array


@frozen(eq=False)
class Box:
    """All points between two corners, `low` and `high`, each (dimensions,).

    >>> Box([0, 0], [1, 2]).clip(np.array([[3.0, 1.0]]))
    array([[1., 1.]])
    """

    low: Array = field(converter=sealed)
    high: Array = field(converter=sealed)

    @classmethod
    def unit(cls, dimensions: int) -> "Box":
        """[-1, 1] on every axis."""
        return cls(-np.ones(dimensions), np.ones(dimensions))

    @property
    def dimensions(self) -> int:
        """How many numbers a point has."""
        return len(self.low)

    @cached_property
    def span(self) -> Array:
        """The length of each side."""
        return sealed(self.high - self.low)

    @cached_property
    def centre(self) -> Array:
        """The point in the middle."""
        return sealed((self.low + self.high) / 2)

    def sample(self, count: int, rng: Rng) -> Array:
        """`count` uniform points, (count, dimensions)."""
        return self.clip(self.low + self.span * rng.random((count, self.dimensions)))

    def clip(self, points: Array) -> Array:
        """The nearest point of the box to each of `points` (..., dimensions)."""
        return np.minimum(np.maximum(points, self.low), self.high)

    def contains(self, points: Array) -> Mask:
        """Which of `points` (..., dimensions) lie in the box."""
        return np.asarray(((points >= self.low) & (points <= self.high)).all(axis=-1))

    def perturb(self, points: Array, spread: float | Array, rng: Rng) -> Array:
        """`points` plus Gaussian noise whose deviation is `spread` of each axis's span, clipped to the box."""
        return self.clip(points + spread * self.span * rng.standard_normal(points.shape))


class Rows:
    """An array that takes new rows of one `shape` in constant amortised time.

    >>> rows = Rows(2)
    >>> rows.extend(np.ones((3, 2)))
    >>> rows.array.shape
    (3, 2)
    """

    def __init__(self, *shape: int, dtype: type = np.float64) -> None:
        self._buffer: NDArray[Any] = np.empty((64, *shape), dtype)
        self._count = 0

    def __len__(self) -> int:
        return self._count

    @property
    def array(self) -> NDArray[Any]:
        """A view of the rows so far."""
        return self._buffer[: self._count]

    def extend(self, rows: NDArray[Any]) -> None:
        """Add `rows` (n, *shape) at the end."""
        count = self._count + len(rows)
        if count > len(self._buffer):
            grown = np.empty((count * 3 // 2, *self._buffer.shape[1:]), self._buffer.dtype)
            grown[: self._count] = self.array
            self._buffer = grown
        self._buffer[self._count : count] = rows
        self._count = count
