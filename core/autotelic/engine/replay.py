"""Answers a resumed learner from the stored run.

The learner gets the stored trials and demonstrations in their order, even where it now asks for something else. So
whatever it counts, such as actions spent and demonstrations seen, is true when the stored run ends.
"""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from autotelic.api.arrays import Array
from autotelic.api.records import Trials
from autotelic.storage.history import History, as_first_given
from autotelic.storage.reader import Asked, Run


class Seam(NamedTuple):
    """Where a run went on after a replay that differed. Every later replay takes the same turns up to it."""

    trials: int
    requests: int
    episode: int
    """The first episode number after it."""


_NO_ROWS, _NO_NUMBERS = np.empty((0, 0)), np.empty(0, np.int64)
_NOTHING = History(
    Trials(_NO_ROWS, _NO_ROWS, origin=np.empty(0, np.int8)), _NO_NUMBERS, _NO_NUMBERS, _NO_ROWS, np.empty(0, object)
)


def _asked_for(trials: Trials) -> Array:
    return (
        trials.actions
        if trials.intended is None
        else np.where(np.isnan(trials.intended), trials.actions, trials.intended)
    )


class Replay:
    """A position in a stored run, by default an empty one. `trials` and `requests` count what has been handed out."""

    def __init__(
        self,
        history: History = _NOTHING,
        asked: Sequence[Asked] = (),
        facts: dict[str, Any] | None = None,
        episode: int = 0,
    ) -> None:
        """`episode` is the first number that no stored episode has."""
        self._history, self._asked, self._facts, self._episode = history, asked, facts or {}, episode
        self._observed, self._count = history.observed, len(history.trials)
        paid = history.times[history.performed | history.observed]
        self._end: int = max([self._facts.get("actions", 0), *(paid[-1:] + 1).tolist()])
        self._seams = [Seam(*seam) for seam in self._facts.get("seams", ())]
        self._ahead = list(self._seams)
        self.trials, self.requests = int(np.count_nonzero(history.inherited)), 0
        self.inherited = history.trials[: self.trials]
        self.demonstrations = sum(asked.demonstration is not None for asked in self._asked)
        self.news: dict[str, Any] = {}
        """The facts to store if this replay differs where no earlier one did."""

    @classmethod
    def of(cls, run: Run, history: History) -> "Replay":
        asked = run.requests()
        latest = max([0, *history.episodes[-1:].tolist(), *(request.episode for request in asked[-1:])])
        return cls(history, asked, run.facts(), max([0, *(episode.number + 1 for episode in run.episodes(latest))]))

    @property
    def going(self) -> bool:
        return self.trials < self._count

    @property
    def time(self) -> int:
        """The budget that had been spent before the next stored trial or, after the last, in all."""
        return int(self._history.times[self.trials]) if self.going else self._end

    @property
    def before_seam(self) -> bool:
        return bool(self._ahead)

    def take(self, count: int) -> Trials:
        """Up to `count` of the next trials: as many as follow each other with no wait, and are of one kind."""
        history, first = self._history, self.trials
        rows = slice(first, first + count)
        times, observed = history.times[rows], self._observed[rows]
        alike = (times == times[0] + np.arange(len(times))) & (observed == observed[0])
        self.trials += len(times) if alike.all() else int(alike.argmin())
        return as_first_given(history.trials[first : self.trials])

    def compare(self, stored: Trials, actions: Array, now: int) -> Array | None:
        """By how much `actions` differ from those asked for in the trials that were taken last. It is noted."""
        asked = _asked_for(stored)
        if (unlike := asked != actions).any():
            self.differs(now, trial=self.trials - len(stored) + int(np.flatnonzero(unlike.any(axis=1))[-1]))
            return np.abs(asked - actions)
        return None

    def compare_episode(self, number: int, now: int) -> None:
        if self._history.episodes[self.trials - 1] != number:
            self.differs(now, trial=self.trials - 1)

    def answer(self, teacher: str, now: int) -> Asked | None:
        """The next stored request, unless it lies beyond a seam whose trials are still being replayed."""
        last = next((seam.requests for seam in self._ahead if self.trials < seam.trials), len(self._asked))
        if self.requests >= last:
            if self.going:
                self.differs(now, trial=self.trials)
            return None
        asked = self._asked[self.requests]
        if (asked.time, asked.teacher) != (now, teacher):
            self.differs(now, request=self.requests)
        self.requests += 1
        return asked

    def cross(self, trials: int, requests: int) -> int | None:
        """If the run has passed a seam once it holds this much, the number that episodes go on from."""
        number = None
        while self._ahead and (trials > self._ahead[0].trials or requests > self._ahead[0].requests):
            number = self._ahead.pop(0).episode
        return number

    def differs(self, now: int, trial: int = -1, request: int = -1) -> None:
        """Note a difference at this stored trial or request. One before the latest seam has been noted before."""
        known = self._seams[-1] if self._seams else Seam(0, 0, 0)
        if self.news or (trial < known.trials and request < known.requests):
            return
        logging.getLogger("autotelic").warning(
            f"The replay differs from the stored run after {now:,} actions: the learner's code or the numerics have "
            "changed, a plugin is not repeatable, or an answer was corrected. The learner takes in the stored trials, "
            "and goes on from them."
        )
        seam = Seam(self._count, len(self._asked), self._episode)
        self._ahead.append(seam)
        note = {"differs_at": now, "resumed_at": self._end}
        self.news = {"seams": [*self._seams, seam], "inexact_resumes": [*self._facts["inexact_resumes"], note]}
