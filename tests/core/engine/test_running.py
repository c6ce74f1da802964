import csv
import json
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from attrs import define, field

import autotelic
from autotelic import Body, Box, ContractError, InputError, Run, Strategy, Trials, parameter
from autotelic_plugins.bodies.planar_arm import PlanarArm
from autotelic_plugins.files.export import export

OFF = {"run.evaluate_every": 0}


def stop_at(actions):
    def observe(status):
        if status.actions >= actions:
            raise KeyboardInterrupt

    return observe


@pytest.mark.parametrize(
    "scenario",
    [
        "fishing-observation",
        "fishing-random",
        "arm-goal-babbling",
        "fishing-best",
        "fishing-discovered",
        "fishing-teachers",
    ],
)
def test_one_seed_gives_one_run(scenario, few_goals, same):
    settings = few_goals | {"run.evaluate_every": 50}
    straight = autotelic.run(scenario, budget=163, settings=settings, threads=1)
    assert straight.summary()["actions"] == 163
    assert [score.actions for score in straight.evaluations()] == [50, 100, 150, 163]
    same(straight, autotelic.run(scenario, budget=163, settings=settings, threads=2))
    same(straight, autotelic.run(scenario, budget=163, settings=OFF), evaluations=False)
    same(straight, autotelic.resume(autotelic.run(scenario, budget=77, settings=settings).folder, budget=163))
    with pytest.raises(KeyboardInterrupt):
        autotelic.run(scenario, budget=163, settings=settings, out="stopped", observer=stop_at(100))
    assert 100 <= Run("stopped").summary()["actions"] < 163
    resumed = autotelic.resume("stopped")
    same(straight, resumed)
    assert resumed.summary()["inexact_resumes"] == []
    other = autotelic.run(scenario, seed=1, budget=163, settings=OFF)
    assert not np.array_equal(other.trials().actions, straight.trials().actions)


def test_another_process_and_global_seed_give_the_same_run(same):
    code = "import autotelic, numpy; numpy.random.seed(5); autotelic.run('arm-sagg-riac', budget=200, out='far')"
    subprocess.run([sys.executable, "-c", code], check=True)
    same(Run("far"), autotelic.run("arm-sagg-riac", budget=200))


@define
class Unrepeatable(Strategy):
    def episode(self, world):
        world.act(world.actions.sample(10, np.random.default_rng()))


@define
class Faulty(PlanarArm):
    _count: int = field(init=False, default=0)

    def perform(self, actions, seeds):
        outcomes = 10 * super().perform(actions, seeds).outcomes
        numbers = self._count + np.arange(len(actions))
        outcomes[numbers == 50, 1], outcomes[numbers == 53, 0] = np.nan, np.inf
        self._count += len(actions)
        return Trials(actions, outcomes)


def test_nan_is_a_miss_and_far_outcomes_are_not_clipped():
    stored = autotelic.run("arm-goal-babbling", budget=80, settings=OFF | {"body.use": "faulty"}, plugins=[Faulty])
    trials = stored.trials()
    assert np.flatnonzero(trials.missed).tolist() == [50, 53]
    assert np.isnan(trials.outcomes[[50, 53]]).all()
    assert np.nanmax(trials.outcomes) > 5
    assert stored.summary()["missed"] == 2


