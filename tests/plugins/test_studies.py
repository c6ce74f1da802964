import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from attrs import define

import autotelic
from autotelic import InputError, Registry, Strategy
from autotelic.tooling import wire
from autotelic_plugins.studies import compare
from autotelic_plugins.studies.design import design, read_seeds
from autotelic_plugins.studies.statistics import Result, differences
from autotelic_plugins.studies.stored import lay_out
from autotelic_plugins.survey.tiles import coverage

FRAGILE = """
import os, autotelic
class Fragile(autotelic.Strategy):
    def episode(self, world):
        world.act(world.actions.sample(10, world.rng))
        if os.path.exists("{mark}"):
            {harm}
"""


def conditions(*sources, settings=None, vary=None):
    return design(sources, Registry(), "0", settings or {}, vary or {}).conditions(Registry())


def test_a_study_gives_the_runs_of_run_and_repeats_none(cli, same):
    words = ["compare", "arm-random", "arm-goal-babbling", "--budget", 1000, "--jobs", 2]
    first = json.loads(cli(*words, "--seeds", "0-1", "--json").out)
    assert [summary["seed"] for summary in first["conditions"]["arm-goal-babbling"]] == [0, 1]
    same(
        autotelic.Run(first["conditions"]["arm-goal-babbling"][1]["run"]),
        autotelic.run("arm-goal-babbling", seed=1, budget=1000),
    )
    few = cli(*words, "--seeds", "0-1")
    assert "Too few seeds" in few.out
    assert "verdict" not in few.out
    stamps = {path: path.stat().st_mtime_ns for path in Path("studies").rglob("run.sqlite")}
    assert "first higher" in cli(*words, "--seeds", "0-4").out
    assert len(list(Path("studies").rglob("run.sqlite"))) == 10
    assert stamps == {path: path.stat().st_mtime_ns for path in stamps}


def test_a_changed_scenario_or_input_is_never_mixed_in(write):
    def error():
        [[run]] = compare("a.toml", seeds=[0], budget=20, jobs=1).runs().values()
        return run.evaluations()[-1].metrics["error"]

    write("g.csv", "x,y\n0,1\n")
    text = 'extends = "arm-random"\n[evaluation]\ntest_goals = "g.csv"\n'
    write("a.toml", text)
    errors = [error()]
    write("g.csv", "x,y\n5,5\n")
    errors.append(error())
    write("a.toml", text + "[body]\njoints = 2")
    assert len({*errors, error()}) == 3


@pytest.mark.parametrize(
    ("harm", "message"), [("raise KeyError('mine')", "KeyError: 'mine'"), ("os._exit(9)", "process died")]
)
def test_a_failed_run_loses_no_other_and_is_taken_up_again(cli, write, harm, message):
    write("p.py", FRAGILE.format(mark=write("mark", "").resolve().as_posix(), harm=harm))
    words = [
        "compare",
        "arm-random",
        "--vary",
        'strategy.use=["fragile", "random"]',
        "--seeds",
        "0",
        "--budget",
        30,
        "--plugin",
        "p.py",
        "--jobs",
        1,
        "--json",
    ]
    result = cli(*words)
    assert result.status == 1
    assert message in result.err
    assert [len(runs) for runs in json.loads(result.out)["conditions"].values()] == [0, 1]
    Path("mark").unlink()
    assert [len(runs) for runs in json.loads(cli(*words).out)["conditions"].values()] == [1, 1]


def test_a_class_from_a_notebook_works_in_a_study():
    @define
    class StandStill(Strategy):
        def episode(self, world):
            world.act([world.actions.centre])

    study = compare("arm-random", seeds=[0], budget=5, settings={"strategy.use": "stand-still"}, plugins=[StandStill])
    assert study.runs()["arm-random"][0].trials().outcomes.tolist() == [[1, 0]] * 5


def test_settings_and_sweeps_reach_only_what_they_affect():
    plans = conditions(
        "fishing-random", "fishing-sgim-im", settings={"teacher.tiles": 9}, vary={"strategy.options.copy": [1, 4]}
    )
    assert list(plans) == [
        "fishing-random",
        "fishing-sgim-im strategy.options.copy=1",
        "fishing-sgim-im strategy.options.copy=4",
    ]
    assert list(plans.values())[2].parts["strategy"].values["options"] == {"explore": 1, "copy": 4}
    with pytest.raises(InputError, match="affects no scenario"):
        conditions("fishing-random", "fishing-sagg-riac", settings={"teacher.tiles": 9})


def test_a_study_file_takes_paths_from_its_own_folder(write):
    goals = write("lab/g.csv", "x,y\n0,1\n")
    write("lab/mine.toml", 'extends = "arm-random"')
    study = write(
        "lab/s.toml",
        'scenarios = ["mine.toml"]\nbudget = 7\nset.evaluation.test_goals = "g.csv"\n[vary]\n"body.joints" = [2, 3]',
    )
    plan = conditions(study)["mine body.joints=3"]
    assert (plan.schedule.budget, plan.parts["evaluation"].values["test_goals"]) == (7, goals.resolve())


