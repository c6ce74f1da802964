"""A goal space from pictures: whatever comes out the same when an action is repeated."""

from typing import Any

import numpy as np
from attrs import define
from numpy.polynomial.legendre import legvander
from numpy.typing import NDArray
from scipy.linalg import eigh

from autotelic import Array, Indices, InputError, parameter
from autotelic_plugins.memories.encoding import Encoder, Encoding

_DECAY = 0.25
"""Each degree of a moment counts this much less, so that where a thing is comes before its shape."""
_TOLERATED = 1e-3
"""The scatter between repeats that counts as none, as a share of the pictures' mean variance."""


@define
class Moments(Encoding):
    """Learn goals from pictures: the blends of their moments that vary most among actions, and least among repeats."""

    degree: int = parameter(3, "The highest degree of the Legendre moments of each colour.", at_least=1, at_most=16)

    def features(self, pictures: NDArray[Any]) -> Array:
        if pictures.ndim not in (3, 4):
            raise InputError(f"A picture is (height, width) or (height, width, colours), not {pictures.shape[1:]}.")
        count, height, width = pictures.shape[:3]
        down, across = (legvander(np.linspace(-1, 1, size), self.degree) / size for size in (height, width))
        rows = down.T @ pictures.reshape(count, height, -1).astype(float)
        moments = across.T @ rows.reshape(count, self.degree + 1, width, -1)
        degrees = np.add.outer(*[np.arange(self.degree + 1)] * 2)
        return np.asarray((moments * _DECAY ** degrees[..., None])[:, degrees <= self.degree].reshape(count, -1))

    def fit(self, features: Array, pairs: Indices) -> Encoder:
        """The generalised eigenvectors of the total covariance against that between repeats, with their own spread."""
        centre, differences = np.median(features, axis=0), features[pairs[:, 0]] - features[pairs[:, 1]]
        total = (features - centre).T @ (features - centre) / len(features)
        scatter = differences.T @ differences / max(2 * len(pairs), 1)
        floor = _TOLERATED * np.trace(total) / len(total) or 1
        _, axes = eigh(total, scatter / floor + np.eye(len(total)))
        axes = np.hstack([axes[:, ::-1], np.zeros((len(axes), self.dimensions))])[:, : self.dimensions]
        return lambda rows: (rows - centre) @ axes
