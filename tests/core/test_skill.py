import shutil
import subprocess
import sys

import numpy as np
import pytest

import autotelic
from autotelic import InputError, Skill
from autotelic_plugins.bodies import Fishing, PlanarArm

OFF = {"run.evaluate_every": 0}
GOALS = np.random.default_rng(0).uniform(-0.7, 0.7, (20, 2))


def within_two_deviations(skill, body, actions):
    new, predicted = body.perform(actions, np.arange(len(actions))), skill.predict(actions)
    errors = (new.outcomes - predicted.outcomes)[~new.missed]
    return np.linalg.norm(errors, axis=1).mean(), (np.abs(errors) <= 2 * predicted.deviations[~new.missed]).mean()


@pytest.mark.parametrize(
    ("scenario", "body", "largest"), [("arm-goal-babbling", PlanarArm(), 0.002), ("fishing-sgim-d", Fishing(), 0.15)]
)
def test_predictions_are_near_and_know_their_error(scenario, body, largest):
    run, rng = autotelic.run(scenario, budget=1000, settings=OFF), np.random.default_rng(0)
    actions = body.actions.perturb(rng.choice(run.trials().actions, 400), 0.01, rng)
    error, share = within_two_deviations(Skill(run), body, actions)
    assert error < largest
    assert 0.9 < share < 0.985


def test_a_saved_skill_answers_alike_without_its_run_or_mujoco():
    run = autotelic.run("fishing-best", budget=150, settings=OFF | {"spaces.outcome.weights": [1, 2]})
    skill = Skill(run)
    actions, tried = skill.suggest(GOALS), skill.reach(GOALS)
    np.savez("expected.npz", goals=GOALS, actions=actions, outcomes=skill.predict(actions).outcomes)
    skill.save("skill.npz")
    shutil.rmtree(run.folder)
    code = """
import sys, autotelic, numpy as np
skill, expected = autotelic.Skill.load("skill.npz"), np.load("expected.npz")
assert (skill.suggest(expected["goals"]) == expected["actions"]).all()
assert (skill.predict(expected["actions"]).outcomes == expected["outcomes"]).all()
assert "mujoco" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    loaded = Skill.load("skill.npz")
    np.testing.assert_array_equal(loaded.reach(GOALS, Fishing()).errors, tried.errors)
    loaded.save("skill.npz")
    np.testing.assert_array_equal(Skill.load("skill.npz").suggest(GOALS), actions)
    with pytest.raises(InputError, match="has no body"):
        loaded.reach(GOALS)
    for call in (skill.save, Skill.load):
        with pytest.raises(InputError, match="not a saved skill"):
            call("expected.npz")


def test_trained_networks_are_saved_too():
    settings = OFF | {"strategy.train_at": [900], "networks.updates": 50, "networks.controls": False}
    run = autotelic.run("rover-learned", budget=1000, settings=settings)
    Skill(run).save("rover.npz")
    goals = run.arrays()["memory"]["discovered"]
    assert Skill(run).suggest(goals).any()
    np.testing.assert_array_equal(Skill.load("rover.npz").suggest(goals), Skill(run).suggest(goals))


class Silent(autotelic.Evaluation):
    def evaluate(self, rng):
        return {"nothing": 0.0}


class Own(PlanarArm):
    pass


def test_a_skill_needs_neither_the_evaluation_nor_the_bodys_plugin():
    settings = {"evaluation.use": "silent", "body.use": "own"}
    run = autotelic.run("arm-goal-babbling", budget=100, settings=settings, plugins=[Silent, Own])
    trials = run.trials()
    np.testing.assert_array_equal(Skill(run).suggest(trials.outcomes), trials.actions)
    assert Skill(run, [Own]).reach(trials.outcomes).errors.max() < 1e-12
    with pytest.raises(InputError, match="no memory"):
        Skill(autotelic.run("arm-random", budget=5, settings={"evaluation.use": "silent"}, plugins=[Silent]))
