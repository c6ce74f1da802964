"""The goal memory of instant-replay learning."""

from collections import deque
from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from attrs import define, field, frozen
from scipy.spatial.distance import cdist

from autotelic import Array, InputError, Listening, Origin, Points, Recorded, Snapshot, Trials, parameter
from autotelic.scenarios import Description
from autotelic_plugins.instant_replay.changes import ChangeDetector
from autotelic_plugins.memories.nearest import Nearest


@frozen(eq=False)
class Discovery:
    """A goal, and how it came about."""

    trial: int
    outcome: Array
    replay: Array
    """(steps + 1, senses + motors), ending at the goal. Each row has senses, and the motors that led to them."""


@define
class GoalMemory(Nearest, Listening, Recorded):
    """Keep states of sharp sensory change as goals, each with an instant replay of the steps before it."""

    capacity: int = parameter(150, "How many goals are kept.", at_least=2, at_most=5000)
    steps: int = parameter(10, "Steps in a replay, and the fewest between two goals.", at_least=1, at_most=200)
    share: float = parameter(0.05, "The share of all changes that count as sharp.", above=0, at_most=1)
    renew: bool = parameter(False, "When full, let a goal in a new place replace the most crowded one.")
    found: list[Discovery] = field(init=False, factory=list)
    _stepped: bool = field(init=False)
    _inheriting: bool = field(init=False, default=False)
    _senses: int = field(init=False)
    _detector: ChangeDetector = field(init=False)
    _lately: deque[Array] = field(init=False)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        body = self.body if isinstance(self.body, Description) else Description.of(self.body)
        if not (body.stepped or body.sense_count):
            raise InputError("body: a goal memory needs a stream of senses, and this body has none.")
        self._stepped, self._senses = body.stepped, body.sense_count or len(body.rest)
        self._detector, self._lately = ChangeDetector(self.share), deque(maxlen=self.steps + 1)

    def add(self, trials: Trials) -> None:
        first, origins = len(self._actions), np.broadcast_to(trials.origin == Origin.INHERITED, len(trials))
        super().add(trials)
        for row in range(len(trials)):
            if origins[row] != self._inheriting:  # The run does not go on from where its warm start ended.
                self._inheriting = bool(origins[row])
                self._lately.clear()
            if len(self.found) == self.capacity and not self.renew:
                break
            if trials.stream is not None:
                self._watch_action(first + row, trials.stream[row])
            elif self._stepped:
                self._watch_step(first + row, np.append(trials.outcomes[row], trials.actions[row]))

    def discovered(self) -> Array:
        """The outcome at each goal, (goals, dimensions)."""
        return np.array([goal.outcome for goal in self.found]).reshape(-1, self._outcomes.array.shape[1])

    def experience(self) -> Array:
        """The senses and motors of every step so far, for a stepped body."""
        return np.hstack([self._outcomes.array, self._actions.array])

    def snapshot(self) -> Mapping[str, Array | Snapshot]:
        goals = self.discovered()
        return {
            "discovered": Points(goals, "discovered goal", goals=goals),
            "discovered_at": np.array([goal.trial for goal in self.found], dtype=float),
        }

    def _watch_step(self, trial: int, row: Array) -> None:
        """A stepped body's stream runs on from each trial to the next."""
        lately, senses = self._lately, slice(self._senses)
        if np.isnan(row[0]):
            lately.clear()
            return
        sharp = bool(lately) and self._detector.sharpness(lately[-1][senses], row[senses]) > 1
        lately.append(row)
        if sharp and len(lately) > self.steps and self._detector.went_somewhere(lately[0][senses], row[senses]):
            self._keep(trial, np.array(lately))
            lately.clear()
            lately.append(row)

    def _watch_action(self, trial: int, stream: Array) -> None:
        """An action that starts afresh offers its sharpest moment. A replay that would begin earlier waits at rest."""
        stream = stream[~np.isnan(stream[:, 0])]
        senses = stream[:, : self._senses]
        sharpness = [self._detector.sharpness(before, after) for before, after in pairwise(senses)]
        if max(sharpness, default=0) > 1 and not np.isnan(self._outcomes.array[trial, 0]):
            moment = int(np.argmax(sharpness)) + 1
            self._keep(trial, stream[np.maximum(np.arange(moment - self.steps, moment + 1), 0)])

    def _keep(self, trial: int, replay: Array) -> None:
        self.found.append(Discovery(trial, self._outcomes.array[trial].copy(), replay))
        if len(self.found) > self.capacity:
            outcomes = self.discovered()
            apart = np.sort(cdist(outcomes, outcomes), axis=1)
            del self.found[np.lexsort((apart[:, 2], apart[:, 1]))[0]]
