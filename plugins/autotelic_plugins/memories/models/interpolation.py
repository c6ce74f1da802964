"""An inverse model that interpolates between the trials of one body, and knows how far to trust itself."""

from typing import NamedTuple

import numpy as np
from attrs import define, evolve, field, frozen

from autotelic import Array, Box, Indices, Mask, Prediction, Rows, Trials
from autotelic_plugins.memories.models.forward import ForwardModel
from autotelic_plugins.memories.models.kernels import EXACT, SMOOTHING, Kernel
from autotelic_plugins.memories.models.local_models import LocalModels
from autotelic_plugins.memories.models.metric import Metric
from autotelic_plugins.memories.models.neighbourhoods import ActionSearch, NeighbourhoodMemory, in_batches
from autotelic_plugins.memories.models.repeats import Repeats
from autotelic_plugins.memories.models.trust import doubt_from, doubted, precision_from

_FIRST, _LAST, _SAMPLE = 32, 4096, 128
_HELD_OUT = 256
_RANKED = 200
_KEPT_NUMBERS = 8_000_000
_UNSHARED = 0.1
"""The part of an inferred outcome's doubt that its neighbours do not share, and which so acts as noise."""
_SUSPECT = 10
"""A model is searched for wrong readings if its trials fit this many times worse than is typical."""
_IDLE = 1e-3
"""A trial that ends this near rest, as a share of a centre's distance from it, did nothing: it missed the toy."""
_LUCK = 10
"""Where noise comes with the action, a stored outcome may have this many times the usual variance."""


class Settings(NamedTuple):
    """The parameters of `regression`."""

    candidates: int
    members: int
    stride: float
    caution: float
    miss_weight: float
    rounds: int


class Forecast(NamedTuple):
    """For each goal: an action, its mean outcome's distance from the goal, and the variance around that."""

    actions: Array
    shortfalls: Array
    variances: Array


@frozen(eq=False)
class Known:
    """Trials in one space, with their numbers in the run."""

    numbers: Indices
    inputs: Array
    outcomes: Array
    doubts: Array
    """The variance of each outcome that was not measured on this body, but inferred."""

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: slice | Indices | Mask) -> "Known":
        return Known(self.numbers[rows], self.inputs[rows], self.outcomes[rows], self.doubts[rows])


class _Steps(NamedTuple):
    """For each goal, the most promising step."""

    actions: Array
    shortfalls: Array
    variances: Array
    errors: Array


def _lengths(rows: Array) -> Array:
    return np.asarray(np.sqrt(np.add.reduce(rows * rows, axis=1)))


def _usual_mean(values: Array) -> float:
    """The mean, without the few values that are a hundred times what nine in ten stay under: wrong readings."""
    return float(values[values <= 100 * np.quantile(values, 0.9, method="lower")].mean())


def rounded_down(count: int) -> int:
    """To one of four counts in each doubling."""
    spare = max(count.bit_length() - 3, 0)
    return count >> spare << spare


