"""The bookkeeping behind the world: budget, storage, evaluations and replay."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from attrs import define, evolve

from autotelic.abilities import Recorded, Stepped
from autotelic.arrays import Array, Rows, sealed
from autotelic.errors import ContractError
from autotelic.interfaces import Body, Evaluation, Memory, Teacher
from autotelic.records import Demonstration, Episode, Request, Score, Trajectory, Trials
from autotelic.runs import Run
from autotelic.store import Writer
from autotelic.streams import draw_seeds, stream
from autotelic.wiring import Wiring

SNAPSHOT_SECONDS = 1.0


class BudgetSpent(BaseException):
    """Ends the last episode. It is no Exception, so that a strategy's own error handling lets it pass."""


class ReplayDiffers(BaseException):
    """Ends an episode that does not do what the stored run did."""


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

    def __init__(self, wiring: Wiring, run: Run, writer: Writer, observer: Observer | None, batch: int) -> None:
        self._schedule, self._writer, self._observer, self._batch = wiring.plan.schedule, writer, observer, batch
        self._body: Body = wiring.components["body"]
        self._evaluation: Evaluation = wiring.components["evaluation"]
        self._memories, self._recorded = list(wiring.having(Memory).values()), wiring.having(Recorded)
        self._past, self._past_requests, self._facts = run.history(), run.requests(), run.facts()
        self._width = len(self._body.rest)
        self._explored = Rows(self._width)
        self._noise = int(draw_seeds(1, stream(self._schedule.seed, "noise"))[0])
        self._started = self._snapped = time.monotonic()
        self._requests = self._missed = self._diverged = self.trials = 0
        self.status = Status(run.folder, self._schedule.budget, run.evaluations(), replaying=len(self._past.trials) > 0)
        self._scored = {score.actions for score in self.status.evaluations}
        if isinstance(self._body, Stepped) and self._past.trials.states is not None:
            self._body.place(self._past.trials.states[-1])
        self._tell()

    def spend(self, actions: Array, goals: Array | None, episodes: list[Episode], seen: Array | None = None) -> Trials:
        """Perform `actions` or, if their outcomes were only `seen`, note them as observed."""
        parts, done = [], 0
        while done < len(actions):
            stored = len(self._past.trials) - self.trials
            rows = slice(done, done + min(self._room(), stored if stored > 0 else self._batch))
            if self.status.replaying:
                trials = self._past.trials[self.trials : self.trials + len(actions[rows])]
                if not np.array_equal(trials.actions, actions[rows]):
                    raise ReplayDiffers
            elif self._behind:
                raise ReplayDiffers
            else:
                trials = self._perform(actions[rows]) if seen is None else Trials(actions[rows], seen[rows])
                self.keep(episodes)
                aims = None if goals is None else goals[rows]
                self._writer.add_trials(
                    self.trials, self.status.actions, episodes[-1].number, trials, aims, seen is not None
                )
            parts.append(self._learn(trials))
            done += len(trials)
            self._pass(len(trials))
        return Trials.join(parts)

    def wait(self, count: int) -> None:
        while count > 0:
            step = min(count, self._room())
            self._pass(step)
            count -= step

    def ask(
        self, teacher: Teacher, table: str, goal: Array | None, movement: Trajectory | None, episodes: list[Episode]
    ) -> Demonstration | None:
        self._room()
        if self._requests < len(self._past_requests):
            asked = self._past_requests[self._requests]
            if (asked.time, asked.teacher) != (self.status.actions, table):
                raise ReplayDiffers
            shown = asked.demonstration
        elif self.status.replaying:
            raise ReplayDiffers
        else:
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
        self._count_request(shown)
        self.commit()
        return shown

    def keep(self, episodes: list[Episode]) -> None:
        """Store these episodes as they will stand at the next commit."""
        if not self.status.replaying:
            for episode in episodes:
                self._writer.add_episode(episode)

    def catch_up(self) -> int:
        """Give up the replay: take in the rest of the stored run as it is. Returns the next free episode number."""
        logging.getLogger("autotelic").warning(
            f"The replay differs from the stored run after {self.status.actions:,} actions: the code or its numerics "
            "have changed, or a plugin is not repeatable. The run goes on from the stored trials."
        )
        note = {"differs_at": self.status.actions, "resumed_at": self._facts["actions"]}
        self._writer.facts["inexact_resumes"] = [*self._facts["inexact_resumes"], note]
        if self.status.replaying:
            self._learn(self._past.trials[self.trials :])
        for asked in self._past_requests[self._requests :]:
            self._count_request(asked.demonstration)
        self.status.actions = max([self._facts["actions"], *(self._past.times[-1:] + 1).tolist()])
        return 1 + max([-1, *self._past.episodes[-1:].tolist(), *(asked.episode for asked in self._past_requests[-1:])])

    def finish(self) -> None:
        if self._behind:
            self.catch_up()
        self._evaluate()
        self._snapshot()
        self._writer.facts["finished"] = True

    def commit(self) -> None:
        if self._behind:
            return
        seconds = round(self._facts["seconds"] + time.monotonic() - self._started, 3)
        self._writer.facts.update(
            actions=self.status.actions, demonstrations=self.status.demonstrations, seconds=seconds
        )
        self._writer.facts.update(trials=self.trials, missed=self._missed, diverged=self._diverged)
        self._writer.commit()

    @property
    def _behind(self) -> bool:
        return self.status.replaying or self._requests < len(self._past_requests)

    def _room(self) -> int:
        """Actions until the next evaluation or the end. A due evaluation waits until here, when the learner is idle."""
        spent, every = self.status.actions, self._schedule.evaluate_every or self._schedule.budget
        if spent >= self._schedule.budget:
            raise BudgetSpent
        if spent and spent % every == 0:
            self._evaluate()
        return min(every - spent % every, self._schedule.budget - spent)

    def _perform(self, actions: Array) -> Trials:
        trials = self._body.perform(actions, self._noise + np.arange(self.trials, self.trials + len(actions)))
        outcomes = np.array(trials.outcomes, dtype=float)
        if outcomes.shape != (len(actions), self._width):
            raise ContractError(
                f"[body] gave outcomes of shape {outcomes.shape}, not {len(actions), self._width}: "
                "one row per action, as wide as `rest`."
            )
        if not np.isfinite(outcomes).all():
            outcomes[~np.isfinite(outcomes).all(axis=1)] = np.nan
        return evolve(trials, actions=actions, outcomes=sealed(outcomes))

    def _learn(self, trials: Trials) -> Trials:
        self._evaluation.observe(trials)
        trials = trials.without_states()
        for memory in self._memories:
            memory.add(trials)
        reached = trials.outcomes[~trials.missed]
        self._explored.extend(reached)
        self._missed += len(trials) - len(reached)
        self._diverged += 0 if trials.diverged is None else int(np.count_nonzero(trials.diverged))
        self.trials += len(trials)
        self.status.replaying = self.trials < len(self._past.trials)
        return trials

    def _count_request(self, shown: Demonstration | None) -> None:
        self._requests += 1
        if shown is not None:
            self.status.demonstrations += 1
            self._explored.extend(shown.outcome[None])

    def _pass(self, actions: int) -> None:
        self.status.actions += actions
        if self._writer.due and not self.status.replaying:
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
