"""Many small Gaussian-process models at once, each of the outcomes around one action."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen
from scipy.linalg import lapack

from autotelic import Array
from autotelic_plugins.memories.models.kernels import Kernel

_IGNORED = 1e6
"""The noise variance that makes a model ignore a miss."""
_STEPS = 3
_MOST_WRONG = 4
"""The most trials of one model that can be found to be wrong readings."""
_EXPLAINED = 0.05
"""Trials are wrong readings if a model's misfit falls to this share without them."""
_NEARBY, _BELIEF = 0.16, 0.3
"""The distance within which trials tell of the scatter, and how many trials' worth of belief it is typical."""


_FACTORISE = {np.float64: (lapack.dpotrf, lapack.dtrtri), np.float32: (lapack.spotrf, lapack.strtri)}
_CHUNK = 16
"""Models whose matrices are worked on at once, so that they stay in the processor's cache."""


@frozen(eq=False)
class LocalModels:
    """n models of m trials each. Actions are scaled, and both they and the outcomes are offsets from the centre's."""

    kernel: Kernel
    places: Array
    """(n, m, action dimensions + 1) Each trial's place p, and then −|p|² / 2."""
    roots: Array
    """(n, m, m) The inverse of the kernel matrix with noise is rootᵀ root."""
    weights: Array
    """(n, m, outcome dimensions)"""
    precisions: Array
    """(n, m) The diagonal of that inverse."""
    landed: Array
    """(n, m), 1 or 0."""

    @classmethod
    def fit(cls, actions: Array, outcomes: Array, kernel: Kernel, noises: Array | float = 0) -> "LocalModels":
        """`noises` (n, m) adds to the kernel's, for each trial."""
        landed, (count, size, width), floats = ~np.isnan(outcomes[..., 0]), actions.shape, kernel.floats
        places, roots = np.empty((count, size, width + 1), floats), np.empty((count, size, size), floats)
        points = kernel.place(actions.astype(floats, copy=False))
        places[..., :-1], places[..., -1] = points, np.einsum("nmd,nmd->nm", points, points) / -2
        diagonals, (cholesky, invert) = np.where(landed, kernel.noise + noises, _IGNORED), _FACTORISE[floats]
        for rows in (slice(first, first + _CHUNK) for first in range(0, count, _CHUNK)):
            # −|a − b|² / 2 = a·b − |a|² / 2 − |b|² / 2, and then each matrix turns into its root in place.
            exponents = places[rows] @ _with_one(points[rows]).mT
            exponents += places[rows, None, :, -1]
            np.add(kernel.likeness(exponents), 1, out=roots[rows])
            roots[rows].reshape(-1, size * size)[:, :: size + 1] += diagonals[rows]
            for matrix in roots[rows].mT:  # LAPACK's upper triangle of the transpose is the lower one here.
                invert(cholesky(matrix, 0, 1, 1)[0], 0, 0, 1)
        known = np.where(landed[..., None], outcomes, 0)
        scales = np.abs(known).max(axis=(1, 2), keepdims=True, initial=1e-300)  # Single precision has a narrow range.
        weights = roots.mT @ (roots @ (known / scales).astype(floats, copy=False)) * scales
        precisions = np.einsum("nij,nij->nj", roots, roots).astype(float)
        return cls(kernel, places.astype(float, copy=False), roots, weights, precisions, landed * 1.0)

    @classmethod
    def joined(cls, models: Sequence["LocalModels"]) -> "LocalModels":
        return cls(models[0].kernel, *map(np.concatenate, zip(*(own._arrays for own in models), strict=True)))

    @classmethod
    def fit_robustly(
        cls, actions: Array, outcomes: Array, kernel: Kernel, usual: float, noises: Array | float = 0
    ) -> "LocalModels":
        """Like `fit`, but without the wrong readings of each model whose misfit per trial is above `usual`.

        The misfit is yᵀK⁻¹y. Leaving a trial out lowers it by that trial's squared and standardised leave-one-out
        error. The centre is always kept: if it alone caught a ball, it is still the best action to offer.
        """
        models = cls.fit(actions, outcomes, kernel, noises)
        misfits = models._misfits(outcomes)
        rows = np.flatnonzero(misfits > usual * actions.shape[1])
        if not len(rows):
            return models
        trimmed, shares, left = outcomes[rows], models._shares()[rows], misfits[rows]
        for _ in range(_MOST_WRONG):
            worst = shares.argmax(axis=1)
            # Of several wrong readings, the worst has at least its part of the misfit.
            lone = (worst > 0) & (shares.max(axis=1) * (_MOST_WRONG + 1) > left)
            if not lone.any():
                break
            rows, trimmed = rows[lone], trimmed[lone]
            trimmed[np.arange(len(rows)), worst[lone]] = np.nan
            fewer = cls.fit(actions[rows], trimmed, kernel, np.broadcast_to(noises, outcomes.shape[:2])[rows])
            left = fewer._misfits(trimmed)
            better = left < _EXPLAINED * misfits[rows]
            models.roots[rows[better]], models.weights[rows[better]] = fewer.roots[better], fewer.weights[better]
            models.precisions[rows[better]], misfits[rows[better]] = fewer.precisions[better], left[better]
            going = left > usual * actions.shape[1]
            rows, trimmed, shares, left = rows[going], trimmed[going], fewer._shares()[going], left[going]
        return models

    def left_out(self) -> tuple[Array, Array]:
        """For each trial, the squared error of predicting it from the others, and the variance expected of that."""
        return np.einsum("nmd,nmd->nm", self.weights, self.weights) / self.precisions**2, 1 / self.precisions

    def left_out_by_axis(self) -> Array:
        """Each trial's squared leave-one-out error over the variance expected of it, (n, m, outcome dimensions)."""
        return np.asarray(self.weights**2 / self.precisions[..., None])

    def expect(self, points: Array) -> tuple[Array, Array, Array]:
        """The outcome at each model's point (n, action dimensions), its variance, and the odds of a miss.

        The signal's variance comes from the leave-one-out errors nearby, so it is large where the body is noisy or
        rough. Trials count by 1 / distance², but for that estimate none more than the third nearest.
        """
        exponents = self._exponents(self.kernel.place(points))
        closeness = 1 / (1e-30 + np.abs(exponents))
        outcomes, variances = self._predict(exponents)
        counted = closeness * self.landed
        third = np.sort(counted, axis=1)[:, -3:][:, :1]
        counted = np.minimum(counted, np.where(third > 0, third, np.inf))
        signal = (counted * self._shares()).sum(axis=1) / counted.sum(axis=1)
        return outcomes, signal * variances, (closeness * (1 - self.landed)).sum(axis=1) / closeness.sum(axis=1)

    def hope(self, points: Array, typical: float) -> tuple[Array, Array, Array]:
        """Like `expect`, with the noise alone for the variance, and with `typical` for a signal that no trial tells of.

        What the model merely does not know yet is no reason to stay away, since practice there will teach it.
        """
        exponents = self._exponents(self.kernel.place(points))
        closeness = np.exp(exponents * (self.kernel.length / _NEARBY) ** 2)
        counted = closeness * self.landed
        evidence = counted.sum(axis=1) + _BELIEF
        signal = ((counted * self._shares()).sum(axis=1) + _BELIEF * typical) / evidence
        outcomes = ((self.kernel.likeness(exponents)[:, None] + 1) @ self.weights)[:, 0]
        return outcomes, signal * self.kernel.noise, 1 - evidence / (closeness.sum(axis=1) + _BELIEF)

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The outcome at each point, and its variance as a share of the signal's, noise included."""
        return self._predict(self._exponents(self.kernel.place(points)))

    def jacobians(self, points: Array) -> tuple[Array, Array]:
        """The outcome at each point, and its derivative (n, outcome dimensions, action dimensions)."""
        placed = self.kernel.place(points)
        likeness, pull = self.kernel.with_pull(self._exponents(placed))
        pulls = self.weights.mT * pull[:, None]
        slopes = (pulls @ self.places)[..., :-1] - pulls.sum(axis=2, keepdims=True) * placed[:, None]
        return ((likeness[:, None] + 1) @ self.weights)[:, 0], self.kernel.place(slopes)

    def solve(self, goals: Array, low: Array, high: Array, stride: float) -> Array:
        """The points that the models expect to reach `goals`: damped Gauss-Newton steps, within the bounds."""
        points, wide = np.minimum(np.maximum(low, 0), high), goals.shape[1] > low.shape[1]
        for _ in range(_STEPS):
            outcomes, slopes = self.jacobians(points)
            wanted = (goals - outcomes)[..., None]
            push = (slopes.mT @ wanted)[..., 0]
            slopes *= ~(((points <= low) & (push < 0)) | ((points >= high) & (push > 0)))[:, None]
            gram = slopes.mT @ slopes if wide else slopes @ slopes.mT  # Either gives the step. One is smaller.
            # This damping keeps a step shorter than `stride`, and vanishes as the goal comes near.
            diagonal = gram.reshape(len(gram), -1)[:, :: gram.shape[1] + 1]
            diagonal += (wanted.mT @ wanted)[:, 0] / (2 * stride) ** 2 + 1e-9 * diagonal.sum(axis=1)[:, None] + 1e-300
            step = np.linalg.solve(gram, slopes.mT @ wanted) if wide else slopes.mT @ np.linalg.solve(gram, wanted)
            points = np.minimum(np.maximum(points + step[..., 0], low), high)
        return np.asarray(points)

    def row(self, number: int) -> "LocalModels":
        return LocalModels(self.kernel, *(array[number : number + 1].copy() for array in self._arrays))

    @property
    def _arrays(self) -> tuple[Array, ...]:
        return self.places, self.roots, self.weights, self.precisions, self.landed

    def _shares(self) -> Array:
        """Each trial's squared leave-one-out error over the variance expected of it. It is 0 for a miss."""
        return np.asarray(np.einsum("nmd,nmd->nm", self.weights, self.weights) / self.precisions * self.landed)

    def _misfits(self, outcomes: Array) -> Array:
        return np.asarray((self.weights * outcomes).sum(axis=(1, 2), where=~np.isnan(outcomes)))

    def _predict(self, exponents: Array) -> tuple[Array, Array]:
        kernel = self.kernel.likeness(exponents)[:, None] + 1
        explained = np.square(self.roots @ kernel.mT.astype(self.roots.dtype)).sum(axis=(1, 2), dtype=float)
        return (kernel @ self.weights)[:, 0], np.maximum(2 - explained, 0) + self.kernel.noise

    def _exponents(self, placed: Array) -> Array:
        """−r² / 2 from each model's trials to its point."""
        own = _with_one(placed)[..., None]
        return np.asarray(self.places @ own - placed[:, None] @ own[:, :-1] / 2)[..., 0]


def _with_one(points: Array) -> Array:
    longer = np.empty((*points.shape[:-1], points.shape[-1] + 1), points.dtype)
    longer[..., :-1], longer[..., -1] = points, 1
    return longer
