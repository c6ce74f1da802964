"""A Gaussian process of how a body's outcomes differ from those that a model of an earlier body expects."""

from typing import NamedTuple

import numpy as np
from attrs import frozen
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.spatial.distance import cdist

from autotelic import Array, Indices

_ROUNDS = 20
_ONE_BY_ONE = 64
"""Up to this many numbers of an action, each may be at fault alone."""
_WILD = 6
"""A trial whose squared error is this many times the expected one is a fluke, and counts less."""


class Features(NamedTuple):
    """What the earlier model says of some actions, with all parts scaled to a spread of about 1."""

    inputs: Array
    outcomes: Array
    slopes: Array
    """(n, input dimensions, outcome dimensions)"""
    variances: Array
    """(n,) Of the expected outcome, per axis."""

    def rows(self, rows: Indices | slice) -> "Features":
        return Features(*(part[rows] for part in self))

    def linear(self) -> tuple[Array, Indices]:
        """The columns of the linear kernels, and the kernel that each belongs to.

        A joint that has slipped moves the outcome along its own slope, and one that is stuck or weak does so in
        proportion to its command. So each input has these two kernels, and one more is for all being weak alike.
        """
        count, width, _ = self.slopes.shape
        pulls = self.slopes * self.inputs[..., None] * width**0.5
        blocks = [np.ones((count, 1)), self.outcomes, self.inputs, pulls.sum(axis=1) / width**0.5]
        for faults in (self.slopes, pulls):
            blocks += [*faults.swapaxes(0, 1)] if width <= _ONE_BY_ONE else []
        return np.hstack(blocks), np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])

    def radial(self, others: "Features") -> list[Array]:
        """Gaussian kernels of several lengths over the outcome, the input, and both."""
        outcomes, inputs = (cdist(self[part], others[part], "sqeuclidean") for part in (1, 0))
        wide, broad = np.exp(-outcomes / 2), np.exp(-inputs / 4)
        near = np.square(np.square(broad))
        narrow = np.square(np.square(np.square(wide)))
        return [wide, narrow, broad, near, np.square(np.square(near)), wide * near]


@frozen(eq=False)
class Difference:
    """The kernel is a weighted sum of those of `Features`. MacKay's rule finds the weights of greatest evidence."""

    trials: Features
    linear: Array
    radial: Array
    noise: float
    """The variance per axis that neither the kernels nor the earlier model's own errors explain."""
    root: Array
    weights: Array

    @classmethod
    def fit(cls, trials: Features, residuals: Array) -> "Difference":
        (count, width), (columns, groups), kernels = residuals.shape, trials.linear(), trials.radial(trials)
        size, linear = (residuals**2).mean() + 1e-6 * trials.variances.mean() + 1e-100, groups[-1] + 1
        diagonals = np.array([np.ones(count), trials.variances / size])
        # Half of the prior is on single faults. It counts less as trials come.
        faults = np.full(linear - 4, 0.5 / max(linear - 4, 1))
        prior = size * np.r_[np.full(4, 0.06), faults, np.full(len(kernels), 0.04), 0.001, 0.5]
        strength, shares, wild = 1 / count, prior, np.zeros(count)
        for number in range(_ROUNDS + 1):
            matrix = (columns * shares[groups]) @ columns.T + np.tensordot(shares[linear:-2], kernels, 1)
            matrix[np.diag_indices(count)] += shares[-2:] @ diagonals + wild + 1e-9 * matrix.diagonal()
            root = cho_factor(matrix, lower=True, check_finite=False)
            if number == _ROUNDS:
                break
            inverse = cho_solve(root, np.eye(count), check_finite=False)
            weights, precisions = inverse @ residuals, inverse.diagonal()
            squares = (weights**2).sum(axis=1)
            fits = np.r_[
                np.bincount(groups, ((columns.T @ weights) ** 2).sum(axis=1)),
                [np.vdot(kernel @ weights, weights) for kernel in kernels],
                diagonals @ squares,
            ]
            costs = np.r_[
                np.bincount(groups, (inverse @ columns * columns).sum(axis=0)),
                [np.vdot(kernel, inverse) for kernel in kernels],
                diagonals @ precisions,
            ]
            shares = (shares**2 * np.abs(fits) + strength * prior) / (width * shares * np.abs(costs) + strength)
            if count > 4 * _WILD:
                wild = np.maximum(squares / width / precisions**2 / _WILD - (1 / precisions - wild), 0)
        weights = cho_solve(root, residuals, check_finite=False)
        return cls(trials, shares[groups], shares[linear:-2], shares[-2], np.tril(root[0]), weights)

    def predict(self, others: Features) -> tuple[Array, Array]:
        """The mean difference (n, dimensions), and its variance per axis (n,)."""
        columns = others.linear()[0]
        cross = (columns * self.linear) @ self.trials.linear()[0].T
        for share, kernel in zip(self.radial, others.radial(self.trials), strict=True):
            cross += share * kernel
        explained = (solve_triangular(self.root, cross.T, lower=True, check_finite=False) ** 2).sum(axis=0)
        return cross @ self.weights, np.maximum(columns**2 @ self.linear + self.radial.sum() - explained, 0)
