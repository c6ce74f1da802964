"""Tests to inherit, one suite for each interface. pytest collects a subclass whose name begins with Test.

>>> from autotelic_plugins.bodies import PlanarArm
>>> from autotelic_plugins.memories import Nearest
>>> class TestNearest(MemorySuite):
...     def make_body(self):
...         return PlanarArm()
...
...     def make(self, body):
...         return Nearest(body)
>>> TestNearest().test_nearest_is_nearest_however_trials_are_batched()
"""

from abc import ABC, abstractmethod

import numpy as np

from autotelic.api.abilities import Mimic
from autotelic.api.interfaces import Body, Evaluation, GoalSpace, Memory, Request, Strategy, Teacher, space_of
from autotelic.api.randomness import draw_seeds, random_stream
from autotelic.api.records import Trials
from autotelic.engine.feeding import feed
from autotelic.engine.outcomes import perform, roll_out
from autotelic.testing.rules import check_body, check_memory, require
from autotelic.testing.worlds import world


class _Suite(ABC):
    @abstractmethod
    def make_body(self) -> Body:
        """A fresh body to test on."""

    def _require(self, kept: object, rule: str, fault: str) -> None:
        require(kept, type(self).__name__, rule, fault)

    def _trials(self, body: Body, count: int) -> Trials:
        rng = random_stream(0, "suite")
        return perform(body, body.actions.sample(count, rng), draw_seeds(count, rng), len(body.rest))


class BodySuite(_Suite):
    """For a body. Define `make_body()`."""

    def test_an_outcome_depends_on_its_action_and_seed_alone(self) -> None:
        check_body(type(self).__name__, self.make_body(), 500)

    def test_actions_change_the_outcome(self) -> None:
        trials = self._trials(self.make_body(), 100)
        self._require(len(np.unique(trials.outcomes[~trials.missed], axis=0)) > 1, "learns", "all outcomes are alike")

    def test_the_fitted_action_of_a_trajectory_moves_like_it(self) -> None:
        body: object = self.make_body()
        if isinstance(body, Mimic):
            shown = body.trajectory(body.actions.sample(1, random_stream(0, "suite"))[0])
            again = body.trajectory(body.fit(shown)).positions
            self._require(
                np.allclose(again, shown.positions, 0, 1e-3 * np.ptp(again)), "shape", "fit loses the movement"
            )


class MemorySuite(_Suite):
    """For a memory. Define `make_body()` and `make(body)`."""

    @abstractmethod
    def make(self, body: Body) -> Memory:
        """A fresh, empty memory."""

    def test_nearest_is_nearest_however_trials_are_batched(self) -> None:
        body = self.make_body()
        check_memory(type(self).__name__, body, [self.make(body)], [self.make(body)])

    def test_it_answers_before_any_trial(self) -> None:
        memory = self.make(body := self.make_body())
        goal = space_of(body, memory).rest[None]
        self._require(body.actions.contains(memory.suggest(goal.copy())).all(), "bounds", "an empty memory's answer")
        self._require(not memory.nearest(goal.copy(), 1).indices.size, "nearest", "an empty memory has neighbours")

    def test_it_reaches_what_it_has_reached_before(self) -> None:
        memory = self.make(body := self.make_body())
        trials, space = self._trials(body, 300), space_of(body, memory)
        feed(trials, [memory])
        goals = space.of(trials[~trials.missed])
        error = roll_out(body, memory, goals, random_stream(0, "suite")).errors.mean()
        self._require(
            error < space.distance(goals, goals[::-1]).mean() / 2, "learns", "its answers are little better than chance"
        )


class StrategySuite(_Suite):
    """For a strategy. Define `make_body()` and `make(body)`."""

    @abstractmethod
    def make(self, body: Body) -> Strategy:
        """A fresh strategy, with fresh components in its fields."""

    def test_every_episode_spends_and_a_seed_decides_the_actions(self) -> None:
        first, again, other = map(self._actions, (0, 0, 1))
        self._require(np.array_equal(first, again), "seed", "two runs with one seed differ")
        self._require(not np.array_equal(first, other), "seed", "two seeds give the same actions")

    def _actions(self, seed: int) -> np.ndarray:
        strategy = self.make(body := self.make_body())
        own = world(body, strategy, seed=seed)
        episodes = [own.run(strategy) for _ in range(10)]
        self._require(all(episode.spent for episode in episodes), "idle", "an episode spends no action")
        return np.vstack([trials.actions for episode in episodes for trials in episode.trials])


class GoalSpaceSuite(_Suite):
    """For a goal space. Define `make_body()` and `make(body)`."""

    @abstractmethod
    def make(self, body: Body) -> GoalSpace:
        """A fresh goal space."""

    def test_goals_are_finite_and_follow_from_the_seed_also_after_updates(self) -> None:
        spaces = [self.make(self.make_body()) for _ in range(2)]
        for step in range(5):
            goals, again = (space.sample(50, random_stream(step, "suite")) for space in spaces)
            self._require(goals.shape == (50, spaces[0].dimensions), "shape", f"sample gives {goals.shape}")
            self._require(np.isfinite(goals).all(), "finite", "sample gives NaN or infinity")
            self._require(np.array_equal(goals, again), "seed", "one seed gives different goals")
            for space in spaces:
                space.update(goals.copy(), -random_stream(step, "competence").random(50))


class TeacherSuite(_Suite):
    """For a teacher. Define `make_body()` and `make(body)`."""

    @abstractmethod
    def make(self, body: Body) -> Teacher:
        """A fresh teacher."""

    def test_an_answer_does_not_depend_on_earlier_requests(self) -> None:
        body = self.make_body()
        trials, practised = self._trials(body, 20), self.make(body)
        explored = trials.outcomes[~trials.missed]
        for count in range(0, len(explored), 5):
            request = Request(explored[:count])
            shown, fresh = (t.demonstrate(request, random_stream(count, "suite")) for t in (practised, self.make(body)))
            outcomes = [None if one is None else one.outcome.tolist() for one in (shown, fresh)]
            self._require(outcomes[0] == outcomes[1], "resume", "a fresh teacher answers otherwise")
            self._require(
                not shown or shown.outcome.shape == body.rest.shape, "shape", "its outcome is not like `rest`"
            )


class EvaluationSuite(_Suite):
    """For an evaluation. Define `make_body()` and `make(body)`."""

    @abstractmethod
    def make(self, body: Body) -> tuple[Evaluation, Memory]:
        """A fresh evaluation, and the empty memory that it tests."""

    def test_it_repeats_and_its_metrics_follow_what_is_learned(self) -> None:
        evaluation, memory = self.make(body := self.make_body())
        before = dict(evaluation.evaluate(random_stream(0, "suite")))
        feed(self._trials(body, 300), [memory], [evaluation])
        after, again = (dict(evaluation.evaluate(random_stream(0, "suite"))) for _ in range(2))
        self._require(repr(after) == repr(again), "sealed", "a second test gives other metrics")
        self._require(repr(after) != repr(before), "learns", "its metrics are the same after 300 trials")
