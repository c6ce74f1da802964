"""Keeps testing whether inherited trials, which a first repeat has agreed with, really are of the present body."""

import numpy as np
from scipy.spatial.distance import cdist

from autotelic_plugins.memories.models.interpolation import Interpolator

_EAGER = 200
"""After so many own trials, only a miss calls for a test."""
_UNHEARD_OF = 4
"""A miss refutes the source if the nearest inherited miss is this many times as far as the nearest outcome."""


class Sameness:
    """The first `count` trials of the model are the inherited ones.

    A change may be local, as an obstacle is. So the inherited trial to repeat is the one beside the latest surprise.
    """

    def __init__(self, model: Interpolator, count: int) -> None:
        self.count = count
        self._model = model
        self._reviewed = count
        self._due: int | None = None

    def recheck(self) -> int | None:
        """The inherited trial that is due to be repeated, if one is."""
        latest = self._model.repeats.found[-1]
        return None if latest.row >= self._reviewed else self._due

    def is_refuted(self) -> bool:
        """Whether the trials since the last review show another body. If not, it chooses the next one to repeat."""
        model = self._model
        first = self._reviewed
        self._reviewed = model.size
        self._due = None
        repeats = [repeat for repeat in model.repeats.found[-(model.size - first) :] if repeat.earlier < self.count]
        if any(repeat.half > 0 and repeat.row >= first for repeat in repeats):
            return True
        old = model.known[: self.count]
        own = model.known[first:]
        missed = np.isnan(own.outcomes[:, 0])
        is_eager = model.size <= self.count + _EAGER
        if not (is_eager or missed.any()):
            return False

        span = model.body.actions.span
        apart = cdist(own.inputs / span, old.inputs / span) + 1e-12
        old_missed = np.isnan(old.outcomes[:, 0])
        to_miss = apart[:, old_missed].min(axis=1, initial=np.inf)
        apart[:, old_missed] = np.inf
        partners = apart.argmin(axis=1)
        to_outcome = apart.min(axis=1)
        surprises = np.where(missed, to_miss / to_outcome, 0)
        if surprises.max() > 1:
            self._due = int(partners[surprises.argmax()])
        elif is_eager:
            jumps = model.outcome_space.distance(own.outcomes, old.outcomes[partners]) / to_outcome
            self._due = int(partners[np.nan_to_num(jumps).argmax()])
        return bool(surprises.max() > _UNHEARD_OF)
