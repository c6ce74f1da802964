import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import autotelic
from autotelic_plugins.bodies.planar_arm import PlanarArm

NOISY = """
import autotelic
print("loading")
class Chatty(autotelic.Strategy):
    def episode(self, world):
        print("episode")
        world.act(world.actions.sample(5, world.rng))
"""


def test_run_prints_each_evaluation_and_the_folder(cli):
    lines = cli("run", "arm-random", "--budget", 1500).out.splitlines()
    assert [line.split()[0] for line in lines if " error " in line] == ["1,000", "1,500"]
    assert lines[-1] == f"Stored in {Path('runs/arm-random-seed0')}"


def test_json_is_all_that_is_printed(cli, write):
    result = cli(
        "run",
        "arm-random",
        "--budget",
        20,
        "--seed",
        4,
        "--plugin",
        write("p.py", NOISY),
        "--set",
        "strategy.use=chatty",
        "--json",
    )
    summary = json.loads(result.out)
    assert (summary["seed"], summary["actions"], summary["demonstrations"]) == (4, 20, 0)
    assert set(summary["evaluations"][-1]["metrics"]) == {"error", "missed", "median"}
    assert json.loads(cli("resume", summary["run"], "--budget", 30, "--plugin", "p.py", "--json").out)["actions"] == 30


def test_an_error_in_a_plugin_shows_and_leaves_the_run_resumable(cli, write, capsys):
    write("p.py", NOISY.replace('print("episode")', "self.n = getattr(self, 'n', 0) + 1; 1 / (3 - self.n)"))
    with pytest.raises(ZeroDivisionError):
        cli("run", "arm-random", "--budget", 20, "--plugin", "p.py", "--set", "strategy.use=chatty", "--out", "my run")
    assert "autotelic resume 'my run' --plugin p.py" in capsys.readouterr().err
    assert len(autotelic.Run("my run").trials()) == 10
    assert json.loads(cli("resume", "my run", "--plugin", write("p.py", NOISY), "--json").out)["inexact_resumes"] == []


def test_reach_reports_what_the_body_really_does(cli, write):
    folder = autotelic.run("arm-goal-babbling", budget=500).folder
    rows = json.loads(cli("reach", folder, "--goals", write("g.csv", "y;x\n0,5;-0,2\n0,1;0,6\n"), "--json").out)
    assert [row["goal"] for row in rows] == [[-0.2, 0.5], [0.6, 0.1]]
    for row in rows:
        np.testing.assert_allclose(PlanarArm().perform(np.array([row["action"]]), [0]).outcomes[0], row["outcome"])
        assert row["error"] == pytest.approx(np.linalg.norm(np.subtract(row["goal"], row["outcome"])))
    assert json.loads(cli("reach", folder, "--goal", "-0.2,0.5", "--json").out) == rows[:1]


@pytest.mark.parametrize(
    "words", [[], ["--goal", "1"], ["--goal", "1,2,3"], ["--goal", "a,b"], ["--goal", "nan,0"], ["--goals", "gone.csv"]]
)
def test_reach_explains_a_bad_goal(cli, words):
    result = cli("reach", autotelic.run("arm-random", budget=5).folder, *words)
    assert result.status == 2
    assert "goal" in result.err or "gone.csv" in result.err


def test_list_describe_and_check(cli):
    listed = json.loads(cli("list", "--json").out)
    assert listed["problems"] == []
    assert all(entry["description"] for entry in listed["components"] + listed["scenarios"])
    assert "sgim-im" in cli("list").out
    assert "line_segments" in cli("describe", "fishing").out
    assert "evaluate_every" in cli("describe", "run").out
    assert "fishing-sgim-im" in cli("describe", "sgim").out
    assert 'Did you mean "fishing"?' in cli("describe", "fishin").err
    assert "[teacher] repertoire" in cli("check", "fishing-sgim-im").out


def test_a_description_stays_text(cli, write):
    out = cli("check", write("a.toml", 'description = "[bold]x[/] \\u001b[2J"\nextends = "arm-random"')).out
    assert "[bold]x[/] \\x1b[2J" in out


def test_export_writes_over_nothing_but_an_export(cli, write):
    folder, mine = autotelic.run("arm-random", budget=5).folder, write("mine.csv", "x,y\n1,2\n")
    assert cli("export", folder, "--to", mine).status == 2
    assert mine.read_text() == "x,y\n1,2\n"
    assert [cli("export", folder, "--to", name).status for name in ("a.csv", "a.csv", "a.npz", "a.npz")] == [0] * 4


@pytest.mark.parametrize(
    "words",
    [
        ["check", "~old.toml"],
        ["run", "arm-random", "--out", "file/run"],
        ["run", "arm-random", "--set", "evaluation.test_goals=~g.csv"],
    ],
)
def test_a_mistyped_path_is_a_mistake(cli, write, words):
    write("file", "")
    assert cli(*words).status == 2


def test_json_is_clean_even_of_what_a_c_library_prints(write):
    write("p.py", "import os\n" + NOISY.replace('print("episode")', 'os.write(1, b"raw")'))
    words = ["run", "arm-random", "--budget", "5", "--plugin", "p.py", "--set", "strategy.use=chatty", "--json"]
    assert (
        json.loads(subprocess.run([sys.executable, "-m", "autotelic", *words], capture_output=True).stdout)["actions"]
        == 5
    )


def test_numpy_numbers_are_numbers():
    stored = autotelic.run("arm-goal-babbling", seed=np.int64(3), budget=5, settings={"goals.low": np.zeros(2)})
    assert (stored.summary()["seed"], stored.scenario()["goals"]["low"]) == (3, [0, 0])


def test_a_small_error_is_not_shown_as_zero(cli):
    stored = autotelic.run("arm-random", budget=5, settings={"run.evaluate_every": 0, "memory.use": "nearest"})
    x, y = stored.trials().outcomes[0]
    assert "Mean error 2.0e-05." in cli("reach", stored.folder, "--goal", f"{x + 2e-5},{y}").out
