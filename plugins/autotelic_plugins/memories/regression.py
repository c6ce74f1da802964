"""An inverse model that interpolates between trials, and knows how far to trust itself."""

from itertools import product

import numpy as np
from attrs import define, field

from autotelic import Array, Indices, parameter
from autotelic_plugins.memories.local_models import LocalModels, Smoothness
from autotelic_plugins.memories.neighbourhoods import MOST, ActionSearch, Neighbourly

_FAINT, _NOISY = 0.001, 0.01
_CHOICES = [
    Smoothness(*pair) for pair in [*product((0.4, 0.8), (1e-8, 1e-5, _FAINT)), *product((0.22,), (0.01, 0.03, 0.08))]
]
"""Under noise only a short length is offered: with a longer one, a model trusts steps that no trial supports."""
_SAMPLE, _SURE = 128, 256


@define
class Regression(Neighbourly):
    """Fit a small model around each trial that landed near the goal, and step by the one that promises least error."""

    candidates: int = parameter(
        32, "How many of the nearest outcomes get a model. Without noise, a quarter.", at_least=1, at_most=MOST
    )
    members: int = parameter(48, "Trials in a model: the nearest among actions.", at_least=2, at_most=MOST)
    stride: float = parameter(
        0.15, "The longest step, where each action has a range of 1. 0 for none.", at_least=0, at_most=100
    )
    caution: float = parameter(
        1.0, "Weight of a model's uncertainty and noise against its distance.", at_least=0, at_most=1e6
    )
    miss_weight: float = parameter(1.0, "Weight of the odds of a miss.", at_least=0, at_most=1e6)
    _settled: tuple[int, Smoothness, float] = field(init=False, default=(0, _CHOICES[0], 0.0))

    def finds_no_noise(self) -> bool:
        """Whether enough trials have shown that actions repeat."""
        return len(self._landed) >= _SURE and self._estimate()[0].noise < _FAINT

    def _answer(self, goals: Array) -> Array:
        smoothness, typical = self._estimate()
        count = self.candidates if smoothness.noise >= _NOISY else -(-self.candidates // 4)
        _, near, members = self._neighbourhoods(goals, count, self.members)
        actions, centres, each = self._actions.array, near.ravel(), near.shape[1]
        models = LocalModels.fit(*self._offsets(centres, np.concatenate(members)), smoothness)

        starts, aims = self._search.scaled(actions[centres]), goals.repeat(each, axis=0)
        wanted = aims - self._outcomes.array[centres]
        steps = models.solve(wanted, -0.5 - starts, 0.5 - starts, self.stride) if self.stride else 0 * starts
        outcomes, variances = models.predict(steps)

        # The signal's variance is estimated near each step from leave-one-out errors, which makes it large where
        # actions do not repeat. With few trials nearby, it leans on the typical value.
        squares, expected = models.left_out()
        closeness = models.likeness(steps)
        counted = closeness * models.landed
        signal = ((counted * squares / expected).sum(axis=1) + typical) / (counted.sum(axis=1) + 1)
        misses = 1 - (counted.sum(axis=1) + 1) / (closeness.sum(axis=1) + 1)
        errors = np.sqrt(((outcomes - wanted) ** 2).sum(axis=1) + self.caution * signal * variances)
        errors += self.miss_weight * misses * np.linalg.norm(aims - self._rest, axis=1)
        best = errors.reshape(-1, each).argmin(axis=1) + each * np.arange(len(goals))
        return self._box.clip(actions[centres[best]] + steps[best] * self._box.span)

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
            members = ActionSearch(self._box).around(self._actions.array[: centres[-1] + 1], centres, self.members)
            offsets = self._offsets(centres, members)
            scored = []
            for smoothness in _CHOICES:
                squares, expected = (array[:, 0] for array in LocalModels.fit(*offsets, smoothness).left_out())
                # The logarithm keeps a few trials that nothing could predict from deciding.
                scored.append((np.log(squares + 1e-300).mean(), smoothness, float(np.mean(squares / expected))))
            self._settled = count, *min(scored, key=lambda entry: entry[0])[1:]
        return self._settled[1:]
