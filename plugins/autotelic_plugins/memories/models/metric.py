"""A distance among actions that counts each direction by how much it matters to the outcome."""

from functools import cached_property

import numpy as np
from attrs import frozen

from autotelic import Array

_FLOOR = 0.01
"""A share of the mean effect that every direction is granted, so that none is ever ruled out."""


@frozen(eq=False, slots=False)
class Metric:
    """A symmetric map that multiplies each of a few `axes` (rank, dimensions) by its gain, and all else by `rest`."""

    axes: Array
    gains: Array
    rest: float

    @classmethod
    def even(cls, dimensions: int) -> "Metric":
        return cls(np.empty((0, dimensions)), np.empty(0), 1.0)

    @classmethod
    def from_slopes(cls, slopes: Array) -> "Metric":
        """(Σ JᵀJ / |J|²)^¼ for Jacobians J (n, outcome dimensions, dimensions), with a mean squared gain of 1.

        The square root would make distances those of the outcomes. Half of that allows for what the slopes missed.
        """
        dimensions, sizes = slopes.shape[2], np.linalg.norm(slopes, axis=(1, 2))
        if not sizes.any():
            return cls.even(dimensions)
        units = slopes[sizes > 0] / sizes[sizes > 0, None, None]
        _, strengths, axes = np.linalg.svd(units.reshape(-1, dimensions), full_matrices=False)
        effects = np.append(strengths**2 * dimensions / len(units), np.zeros(dimensions + 1 - len(axes)))
        gains = (effects + _FLOOR) ** 0.25
        gains /= np.sqrt(np.mean(gains[:-1] ** 2))
        return cls(axes, gains[: len(axes)], float(gains[-1]))

    def stretch(self, points: Array) -> Array:
        if 2 * len(self.axes) > self.axes.shape[1]:  # One product is then less work than two.
            return points @ self._matrix.astype(points.dtype, copy=False)
        return self._stretch(points).astype(points.dtype, copy=False)

    def _stretch(self, points: Array) -> Array:
        return self.rest * points + (points @ self.axes.T * (self.gains - self.rest)) @ self.axes

    @cached_property
    def _matrix(self) -> Array:
        return self._stretch(np.eye(self.axes.shape[1]))
