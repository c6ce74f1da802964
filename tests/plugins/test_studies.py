import json
import os
import re
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from attrs import define

import autotelic
from autotelic import InputError, Registry, Strategy
from autotelic.scenarios import wire
from autotelic_plugins.studies import compare
from autotelic_plugins.studies.design import design
from autotelic_plugins.studies.homes import Home
from autotelic_plugins.studies.seeds import read_seeds
from autotelic_plugins.studies.statistics import Result, differences
from autotelic_plugins.studies.tables import difference_table, result_table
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


@pytest.mark.workers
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
@pytest.mark.workers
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


@pytest.mark.workers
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


def result(*values, **more):
    return Result("", "error", list(values), **more)


def test_seeds_without_a_finite_score_count():
    middling, half_lost = result(*np.linspace(1.2, 1.4, 12)), [*np.linspace(0.9, 1, 6)]
    for lost in (np.inf, np.nan):
        [pair] = differences([middling, result(*half_lost, *[lost] * 6)])
        assert pair.p == 1
    [pair] = differences([middling, result(*half_lost[:2], *[np.inf] * 10)])
    assert pair.lower
    assert pair.p < 0.01
    [pair] = differences([result(*half_lost, *half_lost[1:], np.nan), middling])  # It holds wherever that seed lies.
    assert pair.lower
    assert pair.p < 0.01


@pytest.mark.filterwarnings("error")
def test_rounding_gives_no_verdict_and_no_warning():
    conditions = [result(*[value] * 6) for value in (0.1 + 0.2, 0.3, np.inf, 1e300)]
    assert differences(conditions)[0].p == 1
    assert difference_table(conditions)[1][0][-1] == "not shown"
    assert result_table(conditions)[1][2][3] == "inf"


SCORES = """
import autotelic
class Scores(autotelic.Evaluation):
    def evaluate(self, rng):
        seed = rng.bit_generator.seed_seq.entropy
        return {"error": [1 / (seed != 0), float("nan"), float("inf"), 1.0][seed]}
"""


def test_lost_seeds_are_shown_by_compare_and_the_report(cli, write):
    words = ["--set", "evaluation.use=scores", "--plugin", write("p.py", SCORES), "--jobs", 1, "--out", "s"]
    printed = cli("compare", "arm-random", "--seeds", "0-3", "--budget", 5, *words).out
    assert cli("report", "s").status == 0
    for text in (printed, Path("s/report/index.html").read_text(encoding="utf-8")):
        for told in ("2 of 4", "1 of 4 seeds failed", "1 of 4 seeds gave no error", "1 of 4 seeds gave an infinite"):
            assert told in text


def test_no_verdict_across_different_goals(cli, write):
    for name, text in {"a": "1,0\n0,0.5", "b": "0,0\n1,0.5", "c": "0,0.5\n1,0"}.items():
        write(f"{name}.csv", f"x,y\n{text}")
    words = ["compare", "arm-random", "--seeds", "0-4", "--budget", 5, "--jobs", 1]
    words += ["--vary", 'evaluation.test_goals=["a.csv", "b.csv", "c.csv"]']
    printed = cli(*words).out
    [verdict] = [line for line in printed.splitlines() if "not shown" in line or "first " in line[6:]]
    assert "b.csv" not in verdict
    assert "tested on different goals" in printed
    mistyped = cli(*words, "--json", "--metric", "eror")
    assert (mistyped.status, mistyped.out) == (2, "")
    assert 'Did you mean "error"?' in mistyped.err


def test_a_study_whose_budget_grows_extends_its_runs(same):
    def study(budget):
        [[run]] = compare("arm-sagg-riac", seeds=[3], budget=budget, out="s").runs().values()
        return run

    short = study(70)
    with sqlite3.connect(short.folder / "run.sqlite") as database:
        database.execute("REPLACE INTO facts VALUES ('mark', '1')")
    database.close()
    longer = study(150)
    assert longer.facts()["mark"] == 1
    same(longer, autotelic.run("arm-sagg-riac", seed=3, budget=150))
    assert (study(70).folder, len(short.trials())) == (short.folder, 70)


READER = """
import autotelic, pathlib
class Reader(autotelic.Strategy):
    spent = 0
    def episode(self, world):
        self.spent += 10
        shrink = float(pathlib.Path({file!r}).read_text()) if self.spent > 150 else 1
        world.act(world.actions.sample(10, world.rng) * shrink)
"""


