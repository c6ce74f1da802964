"""Notices that a body has changed, and finds the moment."""

import numpy as np

from autotelic import Array, Indices
from autotelic_plugins.memories.models.interpolation import Interpolator

GRID = 10
"""Trials between two looks."""
_FIRST_REPEATS, _PERIOD = 4, 100
_DOUBTS = 3
"""Repeats in a row that must differ. They come a look apart, since a sensor often fails several times in a row."""
_CHOICES = 8
_GLANCE, _WINDOW = 30, 300
"""Trials that are predicted at first, and if those give cause."""
_RISE = 1.0
"""Of the mean log of the squared error: predictions must have become at least 1.6 times worse."""
_CAUSE, _PROOF = 2.5, 6.5
"""Values of Student's t. The second leaves room for trying every moment of every window."""


def sharpest_rise(values: Array, least: int) -> tuple[int, float, float]:
    """Where the mean of `values` rises most clearly, with `least` on either side; by how much; and Student's t."""
    count = len(values)
    if count < max(2 * least, 3):
        return count, 0.0, 0.0
    cuts = np.arange(least, count - least + 1)
    sums = np.cumsum(values - values.mean())[cuts - 1]
    shares = cuts * (count - cuts) / count
    rises = -sums / shares
    within = np.maximum(count * values.var() - rises**2 * shares, 1e-12) / (count - 2)
    scores = rises * np.sqrt(shares / within)
    best = int(scores.argmax())
    return int(cuts[best]), float(rises[best]), float(scores[best])


class Watch:
    """On a body that repeats exactly, repeats decide. On any other, predictions that fail more than they used to."""

    def __init__(self, model: Interpolator) -> None:
        self._model = model
        self._sound = 0
        """The trials up to here come from one body, since a repeat that spans them agreed."""
        self._agreed, self._seen, self._examined = 0, 0, 0
        self._doubts: list[int] = []

    def recheck(self) -> int | None:
        """The trial that is due to be repeated: of a few older ones, the farthest from rest, since it shows most."""
        model, found = self._model, self._model.repeats.found
        eager = len(found) < _FIRST_REPEATS or (self._exact and self._doubts)
        if model.size < (found[-1].row if found else GRID) + (GRID if eager else _PERIOD):
            return None
        return telling_row(model, self._sound if self._exact else model.size)

    def change(self) -> int | None:
        """The first trial of another body, if there is one. It is asked at every multiple of `GRID`."""
        model = self._model
        for row, earlier, half in model.repeats.found[self._seen :]:
            if earlier <= self._sound or not self._agreed:
                self._doubts = [*self._doubts, row] if half else []
                self._sound, self._agreed = (self._sound, self._agreed) if half else (row, self._agreed + 1)
        self._seen = len(model.repeats.found)
        if self._exact and len(self._doubts) >= _DOUBTS and self._doubts[-1] - self._doubts[0] >= GRID:
            return self._moment(self._doubts[0])
        vouched = self._exact and model.size - self._sound < 2 * _PERIOD
        if vouched or model.size < max(self._examined + max(_PERIOD, model.size // 32), 3 * _PERIOD):
            return None
        self._examined = model.size
        return self._failing()

    @property
    def _exact(self) -> bool:
        return self._agreed > 1 and 2 * (self._agreed + len(self._doubts)) > self._seen

    def _moment(self, latest: int) -> int:
        """Between the last repeat that agreed and the first that did not. Trials just before serve for comparison."""
        first = max(self._sound - _GLANCE, self._sound // 2, 1)
        rows, surprises = self._surprises(first, self._model.size, _WINDOW)
        cut, _, score = sharpest_rise(surprises, 1)
        return int(np.clip(rows[cut], self._sound + 1, latest)) if score > _CAUSE else latest

    def _failing(self) -> int | None:
        size = self._model.size
        first = max(size - 3 * max(_PERIOD, size // 32), size // 3)
        if sharpest_rise(self._surprises(first, size, _GLANCE)[1], 4)[2] < _CAUSE:
            return None
        rows, surprises = self._surprises(first, size, _WINDOW)
        cut, rise, score = sharpest_rise(surprises, _GLANCE)
        return int(rows[cut]) if rise > _RISE and score > _PROOF else None

    def _surprises(self, first: int, stop: int, count: int) -> tuple[Indices, Array]:
        """For some trials from `first` on: log(error² / its expected value), as the trials before predict them."""
        known, space = self._model.known, self._model.outcome_space
        rows = np.unique(np.linspace(first, stop - 1, count).astype(int))
        expected = self._model.forward(first).expect(known.inputs[rows])
        squares = (space.weighted(space.difference(known.outcomes[rows], expected.outcomes)) ** 2).sum(axis=1)
        variances = (space.weighted(expected.deviations) ** 2).sum(axis=1)
        usable = (variances > 0) & ~np.isnan(squares)
        return rows[usable], np.log(squares[usable] / variances[usable] + 0.01)


def telling_row(model: Interpolator, stop: int) -> int | None:
    """Of a few trials in the later half of those before `stop`, the farthest from rest, if that is not 0."""
    space, spread = model.outcome_space, (model.size + np.arange(_CHOICES)) * 0.6180339887 % 1
    rows = stop - 1 - (spread * stop / 2).astype(int)
    distances = np.nan_to_num(space.distance(model.known.outcomes[rows], space.rest))
    return int(rows[distances.argmax()]) if distances.any() else None
