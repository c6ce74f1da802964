"""The recommended memory: it interpolates, knows how far to trust itself, and follows a changing body."""

from abc import abstractmethod
from itertools import pairwise

import numpy as np
from attrs import define, evolve, field

from autotelic import (
    Ability,
    Anatomy,
    Array,
    Indices,
    Memory,
    Neighbours,
    Origin,
    Predicting,
    Prediction,
    Space,
    Trials,
    parameter,
)
from autotelic_plugins.memories.models.interpolation import Forecast, Interpolator, Known, Settings
from autotelic_plugins.memories.models.neighbourhoods import MOST
from autotelic_plugins.memories.models.prior import Prior
from autotelic_plugins.memories.models.sameness import Sameness
from autotelic_plugins.memories.models.watch import GRID, Watch, telling_row
from autotelic_plugins.memories.nearest import context_weight_parameter, space_parameter

__all__ = ["Forecast", "Forecasting", "Regression"]
_OWN = -1
"""The generation of the trials that were not inherited."""


class Forecasting(Ability):
    """A memory that knows how far from a goal its action will end, and how well it knows the body."""

    @abstractmethod
    def forecast(self, goals: Array, contexts: Array) -> Forecast:
        """An action to practise for each goal, in its row of `contexts`."""

    @property
    def noise(self) -> float:
        """The variance of a repeated outcome, summed over its axes. It is 0 unless repeats have shown some."""
        return 0

    @property
    def doubt(self) -> float:
        """The variance of what it takes over from an earlier body. It is infinite before any test of that."""
        return 0

    def recheck(self) -> Array | None:
        """An action that should be repeated now, to measure the noise or to see whether the body has changed."""
        return None


def _pooled(generations: Indices) -> Indices:
    """All sources between the first and the last count as one, so that a chain of runs costs no more with each link."""
    between = (generations > generations[:1]) & (generations < generations[-1:])
    return np.where(between, generations[:1] + 1, generations)


