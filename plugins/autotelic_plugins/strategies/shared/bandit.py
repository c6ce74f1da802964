"""Chooses among ways of exploring by what they earn."""

import numpy as np

from autotelic import Array, Indices, Rng

_GREED = 3
"""Odds go by this power of the mean reward. Rewards are noisy and differ little, so it takes a steep law."""
_EVEN = 0.2
"""The share of choices that ignores the rewards, so that an arm whose time comes later is noticed."""
_MEMORY = 1000
"""Choices after which a reward counts 1/e as much."""
_LEVEL_MEMORY = 100
_MOST = 20
"""Of one reward, as a multiple of the recent mean. One lucky trial must not decide."""


class Bandit:
    """Each earning counts against the recent mean of all, since they shrink as the learner gets on."""

    def __init__(self, priors: Array) -> None:
        self._priors = priors / priors.sum()
        self._rewards, self._counts = np.ones(len(priors)), np.ones(len(priors))
        self._level = 0.0

    @property
    def odds(self) -> Array:
        merits = self._priors * ((self._rewards + 1) / (self._counts + 1)) ** _GREED
        return np.asarray((1 - _EVEN) * merits / merits.sum() + _EVEN * self._priors)

    def choose(self, count: int, rng: Rng) -> Indices:
        return self.odds.cumsum()[:-1].searchsorted(rng.random(count))

    def reward(self, arms: Indices, earnings: Array) -> None:
        self._level += (earnings.mean() - self._level) * (min(len(arms) / _LEVEL_MEMORY, 1) if self._level else 1)
        if self._level:
            decay, size = np.exp(-len(arms) / _MEMORY), len(self._priors)
            self._rewards = decay * self._rewards + np.bincount(arms, np.minimum(earnings / self._level, _MOST), size)
            self._counts = decay * self._counts + np.bincount(arms, minlength=size)
