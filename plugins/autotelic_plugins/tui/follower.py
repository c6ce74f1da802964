"""Keeps a bounded, up-to-date picture of a stored run, whoever is writing it."""

import time
from collections import Counter, deque
from pathlib import Path
from typing import Any

import numpy as np
from attrs import define, field, frozen

from autotelic import Array, Run, Score

RECENT = 3000
"""The map and the shares show this many of the latest trials."""


@frozen(eq=False)
class Picture:
    facts: dict[str, Any]
    schedule: dict[str, int]
    scores: list[Score]
    arrays: dict[str, Array]
    """Those of all components together."""
    outcomes: Array
    goals: Array
    shown: Array
    shares: dict[str, float]
    seconds_left: float | None


@define
class Follower:
    folder: Path
    _next: int | None = None
    _rows: deque[tuple[Array, Array, str]] = field(factory=lambda: deque(maxlen=RECENT))
    _shown: list[Array] = field(factory=list)
    _marks: deque[tuple[float, int]] = field(factory=lambda: deque(maxlen=20))
    _last: Picture | None = None

    def look(self) -> Picture:
        """Reads only what is new. Returns the same picture again if nothing is."""
        run = Run(self.folder)
        facts = run.facts()
        if self._last and facts == self._last.facts:
            return self._last
        start = max(self._next or 0, facts["trials"] - RECENT)
        history = run.history(start)
        self._next = start + len(history.trials)
        if len(history.trials):
            names = {
                episode.number: f"{episode.strategy} [{episode.table}]"
                for episode in run.episodes(int(history.episodes.min()))
            }
            self._rows.extend(
                zip(
                    history.trials.outcomes,
                    history.goals,
                    map(names.__getitem__, history.episodes.tolist()),
                    strict=True,
                )
            )
        if facts["demonstrations"] != len(self._shown):
            self._shown = [shown.outcome for shown in run.demonstrations()]
        schedule, width = run.scenario()["run"], len(facts["rest"])
        self._marks.append((time.monotonic(), facts["actions"]))
        (then, before), (now, spent) = self._marks[0], self._marks[-1]
        outcomes, goals, shown = (
            np.reshape(rows, (-1, width))
            for rows in ([r[0] for r in self._rows], [r[1] for r in self._rows], self._shown)
        )
        counts = Counter(row[2] for row in self._rows)
        self._last = Picture(
            facts,
            schedule,
            run.evaluations(),
            {name: array for arrays in run.arrays().values() for name, array in arrays.items()},
            outcomes,
            goals,
            shown,
            {name: count / len(self._rows) for name, count in sorted(counts.items())},
            (schedule["budget"] - spent) * (now - then) / (spent - before) if spent > before else None,
        )
        return self._last
