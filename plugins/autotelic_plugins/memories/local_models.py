"""Many small Gaussian-process models at once, each of the outcomes around one action."""

import numpy as np
from attrs import frozen

from autotelic import Array

_IGNORED = 1e6
"""The noise variance that makes a model ignore a miss."""
_STEPS = 3


@frozen
class Smoothness:
    """The kernel exp(−|a − b|² / 2 length²) over scaled actions, and the noise variance as a share of the signal's."""

    length: float
    noise: float


@frozen(eq=False)
class LocalModels:
    """n models of m trials each. Actions are scaled, and both they and the outcomes are offsets from the centre's."""

    actions: Array
    """(n, m, action dimensions)"""
    smoothness: Smoothness
    inverse: Array
    """(n, m, m), of the kernel matrix with noise."""
    weights: Array
    """(n, m, outcome dimensions)"""
    landed: Array
    """(n, m), 1 or 0."""

    @classmethod
    def fit(cls, actions: Array, outcomes: Array, smoothness: Smoothness) -> "LocalModels":
        landed = ~np.isnan(outcomes[..., 0])
        scaled = actions / smoothness.length
        halves = (scaled**2).sum(axis=2) / 2
        kernel = np.exp(scaled @ scaled.mT - halves[:, :, None] - halves[:, None, :]) + 1
        diagonal = np.arange(actions.shape[1])
        kernel[:, diagonal, diagonal] += np.where(landed, smoothness.noise, _IGNORED)
        inverse = np.linalg.inv(kernel)
        return cls(actions, smoothness, inverse, inverse @ np.nan_to_num(outcomes), landed.astype(float))

    def left_out(self) -> tuple[Array, Array]:
        """For each trial, the squared error of predicting it from the others, and the variance expected of that."""
        precisions = np.diagonal(self.inverse, axis1=1, axis2=2)
        return (self.weights**2).sum(axis=2) / precisions**2, 1 / precisions

    def likeness(self, points: Array) -> Array:
        """The kernel between each model's point (n, action dimensions) and its trials, (n, m)."""
        offsets = self.actions - points[:, None]
        return np.asarray(np.exp(np.einsum("nmd,nmd->nm", offsets, offsets) / (-2 * self.smoothness.length**2)))

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The outcome at each point, and its variance as a share of the signal's, noise included."""
        kernel = self.likeness(points)[:, None] + 1
        explained = (kernel @ self.inverse @ kernel.mT)[:, 0, 0]
        return (kernel @ self.weights)[:, 0], np.maximum(2 - explained, 0) + self.smoothness.noise

    def jacobians(self, points: Array) -> tuple[Array, Array]:
        """The outcome at each point, and its derivative (n, outcome dimensions, action dimensions)."""
        kernel = self.likeness(points)[..., None]
        pulls = (kernel * self.weights).mT
        return ((kernel + 1) * self.weights).sum(axis=1), pulls @ (
            self.actions - points[:, None]
        ) / self.smoothness.length**2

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
