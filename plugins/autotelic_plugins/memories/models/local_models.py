"""Many small Gaussian-process models at once, each of the outcomes around one action."""

import numpy as np
from attrs import frozen
from scipy.linalg.lapack import dpotrf, dtrtri

from autotelic import Array, Indices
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
    def fit(cls, actions: Array, outcomes: Array, kernel: Kernel, noises: Array | float = 0) -> "LocalModels":
        """`noises` (n, m) adds to the kernel's, for each trial."""
        landed, places = ~np.isnan(outcomes[..., 0]), kernel.place(actions)
        halves, ones = (places**2).sum(axis=2, keepdims=True) / 2, np.ones((*landed.shape, 1))
        # −|a − b|² / 2 as one product, and then each matrix turns into its root in place.
        roots = np.dstack([places, -halves, ones]) @ np.dstack([places, ones, -halves]).mT
        roots = kernel.likeness(roots)
        roots += 1
        diagonal = np.arange(actions.shape[1])
        roots[:, diagonal, diagonal] += np.where(landed, kernel.noise + noises, _IGNORED)
        for matrix in roots:
            matrix[:] = dtrtri(dpotrf(matrix.T, lower=True, overwrite_a=True)[0], lower=True, overwrite_c=True)[0]
        return cls(kernel, places, roots, roots.mT @ (roots @ np.nan_to_num(outcomes)), landed.astype(float))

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
        trimmed, fewer = outcomes[rows], models._rows(rows)
        for _ in range(_MOST_WRONG):
            squares, expected = fewer.left_out()
            shares = squares / expected * fewer.landed
            worst = shares.argmax(axis=1)
            # Of several wrong readings, the worst has at least its part of the misfit.
            lone = (worst > 0) & (shares.max(axis=1) * (_MOST_WRONG + 1) > fewer._misfits(trimmed))
            if not lone.any():
                break
            rows, trimmed = rows[lone], trimmed[lone]
            trimmed[np.arange(len(rows)), worst[lone]] = np.nan
            fewer = cls.fit(actions[rows], trimmed, kernel, np.broadcast_to(noises, outcomes.shape[:2])[rows])
            left = fewer._misfits(trimmed)
            better = left < _EXPLAINED * misfits[rows]
            models.roots[rows[better]], models.weights[rows[better]] = fewer.roots[better], fewer.weights[better]
            misfits[rows[better]] = left[better]
            going = left > usual * actions.shape[1]
            rows, trimmed, fewer = rows[going], trimmed[going], fewer._rows(np.flatnonzero(going))
        return models

    def left_out(self) -> tuple[Array, Array]:
        """For each trial, the squared error of predicting it from the others, and the variance expected of that."""
        precisions = self._precisions()
        return (self.weights**2).sum(axis=2) / precisions**2, 1 / precisions

    def left_out_by_axis(self) -> Array:
        """Each trial's squared leave-one-out error over the variance expected of it, (n, m, outcome dimensions)."""
        return np.asarray(self.weights**2 / self._precisions()[..., None])

    def expect(self, points: Array) -> tuple[Array, Array, Array]:
        """The outcome at each model's point (n, action dimensions), its variance, and the odds of a miss.

        The signal's variance comes from the leave-one-out errors nearby, so it is large where the body is noisy or
        rough. Trials count by 1 / distance², but for that estimate none more than the third nearest.
        """
        (outcomes, variances), (squares, expected) = self.predict(points), self.left_out()
        closeness = 1 / (1e-30 - self._around(points)[0])
        counted = closeness * self.landed
        third = np.sort(counted, axis=1)[:, -3:][:, :1]
        counted = np.minimum(counted, np.where(third > 0, third, np.inf))
        signal = (counted * squares / expected).sum(axis=1) / counted.sum(axis=1)
        return outcomes, signal * variances, (closeness * (1 - self.landed)).sum(axis=1) / closeness.sum(axis=1)

    def hope(self, points: Array, typical: float) -> tuple[Array, Array, Array]:
        """Like `expect`, with the noise alone for the variance, and with `typical` for a signal that no trial tells of.

        What the model merely does not know yet is no reason to stay away, since practice there will teach it.
        """
        exponents, (squares, expected) = self._around(points)[0], self.left_out()
        closeness = np.exp(exponents * (self.kernel.length / _NEARBY) ** 2)
        counted = closeness * self.landed
        evidence = counted.sum(axis=1) + _BELIEF
        signal = ((counted * squares / expected).sum(axis=1) + _BELIEF * typical) / evidence
        outcomes = ((self.kernel.likeness(exponents)[:, None] + 1) @ self.weights)[:, 0]
        return outcomes, signal * self.kernel.noise, 1 - evidence / (closeness.sum(axis=1) + _BELIEF)

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The outcome at each point, and its variance as a share of the signal's, noise included."""
        kernel = self.kernel.likeness(self._around(points)[0])[:, None] + 1
        explained = ((self.roots @ kernel.mT) ** 2).sum(axis=(1, 2))
        return (kernel @ self.weights)[:, 0], np.maximum(2 - explained, 0) + self.kernel.noise

    def jacobians(self, points: Array) -> tuple[Array, Array]:
        """The outcome at each point, and its derivative (n, outcome dimensions, action dimensions)."""
        exponents, offsets = self._around(points)
        slopes = self.kernel.place((self.kernel.pull(exponents)[..., None] * self.weights).mT @ offsets)
        return ((self.kernel.likeness(exponents)[:, None] + 1) @ self.weights)[:, 0], slopes

    def solve(self, goals: Array, low: Array, high: Array, stride: float) -> Array:
        """The points that the models expect to reach `goals`: damped Gauss-Newton steps, within the bounds."""
        points, wide = np.clip(0, low, high), goals.shape[1] > low.shape[1]
        for _ in range(_STEPS):
            outcomes, slopes = self.jacobians(points)
            wanted = (goals - outcomes)[..., None]
            push = (slopes.mT @ wanted)[..., 0]
            slopes = slopes * ~(((points <= low) & (push < 0)) | ((points >= high) & (push > 0)))[:, None]
            gram = slopes.mT @ slopes if wide else slopes @ slopes.mT  # Either gives the step. One is smaller.
            # This damping keeps a step shorter than `stride`, and vanishes as the goal comes near.
            damping = (
                (wanted**2).sum(axis=1) / (2 * stride) ** 2 + 1e-9 * np.trace(gram, axis1=1, axis2=2)[:, None] + 1e-300
            )
            gram += damping[..., None] * np.eye(gram.shape[1])
            step = np.linalg.solve(gram, slopes.mT @ wanted) if wide else slopes.mT @ np.linalg.solve(gram, wanted)
            points = np.clip(points + step[..., 0], low, high)
        return np.asarray(points)

    def _precisions(self) -> Array:
        """The diagonal of each inverse kernel matrix, (n, m)."""
        return np.asarray(np.einsum("nij,nij->nj", self.roots, self.roots))

    def _misfits(self, outcomes: Array) -> Array:
        return np.asarray(np.nansum(self.weights * outcomes, axis=(1, 2)))

    def _rows(self, rows: Indices) -> "LocalModels":
        return LocalModels(self.kernel, self.places[rows], self.roots[rows], self.weights[rows], self.landed[rows])

    def _around(self, points: Array) -> tuple[Array, Array]:
        offsets = self.places - self.kernel.place(points)[:, None]
        return np.einsum("nmd,nmd->nm", offsets, offsets) / -2, offsets
