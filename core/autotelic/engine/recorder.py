"""Stores what happens in a run, and tells an observer how far it has come."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from attrs import define, evolve

from autotelic.api.abilities import Recorded
from autotelic.api.arrays import Array
from autotelic.api.progress import tell
from autotelic.api.records import Demonstration, Episode, Origin, Score, Trials
from autotelic.api.snapshots import Boxes, Errors, Outlines, Points
from autotelic.engine.clock import Clock
from autotelic.engine.replay import Replay
from autotelic.scenarios.wiring import Wiring
from autotelic.storage.reader import Run
from autotelic.storage.writer import Writer

SNAPSHOT_SECONDS = 1.0
"""Between snapshots, so that the terminal UI can follow them."""


@define
class Status:
    """How far a run has come. `replaying` holds while a resumed run goes through what it had stored."""

    folder: Path
    budget: int
    evaluations: list[Score]
    actions: int = 0
    demonstrations: int = 0
    replaying: bool = False


Observer = Callable[[Status], None]
"""Called at the start, and after every batch and evaluation. It may block to pause the run, or raise to stop it."""


class Recorder:
    """Keeps nothing, which is all that a world in memory needs."""

    def trials(self, first: int, at: int, episode: int, trials: Trials, goals: Array | None, space: str | None) -> None:
        """New trials, from number `first` and time `at` on."""

    def batch(self, first: int, trials: Trials, missed: int) -> None:
        """Trials that the memories were given, new or replayed."""

    def episodes(self, episodes: list[Episode]) -> None:
        """These episodes, as they will stand at the next commit."""

    def request(self, number: int, episode: int, teacher: str, goal: Array | None, shown: Demonstration | None) -> None:
        """A new request, with its answer."""

    def evaluate(self, test: Callable[[], Mapping[str, float]]) -> None:
        """Run the test, unless its result is stored already."""

    def time_passed(self) -> None:
        """The clock has moved."""

    def finish(self) -> None:
        """The budget is spent."""

    def commit(self) -> None:
        """Put all on disk now."""


class StoreRecorder(Recorder):
    """Writes to a run's store. While the replay is behind what is stored, it commits nothing."""

    def __init__(
        self, run: Run, writer: Writer, wiring: Wiring, clock: Clock, replay: Replay, observer: Observer | None
    ) -> None:
        self._writer, self._clock, self._replay, self._observer = writer, clock, replay, observer
        self._wiring, self._spaces = wiring, wiring.spaces()
        self._seconds: float = run.facts()["seconds"]
        self._started = self._snapped = time.monotonic()
        self._counts = dict.fromkeys(("trials", "missed", "diverged", "ended_early", "withheld"), 0)
        self._status = Status(run.folder, clock.budget, run.evaluations(), 0, replay.demonstrations, replay.going)
        self._scored = {score.actions for score in self._status.evaluations}

    def trials(self, first: int, at: int, episode: int, trials: Trials, goals: Array | None, space: str | None) -> None:
        self._writer.add_trials(first, at, episode, trials, goals, space)

    def batch(self, first: int, trials: Trials, missed: int) -> None:
        self._writer.add_batch(first)
        self._counts["trials"] += len(trials)
        if trials.origin is not None and trials.origin[0] == Origin.INHERITED:
            return
        withheld = len(trials) - trials.cost
        self._counts["withheld"] += withheld
        self._counts["missed"] += missed - withheld
        for name, flags in (("diverged", trials.diverged), ("ended_early", trials.ended_early)):
            if flags is not None:
                self._counts[name] += int(np.count_nonzero(flags))
        if self._status.replaying and not self._replay.going:
            self._status.replaying, self._started = False, time.monotonic()
            tell("replaying", 0, 0)

    def episodes(self, episodes: list[Episode]) -> None:
        if not (self._replay.going or self._replay.before_seam):
            for episode in episodes:
                self._writer.add_episode(episode)

    def request(self, number: int, episode: int, teacher: str, goal: Array | None, shown: Demonstration | None) -> None:
        self._writer.add_request(number, self._clock.now, episode, teacher, goal, shown)
        self._status.demonstrations += shown is not None

    def evaluate(self, test: Callable[[], Mapping[str, float]]) -> None:
        if (now := self._clock.now) in self._scored:
            return
        self.commit()
        score = Score(now, self._status.demonstrations, {name: float(value) for name, value in test().items()})
        self._snapshot()
        self._writer.add_score(score)
        self.commit()
        self._scored.add(now)
        self._status.evaluations.append(score)
        self._tell()

    def time_passed(self) -> None:
        if self._writer.due and not self._behind:
            if time.monotonic() - self._snapped > SNAPSHOT_SECONDS:
                self._snapshot()
            self.commit()
        self._tell()

    def finish(self) -> None:
        self._snapshot()
        self._writer.facts["finished"] = True

    def commit(self) -> None:
        if self._behind:
            return
        seconds = round(self._seconds + time.monotonic() - self._started, 3)
        self._writer.facts.update(actions=self._clock.now, demonstrations=self._status.demonstrations, seconds=seconds)
        self._writer.facts.update({**self._counts, **self._replay.news})
        self._writer.commit()

    @property
    def _behind(self) -> bool:
        return self._replay.going or self._clock.now < self._replay.time

    def _snapshot(self) -> None:
        """What names no space lies in that of the memory which its component works with."""
        for table, component in self._wiring.at(self._clock.now).having(Recorded).items():
            snapshot = dict(component.snapshot())
            for name, value in snapshot.items():
                if isinstance(value, Points | Outlines | Boxes | Errors) and not value.space and table in self._spaces:
                    snapshot[name] = evolve(value, space=self._spaces[table].name)
            self._writer.add_snapshot(table, snapshot)
        self._snapped = time.monotonic()

    def _tell(self) -> None:
        tell("replaying" if self._status.replaying else "actions", self._clock.now, self._clock.budget)
        if self._observer:
            self._status.actions = self._clock.now
            self._observer(self._status)