@define
class Interpolator(NeighbourhoodMemory):
    """What it knows depends on its trials alone: it reviews its settings at fixed counts, on just that many trials."""

    settings: Settings = field(kw_only=True)
    repeats: Repeats = field(init=False, factory=Repeats)
    precision: float = field(init=False, default=1.0)
    """A step's usual error, as a share of the distance to the nearest stored outcome."""
    _numbers: Rows = field(init=False, factory=lambda: Rows(dtype=np.int64))
    _doubts: Rows = field(init=False, factory=Rows)
    _kernel: Kernel = field(init=False)
    _frame: Box = field(init=False)
    _typical: float = field(init=False, default=0.0)
    _reviewed: int = field(init=False, default=0)
    _doubt: float | None = field(init=False, default=None)
    _tested: int = field(init=False, default=0)
    _forward: ForwardModel | None = field(init=False, default=None)
    _kept: dict[int, LocalModels] = field(init=False, factory=dict)
    """By their centres, for as long as no trial is added."""
    _teacher: "Interpolator | None" = field(init=False, default=None)
    """The one whose settings it has taken over for good."""

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        self._frame = self._input_box(0)
        self._kernel = Kernel(Metric.even(self._frame.dimensions), *SMOOTHING[-1])

    @property
    def size(self) -> int:
        return len(self._numbers)

    @property
    def known(self) -> Known:
        return Known(self._numbers.array, self._inputs.array, self._outcomes.array, self._doubts.array)

    @property
    def noise(self) -> float | None:
        return (self._teacher or self).repeats.variance()

    def as_known(self, trials: Trials, first: int) -> Known:
        contexts, outcomes = self._seen(trials)
        inputs = np.hstack([trials.actions, contexts]) if self._sees else trials.actions
        return Known(np.arange(first, first + len(trials)), inputs, outcomes, np.zeros(len(trials)))

    def add(self, trials: Trials) -> None:
        self.take(self.as_known(trials, self.size))

    def take(self, known: Known) -> None:
        width = self._box.dimensions
        if len(known):
            self._kept.clear()
        self._extend(known.inputs[:, :width], known.inputs[:, width:], known.outcomes)
        self._numbers.extend(known.numbers)
        self._doubts.extend(known.doubts)
        if not self._teacher:
            self.repeats.add(known.inputs, self._points)

    def anew(self, known: Known) -> "Interpolator":
        """Another one, with these trials."""
        other = evolve(self)
        other.take(known)
        return other

    def alike(self, known: Known) -> "Interpolator":
        """Another one with these trials, which keeps to what this one has learned of the body's kind."""
        self.settled()
        other = evolve(self)
        other._teacher, other._kernel, other._typical, other._doubt = self, self._kernel, self._typical, self._doubt
        other._frame, other._search = self._frame, ActionSearch(self._frame, self._kernel.metric)
        other.take(known)
        return other

    def settled(self) -> tuple[int, int]:
        """Catch up on reviews and tests. Returns the counts of the latest."""
        self._review_if_due()
        self._test_if_due()
        return self._reviewed, self._tested

    def forward(self, count: int, members: int | None = None) -> ForwardModel:
        """Of the first `count` trials."""
        self._review_if_due()
        known, members = self.known[:count], members or self.settings.members
        return ForwardModel(known.inputs, known.outcomes, self._space, self._search, self._kernel, members)

    def predict(self, actions: Array, contexts: Array | None) -> Prediction:
        if not self._forward or len(self._forward.actions) < self.size:
            self._forward = self.forward(self.size, 2 * self.settings.members)
        return self._forward.predict(np.hstack([actions, contexts]) if self._sees and contexts is not None else actions)

    def forecast(self, goals: Array, contexts: Array, hopeful: bool) -> Forecast:
        if not len(self._landed) or not len(goals):
            return Forecast(self.suggest(goals), np.full(len(goals), np.inf), np.zeros(len(goals)))
        self._review_if_due()
        stride, hopeful = 2 * self.settings.stride, hopeful and self._kernel.smooths
        batches = in_batches(goals, contexts[:, : self._sees])
        steps = [self._step(some, seen, *self._models_near(some, seen), stride, hopeful) for some, seen in batches]
        return Forecast(*map(np.concatenate, zip(*(step[:3] for step in steps), strict=True)))

    def _answer(self, goals: Array, contexts: Array) -> Array:
        """A stored trial's error is known, but for the noise in its outcome and in the next."""
        self.settled()
        (distances, rows), noise = self._candidates(goals, contexts, self.settings.candidates), self.noise
        stored = np.asarray(self._actions.array[rows[:, 0]])
        if self._doubt is None or contexts.shape[1] < self._sees:
            return stored
        steps = self._step(
            goals, contexts, *self._kept_models(rows), self.settings.stride, False, self._doubt, noise or 0
        )
        if self._sees:  # In another context, a stored trial's error is not known either.
            return steps.actions
        scatter: Array | float = noise or 0
        if self._kernel.smooths:
            scatter = steps.variances if noise is None else steps.variances.clip(noise, _LUCK * noise)
        better = steps.errors < np.sqrt(distances[:, 0] ** 2 + 2 * scatter + self._doubts.array[rows[:, 0]])
        return np.where(better[:, None], steps.actions, stored)

    def _candidates(self, goals: Array, contexts: Array, count: int) -> tuple[Array, Indices]:
        """Where outcomes are only inferred, those with the least distance² + doubt."""
        if not self._teacher:
            return self._query(goals, contexts, count)
        distances, rows = self._query(goals, contexts, max(count, _RANKED))
        best = np.arange(len(goals))[:, None], (distances**2 + self._doubts.array[rows]).argsort(axis=1)[:, :count]
        return distances[best], rows[best]

    def _step(
        self,
        goals: Array,
        contexts: Array,
        near: Indices,
        models: LocalModels,
        stride: float,
        hopeful: bool,
        doubt: float = 1,
        noise: float = 0,
    ) -> _Steps:
        """From the centres `near` (goals, candidates), by their models."""
        settings, width = self.settings, self._box.dimensions
        centres, each = near.ravel(), near.shape[1]
        starts, aims = self._search.scaled(self._inputs.array[centres]), self._space.embed(goals).repeat(each, axis=0)
        wanted, low, high = aims - self._points(centres), -0.5 - starts, 0.5 - starts
        if self._sees:  # The step must end in the given context.
            seen = np.hstack([self._actions.array[centres], contexts.repeat(each, axis=0)])
            low[:, width:] = high[:, width:] = (self._search.scaled(seen) - starts)[:, width:]
        steps = models.solve(wanted, low, high, stride) if stride else np.clip(0, low, high)
        outcomes, variances, misses = models.hope(steps, self._typical) if hopeful else models.expect(steps)
        shortfalls = _lengths(outcomes - wanted)
        squares = shortfalls**2 + (not hopeful) * self._doubts.array[centres]
        errors = np.sqrt(squares + settings.caution * doubted(variances, doubt, noise))
        errors += settings.miss_weight * misses * _lengths(aims - self._rest)

        best = errors.reshape(-1, each).argmin(axis=1) + each * np.arange(len(goals))
        stepped = self._box.clip(self._actions.array[centres[best]] + steps[best, :width] * self._box.span)
        return _Steps(stepped, shortfalls[best], variances[best], errors[best])

    def _models_near(self, goals: Array, contexts: Array) -> tuple[Indices, LocalModels]:
        _, near, members = self._neighbourhoods(goals, contexts, self.settings.candidates, self.settings.members)
        return near, self._models(near.ravel(), np.concatenate(members))

    def _kept_models(self, near: Indices) -> tuple[Indices, LocalModels]:
        """The model around each of the centres `near`. It does not depend on the goal, so it is kept."""
        size, inputs = self.settings.members, self._inputs.array
        if len(self._kept) * size * (size + inputs.shape[1] + len(self._rest)) > _KEPT_NUMBERS:
            self._kept.clear()
        centres = near.ravel().tolist()
        if new := [centre for centre in dict.fromkeys(centres) if centre not in self._kept]:
            models = self._models(rows := np.array(new), self._search.around(inputs, rows, size))
            self._kept |= {centre: models.row(number) for number, centre in enumerate(new)}
        return near, LocalModels.joined([self._kept[centre] for centre in centres])

    def _models(self, centres: Indices, members: Indices) -> LocalModels:
        noises = _UNSHARED * self._doubts.array[members] / self._typical if self._teacher and self._typical else 0
        return LocalModels.fit_robustly(
            *self._offsets(centres, members), self._kernel, _SUSPECT * self._typical, noises
        )

    def _offsets(self, centres: Indices, members: Indices) -> tuple[Array, Array]:
        """Of the members' actions and outcomes, from their centre's. One that did nothing counts as a miss."""
        points, own = self._points(members), self._points(centres)[:, None]
        offsets, limits = points - own, _IDLE * np.abs(own - self._rest).max(axis=2, keepdims=True)
        offsets[(np.abs(points - self._rest) < limits).all(axis=2)] = np.nan
        return self._search.steps(self._inputs.array, centres, members), offsets

    def _rescale(self) -> None:
        if not (self._teacher or self._reviewed):
            self._frame = self._input_box(self._measured_on())
            self._search = ActionSearch(self._frame)

    def _review_if_due(self) -> None:
        while not self._teacher and (count := 2 * self._reviewed or _FIRST) <= min(len(self._landed), _LAST):
            self._review(count)

    def _review(self, count: int) -> None:
        """Refine the metric, and take the kernel that best predicts left-out trials.

        This is done each time the outcomes have doubled, from those alone, so no query can change a later answer.
        """
        centres = self._landed.array[np.unique(np.linspace(count // 2, count - 1, _SAMPLE).astype(int))]
        known, kernel, self._frame = self._inputs.array[: centres[-1] + 1], self._kernel, self._input_box(count)
        self._search, members = ActionSearch(self._frame), self.settings.members

        def surroundings(metric: Metric) -> tuple[Array, Array]:
            return self._offsets(centres, ActionSearch(self._frame, metric).around(known, centres, members))

        for _ in range(self.settings.rounds):
            models = LocalModels.fit_robustly(*surroundings(kernel.metric), kernel, 0)
            kernel = evolve(kernel, metric=Metric.from_slopes(models.jacobians(0 * known[centres])[1]))
        offsets, scored = surroundings(kernel.metric), []
        noise = self.repeats.variance(len(known))
        # From a kernel that smooths, the way to an exact one leads through those that hardly do.
        for choice in (
            EXACT if noise == 0 else SMOOTHING if noise and self._reviewed and kernel.smooths else EXACT + SMOOTHING
        ):
            models = LocalModels.fit_robustly(*offsets, Kernel(kernel.metric, *choice), 0)
            squares, expected = (array[:, 0] for array in models.left_out())
            # The logarithm keeps a few trials that nothing could predict from deciding.
            scored.append((np.log(squares + 1e-300).mean(), models.kernel, _usual_mean(squares / expected)))
        _, self._kernel, self._typical = min(scored, key=lambda entry: entry[0])
        self._reviewed, self._search = count, ActionSearch(self._frame, kernel.metric)

    def _test_if_due(self) -> None:
        """Four times in each doubling, predict the latest trials from the others, each by a step from its nearest."""
        count = min(rounded_down(len(self._landed)), 2 * _LAST)
        if self._teacher or count == self._tested or count < 2:
            return
        tests = self._landed.array[max(count // 2, count - _HELD_OUT) : count]
        known = self._inputs.array[: tests[-1] + 1]
        members = ActionSearch(self._frame, self._kernel.metric).around(known, tests, self.settings.members + 1)[:, 1:]
        apart = np.linalg.norm(
            self._kernel.place(self._search.scaled(known[members]) - self._search.scaled(known[tests, None])), axis=2
        )
        apart[np.isnan(self._outcomes.array[members, 0]) | (apart == 0)] = np.inf
        usable = np.isfinite(apart.min(axis=1))
        tests, members = tests[usable], np.take_along_axis(members, apart.argsort(axis=1), axis=1)[usable]
        models = self._models(members[:, 0], members)
        steps, offsets = self._offsets(members[:, 0], tests[:, None])
        outcomes, variances, _ = models.expect(steps[:, 0])
        errors = np.nan_to_num(np.linalg.norm(offsets[:, 0] - outcomes, axis=1), nan=np.inf)
        noise = self.repeats.variance(len(known))
        if noise is None:
            noise = float(np.median(variances)) if self._kernel.smooths and len(variances) else 0
        moves = np.linalg.norm(outcomes, axis=1)
        self._tested, self._doubt = count, doubt_from(moves, errors, variances, noise)
        self.precision = 1 if self._doubt is None else precision_from(moves, errors)
