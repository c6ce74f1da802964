"""Runs, a study and a skill that 0.2.0 stored. Every later version must open them whole, and go on with them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import autotelic
from autotelic import AskTell, Run, Skill, Study

HERE = Path(__file__).parent
# Trials, the sums of their actions and outcomes, episodes, demonstrations and arrays.
STORED = {
    "warm": (60, -15.715149034006611, 25.074711134108373, 2, 0, 4),
    "contexts": (30, -3.016268620636195, 12.002834821321864, 6, 0, 6),
    "pictures": (40, 18.965587313649017, 62.04496325569956, 4, 0, 0),
    "changing": (40, -16.680391136902486, 16.807822985264046, 4, 0, 4),
    "rover": (400, -49.17767594988226, 3081.189847020732, 8, 0, 30),
    "taught": (20, 4.66498464207089, 10.724474307028924, 4, 4, 4),
    "urdf": (60, 14.54019003749015, 22.214598521265042, 12, 0, 0),
    "pose": (30, 7.085205316786313, 38.189824363263895, 6, 0, 0),
}
REACHED = [0.4468285511556986, -0.2698116011309328, 0.27025294350001905]
"""By the arm of "urdf", from which the skill was saved."""


def copied(name):
    return Run(shutil.copytree(HERE / "stored" / f"format-2-{name}", name))


def contents(run):
    trials = run.trials()
    sums = trials.actions.sum(), np.nansum(trials.outcomes)
    return len(trials), *sums, len(run.episodes()), len(run.demonstrations()), sum(map(len, run.arrays().values()))


@pytest.mark.parametrize("name", STORED)
def test_a_stored_run_opens_and_goes_on(name):
    run = copied(name)
    before = run.trials()
    assert contents(run) == pytest.approx(STORED[name])
    skill = Skill(run)
    assert skill.body.actions.contains(skill.memory.suggest(skill.space.rest[None])).all()
    autotelic.export(run, "trials.npz")
    autotelic.resume(run.folder, budget=run.summary()["budget"] + 10)
    for column, rows in before.columns().items():
        np.testing.assert_array_equal(run.trials().columns()[column][:-10], rows)


@pytest.mark.parametrize("name", ["changing", "taught"])
def test_a_papers_learner_goes_on_exactly(name):
    assert autotelic.resume(copied(name).folder, budget=50).summary()["inexact_resumes"] == []


def test_what_only_format_2_holds_is_there():
    assert copied("warm").history().inherited.sum() == 40
    assert copied("contexts").trials().contexts.shape == (30, 2)
    assert copied("pictures").trials().observations.shape == (40, 64, 64, 3)
    assert copied("changing").changes() == {"slip": 20}
    assert Skill(copied("rover")).reach(np.zeros(19)).outcomes.shape == (1, 19)


def test_a_pose_keeps_the_distance_that_it_was_learned_by():
    run = autotelic.resume(copied("pose").folder, budget=35)
    autotelic.resume(run.folder, budget=40)
    space = Skill(run).space
    turned = space.rest + np.array([0, 0, 0, np.cos(0.05) - 1, 0, 0, np.sin(0.05)])
    assert space.distance(turned, space.rest) == pytest.approx(0.1, rel=1e-3)


def test_a_corrected_real_run_goes_on():
    run = copied("asktell")
    before = run.trials()
    assert contents(run) == pytest.approx((25, 9.607018266903792, 36.58467810435449, 6, 0, 0))
    with AskTell(HERE / "programs/stored-real-2.toml", run.folder, budget=30, tests=False) as loop:
        assert [(question.trial, loop.tell(question.action))[0] for question in loop] == [25, 26, 27, 28, 29]
    np.testing.assert_array_equal(run.trials().outcomes[:25], before.outcomes)
    assert np.abs(before.outcomes).max() < 2


def test_a_study_opens_and_reports(cli):
    study = Study(shutil.copytree(HERE / "stored/format-2-study", "study"))
    errors = {name: [run.evaluations()[-1].metrics["error"] for run in runs] for name, runs in study.runs().items()}
    assert errors == {
        "arm-random": [0.20179104543206647, 0.1765477218857837],
        "arm-best": [0.17186445063352018, 0.26076132180369876],
    }
    assert "0.2163" in cli("compare", "study").out


def test_a_saved_skill_answers_and_moves_as_it_did():
    skill = Skill.load(HERE / "stored/format-2-skill.npz")
    expected = [-0.19401881444722857, 0.7571305046175718, 0.19162305235431298]
    np.testing.assert_allclose(skill.suggest(REACHED), [expected], atol=1e-6)
    movement = skill.trajectory(REACHED)
    assert movement.times[-1] == pytest.approx(1.13)
    np.testing.assert_allclose(movement.positions[-1], np.multiply(expected, [2.8, 1.5, 2.4]), atol=1e-5)
