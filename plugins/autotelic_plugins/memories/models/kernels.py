"""How alike the outcomes of two actions are expected to be."""

from typing import Any, Literal

import numpy as np
from attrs import frozen

from autotelic import Array
from autotelic_plugins.memories.models.metric import Metric

Shape = Literal["Gaussian", "Matérn 5/2", "Matérn 3/2"]
"""From the smoothest to the roughest. A Matérn kernel lets the nearest trials speak, whatever farther ones say."""

EXACT: list[tuple[Shape, float, float]] = [
    ("Gaussian", 0.4, 1e-8),
    ("Gaussian", 0.8, 1e-8),
    ("Matérn 5/2", 1.5, 1e-11),
    ("Matérn 3/2", 1.5, 1e-9),
]
"""Shapes and lengths to choose among, with just the noise that keeps a matrix invertible."""
SMOOTHING: list[tuple[Shape, float, float]] = [
    ("Gaussian", 0.8, 1e-5),
    ("Matérn 3/2", 1.5, 1e-5),
    ("Gaussian", 0.8, 1e-3),
    ("Matérn 3/2", 1.5, 1e-3),
    ("Matérn 3/2", 0.5, 0.03),
]
"""Further ones, for a body that is not known to repeat exactly."""


@frozen(eq=False)
class Kernel:
    """1 + k(|a − b| / length) under a metric, and the noise variance as a share of the signal's."""

    metric: Metric
    shape: Shape
    length: float
    noise: float

    @property
    def smooths(self) -> bool:
        """Whether its noise is large enough to move a prediction well away from a stored outcome."""
        return self.noise >= 1e-3

    @property
    def floats(self) -> type[np.floating[Any]]:
        """Rounding to single precision is far below the noise of a kernel that smooths, and halves the work."""
        return np.float32 if self.smooths else np.float64

    def place(self, actions: Array) -> Array:
        """Where the length is 1."""
        return self.metric.stretch(actions) / self.length

    def likeness(self, exponents: Array) -> Array:
        """k(r) for exponents of −r² / 2, which it overwrites: e^(−r²/2), (1 + s + s²/3) e^−s or (1 + s) e^−s."""
        if self.shape == "Gaussian":
            return np.exp(exponents, out=exponents)
        r = self._scaled(exponents)
        decay = np.negative(r)
        np.exp(decay, out=decay)
        if self.shape == "Matérn 5/2":
            r *= 1 + r / 3
        r += 1
        return np.multiply(r, decay, out=r)

    def with_pull(self, exponents: Array) -> tuple[Array, Array]:
        """Like `likeness`, and −k′(r) / r, which times the offset to a trial is the gradient of the likeness to it."""
        if self.shape == "Gaussian":
            return (likeness := np.exp(exponents)), likeness
        r = self._scaled(exponents)
        decay = np.exp(-r)
        first = (1 + r) * decay
        return (first, 3 * decay) if self.shape == "Matérn 3/2" else (first + r * r / 3 * decay, 5 / 3 * first)

    def _scaled(self, exponents: Array) -> Array:
        """√3 r or √5 r, in the place of the exponents, since these arrays are large. Rounding may have made r² < 0."""
        exponents *= -6 if self.shape == "Matérn 3/2" else -10
        return np.sqrt(np.abs(exponents, out=exponents), out=exponents)
