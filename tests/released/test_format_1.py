"""Runs and studies that released versions stored. Every later version must open them whole."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import autotelic
from autotelic.engine import plan_of
from autotelic.scenarios import wire
from autotelic_plugins.asktell import AskTell
from autotelic_plugins.studies import Study

HERE = Path(__file__).parent
# Trials, the sums of their actions and outcomes, episodes, demonstrations and arrays; and a goal to reach.
STORED = {
    "fishing": ((40, -38.30741885669252, 5.011918732801004, 8, 2, 8), ["--goal", "0.5,0.5"]),
    "rover": ((400, -49.17767594988226, 3081.189847020732, 8, 0, 28), ["--goal-index", 1]),
    "keyframe": ((40, -11.19143971838831, 10.914049426152847, 8, 0, 5), ["--goal", "0.3,0.3,0.1"]),
    "spaces": ((60, 32.86894261904429, 81.68599172833322, 12, 0, 15), ["--goal", "0.5,0.5"]),
    "gymnasium": ((10, -2.1932730137193843, -5.882516061887145, 1, 0, 5), ["--goal", "0.5,0.5"]),
}


def copied(name):
    return shutil.copytree(HERE / "stored" / f"format-1-{name}", name)


def contents(run):
    trials, arrays = run.trials(), sum(map(len, run.arrays().values()))
    sums = trials.actions.sum(), np.nansum(trials.outcomes)
    return len(trials), *sums, len(run.episodes()), len(run.demonstrations()), arrays


@pytest.mark.parametrize("name", STORED)
def test_a_stored_run_opens_reports_and_goes_on(cli, name):
    run, (expected, goal) = autotelic.Run(copied(name)), STORED[name]
    trials = run.trials()
    assert contents(run) == pytest.approx(expected)
    assert run.evaluations()[-1].actions == len(trials)
    for words in (["reach", *goal], ["export", "--to", "a.csv"], ["report"], ["resume", "--budget", len(trials) + 20]):
        result = cli(words[0], name, *words[1:])
        assert result.status == 0, result.err
    np.testing.assert_array_equal(run.trials().actions[:-20], trials.actions)


@pytest.mark.parametrize("name", ["keyframe", "spaces"])
def test_a_stored_skill_moves_as_it_did(name):
    """The model with a keyframe was started at qpos0, so it still must be."""
    run = autotelic.Run(copied(name))
    test, trials = run.arrays()["evaluation"], run.trials()
    if name == "keyframe":  # Its memory, `regression`, answers better today, so only its body is held.
        body = wire(plan_of(run, autotelic.Registry(), ["body"])).components["body"]
        np.testing.assert_allclose(body.perform(trials.actions, np.arange(len(trials))).outcomes, trials.outcomes)
    else:
        np.testing.assert_allclose(autotelic.Skill(run).reach(test["goals"]).outcomes, test["outcomes"], atol=1e-4)


def test_a_real_robots_run_goes_on():
    run, asked = autotelic.Run(copied("asktell")), []
    before = run.trials()
    assert contents(run) == pytest.approx((25, 8.070953417793376, 37.4157355232648, 5, 0, 5))
    assert autotelic.Skill(run).suggest([[1, 1]]).shape == (1, 2)
    scenario = HERE / "programs/stored-real.toml"
    with AskTell(scenario, run.folder, budget=30, settings={"run.evaluate_every": 20}) as loop:
        for question in loop:
            asked.append(question.test)
            loop.tell(question.action)
    assert asked == [False] * 5 + [True] * 3
    np.testing.assert_array_equal(run.trials().outcomes[:25], before.outcomes)
    assert [score.actions for score in run.evaluations()] == [20, 30]


def test_a_study_opens_and_reports(cli):
    runs = Study(copied("study")).runs()
    errors = {name: [run.evaluations()[-1].metrics["error"] for run in group] for name, group in runs.items()}
    assert errors == {
        "arm-random": [0.20179104543206647, 0.1765477218857837],
        "arm-goal-babbling": [0.19501433861103515, 0.2043162643241964],
    }
    assert contents(runs["arm-random"][1]) == pytest.approx((30, -0.043304524604609096, 14.000523573807863, 2, 0, 5))
    assert cli("report", "study").status == 0
    assert "0.1892" in Path("study/report/index.html").read_text(encoding="utf-8")
