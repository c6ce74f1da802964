"""Outside packages, installed with pip and used through the command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

KINDS = ["strategy", "teacher", "goal-space", "memory", "body"]


@pytest.fixture
def python(tmp_path):
    """Runs Python with `site` on its path, as if what is installed there were in the environment."""

    def run(*words):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        result = subprocess.run(
            [sys.executable, "-m", *map(str, words)], capture_output=True, text=True, env=environment
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


def install(python, *folders):
    python("pip", "install", "--no-deps", "--no-build-isolation", "--no-index", "--target", "site", *folders)


def test_every_new_plugin_works_unedited(cli, python):
    for kind in KINDS:
        assert cli("new-plugin", f"my-{kind}", "--kind", kind).status == 0
    install(python, *(f"./my-{kind}" for kind in KINDS))
    listed = json.loads(python("autotelic", "list", "--json"))
    assert {(entry["name"], entry["kind"]) for entry in listed["components"]} >= {
        (f"my-{kind}", kind) for kind in KINDS
    }
    assert "10 passed" in python("pytest", "-q", "-p", "no:hypothesispytest", *(f"my-{kind}/tests" for kind in KINDS))
    options = ["--set", "mine.use=my-strategy", "--set", "strategy.options.mine=1", "--budget", 400]
    python("autotelic", "run", "fishing-sgim-im", *options, "--out", "run")
    assert cli("export", "run", "--to", "a.csv").status == 0
    assert "my-strategy" in Path("a.csv").read_text()


@pytest.mark.parametrize("name", ["my plugin", "3d", "json", "nearest", "class"])
def test_a_name_that_cannot_work_is_refused(cli, name):
    assert cli("new-plugin", name).status == 2
    assert not Path(name).exists()


def test_the_alp_gmm_example(python):
    install(python, Path(__file__).parents[2] / "docs/examples/alp-gmm")
    assert "keeps its contract" in python(
        "autotelic", "check-plugin", "alp-gmm", "--set", "goals.window=20", "--set", "goals.most_gaussians=2"
    )
    summary = json.loads(python("autotelic", "run", "arm-alp-gmm", "--budget", 1000, "--json"))
    assert summary["evaluations"][-1]["metrics"]["error"] < 0.06


def test_alp_gmm_gathers_goals_where_competence_changes(monkeypatch):
    import numpy as np

    from autotelic_plugins.goal_spaces.box import BoxGoals

    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "docs/examples/alp-gmm/src")
    from alp_gmm.goals import AlpGmm

    space, rng = AlpGmm(BoxGoals(low=[-1, -1], high=[1, 1])), np.random.default_rng(0)
    for step in range(3):
        goals = space.sample(250, rng)
        space.update(goals, -1 + step / 3 * (goals > 0).all(axis=1))
    assert (space.sample(500, rng) > 0).all(axis=1).mean() > 0.5
