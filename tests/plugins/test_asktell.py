import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import autotelic
from autotelic import InputError, Skill, Trajectory
from autotelic.storage.writer import Writer
from autotelic_plugins.asktell import AskTell
from autotelic_plugins.asktell.journal import Journal
from autotelic_plugins.bodies.planar_arm import PlanarArm


def robot(action):
    return PlanarArm().perform(action[None], [0]).outcomes[0]


def test_it_gives_the_run_that_the_simulator_gives(same, few_goals):
    settings, tests = few_goals | {"run.evaluate_every": 20}, []
    with AskTell("arm-sagg-riac", "real", budget=40, settings=settings) as loop:
        for question in loop:
            tests.append(question.test)
            loop.tell(robot(question.action))
            assert len(loop.run.trials()) == tests.count(False)
    assert tests == ([False] * 20 + [True] * 3) * 2
    same(loop.run, autotelic.run("arm-sagg-riac", budget=40, settings=settings))
    with pytest.raises(InputError, match="AskTell"):
        autotelic.resume("real", budget=50)
    with pytest.raises(InputError, match="real robot"):
        Skill(loop.run).reach([[0, 0]])
    settings["evaluation.test_goals"].write_text("x,y\n9,9\n")
    with pytest.raises(InputError, match="has changed"):
        AskTell("arm-sagg-riac", "real", budget=50, settings=settings)


def test_a_wrong_order_or_shape_is_refused_and_can_be_corrected():
    with AskTell("arm-random", "real", budget=2, tests=False) as loop:
        with pytest.raises(InputError, match="No question is open"):
            loop.tell([0, 0])
        first = loop.ask()
        with pytest.raises(InputError, match="before you ask again"):
            loop.ask()
        for wrong in ([1, 2, 3], [[1, 2]], "far"):
            with pytest.raises(InputError, match="2 numbers"):
                loop.tell(wrong)
        loop.tell([1, 2])
        loop.ask()
        loop.tell(None)
        assert loop.ask() is None
    np.testing.assert_array_equal(loop.run.trials().actions[0], first.action)
    np.testing.assert_array_equal(loop.run.trials().outcomes, [[1, 2], [np.nan, np.nan]])


@pytest.mark.parametrize("told", [3, 6])
def test_after_a_crash_only_the_open_movement_comes_again_and_says_so(told, few_goals):
    settings = {"evaluation.test_goals": "few.csv", "run.evaluate_every": 5}
    code = f"""
import os, autotelic
from autotelic_plugins.asktell import AskTell
loop = AskTell("arm-goal-babbling", "real", budget=10, settings={settings})
for _ in range({told}):
    loop.tell(loop.ask().action[:2])
loop.ask()
os._exit(1)"""
    subprocess.run([sys.executable, "-c", code], check=False)
    repeated = []
    with AskTell("arm-goal-babbling", "real", budget=10, settings=settings) as loop:
        for question in loop:
            repeated.append(question.repeated)
            loop.tell(question.action[:2])
    assert repeated == [True] + [False] * (15 - told)
    np.testing.assert_array_equal(loop.run.trials().outcomes, loop.run.trials().actions[:, :2])
    with pytest.raises(InputError, match="differs"):
        AskTell("arm-random", "real")


def test_a_real_robot_is_never_run_or_searched_unasked(cli, write):
    write(
        "r.toml",
        'extends = "arm-goal-babbling"\n[body]\nuse = "external"\nlow = [0, 0]\nhigh = [1, 1]\nat_rest = [0, 0]',
    )
    assert "AskTell" in cli("run", "r.toml").err
    with pytest.raises(InputError, match="tests=False"):
        AskTell("r.toml", "real")
    with AskTell("r.toml", "real", budget=200, tests=False) as loop:
        for question in loop:
            loop.tell(question.action)
    np.testing.assert_allclose(Skill(loop.run).suggest([[0.4, 0.6]]), [[0.4, 0.6]], atol=0.15)


def test_a_huge_number_can_be_corrected_and_a_masked_one_is_a_miss():
    with AskTell("arm-best", "real", budget=60, tests=False) as loop:
        loop.ask()
        for huge in ([sys.float_info.max, 0], [10**400, 0]):
            with pytest.raises(InputError, match="Tell it again"):
                loop.tell(huge)
        loop.tell(np.ma.array([5.0, 6.0], mask=[True, False]))
        for question in loop:
            loop.tell(robot(question.action))
    assert np.flatnonzero(loop.run.trials().missed).tolist() == [0]


