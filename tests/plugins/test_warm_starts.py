"""Runs that start from other runs, skills and files."""

import json
from pathlib import Path

import numpy as np
import pytest

import autotelic
from autotelic import AskTell, InputError, Origin, Run, Skill
from autotelic_plugins.bodies import PlanarArm

OFF = {"run.evaluate_every": 0}


@pytest.fixture
def source():
    return autotelic.run("arm-random", budget=200, settings=OFF, out="source")


def inherited(run):
    history = run.history()
    return history.trials[history.inherited]


def real(**values):
    body = {"use": "external", "joints": ["a", "b"], "low": [-1, -2], "high": [1, 2], "start": [0, 0], "at_rest": [0]}
    return {f"body.{key}": value for key, value in (body | values).items()}


def test_inherited_trials_are_free_marked_tested_at_once_and_kept(source, cli, same):
    result = cli("run", "arm-goal-babbling", "--from", "source", "--budget", 30, "--out", "warm", "--json")
    summary, warm = json.loads(result.out), Run("warm")
    assert (summary["actions"], summary["inherited"]) == (30, 200)
    assert warm.trials().origin.tolist() == [Origin.INHERITED] * 200 + [Origin.PRACTISED] * 30
    alone = autotelic.run("arm-random", budget=200).evaluations()[-1].metrics
    assert (warm.evaluations()[0].actions, warm.evaluations()[0].metrics) == (0, alone)
    straight = autotelic.run("arm-goal-babbling", budget=60, start_from=source)
    source.folder.rename("gone")
    same(straight, autotelic.resume("warm", budget=60))
    same(straight, autotelic.run("warm/scenario.toml"))
    assert warm.trial_table()["strategy"][[0, -1]].tolist() == ["inherited", "goal-babbling"]
    assert cli("report", "warm").status == 0


@pytest.mark.parametrize("file", ["trials.csv", "trials.npz", "skill.npz"])
def test_a_file_gives_what_its_run_gives(source, file):
    Skill(source).save(file) if "skill" in file else autotelic.export(source, file)
    found = inherited(autotelic.create("arm-random", start_from=[file, source]))
    np.testing.assert_array_equal(found.actions, np.tile(source.trials().actions, (2, 1)))
    np.testing.assert_array_equal(found.outcomes, np.tile(source.trials().outcomes, (2, 1)))


