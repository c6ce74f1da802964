"""Answers a learner: from the stored run for as long as that lasts, and from the source after that."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
from attrs import evolve

from autotelic.api.arrays import Array, Rows
from autotelic.api.interfaces import Anatomy, Evaluation, Memory, Request
from autotelic.api.randomness import random_stream
from autotelic.api.records import Demonstration, Episode, Origin, Trajectory, Trials
from autotelic.api.spaces import Space
from autotelic.engine.clock import Clock
from autotelic.engine.feeding import feed
from autotelic.engine.outcomes import BATCH, readable
from autotelic.engine.recorder import Recorder
from autotelic.engine.replay import Replay
from autotelic.engine.seeds import Streams
from autotelic.engine.sources import Source

_SAME_DRAW = 1e-4
"""Actions this near each other, as a share of their range, come from the same random numbers."""


class Loop:
    """Spends the budget in batches, and feeds each to the memories. `batch` is the most trials in one.

    `tests` has the evaluation of each stage of the body.
    """

    def __init__(
        self,
        body: Anatomy,
        components: Mapping[str, Any],
        streams: Streams,
        clock: Clock,
        source: Source,
        replay: Replay,
        recorder: Recorder,
        tests: Sequence[Evaluation] = (),
        batch: int = BATCH,
    ) -> None:
        self.body, self.clock, self.recorder = body, clock, recorder
        self._seeds, self._source, self._replay, self._batch = streams, source, replay, batch
        self._memories = [component for component in components.values() if isinstance(component, Memory)]
        self._tests = tests
        self._explored = Rows(len(body.rest))
        self._requests = 0
        self._declined_at: int | None = None
        self.trials = 0
        self.withheld = 0
        """The trials that cost no budget, since they would have harmed a real robot."""
        self.numbers = count()
        """Of the episodes."""
        self.streams = {table: streams.for_learning("component", table) for table in components}
        self.inherited = self._inherit()

    @property
    def attempts(self) -> int:
        """The actions that the learner has spent, as it sees them. It cannot tell a withheld one from any miss."""
        return self.clock.now + self.withheld

    def contexts(self, count: int) -> Array:
        if not self.body.context_names:
            return np.empty((count, 0))
        self._room()
        stages = [self.clock.stage(ahead) for ahead in range(count)]
        return self._source.contexts(self.trials, stages)

    def spend(
        self, actions: Array, goals: Array | None, space: str | None, episodes: list[Episode], seen: Array | None = None
    ) -> Trials:
        """Perform `actions` or, if their outcomes were only `seen`, note them as watched.

        The memories get the same batches whether these are stored, new, or some of each.
        """
        parts, done, replay, clock = [], 0, self._replay, self.clock
        while done < len(actions):
            if (idle := replay.time - clock.now) > 0:
                replay.differs(clock.now, trial=replay.trials - 1)
                self._pass(idle)
            stop = min(done + min(self._room(), self._batch), len(actions))
            pieces = [self._replayed(actions[done:stop], episodes)] if replay.going else []
            stored = len(pieces[0]) if pieces else 0
            if done + stored < stop and not replay.going and replay.time <= clock.now + stored:
                rows, first = slice(done + stored, stop), self.trials + stored
                new = (
                    self._source.perform(first, actions[rows], clock.stage())
                    if seen is None
                    else self._watched(actions[rows], seen[rows])
                )
                self._cross(first + len(new), self._requests, episodes)
                self.recorder.episodes(episodes)
                aims = None if goals is None else goals[rows]
                self.recorder.trials(first, clock.now + stored, episodes[-1].number, new, aims, space)
                pieces.append(new)
            parts.append(self._learn(Trials.join(pieces)))
            done += len(parts[-1])
            self._pass(parts[-1].cost)
        return Trials.join(parts)

    def wait(self, actions: int) -> None:
        replay = self._replay
        while actions > 0:
            step = min(actions, self._room())
            while replay.going and (left := self.clock.now + step - replay.time) > 0:  # It did not wait here before.
                replay.differs(self.clock.now, trial=replay.trials)
                self._learn(self._stored(left))
            self._pass(step)
            actions -= step

    def ask(
        self, teacher: str, goal: Array | None, movement: Trajectory | None, space: Space, episodes: list[Episode]
    ) -> Demonstration | None:
        self._room()
        asked = self._replay.answer(teacher, self.clock.now)
        if not asked and self._replay.going:
            if self._declined_at == self.clock.now:  # A learner that insists would never get past this point.
                self.wait(1)
            self._declined_at = self.clock.now
            return None
        self._cross(self.trials, self._requests + 1, episodes)
        if asked:
            shown = asked.demonstration
        else:
            self.recorder.commit()  # A person may take their time.
            explored = self._explored.array
            explored.flags.writeable = False
            shown = self._source.demonstrate(self._requests, teacher, Request(explored, goal, movement, space))
            self.recorder.episodes(episodes)
            self.recorder.request(self._requests, episodes[-1].number, teacher, goal, shown)
        self._requests += 1
        if shown is not None:
            self._explored.extend(shown.outcome[None])
        self.recorder.commit()
        return shown

    def evaluate(self) -> None:
        if self.clock.evaluate_every and self._tests:
            evaluation = self._tests[self.clock.stage()]
            seed = self._seeds.seed
            self.recorder.evaluate(lambda: evaluation.evaluate(random_stream(seed, "evaluation", self.clock.now)))

    def _room(self) -> int:
        """A due evaluation waits until here, so that work after an episode's last action is part of what is tested."""
        room = self.clock.room()
        if self.clock.evaluation_due:
            self.evaluate()
        return room

    def _inherit(self) -> Trials | None:
        if not (trials := self._replay.inherited):
            return None
        return self._learn(evolve(trials, outcomes=readable(trials.outcomes, self.body)))

    def _pass(self, actions: int) -> None:
        self.clock.now += actions
        self.recorder.time_passed()

    def _learn(self, trials: Trials) -> Trials:
        seen = feed(trials, self._memories, self._tests, self.body.hides_outcomes)
        reached = trials.outcomes[~trials.missed] if np.count_nonzero(np.isnan(trials.outcomes)) else trials.outcomes
        if self._source.teaches:
            self._explored.extend(reached)
        self.recorder.batch(self.trials, trials, len(trials) - len(reached))
        self.trials += len(trials)
        self.withheld += len(trials) - trials.cost
        return seen

    def _watched(self, actions: Array, outcomes: Array) -> Trials:
        return Trials(actions, readable(outcomes, self.body), origin=np.full(len(actions), Origin.WATCHED, np.int8))

    def _stored(self, count: int) -> Trials:
        trials = self._replay.take(count)
        return evolve(trials, outcomes=readable(trials.outcomes, self.body))

    def _replayed(self, actions: Array, episodes: list[Episode]) -> Trials:
        """The next stored trials, in the place of the first of `actions`."""
        trials = self._stored(len(actions))
        actions = actions[: len(trials)]
        apart = self._replay.compare(trials, actions, self.clock.now)
        if apart is not None and (apart > _SAME_DRAW * self.body.actions.span).any():
            # The streams are no longer where they were, and might give numbers again that the stored run has used.
            for table, rng in self.streams.items():
                rng.bit_generator.state = self._seeds.for_learning("component", table, self.trials).bit_generator.state
        self._cross(self._replay.trials, self._requests, episodes)
        self._replay.compare_episode(episodes[-1].number, self.clock.now)
        return trials

    def _cross(self, trials: int, requests: int, episodes: list[Episode]) -> None:
        """Before a seam the learner's episodes are not the stored ones, so those under way get new numbers at it."""
        if (number := self._replay.cross(trials, requests)) is not None:
            self.numbers, parent = count(number), None
            for episode in episodes:
                episode.number, episode.parent = next(self.numbers), parent
                parent = episode.number