def test_a_cell_that_is_run_again_is_told_why_and_a_dropped_loop_lets_go():
    loop = AskTell("arm-random", "real", budget=5, tests=False)
    first = loop.ask()
    with pytest.raises(InputError, match=r"by this program.*close"):
        AskTell("arm-random", "real", budget=5, tests=False)
    del loop
    with AskTell("arm-random", "real", budget=5, tests=False) as loop:
        again = loop.ask()
        assert (again.key, again.repeated) == (first.key, True)


@pytest.mark.parametrize("scenario", ["arm-random", "real/scenario.toml"])
def test_an_upgrade_that_adds_a_parameter_or_changes_a_default_locks_no_run(scenario, write, notices):
    def go_on(scenario, fields, budget, **settings):
        header = "from attrs import define\nfrom autotelic import *\n@define\nclass Mine(Strategy):\n"
        episode = "    def episode(self, world): world.act(world.actions.sample(self.batch, world.rng))"
        plugin = write("p.py", header + "".join(f"    {field}\n" for field in fields) + episode)
        settings = {"strategy.use": "mine"} | {f"strategy.{key}": value for key, value in settings.items()}
        with AskTell(scenario, "real", budget=budget, tests=False, plugins=[plugin], settings=settings) as loop:
            for question in loop:
                loop.tell(robot(question.action))
        return loop.run

    go_on("arm-random", ["batch: int = 5"], 10)
    run = go_on(scenario, ["batch: int = 2", "added: int = 1"], 20)
    assert run.history().episodes.tolist() == np.arange(4).repeat(5).tolist()
    assert ("stored [strategy] batch = 5" in notices.text) == (scenario == "arm-random")
    with pytest.raises(InputError, match="its batch is 5"):
        go_on(scenario, ["batch: int = 2"], 30, batch=2)


ROBOT = """
extends = "recommended"
[body]
use = "external"
joints = ["shoulder", "elbow"]
units = ["deg", "deg"]
low = [-90, -90]
high = [90, 90]
start = [10, 0]
max_speed = [30, 60]
at_rest = [2, 0]
outcome_unit = "m"
"""


def test_a_robot_with_no_model_is_taught_and_given_trajectories(write, cli):
    write("shown.csv", "t,elbow (rad),shoulder (rad),x (mm),y (mm)\n0,0,0.2,,\n2,0.5,1,611,1839\n")
    write("r.toml", ROBOT + "[teacher]\nuse = 'repertoire'\ndemonstrations = 'shown.csv'")
    ends = []
    with AskTell("r.toml", "real", budget=80, tests=False) as loop:
        for question in loop:
            path = question.trajectory(rate=50)
            assert (path.joints, path.times[1], path.positions[0].tolist()) == (["shoulder", "elbow"], 0.02, [10, 0])
            assert (np.abs(np.diff(path.positions, axis=0)) * 50 <= [30, 60]).all()
            ends.append(headings := np.radians(path.positions[-1]).cumsum())
            loop.tell([np.cos(headings).sum(), np.sin(headings).sum()])
    assert np.isclose(ends[:2], [1, 1.5], atol=0.16).all()
    np.testing.assert_allclose(loop.run.demonstrations()[0].outcome, [0.611, 1.839])
    assert "predicted outcome" in cli("reach", "real", "--goal", "1,1", "--trajectory", "t.csv").out
    headings = np.radians(np.loadtxt("t.csv", delimiter=",", skiprows=1)[-1, 1:]).cumsum()
    np.testing.assert_allclose([np.cos(headings).sum(), np.sin(headings).sum()], [1, 1], atol=0.05)


def test_the_action_that_was_really_made_is_learned_and_resumes_exactly(same):
    def go(folder, budget):
        with AskTell("arm-goal-babbling", folder, budget=budget, tests=False) as loop:
            for question in loop:
                with pytest.raises(InputError, match="within the body's bounds"):
                    loop.tell([0, 0], action=[2] * 7)
                made = question.action.clip(-0.5, 0.5)
                loop.tell(robot(made), action=made if question.trial % 2 else PlanarArm().trajectory(made))
        return loop.run

    go("cut", 12)
    same(run := go("cut", 30), go("straight", 30))
    assert np.abs(run.trials().actions).max() == pytest.approx(0.5)
    assert (np.abs(run.trials().intended).max() > 0.9, run.summary()["inexact_resumes"]) == (True, [])


