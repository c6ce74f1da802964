"""The built-in components inherit the suites that outside authors can."""

import numpy as np
import pytest

from autotelic import ContractError, testing
from autotelic_plugins import bodies, evaluations, goal_spaces, memories, strategies, teachers


def box():
    return goal_spaces.BoxGoals(low=[-1, -1], high=[1, 1])


class OnTheArm:
    def make_body(self):
        return bodies.PlanarArm()


class TestArm(OnTheArm, testing.BodySuite):
    pass


class TestFishing(testing.BodySuite):
    def make_body(self):
        return bodies.Fishing()


class TestNearest(OnTheArm, testing.MemorySuite):
    make = memories.Nearest


class TestLocality(OnTheArm, testing.MemorySuite):
    make = memories.Locality


class TestRegression(OnTheArm, testing.MemorySuite):
    make = memories.Regression


class TestEdgeBabbling(OnTheArm, testing.StrategySuite):
    def make(self, body):
        return strategies.EdgeBabbling(memories.Regression(body))


class TestSgimD(testing.StrategySuite):
    make_body = bodies.Fishing

    def make(self, body):
        memory, goals = memories.Locality(body), goal_spaces.Regions(box())
        copy = strategies.Imitation(body, teachers.Repertoire(body), goals, memory)
        return strategies.SgimD(strategies.SaggRiac(goals, memory, batch=1), copy)


class TestRegions(OnTheArm, testing.GoalSpaceSuite):
    def make(self, body):
        return goal_spaces.Regions(box())


class TestRepertoire(testing.TeacherSuite):
    make_body, make = bodies.Fishing, teachers.Repertoire


class TestReach(OnTheArm, testing.EvaluationSuite):
    def make(self, body):
        memory = memories.Nearest(body)
        return evaluations.Reach(body, memory, test_goals="arm7-goals"), memory


def test_a_memory_that_always_answers_zeros_fails_its_suite():
    class Zeros(memories.Nearest):
        def suggest(self, goals):
            return np.zeros((len(goals), 7))

    class Suite(OnTheArm, testing.MemorySuite):
        make = Zeros

    with pytest.raises(ContractError, match='rule "learns"'):
        Suite().test_it_reaches_what_it_has_reached_before()


def test_a_strategy_is_tested_in_a_world_in_memory(tmp_path):
    memory = memories.Nearest(arm := bodies.PlanarArm())
    strategy = strategies.GoalBabbling(box(), memory, spread=1e-6, random_share=0, batch=3)
    world, goal = testing.world(arm, strategy), np.array([[0.5, 0.5]])
    [opening] = world.run(strategy).trials
    episode = world.run(strategy, goal)
    best = opening.actions[np.linalg.norm(opening.outcomes - goal, axis=1).argmin()]
    np.testing.assert_allclose(episode.trials[0].actions, [best] * 3, atol=1e-4)
    assert (episode.first_trial, episode.spent) == (3, 3)
    assert not any(tmp_path.iterdir())
