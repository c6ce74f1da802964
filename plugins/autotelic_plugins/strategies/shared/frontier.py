"""The box around what a learner has reached, kept safe from wrong readings."""

from collections import deque
from typing import NamedTuple

import numpy as np

from autotelic import Array, Box, Rows
from autotelic_plugins.outliers import around, bulk, excess, far_out

_DELAY = 25
"""Actions before a doubted one is repeated, since a sensor that fails often does so for several trials in a row."""
_REPEATS = 3
"""A real event that happens every other time is then seldom lost."""
_DOUBTS = 20
"""The most that wait for their repeat, which bounds what a bad sensor can cost."""


class Doubt(NamedTuple):
    """An outcome far beyond the box, whose action is to be repeated at the time `due`."""

    due: int
    action: Array
    outcome: Array
    repeats: int


class Frontier:
    """The box grows by steps of at most `margin` times its longest side, or to an outcome that has been repeated.

    Each time the outcomes have doubled, it is built anew from their bulk, so that an early mistake does not last.
    """

    def __init__(self, dimensions: int, margin: float) -> None:
        self._margin, self._outcomes, self._confirmed = margin, Rows(dimensions), Rows(dimensions)
        self._doubts: deque[Doubt] = deque(maxlen=_DOUBTS)
        self._rebuilt = 0
        self.box: Box | None = None

    def add(self, actions: Array, outcomes: Array, now: int) -> None:
        landed = ~np.isnan(outcomes[:, 0])
        if not landed.any():
            return
        actions, outcomes = actions[landed], outcomes[landed]
        self._outcomes.extend(outcomes)
        if self.box and len(self._outcomes) < 2 * self._rebuilt:
            self.box = self._grown(self.box, outcomes)
        else:
            usual, self._rebuilt = bulk(self._outcomes.array), len(self._outcomes)
            self.box = self._grown(
                around(np.vstack([usual.low, usual.high, self._confirmed.array])), self._outcomes.array
            )
        for row in np.flatnonzero(~self.box.contains(outcomes)):
            self._doubts.append(Doubt(now + _DELAY, actions[row], outcomes[row], 0))

    def next_doubt(self, now: int) -> Doubt | None:
        """One that is due, and still lies beyond the box."""
        while self.box and self._doubts and self._doubts[0].due <= now:
            if not self.box.contains((doubt := self._doubts.popleft()).outcome):
                return doubt
        return None

    def settle(self, doubt: Doubt, again: Array, now: int) -> None:
        """If the repeat went at least half as far, the box grows to what both readings agree on."""
        assert self.box
        agreed = np.median([doubt.outcome, again, self.box.clip(doubt.outcome)], axis=0)
        if excess(agreed, self.box) > excess(doubt.outcome, self.box) / 2:
            self._confirmed.extend(agreed[None])
            self.box = around(np.array([self.box.low, self.box.high, agreed]))
        elif doubt.repeats + 1 < _REPEATS:
            self._doubts.append(doubt._replace(due=now + _DELAY, repeats=doubt.repeats + 1))

    def _grown(self, box: Box, points: Array) -> Box:
        while len(points := points[~box.contains(points)]) and not (far := far_out(points, box, self._margin)).all():
            box = around(np.vstack([box.low, box.high, points[~far]]))
        return box
