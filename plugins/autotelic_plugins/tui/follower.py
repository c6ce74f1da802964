"""Keeps a bounded, up-to-date picture of a stored run, whoever is writing it."""

import time
from collections import Counter, deque
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from attrs import define, field, frozen

from autotelic import Array, Outlines, Run, Score, Snapshot, Space
from autotelic_plugins.studies.stored import main_test

RECENT = 3000
"""The map and the shares show this many of the latest trials."""
S = TypeVar("S")


@frozen(eq=False)
class Picture:
    facts: dict[str, Any]
    schedule: dict[str, int]
    scores: list[Score]
    space: Space
    """The outcome space of the skill."""
    snapshots: dict[str, dict[str, Snapshot]]
    outcomes: Array
    goals: Array
    shown: Array
    shares: dict[str, float]
    seconds_left: float | None

    def recorded(self, kind: type[S], plane: str | None = None) -> list[S]:
        """The snapshots of this type, in any plane or in one. "" stands for the whole outcome."""
        every = [found for own in self.snapshots.values() for found in own.values() if isinstance(found, kind)]
        return [
            found
            for found in every
            if plane is None or getattr(found, "space", "") in (plane, "" if plane == self.space.name else plane)
        ]

    @property
    def plane(self) -> str:
        """What the map shows: a plane that the body has outlined, such as its room, or else the skill's space."""
        outlined = [found.space for found in self.snapshots.get("body", {}).values() if isinstance(found, Outlines)]
        return next((name for name in outlined if name and name not in self.facts["spaces"]), self.space.name)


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
            names = {-1: "inherited"} | {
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
        spaces, snapshots = run.spaces(), run.snapshots()
        test = main_test(snapshots)
        space = spaces[next(iter(facts.get("memories", {}).values()), test.space if test else "")]
        self._last = Picture(
            facts,
            schedule,
            run.evaluations(),
            space if np.arange(width)[space.columns].size else spaces[next(iter(facts["spaces"]))],
            snapshots,
            outcomes,
            goals,
            shown,
            {name: count / len(self._rows) for name, count in sorted(counts.items())},
            (schedule["budget"] - spent) * (now - then) / (spent - before) if spent > before else None,
        )
        return self._last