@define
class Regression(Memory, Forecasting, Predicting):
    """Step toward the goal on local Gaussian processes, or keep to the nearest stored trial where that is safer."""

    body: Anatomy
    space: str | None = space_parameter()
    context_weight: float = context_weight_parameter()
    candidates: int = parameter(
        8, "How many of the trials that ended nearest the goal get a model.", at_least=1, at_most=MOST
    )
    members: int = parameter(48, "Trials in a model: those with the most similar actions.", at_least=4, at_most=MOST)
    stride: float = parameter(
        0.08,
        "The longest step from a stored action, as a share of the range. While practising, twice this.",
        at_least=0,
        at_most=100,
    )
    caution: float = parameter(
        1.0,
        "How much a step's predicted variance counts, beside its predicted distance from the goal.",
        at_least=0,
        at_most=1e6,
    )
    miss_weight: float = parameter(
        1.0, "How much a step's chance of having no outcome counts against it.", at_least=0, at_most=1e6
    )
    rounds: int = parameter(
        3, "Rounds of learning which directions of action matter. With 0, all count alike.", at_least=0, at_most=20
    )
    adapt: bool = parameter(
        True, "Learn how the body differs from that of a warm start, or from itself before a change."
    )
    _present: Interpolator = field(init=False)
    """The trials of the body as it is now."""
    _prior: Prior | None = field(init=False, default=None)
    _watch: Watch = field(init=False)
    _count: int = field(init=False, default=0)
    _generation: int = field(init=False, default=_OWN)
    """Of the latest trial."""
    _before: tuple[Prior | None, Interpolator, Watch] | None = field(init=False, default=None)
    """How things stood before a new generation, until its first trial has shown whether the body is the same."""
    _sameness: Sameness | None = field(init=False, default=None)
    """While the inherited trials count as the present body's."""

    def __attrs_post_init__(self) -> None:
        settings = Settings(self.candidates, self.members, self.stride, self.caution, self.miss_weight, self.rounds)
        self._begin(Interpolator(self.body, settings=settings, space=self.space, context_weight=self.context_weight))

    @property
    def outcome_space(self) -> Space:
        return self._present.outcome_space

    @property
    def adapts(self) -> bool:
        return self.adapt

    @property
    def noise(self) -> float:
        own = self._present.noise
        return (self._prior.old.noise if own is None and self._prior else own) or 0

    @property
    def doubt(self) -> float:
        if self._inheriting:
            return np.inf
        known = self._model.known
        return float(np.median(known.doubts[known.doubts > 0])) * np.mean(known.doubts > 0) if known.doubts.any() else 0

    def add(self, trials: Trials) -> None:
        known, generations = self._present.as_known(trials, self._count), np.full(len(trials), _OWN)
        if trials.origin is not None:
            inherited = trials.origin == Origin.INHERITED
            generations[inherited] = 0 if trials.generation is None else _pooled(trials.generation[inherited])
        self._count += len(trials)
        for start, stop in pairwise([*np.flatnonzero(np.diff(generations, prepend=_OWN - 1)), len(trials)]):
            if self.adapt and self._present.size and generations[start] != self._generation:
                self._before = self._prior, self._present, self._watch
                self._split(self._present.size)
            self._generation = generations[start]
            self._take(known[start:stop])

    def nearest(self, goals: Array, k: int) -> Neighbours:
        return self._numbered(self._model.nearest(goals, k))

    def nearest_in(self, goals: Array, contexts: Array, k: int) -> Neighbours:
        return self._numbered(self._model.nearest_in(goals, contexts, k))

    def suggest(self, goals: Array) -> Array:
        return self._model.suggest(goals)

    def suggest_in(self, goals: Array, contexts: Array) -> Array:
        return self._model.suggest_in(goals, contexts)

    def forecast(self, goals: Array, contexts: Array) -> Forecast:
        return self._model.forecast(goals, contexts, hopeful=self.noise > 0)

    def predict(self, actions: Array, contexts: Array | None = None) -> Prediction:
        found, space = self._model.predict(actions, contexts), self.outcome_space
        if self._inheriting or not self.doubt:
            return found
        extra = self.doubt / space.dimensions / space.weighted(np.ones(space.dimensions)) ** 2
        return evolve(found, deviations=np.sqrt(found.deviations**2 + extra))

    def recheck(self) -> Array | None:
        if self.body.context_names:
            return None
        row = telling_row(self._present, self._present.size) if self._inheriting else self._watch.recheck()
        if row is None and self._sameness:
            row = self._sameness.recheck()
        return None if row is None else self._present.known.inputs[row].copy()

    @property
    def _inheriting(self) -> bool:
        return self._generation != _OWN

    @property
    def _model(self) -> Interpolator:
        return self._prior.merged(self._present) if self._prior else self._present

    def _numbered(self, near: Neighbours) -> Neighbours:
        return evolve(near, indices=self._model.known.numbers[near.indices]) if self._prior else near

    def _begin(self, present: Interpolator) -> None:
        self._present, self._watch, self._sameness = present, Watch(present), None

    def _take(self, known: Known) -> None:
        """It looks at fixed counts, so that what it finds does not depend on the batches."""
        while len(known):
            room = 1 if self._before else GRID - self._present.size % GRID
            self._present.take(known[:room])
            known = known[room:]
            if before := self._before:
                self._before = None
                self._join_if_unchanged(*before)
            elif self.adapt and self._present.size % GRID == 0:
                refuted = self._sameness.count if self._sameness and self._sameness.is_refuted() else None
                if row := refuted or self._watch.change():
                    self._split(row)

    def _split(self, row: int) -> None:
        """The trials before `row` become the prior."""
        known = self._present.known
        old = self._present if row == len(known) else self._present.anew(known[:row])
        if self._prior and (merged := self._prior.merged(old)) is not old:
            old = old.anew(evolve(merged.known, doubts=0 * merged.known.doubts))
        self._prior = Prior(old) if not np.isnan(old.known.outcomes[:, 0]).all() else self._prior
        self._begin(self._present.anew(known[row:]))

    def _join_if_unchanged(self, prior: Prior | None, earlier: Interpolator, watch: Watch) -> None:
        """If the first trial repeats an earlier one to the last bit, it is the same body until a repeat differs."""
        old, first = earlier.known, self._present.known
        same = (old.inputs == first.inputs).all(axis=1) & (old.outcomes == first.outcomes).all(axis=1)
        if same.any() and (first.outcomes != self.outcome_space.rest).any():
            self._prior, self._present, self._watch = prior, earlier, watch
            earlier.take(first)
            self._sameness = Sameness(earlier, len(old))
