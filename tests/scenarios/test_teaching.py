"""A teacher helps the recommended learner, and chooses by the distance that the learner goes by."""

import numpy as np
import pytest
from attrs import define

import autotelic
from autotelic import Body, Box, Demonstration, Mimic, Skill, Teacher, Trajectory, Trials


@define
class Latch(Body, Mimic):
    """Moves only if six numbers are right, as one random action in 60 million has them."""

    actions, rest, joint_count = Box.unit(8), np.zeros(2), 8

    def perform(self, actions, seeds):
        opened = (np.abs(actions[:, :6] - 0.4) < 0.05).all(axis=1, keepdims=True)
        return Trials(actions, np.where(opened, actions[:, 6:] + [2, 0], 0))

    def fit(self, trajectory):
        return trajectory.positions[-1]

    def trajectory(self, action):
        return Trajectory([0, 1], [0 * action, action])


@define
class Opener(Teacher):
    """Shows only the middle hundredth of what can be reached."""

    body: Mimic

    def demonstrate(self, request, rng):
        action = np.r_[[0.4] * 6, rng.uniform(-0.1, 0.1, 2)]
        return Demonstration(self.body.trajectory(action), action[6:] + np.array([2, 0]))


@pytest.mark.parametrize("chooser", [{}, {"strategy.use": "sgim-d", "copy.use": "imitation", "strategy.cap": 10}])
def test_a_body_that_moves_only_when_shown_how_is_explored_far_beyond_what_was_shown(chooser):
    settings = {"body.use": "latch", "teacher.use": "opener", "run.evaluate_every": 0} | chooser
    run = autotelic.run("recommended", budget=1000, settings=settings, plugins=[Latch, Opener])
    goals = np.random.default_rng(0).uniform([1, -1], [3, 1], (100, 2))
    errors = np.linalg.norm(Latch().perform(Skill(run).suggest(goals), None).outcomes - goals, axis=1)
    assert (errors.mean() < 0.08, errors.max() < 0.25) == (True, True)  # What was shown gives 0.7 and 1.3.
    assert run.summary()["demonstrations"] <= 48
    shown = run.demonstrations()[0].trajectory.positions[-1]
    assert (run.trials().actions == shown).all(axis=1).any()


def test_a_teacher_shows_what_is_nearest_by_the_spaces_own_distance(write):
    rows = ["demonstration,time,joint_0,x,y", "a,0,0,,", "a,1,.2,0.98,0.208", "b,0,0,,", "b,1,.9,0.622,0.783"]
    settings = {"body.joints": 1, "strategy.use": "imitation", "strategy.request": "goal", "run.evaluate_every": 0}
    settings |= {"teacher.use": "repertoire", "teacher.demonstrations": write("shown.csv", "\n".join(rows))}
    settings |= {"goals.low": [0.62, 0.2], "goals.high": [0.63, 0.21]}
    for weights, nearest in (([1, 1], 0.98), ([1, 0.01], 0.622)):
        run = autotelic.run("arm-goal-babbling", budget=5, settings=settings | {"spaces.outcome.weights": weights})
        assert run.demonstrations()[0].outcome[0] == nearest