@define
class Constant(Body):
    value: float = parameter(0.0, "The outcome.")
    lands: bool = parameter(True, "Whether there is one.")
    width: int = parameter(3, "Action dimensions.")
    actions = property(lambda self: Box(np.zeros(self.width), np.ones(self.width)))
    rest = property(lambda self: np.zeros(2))

    def perform(self, actions, seeds):
        return Trials(actions, np.full((len(actions), 2), self.value if self.lands else np.nan))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("scenario", "memory"),
    [
        ("arm-goal-babbling", "nearest"),
        ("arm-sagg-riac", "nearest"),
        ("arm-sagg-riac", "locality"),
        ("arm-best", "regression"),
    ],
)
@pytest.mark.parametrize("body", [{}, {"body.value": 0.3}, {"body.lands": False}, {"body.width": 1000}], ids=str)
def test_degenerate_bodies_get_sound_actions(scenario, memory, body, few_goals):
    settings = few_goals | body | {"body.use": "constant", "memory.use": memory}
    stored = autotelic.run(scenario, budget=300, settings=settings, plugins=[Constant])
    actions = stored.trials().actions
    assert len(actions) == 300
    assert ((actions >= 0) & (actions <= 1)).all()
    assert np.isfinite(stored.evaluations()[-1].metrics["error"])


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda world: None, "spent no action"),
        (lambda world: world.act(np.zeros(7)), "of shape"),
        (lambda world: world.act(np.full((1, 7), 2.0)), "outside the body's bounds"),
        (lambda world: world.act(np.full((1, 7), np.nan)), "not finite"),
        (lambda world: world.act(np.zeros((3, 7)), np.zeros((2, 2))), "goals of shape"),
    ],
)
def test_a_strategy_that_breaks_the_rules_is_told_how(act, message):
    broken = type("Broken", (Strategy,), {"episode": lambda self, world: act(world)})
    with pytest.raises(ContractError, match=message):
        autotelic.run("arm-random", settings={"strategy.use": "broken"}, plugins=[broken])


def test_a_strategy_cannot_swallow_the_end_of_the_budget():
    class Greedy(Strategy):
        def episode(self, world):
            while True:
                try:
                    world.act(world.actions.sample(7, world.rng))
                except Exception:
                    continue

    assert (
        len(autotelic.run("arm-random", budget=30, settings={"strategy.use": "greedy"}, plugins=[Greedy]).trials())
        == 30
    )


def test_no_run_overwrites_another(cli, write):
    first, second = (autotelic.run("arm-random", budget=5) for _ in range(2))
    assert first.folder != second.folder
    before = (first.folder / "run.sqlite").read_bytes()
    write("notes/a.txt", "mine")
    for out in (first.folder, "notes", "notes/a.txt"):
        assert cli("run", "arm-random", "--out", out).status == 2
    assert (first.folder / "run.sqlite").read_bytes() == before
    assert [path.name for path in Path("notes").iterdir()] == ["a.txt"]


def test_runs_that_start_at_once_get_their_own_folders():
    command = [sys.executable, "-m", "autotelic", "run", "arm-random", "--budget", "50", "--json"]
    started = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert len({json.loads(process.communicate()[0])["run"] for process in started}) == 3


def test_a_second_writer_is_refused_while_a_reader_is_not():
    seen = []

    def meddle(status):
        if status.evaluations and not seen:
            seen.append(len(Run(status.folder).trials()))
            with pytest.raises(InputError, match="by this program"):
                autotelic.resume(status.folder)
            command = [sys.executable, "-m", "autotelic", "resume", status.folder]
            assert b"by another process" in subprocess.run(command, capture_output=True).stderr

    autotelic.run("arm-random", budget=1500, observer=meddle)
    assert seen == [1000]


def test_a_budget_below_what_is_spent_is_refused():
    stored = autotelic.run("arm-random", budget=50)
    with pytest.raises(InputError, match="already spent 50"):
        autotelic.resume(stored.folder, budget=20)


def test_a_moved_run_needs_neither_its_inputs_nor_its_strategy(cli, few_goals):
    stored = autotelic.run(
        "arm-random", budget=20, settings=few_goals | {"strategy.use": "unrepeatable"}, plugins=[Unrepeatable]
    )
    Path("few.csv").unlink()
    shutil.move(stored.folder, "else where")
    assert cli("export", "else where", "--to", "a.csv").status == 0
    assert cli("reach", "else where", "--goal", "0.5,0.5").status == 0
    refused = cli("resume", "else where", "--budget", 30)
    assert refused.status == 2
    assert "--plugin" in refused.err


def test_a_stored_scenario_runs_again_as_it_is(same, few_goals):
    stored = autotelic.run("fishing-sgim-im", seed=3, budget=40, settings=few_goals)
    same(stored, autotelic.run(stored.folder / "scenario.toml"))
    assert {"autotelic", "numpy", "mujoco", "python"} <= set(stored.facts()["versions"])