@pytest.mark.parametrize("name", list(Registry().studies))
def test_every_shipped_study_is_sound(name):
    assert len([wire(plan) for plan in conditions(name).values()]) >= 2


@pytest.mark.parametrize(
    "words",
    [
        ["--seeds", "9-0"],
        ["--seeds", "a"],
        ["--seeds", "0-99999999999"],
        ["--vary", "body.joints=3"],
        ["--vary", "body.joints=[0]"],
        ["--set", "run.seed=1"],
    ],
)
def test_a_mistaken_study_is_refused_before_anything_runs(cli, words):
    assert cli("compare", "arm-random", *words).status == 2
    assert not Path("studies").exists()


def test_seeds():
    assert read_seeds("7, 0-2,1") == [0, 1, 2, 7]


def test_statistics_worked_on_paper():
    low, high, same = (Result("", "error", [v + shift for v in (1, 2, 3, 4, 5.0)], 0, 0, 0) for shift in (0, 3, 0))
    assert low.margin == pytest.approx(2.776 * 0.5**0.5, abs=1e-3)
    first, second, _ = differences([low, high, same])
    assert first.effect == pytest.approx(-3 / 2.5**0.5)
    assert first.p == pytest.approx(0.01707 * 3 / 2, abs=1e-4)  # t = 3 with 8 degrees of freedom, second of three.
    assert second.p == 1
    assert differences([low, Result("", "error", [9, 9.1], 0, 0, 0)]) == []


def test_coverage_counts_tiles():
    assert coverage(np.array([[0.1, 0.1], [0.2, 0.2], [1.5, 0.5]]), np.array([[0.9, 0.9], [7, 7]]), 1.0) == 0.5


def test_a_cluster_gives_the_same_runs_though_a_worker_is_killed(write, same, tmp_path):
    def start(name, *words):
        (tmp_path / name).mkdir()
        log = (tmp_path / name / "log").open("w")
        started.append(
            subprocess.Popen(
                [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"],
                cwd=name,
                stdout=log,
                stderr=log,
            )
        )

    def wait_for(name, pattern):
        deadline = time.monotonic() + 90
        while not (match := re.search(pattern, (tmp_path / name / "log").read_text())):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        return match

    started = []
    write("p.py", "import time\n" + FRAGILE.format(mark=os.devnull, harm="time.sleep(0.1)"))
    options = {
        "budget": 50,
        "plugins": ["p.py"],
        "settings": {"strategy.use": "fragile", "evaluation.test_goals": write("g.csv", "x,y\n0,1\n")},
    }
    try:
        start("scheduler", "scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")
        address = wait_for("scheduler", r"tcp://127\.0\.0\.1:\d+")[0]
        for name in ("one", "two"):
            start(name, "worker", address, "--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0")
        for name in ("one", "two"):
            wait_for(name, "Registered to")

        def midway(done, total):
            if done == 1:
                started[1].kill()
                Path("g.csv").unlink()  # The inputs must have travelled.

        study = compare("arm-random", seeds="0-5", scheduler=address, observer=midway, **options)
        wait_for("scheduler", "Remove worker")
    finally:
        for process in started:
            process.kill()
            process.wait()
    write("g.csv", "x,y\n0,1\n")
    assert not study.failures
    assert len(study.runs()["arm-random"]) == 6
    for seed in (0, 5):
        same(study.runs()["arm-random"][seed], autotelic.run("arm-random", seed=seed, **options))


def test_a_conditions_own_settings_win_over_the_files_but_not_the_commands(write):
    text = 'budget = 20\nset.body.joints = 3\nscenarios = ["arm-random"]\n'
    text += '[conditions.own]\nscenario = "arm-random"\nset.body.joints = 5'
    joints = [
        [plan.parts["body"].values["joints"] for plan in conditions(write("s.toml", text), settings=given).values()]
        for given in ({}, {"body.joints": 9})
    ]
    assert joints == [[3, 5], [9, 9]]


def test_a_changed_helper_or_order_of_options_is_another_condition(write, monkeypatch, tmp_path):
    def home(scenario, **options):
        return lay_out(tmp_path, autotelic.check(scenario, **options)).parent

    monkeypatch.syspath_prepend(tmp_path)
    plugin = {
        "plugins": [write("p.py", "from my_helper import SCALE" + FRAGILE.format(mark="", harm="pass"))],
        "settings": {"strategy.use": "fragile"},
    }
    write("my_helper.py", "SCALE = 1")
    first = home("arm-random", **plugin)
    assert home("arm-random", **plugin) == first
    write("my_helper.py", "SCALE = 2")
    assert home("arm-random", **plugin) != first
    assert (
        len(
            {
                home("arm-spaces", settings={"strategy.options": dict.fromkeys(order, 1)})
                for order in (["hand", "ball"], ["ball", "hand"])
            }
        )
        == 2
    )