@pytest.mark.workers
def test_a_data_file_that_is_read_late_makes_a_study_stale(write, same):
    data = write("shrink.txt", "1").resolve()
    options = {"plugins": [write("p.py", READER.format(file=str(data)))], "settings": {"strategy.use": "reader"}}

    def study():
        [[run]] = compare("arm-random", seeds=[0], budget=200, out="s", **options).runs().values()
        return run, (run.folder / "run.sqlite").stat().st_mtime_ns

    assert study() == study()
    data.write_text("0.1")
    same(study()[0], autotelic.run("arm-random", budget=200, **options))
    assert len(list(Path("s/outdated").rglob("run.sqlite"))) == 1


KICKER = """
import autotelic, numpy as np
class Kicker(autotelic.Body):
    actions, rest = autotelic.Box.unit(2), np.zeros(2)
    def perform(self, actions, seeds):
        return autotelic.Trials(actions, actions * np.where(actions[:, :1] > 0.9, np.loadtxt({file!r}), 1))
"""


@pytest.mark.workers
def test_a_change_of_body_that_the_first_seed_does_not_show_makes_a_study_stale(write):
    data, options = write("kick.txt", "3").resolve(), {"budget": 5, "jobs": 1, "seeds": "0-7"}
    options |= {"plugins": [write("p.py", KICKER.format(file=str(data)))]}

    def largest():
        study = compare("arm-random", settings={"body.use": "kicker", "run.evaluate_every": 0}, **options)
        return [run.trials().outcomes[:, 0].max() for run in study.runs()["arm-random"]]

    before = largest()
    assert before[0] < 1 < max(before)
    data.write_text("2")
    assert max(largest()) == pytest.approx(max(before) * 2 / 3)


@pytest.mark.workers
def test_runs_of_code_that_is_edited_meanwhile_are_set_aside(write):
    text = FRAGILE.format(mark="", harm="pass")
    options = {"plugins": [write("p.py", text)], "settings": {"strategy.use": "fragile"}, "budget": 5, "jobs": 1}
    study = compare("arm-random", seeds="0-1", observer=lambda done, _: write("p.py", text + "#" * done), **options)
    assert study.runs() == {"arm-random": []}
    assert "edited while the study ran" in study.failures["arm-random", 0]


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

        study = compare("arm-random", seeds="0-3", scheduler=address, observer=midway, **options)
        wait_for("scheduler", "Remove worker")
        crashing = write("q.py", FRAGILE.format(mark=os.devnull, harm="os._exit(9)"))
        both = {"vary": {"strategy.use": ["fragile", "random"]}, "plugins": [crashing]}
        crashed = compare("arm-random", seeds=[0], budget=20, scheduler=address, out="crashed", **both)
    finally:
        for process in started:
            process.kill()
            process.wait()
    write("g.csv", "x,y\n0,1\n")
    assert not study.failures
    assert [len(runs) for runs in crashed.runs().values()] == [0, 1]
    assert len(study.runs()["arm-random"]) == 4
    for seed in (0, 3):
        same(study.runs()["arm-random"][seed], autotelic.run("arm-random", seed=seed, **options))


def test_a_conditions_own_settings_win_over_the_files_but_not_the_commands(write):
    text = 'budget = 20\nset.body.joints = 3\nscenarios = ["arm-random"]\n'
    text += '[conditions.own]\nscenario = "arm-random"\nset.body.joints = 5'
    joints = [
        [plan.parts["body"].values["joints"] for plan in conditions(write("s.toml", text), settings=given).values()]
        for given in ({}, {"body.joints": 9})
    ]
    assert joints == [[3, 5], [9, 9]]


@pytest.mark.workers
def test_a_changed_helper_or_order_of_options_is_another_condition(write, monkeypatch, tmp_path):
    def home(scenario, **options):
        return Home.of(tmp_path, autotelic.check(scenario, **options)).folder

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


def test_stored_trials_are_tested_through_another_memory_without_practising_again(cli):
    words = "compare", "arm-random", "--seeds", "0", "--budget", 300, "--jobs", 1, "--memory"
    found = json.loads(cli(*words, "nearest", "--memory", "regression", "--json").out)
    [run], grid = found["conditions"]["arm-random"], found["memories"]["arm-random"]
    assert grid["nearest"] == [run["evaluations"][-1]["metrics"]]
    straight = autotelic.run("arm-random", budget=300, settings={"memory.use": "regression"})
    assert grid["regression"] == [straight.evaluations()[-1].metrics]
    assert 'Did you mean "nearest"' in cli(*words, "neerest").err
