"""The bookkeeping behind the world: budget, storage, evaluations and replay."""

import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from attrs import define, evolve

from autotelic.abilities import Recorded, Restored, Stepped
from autotelic.arrays import Array, Rows
from autotelic.errors import ContractError
from autotelic.interfaces import Body, Evaluation, Memory, Teacher
from autotelic.records import Demonstration, Episode, Request, Score, Trajectory, Trials
from autotelic.repeats import perform, readable
from autotelic.replay import Replay
from autotelic.runs import History, Run
from autotelic.store import Writer
from autotelic.streams import first_noise_seed, stream
from autotelic.wiring import Wiring

SNAPSHOT_SECONDS = 1.0
_SAME_DRAW = 1e-4
"""Actions this near each other, as a share of their range, come from the same random numbers."""


class BudgetSpent(BaseException):
    """Ends the last episode. It is no Exception, so that a strategy's own error handling lets it pass."""


@define
class Status:
    """How far a run has come."""

    folder: Path
    budget: int
    evaluations: list[Score]
    actions: int = 0
    demonstrations: int = 0
    replaying: bool = False


Observer = Callable[[Status], None]
"""Called at the start, and after every batch and evaluation. It may block to pause the run, or raise to stop it."""


class Ledger:
    """Answers a learner from the stored run for as long as that lasts, and from the body and teachers after that."""

    def __init__(
        self, wiring: Wiring, run: Run, history: History, writer: Writer, observer: Observer | None, batch: int
    ) -> None:
        self._schedule, self._writer, self._observer, self._batch = wiring.plan.schedule, writer, observer, batch
        self._body: Body = wiring.components["body"]
        self._evaluation: Evaluation = wiring.components["evaluation"]
        self._memories, self._recorded = list(wiring.having(Memory).values()), wiring.having(Recorded)
        self._facts = run.facts()
        self._replay = Replay(run, history, self._facts)
        self._width, self._span = len(self._body.rest), self._body.actions.span
        self._explored = Rows(self._width)
        self._noise = first_noise_seed(self._schedule.seed)
        self._started = self._snapped = time.monotonic()
        self._requests = self._missed = self._diverged = self.trials = 0
        self._ended_early: int = self._facts.get("ended_early", 0)
        self._declined_at: int | None = None
        self.numbers = count()
        """Of the episodes."""
        self.streams = {table: stream(self._schedule.seed, "component", table) for table in wiring.components}
        self.status = Status(
            run.folder, self._schedule.budget, run.evaluations(), 0, self._replay.demonstrations, self._replay.going
        )
        self._scored = {score.actions for score in self.status.evaluations}
        states = history.trials.states
        if isinstance(self._body, Stepped) and states is not None:
            self._body.place(states[~history.observed][-1])
        for table, arrays in run.arrays().items():  # A test is not replayed, so it takes up what it had stored.
            if isinstance(test := wiring.components.get(table), Evaluation) and isinstance(test, Restored):
                test.restore(arrays)
        self._tell()

    def spend(self, actions: Array, goals: Array | None, episodes: list[Episode], seen: Array | None = None) -> Trials:
        """Perform `actions` or, if their outcomes were only `seen`, note them as observed.

        The memories get the same batches whether these are stored, new, or some of each.
        """
        parts, done, replay = [], 0, self._replay
        while done < len(actions):
            if (idle := replay.time - self.status.actions) > 0:
                replay.differs(self.status.actions, trial=replay.trials - 1)
                self._pass(idle)
            stop, pieces = min(done + min(self._room(), self._batch), len(actions)), []
            if replay.going:
                pieces.append(self._replayed(actions[done:stop], episodes))
            stored = sum(map(len, pieces))
            if done + stored < stop and not replay.going and replay.time <= self.status.actions + stored:
                rows = slice(done + stored, stop)
                aims, outcomes = (None if column is None else column[rows] for column in (goals, seen))
                pieces.append(self._fresh(actions[rows], aims, outcomes, stored, episodes))
            parts.append(self._learn(Trials.join(pieces)))
            done += len(parts[-1])
            self._pass(len(parts[-1]))
        return Trials.join(parts)

    def wait(self, count: int) -> None:
        while count > 0:
            step = min(count, self._room())
            self._take_in(self.status.actions + step)
            self._pass(step)
            count -= step

    def ask(
        self, teacher: Teacher, table: str, goal: Array | None, movement: Trajectory | None, episodes: list[Episode]
    ) -> Demonstration | None:
        self._room()
        asked = self._replay.answer(table, self.status.actions)
        if not asked and self._replay.going:
            if self._declined_at == self.status.actions:  # A learner that insists would never get past this point.
                self.wait(1)
            self._declined_at = self.status.actions
            return None
        self._cross(self.trials, self._requests + 1, episodes)
        shown = asked.demonstration if asked else self._demonstration(teacher, table, goal, movement, episodes)
        self._requests += 1
        if shown is not None:
            self._explored.extend(shown.outcome[None])
        self.commit()
        return shown

    def keep(self, episodes: list[Episode]) -> None:
        """Store these episodes as they will stand at the next commit."""
        if not (self._replay.going or self._replay.before_seam):
            for episode in episodes:
                self._writer.add_episode(episode)

    def finish(self) -> None:
        self._evaluate()
        self._snapshot()
        self._writer.facts["finished"] = True

    def commit(self) -> None:
        if self._behind:
            return
        facts: dict[str, Any] = self._writer.facts
        seconds = round(self._facts["seconds"] + time.monotonic() - self._started, 3)
        facts.update(actions=self.status.actions, demonstrations=self.status.demonstrations, seconds=seconds)
        facts.update(trials=self.trials, missed=self._missed, diverged=self._diverged, ended_early=self._ended_early)
        facts.update(self._replay.news)
        self._writer.commit()

    @property
    def _behind(self) -> bool:
        return self._replay.going or self.status.actions < self._replay.time

    def _room(self) -> int:
        """Actions until the next evaluation or the end. A due evaluation waits until here, when the learner is idle."""
        spent, every = self.status.actions, self._schedule.evaluate_every or self._schedule.budget
        if spent >= self._schedule.budget:
            raise BudgetSpent
        if spent and spent % every == 0:
            self._evaluate()
        return min(every - spent % every, self._schedule.budget - spent)

    def _replayed(self, actions: Array, episodes: list[Episode]) -> Trials:
        """The next stored trials, in the place of the first of `actions`."""
        replay, now = self._replay, self.status.actions
        trials = replay.take(len(actions))
        actions = actions[: len(trials)]
        replay.compare(trials, actions, now)
        if (np.abs(trials.actions - actions) > _SAME_DRAW * self._span).any():
            # The streams are no longer where they were, and might give numbers again that the stored run has used.
            for table, rng in self.streams.items():
                fresh = stream(self._schedule.seed, "component", table, self.trials)
                rng.bit_generator.state = fresh.bit_generator.state
        self._cross(replay.trials, self._requests, episodes)
        replay.compare_episode(episodes[-1].number, now)
        return evolve(trials, outcomes=readable(trials.outcomes))

    def _take_in(self, until: int) -> None:
        """Give the memories the stored trials of a time that the learner now lets pass."""
        while self._replay.going and self._replay.time < until:
            self._replay.differs(self.status.actions, trial=self._replay.trials)
            trials = self._replay.take(until - self._replay.time)
            self._learn(evolve(trials, outcomes=readable(trials.outcomes)))

    def _fresh(
        self, actions: Array, goals: Array | None, seen: Array | None, ahead: int, episodes: list[Episode]
    ) -> Trials:
        """New trials, which follow `ahead` stored ones in their batch."""
        first = self.trials + ahead
        if seen is None:
            trials = perform(self._body, actions, self._noise + np.arange(first, first + len(actions)), self._width)
        else:
            trials = Trials(actions, readable(seen))
        self._cross(first + len(actions), self._requests, episodes)
        self.keep(episodes)
        at = self.status.actions + ahead
        self._writer.add_trials(first, at, episodes[-1].number, trials, goals, seen is not None)
        self._ended_early += 0 if trials.ended_early is None else int(np.count_nonzero(trials.ended_early))
        return trials

    def _demonstration(
        self, teacher: Teacher, table: str, goal: Array | None, movement: Trajectory | None, episodes: list[Episode]
    ) -> Demonstration | None:
        self.commit()  # A person may take their time.
        explored = self._explored.array
        explored.flags.writeable = False
        shown = teacher.demonstrate(
            Request(explored, goal, movement), stream(self._schedule.seed, "teacher", self._requests)
        )
        if shown is not None and not (shown.outcome.shape == (self._width,) and np.isfinite(shown.outcome).all()):
            raise ContractError(f"[{table}] showed the outcome {shown.outcome}. Give {self._width} finite numbers.")
        self.keep(episodes)
        self._writer.add_request(self._requests, self.status.actions, episodes[-1].number, table, goal, shown)
        self.status.demonstrations += shown is not None
        return shown

    def _cross(self, trials: int, requests: int, episodes: list[Episode]) -> None:
        """Before a seam the learner's episodes are not the stored ones, so those under way get new numbers at it."""
        if (number := self._replay.cross(trials, requests)) is not None:
            self.numbers, parent = count(number), None
            for episode in episodes:
                episode.number, episode.parent = next(self.numbers), parent
                parent = episode.number

    def _learn(self, trials: Trials) -> Trials:
        self._writer.add_batch(self.trials)
        self._evaluation.observe(trials)
        trials = trials.without_states()
        for memory in self._memories:
            memory.add(trials)
        reached = trials.outcomes[~trials.missed]
        self._explored.extend(reached)
        self._missed += len(trials) - len(reached)
        self._diverged += 0 if trials.diverged is None else int(np.count_nonzero(trials.diverged))
        self.trials += len(trials)
        if self.status.replaying and not self._replay.going:
            self.status.replaying, self._started = False, time.monotonic()
        return trials

    def _pass(self, actions: int) -> None:
        self.status.actions += actions
        if self._writer.due and not self._behind:
            if time.monotonic() - self._snapped > SNAPSHOT_SECONDS:
                self._snapshot()
            self.commit()
        self._tell()

    def _evaluate(self) -> None:
        spent = self.status.actions
        if not self._schedule.evaluate_every or spent in self._scored:
            return
        self.commit()
        metrics = self._evaluation.evaluate(stream(self._schedule.seed, "evaluation", spent))
        score = Score(spent, self.status.demonstrations, {name: float(value) for name, value in metrics.items()})
        self._snapshot()
        self._writer.add_score(score)
        self.commit()
        self._scored.add(spent)
        self.status.evaluations.append(score)
        self._tell()

    def _snapshot(self) -> None:
        for table, component in self._recorded.items():
            self._writer.add_arrays(table, component.snapshot())
        self._snapped = time.monotonic()

    def _tell(self) -> None:
        if self._observer:
            self._observer(self.status)
