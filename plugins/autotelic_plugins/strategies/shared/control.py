"""Which outcome spaces follow from the action, and which move by themselves or not at all."""

from collections.abc import Mapping

import numpy as np

from autotelic import Array, Mask, Space, Trials
from autotelic_plugins.memories.stillness import Stillness

_PAIRS = 6
"""Repeats that a space gets, unless it has repeated exactly."""
_LEAST = 0.5
"""Below this share of variance that repeats, a space is left alone."""


class Control:
    """A space's control is the share of its movements' variance that comes back when their actions are repeated."""

    def __init__(self, spaces: Mapping[str, Space], stillness: Stillness) -> None:
        self._spaces = spaces
        self._stillness = stillness
        self._noises = np.zeros(len(spaces))
        count = len(spaces)
        self._pairs, self._scatter, self._sizes = np.zeros(count), np.zeros(count), np.zeros(count)
        self._movers: dict[int, Trials] = {}
        """For each space that needs a repeat, the latest trial that moved it."""
        self._moves, self._trials = np.zeros(count), np.full(count, 1.0)

    @property
    def shares(self) -> Array:
        """Less a standard error, and 0 where it is low or unknown."""
        noise = self._scatter / np.where(self._sizes > 0, self._sizes, np.inf)
        shares = (self._pairs > 0) * (1 - noise * (1 + 1 / np.sqrt(np.maximum(self._pairs, 1))))
        return np.where((shares > _LEAST) & ((self._pairs >= _PAIRS) | (self._scatter == 0)), shares, 0)

    @property
    def ever_moved(self) -> Mask:
        return self._moves > 0

    @property
    def rarity(self) -> Array:
        """For each space, the share of actions meant for other spaces that leave it at rest."""
        return np.asarray(1 - self._moves / self._trials)

    def note(self, trials: Trials, meant: int | None) -> list[Trials]:
        """Returns those that moved each space."""
        self._forget_noise()
        found = []
        for number, (name, space) in enumerate(self._spaces.items()):
            rows = np.flatnonzero(self._stillness.moved(name, space.of(trials)))
            found.append(trials if len(rows) == len(trials) else trials[rows] if len(rows) else trials[:0])
            if number != meant:
                self._moves[number] += len(rows)
                self._trials[number] += len(trials)
            if len(rows) and self._pairs[number] < (_PAIRS if self._scatter[number] else 1):
                self._movers[number] = trials[rows[-1:]]
        return found

    def to_repeat(self) -> Trials | None:
        return self._movers.popitem()[1] if self._movers else None

    def compare(self, first: Trials, again: Trials) -> None:
        for number, (name, space) in enumerate(self._spaces.items()):
            one, other = (np.where(np.isnan(own), space.rest, own) for own in map(space.of, (first, again)))
            if self._stillness.moved(name, one)[0]:
                self._pairs[number] += 1
                gap = space.distance(one, other)[0]
                self._scatter[number] += gap**2 * (gap > self._noises[number])
                self._sizes[number] += (space.distance(np.vstack([one, other]), space.rest) ** 2).sum()
                self._movers.pop(number, None)

    def _forget_noise(self) -> None:
        """Once a space's noise is known, start afresh there: what seemed to be its movements were only readings."""
        noises = np.array([*self._stillness.noise.values()])
        news = noises != self._noises
        for counts in (self._pairs, self._scatter, self._sizes, self._moves):
            counts[news] = 0
        self._noises = noises
