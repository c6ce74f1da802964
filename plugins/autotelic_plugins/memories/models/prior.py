"""Trials of an earlier body, moved to where they would end today."""

from functools import cached_property

import numpy as np
from attrs import evolve
from scipy.spatial.distance import cdist

from autotelic import Array, Indices
from autotelic_plugins.memories.models.difference import Difference, Features
from autotelic_plugins.memories.models.forward import ForwardModel
from autotelic_plugins.memories.models.interpolation import Interpolator, Known, rounded_down

_MOST_OLD, _MOST_NEW = 8192, 256
"""The trials that are moved, and those that the difference is learned from."""
_SLACK, _EARLY = 30, 128
"""At first an old trial is kept until it is this much less sure, since it lends a slope to the few new ones."""
_NOISIER = 4
_USELESS, _FEW = 0.25, 20
"""After these few trials, an old one goes if its doubt is above this share of the squared spread of all outcomes."""


def _evenly(count: int, most: int) -> Indices:
    return np.unique(np.linspace(0, count - 1, min(count, most)).astype(int))


class Prior:
    def __init__(self, old: Interpolator) -> None:
        self.old = old
        self._space, self._known = old.outcome_space, old.known[_evenly(old.size, _MOST_OLD)]
        self._cached: tuple[object, Interpolator, int] | None = None

    def merged(self, new: Interpolator) -> Interpolator:
        """The new trials, and those old ones that still tell more. It is made anew four times in each doubling."""
        count = rounded_down(new.size) if new.size > 16 else new.size
        key: object = count, new.settled()
        if not self._cached or self._cached[0] != key:
            moved = self._moved(new, count)
            self._cached = key, (self.old if len(moved) > count else new).alike(moved) if len(moved) else new, 0
        key, model, taken = self._cached
        if model is not new:
            model.take(new.known[taken:])
            self._cached = key, model, new.size
        return model

    def _moved(self, new: Interpolator, count: int) -> Known:
        """An old trial stays while its doubt is less than the error that the new trials alone would make there."""
        space, old, known = self._space, self._known, new.known[:count]
        landed = known[~np.isnan(known.outcomes[:, 0])]
        trials = landed[_evenly(len(landed), _MOST_NEW)]
        features, expected = self._features(trials.inputs)
        usable = np.flatnonzero(~np.isnan(expected[:, 0]))
        if not len(usable):
            return old if count < _FEW else old[:0]
        residuals = space.weighted(space.difference(trials.outcomes, expected))
        difference = Difference.fit(features.rows(usable), residuals[usable])
        shifts, variances = difference.predict(self._old_features)
        outcomes = old.outcomes + shifts / space.weighted(np.ones(space.dimensions))
        noise = new.repeats.variance(count)
        # A source that scatters far more than this body does has wrong readings, or is of another body altogether.
        excess = 0 if noise is None else np.median(self._old_features.variances) * space.dimensions - _NOISIER * noise
        doubts = (variances + difference.noise) * space.dimensions + max(excess, 0)
        doubts += (self._miss_odds(known) * self._scales[3]) ** 2
        hit = ~np.isnan(outcomes[:, 0])
        gaps = new.alike(landed).nearest(outcomes[hit], 1).distances[:, 0]
        kept = doubts[hit] / max(_SLACK * min(_EARLY / count, 1) ** 3, 1) < (new.precision * gaps) ** 2 + (
            (self.old.noise or 0) if noise is None else noise
        )
        kept &= (doubts[hit] < _USELESS * self._scales[3] ** 2) | (count < _FEW)
        rows = np.full(len(old), 2 * kept.sum() > len(kept))  # Old misses warn for as long as most of the rest holds.
        rows[hit] = kept
        return evolve(old, outcomes=outcomes, doubts=np.nan_to_num(doubts))[rows]

    def _miss_odds(self, known: Known) -> Array:
        """For each old trial, the share of misses among similar new ones. With none near, that among all."""
        trials = known[_evenly(len(known), _MOST_NEW)]
        missed = np.isnan(trials.outcomes[:, 0])
        weights = np.exp(-4 * cdist(self._old_features.inputs, self._scaled(trials.inputs), "sqeuclidean"))
        return np.asarray((weights @ missed + missed.sum() / (len(missed) + 4)) / (weights.sum(axis=1) + 1))

    def _scaled(self, inputs: Array) -> Array:
        return (self._forward.search.scaled(inputs) - self._scales[0]) / self._scales[1]

    @cached_property
    def _forward(self) -> ForwardModel:
        return self.old.alike(self._known).forward(len(self._known))

    @cached_property
    def _old_features(self) -> Features:
        return Features(*map(np.nan_to_num, self._features(self._known.inputs)[0]))

    @cached_property
    def _scales(self) -> tuple[Array, float, Array, float]:
        """The centre and the spread of the old inputs, and of the old outcomes."""
        inputs, outcomes = self._forward.search.scaled(self._known.inputs), self._space.weighted(self._known.outcomes)
        centre = np.nanmedian(outcomes, axis=0)
        spread = np.nanquantile(np.linalg.norm(outcomes - centre, axis=1), 0.75) or np.nanmax(np.abs(outcomes)) or 1
        return inputs.mean(axis=0), float(np.sqrt(inputs.var(axis=0).sum())) or 1, centre, float(spread)

    def _features(self, inputs: Array) -> tuple[Features, Array]:
        space, expected = self._space, self._forward.expect(inputs)
        centre, spread = self._scales[2:]
        slopes = space.weighted(expected.slopes.mT) / spread
        features = Features(
            self._scaled(inputs),
            (space.weighted(expected.outcomes) - centre) / spread,
            slopes / self._steepness,
            (space.weighted(expected.deviations) ** 2).mean(axis=1),
        )
        return features, expected.outcomes

    @cached_property
    def _steepness(self) -> float:
        slopes = self._forward.expect(self._known.inputs[_evenly(len(self._known), 64)]).slopes.mT
        sizes = np.sqrt((self._space.weighted(slopes) ** 2).sum(axis=2).mean(axis=1)) / self._scales[3]
        return float(np.quantile(np.nan_to_num(sizes), 0.75)) or 1