def test_an_answer_can_be_corrected_or_taken_back_and_the_history_stays():
    with AskTell("arm-goal-babbling", "real", budget=40, tests=False) as loop:
        for _ in range(30):
            question = loop.ask()
            loop.tell([7, 7] if question.trial in (3, 20, 29) else robot(question.action))
        loop.correct(robot(question.action))
        waiting = loop.ask()
        loop.correct(robot(loop.run.trials().actions[3]), trial=3)  # While a question is open.
        loop.tell(robot(waiting.action))
        loop.take_back(20)
        assert loop.run.trials().missed.nonzero()[0].tolist() == [20]
        with pytest.raises(InputError, match="Trial 35 has not been told"):
            loop.correct([0, 0], trial=35)
    with AskTell("arm-goal-babbling", "real", budget=40, tests=False) as loop:
        asked = [(question.trial, question.repeated, loop.tell(robot(question.action))) for question in loop]
    assert [entry[:2] for entry in asked] == [(20, True), *((trial, False) for trial in range(31, 40))]
    trials = loop.run.trials()
    np.testing.assert_array_equal(trials.outcomes, [robot(action) for action in trials.actions])
    assert (loop.run.folder / "asked.jsonl").read_text().count("[7.0, 7.0]") == 3


def test_a_corrected_answer_to_a_test_changes_its_score(few_goals):
    with AskTell("arm-random", "real", budget=2, settings=few_goals) as loop:
        for question in loop:
            loop.tell([0, 0] if question.test else robot(question.action))
        loop.correct([0, -0.6])
    assert loop.run.evaluations()[-1].metrics["error"] == pytest.approx((0.5**0.5 + 0.1**0.5) / 3)


def test_the_latest_answer_is_the_one_given_last_and_a_told_trajectory_keeps_its_units(write):
    with AskTell(write("r.toml", ROBOT), "real", budget=4, tests=False) as loop:
        for number in range(3):
            loop.ask()
            loop.tell([number, 0])
        loop.take_back(0)
        loop.ask()
        loop.tell([9, 9])
        loop.correct([0.5, 0])
        assert loop.run.trials().outcomes[:, 0].tolist() == [0.5, 1, 2]
        loop.ask()
        with pytest.raises(InputError, match="ranges"):
            loop.tell([0, 0], autotelic.Trajectory([0, 1], [[10, 0], [500, 0]]))
        loop.tell([0, 0], autotelic.Trajectory([0, 1], [[0, 0.17], [np.pi / 4, 0]], ["elbow", "shoulder"], ["rad"] * 2))
    np.testing.assert_allclose(loop.run.trials().actions[-1], [0, 0.5], atol=1e-12)


def test_an_answer_that_could_not_be_written_can_be_told_again(monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    with AskTell("arm-random", "real", budget=4, tests=False) as loop:
        for broken in (None, (Journal, "write"), (Writer, "commit"), None):
            outcome = robot(loop.ask().action)
            if broken:
                with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
                    patch.setattr(*broken, full)
                    loop.tell(outcome)
            loop.tell(outcome)
        assert loop.ask() is None
    trials = loop.run.trials()
    np.testing.assert_array_equal(trials.outcomes, [robot(action) for action in trials.actions])
    assert len(trials) == 4


def test_reopening_ignores_nothing(write):
    write("r.toml", ROBOT)
    for name, budget in (("one", 3), ("other", 4)):
        with AskTell("r.toml", name, budget=budget, tests=False) as loop:
            for question in loop:
                loop.tell(question.action)
    AskTell("r.toml", "real", tests=False, start_from="one").close()
    shutil.move("one", "moved")
    for source in ("one", "moved", None):
        AskTell("r.toml", "real", tests=False, start_from=source).close()
    for source in ("other", "nowhere"):
        with pytest.raises(InputError, match="began from other trials"):
            AskTell("r.toml", "real", tests=False, start_from=source)
    write("r.toml", ROBOT.replace("max_speed = [30, 60]", ""))
    with pytest.raises(InputError, match="its max_speed is"):
        AskTell("r.toml", "real", tests=False)


def test_a_log_with_the_way_back_is_refused_but_a_late_and_crooked_one_is_not(write):
    with AskTell(write("r.toml", ROBOT), "real", budget=1, tests=False) as loop:
        loop.ask()
        with pytest.raises(InputError, match="shoulder goes 50 deg beyond"):
            loop.tell([1, 1], action=Trajectory([0, 1, 2], [[10, 0], [60, 20], [10, 0]]))
        loop.tell([1, 1], action=Trajectory([0, 5, 6, 7, 9], [[10, 0], [10, 0], [47, 0], [45, -19], [45, -18]]))
    np.testing.assert_allclose(loop.run.trials().actions, [[0.5, -0.2]])


def test_a_real_run_without_its_journal_is_never_taken_for_a_simulated_one(cli):
    with AskTell("arm-random", "real", budget=9, tests=False) as loop:
        loop.tell(robot(loop.ask().action))
    Path("real/asked.jsonl").unlink()
    assert (cli("resume", "real").status, len(loop.run.trials())) == (2, 1)
    with pytest.raises(InputError, match=r"lost its asked\.jsonl.*start_from"):
        AskTell("arm-random", "real", budget=9, tests=False)
