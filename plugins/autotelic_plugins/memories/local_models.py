"""Many small Gaussian-process models at once, each of the outcomes around one action."""

import numpy as np
from attrs import frozen
from scipy.linalg.lapack import dpotrf, dtrtri

from autotelic import Array
from autotelic_plugins.memories.metric import Metric

_IGNORED = 1e6
"""The noise variance that makes a model ignore a miss."""
_STEPS = 3


@frozen(eq=False)
class Kernel:
    """1 + exp(−|a − b|² / 2 length²) under a metric, and the noise variance as a share of the signal's."""

    metric: Metric
    length: float
    noise: float

    def place(self, actions: Array) -> Array:
        """Where the kernel is 1 + exp(−|a − b|² / 2)."""
        return self.metric.stretch(actions) / self.length


@frozen(eq=False)
class LocalModels:
    """n models of m trials each. Actions are scaled, and both they and the outcomes are offsets from the centre's."""

    kernel: Kernel
    places: Array
    """(n, m, action dimensions)"""
    roots: Array
    """(n, m, m) The inverse of the kernel matrix with noise is rootᵀ root."""
    weights: Array
    """(n, m, outcome dimensions)"""
    landed: Array
    """(n, m), 1 or 0."""

    @classmethod
    def fit(cls, actions: Array, outcomes: Array, kernel: Kernel) -> "LocalModels":
        landed, places = ~np.isnan(outcomes[..., 0]), kernel.place(actions)
        halves, ones = (places**2).sum(axis=2, keepdims=True) / 2, np.ones((*landed.shape, 1))
        # −|a − b|² / 2 as one product, and then each matrix turns into its root in place.
        roots = np.dstack([places, -halves, ones]) @ np.dstack([places, ones, -halves]).mT
        np.exp(roots, out=roots)
        roots += 1
        diagonal = np.arange(actions.shape[1])
        roots[:, diagonal, diagonal] += np.where(landed, kernel.noise, _IGNORED)
        for matrix in roots:
            matrix[:] = dtrtri(dpotrf(matrix.T, lower=True, overwrite_a=True)[0], lower=True, overwrite_c=True)[0]
        return cls(kernel, places, roots, roots.mT @ (roots @ np.nan_to_num(outcomes)), landed.astype(float))

    def left_out(self) -> tuple[Array, Array]:
        """For each trial, the squared error of predicting it from the others, and the variance expected of that."""
        precisions = np.einsum("nij,nij->nj", self.roots, self.roots)
        return (self.weights**2).sum(axis=2) / precisions**2, 1 / precisions

    def likeness(self, points: Array) -> Array:
        """From 0 to 1, between each model's point (n, action dimensions) and its trials, (n, m)."""
        return self._around(points)[0]

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The outcome at each point, and its variance as a share of the signal's, noise included."""
        kernel = self.likeness(points)[:, None] + 1
        explained = ((self.roots @ kernel.mT) ** 2).sum(axis=(1, 2))
        return (kernel @ self.weights)[:, 0], np.maximum(2 - explained, 0) + self.kernel.noise

    def jacobians(self, points: Array) -> tuple[Array, Array]:
        """The outcome at each point, and its derivative (n, outcome dimensions, action dimensions)."""
        likeness, offsets = self._around(points)
        slopes = self.kernel.place((likeness[..., None] * self.weights).mT @ offsets)
        return ((likeness[:, None] + 1) @ self.weights)[:, 0], slopes

    def solve(self, goals: Array, low: Array, high: Array, stride: float) -> Array:
        """The points that the models expect to reach `goals`: damped Gauss-Newton steps from 0, within the bounds."""
        points, eye = np.zeros_like(low), np.eye(goals.shape[1])
        for _ in range(_STEPS):
            outcomes, slopes = self.jacobians(points)
            wanted = (goals - outcomes)[..., None]
            push = (slopes.mT @ wanted)[..., 0]
            slopes = slopes * ~(((points <= low) & (push < 0)) | ((points >= high) & (push > 0)))[:, None]
            gram = slopes @ slopes.mT
            # This damping keeps a step shorter than `stride`, and vanishes as the goal comes near.
            damping = (
                (wanted**2).sum(axis=1) / (2 * stride) ** 2 + 1e-9 * np.trace(gram, axis1=1, axis2=2)[:, None] + 1e-300
            )
            points = np.clip(
                points + (slopes.mT @ np.linalg.solve(gram + damping[..., None] * eye, wanted))[..., 0], low, high
            )
        return points

    def _around(self, points: Array) -> tuple[Array, Array]:
        offsets = self.places - self.kernel.place(points)[:, None]
        return np.exp(np.einsum("nmd,nmd->nm", offsets, offsets) / -2), offsets
