"""Keeps a bounded, up-to-date picture of a stored run, whoever is writing it."""

import time
from collections import Counter, deque
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from attrs import define, field, frozen

from autotelic import Array, Curve, Run, Snapshot, Space
from autotelic_plugins.points import score_text
from autotelic_plugins.studies.curves import parts_of
from autotelic_plugins.studies.stored import metric_title
from autotelic_plugins.tui.drawing.curves import Lines, learning_line

RECENT = 3000
"""The map and the shares show this many of the latest trials."""
_MOST_LINES = 6
S = TypeVar("S")


@frozen(eq=False)
class Picture:
    facts: dict[str, Any]
    schedule: dict[str, int]
    metrics: dict[str, float]
    """Of the latest evaluation."""
    lines: Lines
    spaces: dict[str, Space]
    snapshots: dict[str, dict[str, Snapshot]]
    outcomes: Array
    goals: Array
    goal_spaces: list[str | None]
    shown: Array
    shares: dict[str, float]
    seconds_left: float | None

    def recorded(self, kind: type[S], plane: str) -> list[S]:
        """The snapshots of this type that lie in a plane. One that names none lies in the whole outcome."""
        whole = plane in self.spaces and self.spaces[plane].dimensions == len(self.facts["rest"])
        every = [found for own in self.snapshots.values() for found in own.values() if isinstance(found, kind)]
        return [found for found in every if getattr(found, "space", "") in (plane, "" if whole else plane)]


@define
class Follower:
    folder: Path
    _next: int | None = None
    _rows: deque[tuple[Array, Array, str, str | None]] = field(factory=lambda: deque(maxlen=RECENT))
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
                episode.number: episode.strategy + f" [{episode.table}]" * (episode.table != "strategy")
                for episode in run.episodes(int(history.episodes.min()))
            }
            self._rows.extend(
                zip(
                    history.trials.outcomes,
                    history.goals,
                    map(names.__getitem__, history.episodes.tolist()),
                    history.goal_spaces,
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
        snapshots, scores = run.snapshots(), run.evaluations()
        metrics = scores[-1].metrics if scores else {}
        recorded = [found for own in snapshots.values() for found in own.values() if isinstance(found, Curve)]
        self._last = Picture(
            facts,
            schedule,
            metrics,
            _recorded(recorded) if recorded and len(scores) < 2 else _scored(run, metrics, schedule["budget"]),
            run.spaces(),
            snapshots,
            outcomes,
            goals,
            [row[3] for row in self._rows],
            shown,
            {name: count / len(self._rows) for name, count in sorted(counts.items())},
            (schedule["budget"] - spent) * (now - then) / (spent - before) if spent > before else None,
        )
        return self._last


def _recorded(curves: list[Curve]) -> Lines:
    """Such as losses, where one evaluation makes no curve."""
    own = [curve for curve in curves if curve.figure == curves[0].figure]
    return Lines(own[0].figure, {curve.label: curve.points for curve in own}, own[0].across)


def _scored(run: Run, metrics: dict[str, float], budget: int) -> Lines:
    if not (metric := next(iter(metrics), "")):
        return Lines("no evaluation yet")
    names = parts_of(metric, [run])[:_MOST_LINES] or [metric]
    lines = {name.removeprefix(f"{metric}_"): learning_line([run], name) for name in names}
    return Lines(f"{metric_title(metric, run)}: {score_text(metrics[metric])}", lines, end=budget)
