"""Tells a thing that has moved from one that lies still under a noisy sensor."""

from collections.abc import Mapping

import numpy as np

from autotelic import Array, Mask, Space, Trials

_REPEATS = 3
_WATCHED = 200
"""The noise is measured once so many actions have been repeated, if that happens within the first so many trials."""
_MARGIN = 8
"""A thing has moved if it lies this many times farther from rest than its usual reading does."""
_UNREPEATED = 0.25
_SMALL = 0.05
"""A usual reading is noise if a repeat differs by the first share of it, and it is within the second of a movement."""


class Stillness:
    """Measures each space's noise from the first trials and their repeats. Until then, only rounding is allowed for."""

    def __init__(self, spaces: Mapping[str, Space]) -> None:
        self._spaces = spaces
        self._first: list[Trials] = []
        self._count = 0
        self.noise = dict.fromkeys(spaces, 0.0)
        """How far from rest a still thing may seem to lie."""
        self.known_from: int | None = None
        """The number of the first trial that `noise` holds for."""

    def add(self, trials: Trials) -> None:
        if self.known_from is not None or self._count >= _WATCHED:
            return
        self._first.append(Trials(trials.actions, trials.outcomes)[: _WATCHED - self._count])
        self._count += len(trials)
        first = Trials.join(self._first)
        _, originals, same = np.unique(first.actions, axis=0, return_index=True, return_inverse=True)
        repeats = np.flatnonzero(originals[same] != np.arange(len(first)))[:_REPEATS]
        if len(repeats) == _REPEATS:
            self.known_from = int(repeats[-1]) + 1
            self._measure(first[: self.known_from], first[originals[same[repeats]]], first[repeats])

    def moved(self, name: str, outcomes: Array, first: int | None = None) -> Mask:
        """The outcomes that differ from rest by more than noise. Of earlier trials, `first` numbers the first."""
        space = self._spaces[name]
        moved = np.asarray((np.abs(outcomes - space.rest) > 1e-9 * (1 + np.abs(space.rest))).any(axis=1))
        if not self.noise[name]:
            return moved
        early = first is not None and first + np.arange(len(outcomes)) < (self.known_from or 0)
        return np.asarray(moved & (early | (space.distance(outcomes, space.rest) > self.noise[name])))

    def _measure(self, trials: Trials, once: Trials, twice: Trials) -> None:
        """A space that strays by about as much as the controlled ones move is no still thing: it moves by itself.

        While nothing controlled has moved yet, the size of the readings stands in for such a movement.
        """
        usual = {}
        scatter = {}
        for name, space in self._spaces.items():
            usual[name] = np.median(np.nan_to_num(space.distance(space.of(trials), space.rest)))
            scatter[name] = np.median(np.nan_to_num(space.distance(space.of(once), space.of(twice))))
        strays = [name for name in usual if scatter[name] > _UNREPEATED * usual[name]]
        movement = max((usual[name] for name in usual if name not in strays), default=0)
        movement = movement or 1 + np.abs(trials.outcomes).max(initial=0, where=~np.isnan(trials.outcomes))
        self.noise |= {name: _MARGIN * usual[name] for name in strays if usual[name] < _SMALL * movement}
