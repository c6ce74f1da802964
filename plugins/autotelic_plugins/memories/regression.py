"""An inverse model that interpolates between trials, and knows how far to trust itself."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from attrs import define, evolve, field

from autotelic import Ability, Array, Indices, Predicting, Prediction, Trials, parameter
from autotelic_plugins.memories.models.forward import ForwardModel
from autotelic_plugins.memories.models.kernels import EXACT, SMOOTHING, Kernel
from autotelic_plugins.memories.models.local_models import LocalModels
from autotelic_plugins.memories.models.metric import Metric
from autotelic_plugins.memories.models.neighbourhoods import MOST, ActionSearch, NeighbourhoodMemory, in_batches
from autotelic_plugins.memories.models.trust import doubt_from, doubted
from autotelic_plugins.repeats import Repeats

_FIRST, _LAST, _SAMPLE = 32, 4096, 128
_HELD_OUT = 256
_SUSPECT = 10
"""A model is searched for wrong readings if its trials fit this many times worse than is typical."""
_IDLE = 1e-3
"""A trial that ends this near rest, as a share of a centre's distance from it, did nothing: it missed the toy."""
_LUCK = 10
"""Where noise comes with the action, a stored outcome may have this many times the usual variance."""


class Forecasting(Ability):
    """A memory that knows how far from a goal its action will end, which `edge-babbling` uses."""

    @abstractmethod
    def forecast(self, goals: Array) -> tuple[Array, Array]:
        """An action to practise for each goal, and its expected distance (goals,) from the goal."""


class _Steps(NamedTuple):
    """For each goal, the most promising step."""

    actions: Array
    shortfalls: Array
    variances: Array
    errors: Array


def _usual_mean(values: Array) -> float:
    """The mean, without the few values that are a hundred times what nine in ten stay under: wrong readings."""
    return float(values[values <= 100 * np.quantile(values, 0.9, method="lower")].mean())


