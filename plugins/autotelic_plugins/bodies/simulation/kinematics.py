"""What the two kinematic worlds share. A point of the plane is a complex number."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from autotelic import Array, Indices, Stroke

Places = NDArray[np.complex128]
STEPS = np.arange(50)
INTERVAL = 0.04
"""Seconds that a step takes in a film."""


def gaussians(centres: Iterable[float], width: float) -> Array:
    """exp(−(t − c)² / width) for each step t and centre c."""
    return np.asarray(np.exp(-np.square(np.subtract.outer(STEPS, [*centres])) / width))


def normal_steps(seeds: Indices, walkers: int, deviation: float) -> Places:
    """(n, walkers, steps)"""
    draws = [np.random.default_rng(seed).standard_normal((walkers, 2 * len(STEPS))) for seed in seeds.tolist()]
    return deviation * np.array(draws).view(np.complex128)


def as_points(places: Places) -> Array:
    """With one more axis, of x and y."""
    return np.stack([places.real, places.imag], axis=-1)


def line(places: Sequence[complex], radius: float, colour: Sequence[float] = (0.35, 0.38, 0.42)) -> list[Stroke]:
    """Through the places. A single one gives a disc."""
    points = as_points(np.array(places, dtype=complex))
    return [
        Stroke(start, end, radius, colour)
        for start, end in zip(points, points[1:] if len(points) > 1 else points, strict=False)
    ]
