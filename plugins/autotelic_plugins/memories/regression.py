"""An inverse model that interpolates between trials, and knows how far to trust itself."""

from abc import abstractmethod
from itertools import product

import numpy as np
from attrs import define, evolve, field

from autotelic import Ability, Array, Indices, Predicting, Prediction, parameter
from autotelic_plugins.memories.models.forward import ForwardModel
from autotelic_plugins.memories.models.local_models import Kernel, LocalModels
from autotelic_plugins.memories.models.metric import Metric
from autotelic_plugins.memories.models.neighbourhoods import MOST, ActionSearch, NeighbourhoodMemory, in_batches

_NOISY = 0.001
_CHOICES = [*product((0.4, 0.8), (1e-8, 1e-5, _NOISY)), (0.35, 0.01), (0.35, 0.03)]
"""Lengths and noises. Under noise the length is short, since a longer one trusts steps that no trial supports."""
_FIRST, _LAST, _SAMPLE = 32, 4096, 128
_NARROW = 5
"""A power of the kernel. Noise changes over shorter distances than outcomes do."""
_SUSPECT = 10
"""A model is searched for wrong readings if its trials fit this many times worse than is typical."""
_PRIOR = 0.3
"""How many trials' worth of belief there is that an action is typical, and does not miss."""


class Forecasting(Ability):
    """A memory that knows how far from a goal its action will end, which `edge-babbling` uses."""

    @abstractmethod
    def forecast(self, goals: Array) -> tuple[Array, Array]:
        """An action to practise for each goal, and its expected distance (goals,) from the goal."""


def _usual_mean(values: Array) -> float:
    """The mean, without the few values that are a hundred times what nine in ten stay under: wrong readings."""
    return float(values[values <= 100 * np.quantile(values, 0.9, method="lower")].mean())


@define
class Regression(NeighbourhoodMemory, Forecasting, Predicting):
    """Fit a local Gaussian process around each trial that ended near the goal, and take the most promising step."""

    candidates: int = parameter(
        16,
        "How many of the trials that ended nearest the goal get a model. On a body without noise, a quarter of this.",
        at_least=1,
        at_most=MOST,
    )
    members: int = parameter(
        96,
        "Trials in a model: those with the most similar actions. On a body without noise, half of this.",
        at_least=4,
        at_most=MOST,
    )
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
    _kernel: Kernel = field(init=False)
    _typical: float = field(init=False, default=0.0)
    _reviewed: int = field(init=False, default=0)
    _forward: ForwardModel | None = field(init=False, default=None)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        self._kernel = Kernel(Metric.even(self._box.dimensions), *_CHOICES[-1])

    def forecast(self, goals: Array) -> tuple[Array, Array]:
        if not len(self._landed) or not len(goals):
            return self.suggest(goals), np.full(len(goals), np.inf)
        actions, shortfalls = zip(*(self._step(batch, 2 * self.stride) for batch in in_batches(goals)), strict=True)
        return np.vstack(actions), np.concatenate(shortfalls)

    def predict(self, actions: Array) -> Prediction:
        self._review_if_due()
        if not self._forward or len(self._forward.actions) < len(self._actions):
            known = self._actions.array, self._outcomes.array
            self._forward = ForwardModel(*known, self._space, self._search, self._kernel, self.members)
        return self._forward.predict(actions)

    def _review_if_due(self) -> None:
        while (count := 2 * self._reviewed or _FIRST) <= min(len(self._landed), _LAST):
            self._review(count)

    def _step(self, goals: Array, stride: float) -> tuple[Array, Array]:
        self._review_if_due()
        _, near, members = self._neighbourhoods(goals, *self._sizes)
        actions, centres, each = self._actions.array, near.ravel(), near.shape[1]
        offsets = self._offsets(centres, np.concatenate(members))
        models = LocalModels.fit_robustly(*offsets, self._kernel, _SUSPECT * self._typical)

        starts, aims = self._search.scaled(actions[centres]), self._space.embed(goals).repeat(each, axis=0)
        wanted = aims - self._points(centres)
        steps = models.solve(wanted, -0.5 - starts, 0.5 - starts, stride) if stride else 0 * starts
        outcomes, variances = models.predict(steps)
        shortfalls = np.linalg.norm(outcomes - wanted, axis=1)

        # The signal's variance is estimated near each step from leave-one-out errors, which makes it large where
        # actions do not repeat. With few trials nearby, it leans on the typical value.
        squares, expected = models.left_out()
        closeness = models.likeness(steps) ** _NARROW
        counted = closeness * models.landed
        signal = ((counted * squares / expected).sum(axis=1) + _PRIOR * self._typical) / (counted.sum(axis=1) + _PRIOR)
        misses = 1 - (counted.sum(axis=1) + _PRIOR) / (closeness.sum(axis=1) + _PRIOR)
        errors = np.sqrt(shortfalls**2 + self.caution * signal * variances)
        errors += self.miss_weight * misses * np.linalg.norm(aims - self._rest, axis=1)
        best = errors.reshape(-1, each).argmin(axis=1) + each * np.arange(len(goals))
        return self._box.clip(actions[centres[best]] + steps[best] * self._box.span), shortfalls[best]

    @property
    def _sizes(self) -> tuple[int, int]:
        if self._kernel.noise >= _NOISY:
            return self.candidates, self.members
        return -(-self.candidates // 4), self.members // 2

    def _answer(self, goals: Array) -> Array:
        return self._step(goals, self.stride)[0]

    def _offsets(self, centres: Indices, members: Indices) -> tuple[Array, Array]:
        actions, scaled = self._actions.array, self._search.scaled
        steps = scaled(actions[members]) - scaled(actions[centres])[:, None]
        return steps, self._points(members) - self._points(centres)[:, None]

    def _review(self, count: int) -> None:
        """Refine the metric, and take the length and noise that best predict left-out trials.

        This is done each time the outcomes have doubled, from those alone, so no query can change a later answer.
        """
        centres = self._landed.array[np.unique(np.linspace(count // 2, count - 1, _SAMPLE).astype(int))]
        known, kernel = self._actions.array[: centres[-1] + 1], self._kernel

        def surroundings(metric: Metric) -> tuple[Array, Array]:
            return self._offsets(centres, ActionSearch(self._box, metric).around(known, centres, self._sizes[1]))

        for _ in range(self.rounds):
            models = LocalModels.fit_robustly(*surroundings(kernel.metric), kernel, 0)
            kernel = evolve(kernel, metric=Metric.from_slopes(models.jacobians(0 * known[centres])[1]))
        offsets, scored = surroundings(kernel.metric), []
        for choice in (Kernel(kernel.metric, *pair) for pair in _CHOICES):
            squares, expected = (array[:, 0] for array in LocalModels.fit_robustly(*offsets, choice, 0).left_out())
            # The logarithm keeps a few trials that nothing could predict from deciding.
            scored.append((np.log(squares + 1e-300).mean(), choice, _usual_mean(squares / expected)))
        _, self._kernel, self._typical = min(scored, key=lambda entry: entry[0])
        self._reviewed, self._search = count, ActionSearch(self._box, kernel.metric)