@define
class Regression(NeighbourhoodMemory, Forecasting, Predicting):
    """Step toward the goal on local Gaussian processes, or keep to the nearest stored trial where that is safer."""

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
    _kernel: Kernel = field(init=False)
    _repeats: Repeats = field(init=False, factory=Repeats)
    _typical: float = field(init=False, default=0.0)
    _reviewed: int = field(init=False, default=0)
    _doubt: float | None = field(init=False, default=None)
    _tested: int = field(init=False, default=0)
    _forward: ForwardModel | None = field(init=False, default=None)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        self._kernel = Kernel(Metric.even(self._box.dimensions), *SMOOTHING[-1])

    def add(self, trials: Trials) -> None:
        super().add(trials)
        self._repeats.add(trials.actions, self._space.embed(self._space.of(trials)))

    def forecast(self, goals: Array) -> tuple[Array, Array]:
        if not len(self._landed) or not len(goals):
            return self.suggest(goals), np.full(len(goals), np.inf)
        self._review_if_due()
        steps = [self._step(batch, 2 * self.stride) for batch in in_batches(goals)]
        return np.vstack([step.actions for step in steps]), np.concatenate([step.shortfalls for step in steps])

    def predict(self, actions: Array) -> Prediction:
        self._review_if_due()
        if not self._forward or len(self._forward.actions) < len(self._actions):
            known = self._actions.array, self._outcomes.array
            self._forward = ForwardModel(*known, self._space, self._search, self._kernel, 2 * self.members)
        return self._forward.predict(actions)

    def _answer(self, goals: Array) -> Array:
        """A stored trial's error is known, but for the noise in its outcome and in the next."""
        self._review_if_due()
        self._test_if_due()
        stored, noise = self.nearest(goals, 1), self._repeats.variance()
        if self._doubt is None:
            return stored.actions[:, 0]
        steps = self._step(goals, self.stride, self._doubt, noise or 0)
        scatter: Array | float = noise or 0
        if self._kernel.smooths:
            scatter = steps.variances if noise is None else steps.variances.clip(noise, _LUCK * noise)
        better = steps.errors < np.sqrt(stored.distances[:, 0] ** 2 + 2 * scatter)
        return np.where(better[:, None], steps.actions, stored.actions[:, 0])

    def _step(self, goals: Array, stride: float, doubt: float = 1, noise: float = 0) -> _Steps:
        _, near, members = self._neighbourhoods(goals, self.candidates, self.members)
        actions, centres, each = self._actions.array, near.ravel(), near.shape[1]
        models = self._models(*self._offsets(centres, np.concatenate(members)))

        starts, aims = self._search.scaled(actions[centres]), self._space.embed(goals).repeat(each, axis=0)
        wanted = aims - self._points(centres)
        steps = models.solve(wanted, -0.5 - starts, 0.5 - starts, stride) if stride else 0 * starts
        outcomes, variances, misses = models.expect(steps)
        shortfalls = np.linalg.norm(outcomes - wanted, axis=1)
        errors = np.sqrt(shortfalls**2 + self.caution * doubted(variances, doubt, noise))
        errors += self.miss_weight * misses * np.linalg.norm(aims - self._rest, axis=1)

        best = errors.reshape(-1, each).argmin(axis=1) + each * np.arange(len(goals))
        stepped = self._box.clip(actions[centres[best]] + steps[best] * self._box.span)
        return _Steps(stepped, shortfalls[best], variances[best], errors[best])

    def _models(self, steps: Array, offsets: Array) -> LocalModels:
        return LocalModels.fit_robustly(steps, offsets, self._kernel, _SUSPECT * self._typical)

    def _offsets(self, centres: Indices, members: Indices) -> tuple[Array, Array]:
        """Of the members' actions and outcomes, from their centre's. One that did nothing counts as a miss."""
        actions, scaled = self._actions.array, self._search.scaled
        points, own = self._points(members), self._points(centres)[:, None]
        idle = np.abs(points - self._rest).max(axis=2) < _IDLE * np.abs(own - self._rest).max(axis=2)
        return scaled(actions[members]) - scaled(actions[centres])[:, None], np.where(
            idle[..., None], np.nan, points - own
        )

    def _review_if_due(self) -> None:
        while (count := 2 * self._reviewed or _FIRST) <= min(len(self._landed), _LAST):
            self._review(count)

    def _review(self, count: int) -> None:
        """Refine the metric, and take the kernel that best predicts left-out trials.

        This is done each time the outcomes have doubled, from those alone, so no query can change a later answer.
        """
        centres = self._landed.array[np.unique(np.linspace(count // 2, count - 1, _SAMPLE).astype(int))]
        known, kernel = self._actions.array[: centres[-1] + 1], self._kernel

        def surroundings(metric: Metric) -> tuple[Array, Array]:
            return self._offsets(centres, ActionSearch(self._box, metric).around(known, centres, self.members))

        for _ in range(self.rounds):
            models = LocalModels.fit_robustly(*surroundings(kernel.metric), kernel, 0)
            kernel = evolve(kernel, metric=Metric.from_slopes(models.jacobians(0 * known[centres])[1]))
        offsets, scored = surroundings(kernel.metric), []
        for choice in EXACT if self._repeats.variance(len(known)) == 0 else EXACT + SMOOTHING:
            models = LocalModels.fit_robustly(*offsets, Kernel(kernel.metric, *choice), 0)
            squares, expected = (array[:, 0] for array in models.left_out())
            # The logarithm keeps a few trials that nothing could predict from deciding.
            scored.append((np.log(squares + 1e-300).mean(), models.kernel, _usual_mean(squares / expected)))
        _, self._kernel, self._typical = min(scored, key=lambda entry: entry[0])
        self._reviewed, self._search = count, ActionSearch(self._box, kernel.metric)

    def _test_if_due(self) -> None:
        """Four times in each doubling, predict the latest trials from the others, each by a step from its nearest."""
        spare = max(len(self._landed).bit_length() - 3, 0)
        count = min(len(self._landed) >> spare << spare, 2 * _LAST)
        if count == self._tested or count < 2:
            return
        tests = self._landed.array[max(count // 2, count - _HELD_OUT) : count]
        known = self._actions.array[: tests[-1] + 1]
        members = ActionSearch(self._box, self._kernel.metric).around(known, tests, self.members + 1)[:, 1:]
        apart = np.linalg.norm(
            self._kernel.place(self._search.scaled(known[members]) - self._search.scaled(known[tests, None])), axis=2
        )
        apart[np.isnan(self._outcomes.array[members, 0]) | (apart == 0)] = np.inf
        usable = np.isfinite(apart.min(axis=1))
        tests, members = tests[usable], np.take_along_axis(members, apart.argsort(axis=1), axis=1)[usable]
        models = self._models(*self._offsets(members[:, 0], members))
        steps, offsets = self._offsets(members[:, 0], tests[:, None])
        outcomes, variances, _ = models.expect(steps[:, 0])
        errors = np.nan_to_num(np.linalg.norm(offsets[:, 0] - outcomes, axis=1), nan=np.inf)
        noise = self._repeats.variance(len(known))
        if noise is None:
            noise = float(np.median(variances)) if self._kernel.smooths and len(variances) else 0
        self._tested, self._doubt = count, doubt_from(np.linalg.norm(outcomes, axis=1), errors, variances, noise)