def test_a_typed_file_is_read_by_its_headings(write):
    text = "My trials\nY;Action 2;X;Action 1;Observed\n0,5;0,2;0,25;0,1;0\n\n;0,4;;0,3;0\n1;1;1;1;1\n"
    found = inherited(autotelic.create("arm-best", settings={"body.joints": 2}, start_from=write("a.csv", text)))
    np.testing.assert_array_equal(found.actions, [[0.1, 0.2], [0.3, 0.4]])
    np.testing.assert_array_equal(found.outcomes, [[0.25, 0.5], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("scenario", "name", "content", "cause"),
    [
        ("fishing-random", "source", None, "each action has 7 numbers, and the body's 25"),
        ("mounted-arm", "source", None, "each context has 0 numbers, and the body's 3"),
        ("arm-random", "nowhere", None, "no run or file"),
        ("arm-random", "a.txt", "1", "ends in .csv, .npz"),
        ("arm-random", "a.npz", "1", "not an NPZ file"),
        ("arm-random", "a.csv", "action_0,x,y\n1,2,3", "1 action columns, and the body 7"),
        ("arm-random", "a.npz", {"actions": np.zeros((2, 7))}, "needs the arrays"),
        ("arm-random", "a.npz", {"actions": np.zeros((2, 7)), "outcomes": np.zeros((3, 2))}, "2 and 3 rows"),
        ("arm-random", "a.npz", {"actions": np.full((2, 7), 60), "outcomes": np.zeros((2, 2))}, "other units"),
        ("arm-random", "a.npz", {"actions": np.full((2, 7), np.nan), "outcomes": np.zeros((2, 2))}, "not finite"),
    ],
)
def test_a_source_that_does_not_fit_is_refused_with_the_cause(source, write, scenario, name, content, cause):
    if content:
        np.savez(name, **content) if isinstance(content, dict) else write(name, content)
    with pytest.raises(InputError, match=cause):
        autotelic.run(scenario, start_from=name, out="new")
    assert not Path("new").exists()


@pytest.mark.parametrize(("outcome", "cause"), [("puck.xz", "are x, y, and the body's x, z"), ("paddle.xy", "puck.xy")])
def test_another_outcome_of_the_same_size_is_refused(outcome, cause):
    with pytest.raises(InputError, match=cause):
        autotelic.create(
            "push", settings={"body.outcome": outcome}, start_from=autotelic.run("push", budget=2, settings=OFF)
        )


def test_a_real_robot_takes_over_commands_in_its_own_order_units_and_tighter_bounds():
    def drive(loop):
        for question in loop:
            pose = dict(zip(question.trajectory().joints, question.trajectory().positions[-1], strict=True))
            loop.tell([pose["a"] + 10 * pose["b"]])
        return loop.run

    first = drive(AskTell("recommended", "first", budget=40, settings=real(), tests=False))
    tighter = real(joints=["b", "a"], units=["deg", "deg"], low=[-60, -30], high=[0, 90])
    second = drive(AskTell("recommended", "second", budget=12, settings=tighter, tests=False, start_from=first))
    kept = inherited(second)
    b, a = np.radians([-30, 30] + kept.actions * [30, 60]).T
    np.testing.assert_allclose(a + 10 * b, kept.outcomes[:, 0])
    old = first.trials().actions * [1, 2]
    assert 0 < len(kept) == ((old[:, 0] >= np.radians(-30)) & (old[:, 1] >= np.radians(-60)) & (old[:, 1] <= 0)).sum()
    with pytest.raises(InputError, match="its joints are a, b, and the body's a, c"):
        AskTell("recommended", "third", settings=real(joints=["a", "c"]), tests=False, start_from=first)


def test_each_seed_of_a_study_starts_from_its_own_source_and_notices_a_new_one():
    def warm():
        settings = OFF | {"run.start_from": "first"}
        return autotelic.compare("arm-random", seeds=[0, 1], budget=5, settings=settings, out="second", jobs=1)

    for budget in (10, 12):
        first = autotelic.compare("arm-random", seeds=[0, 1], budget=budget, settings=OFF, out="first", jobs=1)
        for old, new in zip(first.runs()["arm-random"], warm().runs()["arm-random"], strict=True):
            np.testing.assert_array_equal(inherited(new).actions, old.trials().actions)


@pytest.mark.parametrize("scenario", ["arm-goal-babbling", "arm-sagg-riac", "arm-best"])
def test_strategies_start_from_what_was_inherited(scenario):
    """All of it lies in one corner of the actions, which random ones would hardly ever come near."""
    actions = np.random.default_rng(0).uniform(-1, 1, (600, 7))
    actions[:, 3:] = 0.9
    np.savez("a.npz", actions=actions, outcomes=PlanarArm().perform(actions, None).outcomes)
    made = autotelic.run(scenario, budget=60, settings=OFF, start_from="a.npz").history().practised
    assert (made.actions[:, 3:] > 0.4).all(axis=1).mean() >= 0.1


def test_a_stored_run_teaches_its_own_movements(source):
    settings = OFF | {"teacher.use": "veteran", "teacher.run": "source", "body.use": "planar-arm"}
    taught = autotelic.run("recommended", budget=30, settings=settings)
    shown = taught.demonstrations()
    outcomes = PlanarArm().follow([one.trajectory for one in shown], None)
    np.testing.assert_allclose(outcomes, [one.outcome for one in shown], atol=1e-12)
    assert {*np.ravel([one.outcome for one in shown])} <= {*source.trials().outcomes.ravel()}
    source.folder.rename("gone")
    assert autotelic.resume(taught.folder, budget=40).summary()["inexact_resumes"] == []
