"""Finds moments of sharp sensory change, knowing nothing of what the senses mean."""

from collections import deque

import numpy as np
from attrs import define, field

from autotelic import Array

_REVIEW = 200
"""The standards are reviewed after this many steps. Before the first review nothing is sharp."""
_RECENT = 4000
_BROAD = 0.85


@define
class ChangeDetector:
    """A change is sharp if it is among the largest `share` of recent changes, with each sense scaled by its range."""

    share: float
    _recent: deque[Array] = field(init=False, factory=lambda: deque(maxlen=_RECENT))
    _steps: int = field(init=False, default=0)
    _scale: Array | float = field(init=False, default=1.0)
    _threshold: float = field(init=False, default=np.inf)

    def sharpness(self, before: Array, after: Array) -> float:
        """The size of one step's change as a multiple of the threshold, so that above 1 is sharp."""
        self._recent.append(np.array([before, after]))
        self._steps += 1
        if self._steps % _REVIEW == 0:
            pairs = np.array(self._recent)
            spans = np.ptp(pairs, axis=(0, 1))
            self._scale = np.where(spans > 0, spans, 1)
            sizes = np.linalg.norm((pairs[:, 1] - pairs[:, 0]) / self._scale, axis=1)
            self._threshold = float(np.quantile(sizes, 1 - self.share)) or float(sizes.max()) / 2 or np.inf
        return float(np.linalg.norm((after - before) / self._scale)) / self._threshold

    def went_somewhere(self, start: Array, end: Array) -> bool:
        """Whether the senses differ broadly. A state like its own start but for one flickering sense is no goal."""
        return bool(np.abs((end - start) / self._scale).mean() * np.sqrt(len(end)) > self._threshold * _BROAD)
