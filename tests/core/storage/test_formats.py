"""Named columns, tables, and the way from format 1 to format 2."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import autotelic
from autotelic import Run, Trials
from autotelic.storage.writer import Writer
from autotelic_plugins.bodies import PlanarArm

STORED = Path(__file__).parents[2] / "released/stored"


def version(run):
    with closing(sqlite3.connect(run.folder / "run.sqlite")) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def everything(run):
    history = run.history()
    with np.printoptions(threshold=sys.maxsize, floatmode="unique"):
        snapshots = sorted(
            repr((table, name, one)) for table, own in run.snapshots().items() for name, one in own.items()
        )
        records = history.trials, history.times, history.goals, run.episodes(), run.requests(), run.evaluations()
        return repr((records, run.summary(), snapshots, run.batches(history)))


@pytest.mark.parametrize("name", ["fishing", "rover", "spaces", "asktell"])
def test_format_1_is_read_in_place_and_migrates_whole(name):
    run = Run(shutil.copytree(STORED / f"format-1-{name}", "run"))
    stored, before, arrays = (run.folder / "run.sqlite").read_bytes(), everything(run), run.arrays()
    autotelic.Skill(run)
    assert (run.folder / "run.sqlite").read_bytes() == stored
    Writer(run.folder / "run.sqlite", 0).close()
    assert (version(run), everything(run)) == (2, before)
    for table, own in arrays.items():
        for key, array in own.items():
            np.testing.assert_array_equal(run.arrays()[table][key], array)


def test_a_kill_in_the_middle_of_a_migration_loses_nothing():
    run = Run(shutil.copytree(STORED / "format-1-fishing", "run"))
    before = everything(run)
    code = """
import os, sqlite3, autotelic
connect = sqlite3.connect
def dying(*given, **named):
    database = connect(*given, **named)
    database.execute("PRAGMA cache_size = 1")  # So that the half-done work is on disk.
    database.set_trace_callback(lambda sql: os._exit(9) if sql == "PRAGMA user_version = 2" else None)
    return database
sqlite3.connect = dying
autotelic.resume("run", budget=50)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    assert (everything(run), version(run)) == (before, 1)
    assert (len(autotelic.resume("run", budget=50).trials()), version(run)) == (50, 2)


class Seeing(PlanarArm):
    def perform(self, actions, seeds):
        pictures = (actions[:, :4] * 100 + 100).astype(np.uint8).reshape(-1, 2, 2)
        contexts = actions[:, :1] if actions[0, 0] > 0 else None
        return Trials(actions, super().perform(actions, seeds).outcomes, observations=pictures, contexts=contexts)


def test_each_column_keeps_its_shape_and_type_and_any_row_may_lack_it():
    settings = {"body.use": "seeing", "strategy.batch": 1, "run.evaluate_every": 0}
    run = autotelic.run("arm-random", budget=20, settings=settings, plugins=[Seeing])
    trials = autotelic.resume(run.folder, budget=30, plugins=[Seeing]).trials()
    assert trials.observations.dtype == np.uint8
    np.testing.assert_array_equal(trials.observations, Seeing().perform(trials.actions, None).observations)
    np.testing.assert_array_equal(trials.contexts, np.where(trials.actions[:, :1] > 0, trials.actions[:, :1], np.nan))


def test_runs_and_studies_are_tables_for_pandas(cli):
    study = autotelic.compare(
        "arm-random", "arm-goal-babbling", seeds="3-4", budget=40, settings={"run.evaluate_every": 20}, jobs=1
    )
    run, results = study.runs()["arm-goal-babbling"][1], pd.DataFrame(autotelic.Study(study.folder).table())
    own = results.query("condition == 'arm-goal-babbling' and seed == 4").drop(columns=["condition", "seed"])
    assert len(results) == 8
    assert own.to_dict("list") == pd.DataFrame(run.evaluation_table()).to_dict("list")
    assert own["error"].tolist() == [score.metrics["error"] for score in run.evaluations()]
    trials = pd.DataFrame(run.trial_table())
    np.testing.assert_array_equal(trials[["goal_0", "goal_1"]], run.history().goals)
    assert ({*trials["goal_space"]}, {*trials["strategy"]}) == ({"outcome"}, {"goal-babbling"})
    assert [cli("export", study.folder, "--to", name).status for name in ("s.csv", "s.csv", "s.npz", "s.npz")] == [
        0
    ] * 4
    pd.testing.assert_frame_equal(pd.read_csv("s.csv"), results, check_dtype=False)
    shutil.rmtree(run.folder)
    assert pd.DataFrame(study.table()).iloc[-1].isna().tolist() == [False] * 2 + [True] * 5
