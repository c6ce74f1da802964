"""An inverse model that interpolates between trials, and knows how far to trust itself."""

from itertools import product

import numpy as np
from attrs import define, field

from autotelic import Array, Indices, parameter
from autotelic_plugins.memories.local_models import LocalModels, Smoothness
from autotelic_plugins.memories.nearest import Nearest
from autotelic_plugins.memories.neighbourhoods import EXACT_UP_TO, POOL, ActionSearch

_CHOICES = [Smoothness(*pair) for pair in product((0.25, 0.5, 1.0), (1e-8, 1e-5, 1e-3, 0.01, 0.04, 0.1))]
_SAMPLE, _BATCH = 48, 16


@define
class Regression(Nearest):
    """Fit a small model around each trial that landed near the goal, and step by the one that promises least error."""

    candidates: int = parameter(12, "How many of the nearest outcomes each get a model.", at_least=1, at_most=POOL)
    members: int = parameter(32, "Trials in a model: the nearest among actions.", at_least=2, at_most=POOL)
    stride: float = parameter(
        0.1, "The longest step, where each action has a range of 1. 0 for none.", at_least=0, at_most=100
    )
    caution: float = parameter(
        1.0, "Weight of a model's uncertainty and noise against its distance.", at_least=0, at_most=1e6
    )
    miss_weight: float = parameter(1.0, "Weight of the odds of a miss.", at_least=0, at_most=1e6)
    prior: float = parameter(1.0, "x")
    focus: float = parameter(1.0, "x")
    _search: ActionSearch = field(init=False)
    _settled: tuple[int, Smoothness, float] = field(init=False, default=(0, _CHOICES[0], 0.0))

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        self._search = ActionSearch(self._box)

    def plan(self, goals: Array, caution: float) -> tuple[Array, Array]:
        """An action for each goal, and the error that is expected of it. At least one trial must have an outcome."""
        parts = [self._plan(goals[start : start + _BATCH], caution) for start in range(0, len(goals), _BATCH)]
        return np.vstack([actions for actions, _ in parts]), np.concatenate([errors for _, errors in parts])

    def _answer(self, goals: Array) -> Array:
        return self.plan(goals, self.caution)[0]

    def _plan(self, goals: Array, caution: float) -> tuple[Array, Array]:
        smoothness, typical = self._estimate()
        actions, exact = self._actions.array, len(self._actions) <= EXACT_UP_TO
        near = self._landed.array[self._index.query(goals, self.candidates if exact else POOL)[1]]
        each = min(self.candidates, near.shape[1])
        centres = near[:, :each].ravel()
        if exact:
            members = self._search.around(actions, centres, self.members, None)
        else:
            members = np.vstack([self._search.around(actions, pool[:each], self.members, pool) for pool in near])
        models = LocalModels.fit(*self._offsets(centres, members), smoothness)

        starts, aims = self._search.scaled(actions[centres]), goals.repeat(each, axis=0)
        wanted = aims - self._outcomes.array[centres]
        steps = models.solve(wanted, self._search.scaled(self._box.low) - starts, self._search.scaled(self._box.high) - starts, self.stride) if self.stride else 0 * starts
        outcomes, variances = models.predict(steps)

        # The signal's variance is estimated near each step from leave-one-out errors, which makes it large where
        # actions do not repeat. With few trials nearby, it leans on the typical value.
        squares, expected = models.left_out()
        closeness = models.likeness(steps) ** self.focus
        counted = closeness * models.landed
        signal = ((counted * squares / expected).sum(axis=1) + self.prior * typical) / (
            counted.sum(axis=1) + self.prior
        )
        misses = 1 - (counted.sum(axis=1) + 1) / (closeness.sum(axis=1) + 1)
        errors = np.sqrt(((outcomes - wanted) ** 2).sum(axis=1) + caution * signal * variances)
        errors += self.miss_weight * misses * np.linalg.norm(aims - self.body.rest[self._columns], axis=1)
        best = errors.reshape(-1, each).argmin(axis=1) + each * np.arange(len(goals))
        return self._box.clip(actions[centres[best]] + steps[best] * self._search._span), errors[best]

    def _offsets(self, centres: Indices, members: Indices) -> tuple[Array, Array]:
        actions, outcomes, scaled = self._actions.array, self._outcomes.array, self._search.scaled
        return scaled(actions[members]) - scaled(actions[centres])[:, None], outcomes[members] - outcomes[centres, None]

    def _estimate(self) -> tuple[Smoothness, float]:
        """The smoothness that best predicts left-out trials, and the typical variance of the signal.

        It is reviewed each time the outcomes have doubled, from those alone, so no query can change a later answer.
        """
        count = 1 << (min(len(self._landed), 4096).bit_length() - 1)
        if count != self._settled[0]:
            centres = self._landed.array[np.unique(np.linspace(count // 2, count - 1, _SAMPLE).astype(int))]
            members = ActionSearch(self._box).around(
                self._actions.array[: centres[-1] + 1], centres, self.members, None
            )
            offsets = self._offsets(centres, members)
            scored = []
            for smoothness in _CHOICES:
                models = LocalModels.fit(*offsets, smoothness)
                squares, expected = models.left_out()
                weights = models.landed * (
                    np.linalg.norm(offsets[0], axis=2)
                    <= np.median(np.linalg.norm(offsets[0], axis=2), axis=1, keepdims=True)
                )
                error = np.average(np.sqrt(squares), weights=weights + 1e-12)
                scored.append((error, smoothness, float(np.average(squares / expected, weights=weights + 1e-12))))
            self._settled = count, *min(scored, key=lambda entry: entry[0])[1:]
        return self._settled[1:]