@pytest.mark.parametrize(
    ("harm", "message"), [("junk", "damaged"), ("cut", "damaged"), ("empty", "damaged"), ("newer", "newer")]
)
def test_a_damaged_or_newer_store_is_named_and_left_alone(cli, harm, message):
    file = autotelic.run("arm-random", budget=2000, out="run").folder / "run.sqlite"
    if harm == "newer":
        database = sqlite3.connect(file)
        database.execute("PRAGMA user_version = 99")
        database.close()
    else:
        file.write_bytes({"junk": b"x" * 5000, "cut": file.read_bytes()[:60_000], "empty": b""}[harm])
    before = file.read_bytes()
    for words in (
        ["resume", "run", "--budget", 3000],
        ["export", "run", "--to", "a.csv"],
        ["reach", "run", "--goal", "0,0"],
    ):
        result = cli(*words)
        assert result.status == 2
        assert message in result.err
    assert file.read_bytes() == before


@pytest.mark.parametrize("kept", [(), ("-wal",), ("-wal", "-shm")], ids=str)
def test_a_killed_run_opens_in_a_read_only_folder(kept):
    def copy(status):
        if status.evaluations and not Path("copy").exists():
            if not kept:
                sqlite3.connect("run/run.sqlite").execute("PRAGMA wal_checkpoint")
            Path("copy").mkdir()
            for suffix in ("", *kept):
                Path(shutil.copy(f"run/run.sqlite{suffix}", "copy")).chmod(0o444)
            Path("copy").chmod(0o555)

    autotelic.run("arm-random", budget=1500, out="run", observer=copy)
    before = sorted(Path("copy").iterdir())
    # Root may write anywhere, so the reader becomes another user, in a folder that this one can enter.
    code = """
import os, shutil, tempfile, autotelic, tomllib
with tempfile.TemporaryDirectory() as home:
    os.chmod(home, 0o755)
    run, root = shutil.copytree("copy", home + "/run"), os.name == "posix" and os.getuid() == 0
    if root: os.setresuid(65534, 65534, 0)
    print(len(autotelic.Run(run).trials()), len(os.listdir(run)))
    if root: os.setresuid(0, 0, 0)
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout.split() == ["1000", str(len(before))], result.stderr


def test_export_has_every_trial_to_the_last_bit():
    stored = autotelic.run("fishing-sgim-d", budget=60, settings=OFF)
    export(stored, "a.csv")
    export(stored, "a.npz")
    rows, trials = list(csv.DictReader(Path("a.csv").read_text().splitlines())), stored.trials()
    assert list(rows[0])[:4] == ["trial", "episode", "strategy", "action_0"]
    assert [int(row["trial"]) for row in rows] == list(range(60))
    assert {row["strategy"] for row in rows} == {"imitation", "sagg-riac"}
    assert [float(row["action_24"]) for row in rows] == trials.actions[:, 24].tolist()
    assert [row["outcome_0"] == "" for row in rows] == trials.missed.tolist()
    np.testing.assert_array_equal(np.load("a.npz")["outcomes"], trials.outcomes)


def test_a_table_name_stays_text_in_a_spreadsheet(write):
    text = (
        'extends = "arm-goal-babbling"\n[strategy]\nuse = "sgim-im"\noptions = { "=1+1" = 1 }\n["=1+1"]\nuse = "random"'
    )
    export(autotelic.run(write("a.toml", text), budget=3), "a.csv")
    assert next(csv.DictReader(Path("a.csv").read_text().splitlines()))["table"] == "'=1+1"


def test_observed_rows_are_marked_and_time_passes():
    stored = autotelic.run("fishing-observation", budget=100, settings=OFF)
    history = stored.history()
    assert history.times.tolist() == [0, 30, 60, 90]
    assert history.observed.all()
    assert history.trials.outcomes.tolist() == [shown.outcome.tolist() for shown in stored.demonstrations()]


def test_an_episode_keeps_each_batch_beside_its_own_goals():
    episodes = []

    class Mixed(autotelic.Strategy):
        def episode(self, world):
            world.act(np.zeros((2, 7)))
            world.act(np.ones((3, 7)), [[0.5, 0.5]])

    class Parent(autotelic.Strategy):
        def episode(self, world):
            episodes.append(world.run(Mixed()))

    autotelic.run("arm-random", budget=5, settings={"strategy.use": "parent"}, plugins=[Parent])
    assert [len(trials) for trials in episodes[0].trials] == [2, 3]
    assert episodes[0].goals[0] is None
    assert episodes[0].goals[1].tolist() == [[0.5, 0.5]] * 3
