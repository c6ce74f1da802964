"""The commands and programs of the manual of 0.1.0, at small budgets. They use only what that manual showed.

These tests do not follow the manual. One may change only together with an upgrade step in the changelog.
"""

import csv
import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from attrs import define

import autotelic
from autotelic import Skill
from autotelic.testing import check_plugin
from autotelic_plugins.asktell import AskTell
from autotelic_plugins.files.export import export
from autotelic_plugins.reports.page import write_report
from autotelic_plugins.studies import compare

HERE = Path(__file__).parent
NAMES = json.loads((HERE / "names.json").read_text())
SUMMARY = {"run", "scenario", "seed", "budget", "actions", "demonstrations", "missed", "diverged", "seconds"}
SUMMARY |= {"finished", "inexact_resumes", "evaluations"}


@pytest.fixture
def shell(cli, own_folder):
    """Runs a command among the manual's files, and gives what it printed."""
    for folder in ("programs", "plugins"):
        shutil.copytree(HERE / folder, ".", dirs_exist_ok=True)

    def run(line):
        result = cli(*shlex.split(line))
        assert result.status == 0, (line, result.err)
        return result.out

    return run


def test_every_name_is_still_there(shell):
    listed = json.loads(shell("list --json"))
    assert {entry["name"] for entry in listed["studies"]} >= {*NAMES["studies"].split()}
    assert {*autotelic.Registry().data} >= {*NAMES["data"].split()}
    for name, parameters in NAMES["components"].items():
        described = {line.split()[0] for line in shell(f"describe {name}").splitlines() if line.strip()}
        assert described >= {*parameters.split()}, name
    for name, tables in NAMES["scenarios"].items():
        wiring = shell(f"check {name}")
        assert all(f"[{table}]" in wiring for table in tables.split()), name
    for ability in ("Anatomy", "Mimic", "Puppet", "Stepped", "Threaded", "Recorded", "Restored"):
        assert isinstance(getattr(autotelic, ability), type)


def test_the_commands_on_a_run(shell):
    first = json.loads(shell("run arm-goal-babbling --seed 1 --budget 40 --out first --json"))
    assert first.keys() >= SUMMARY
    assert first["evaluations"][-1].keys() >= {"actions", "demonstrations", "metrics"}
    assert json.loads(shell("resume first --budget 80 --json"))["actions"] == 80
    [tried] = json.loads(shell("reach first --goal 0.3,-0.5 --json"))
    assert tried["error"] == pytest.approx(np.linalg.norm(np.subtract(tried["outcome"], tried["goal"])))
    assert len(tried["action"]) == 7
    assert len(json.loads(shell("reach first --goals few.csv --json"))) == 3
    shell("show first --goal 0.3,-0.5 --to arm.gif")
    assert Path("arm.gif").read_bytes()[:3] == b"GIF"
    shell("export first --to trials.csv")
    header, *rows = csv.reader(Path("trials.csv").read_text().splitlines())
    actions = [f"action_{number}" for number in range(7)]
    assert header[:14] == ["trial", "episode", "strategy", *actions, "outcome_0", "outcome_1", "table", "observed"]
    assert len(rows) == 80
    assert json.loads(shell("run first/scenario.toml --json"))["evaluations"][-1]["actions"] == 80


def test_a_run_from_python():
    run = autotelic.run("arm-goal-babbling", seed=2, budget=200, settings={"strategy.spread": 0.05})
    assert run.evaluations()[-1].metrics["error"] < 0.2
    assert (run.trials().actions.shape, run.trials().outcomes.shape) == ((200, 7), (200, 2))
    export(run, "trials.npz")
    assert {*np.load("trials.npz")} >= {"trial", "episode", "strategy", "actions", "outcomes", "table", "observed"}
    skill = autotelic.Skill(run)
    attempts = skill.reach([[0.3, -0.5], [0.0, 0.8]])
    np.testing.assert_array_equal(skill.suggest([[0.3, -0.5]]), attempts.actions[:1])
    assert (attempts.outcomes.shape, attempts.errors.shape) == ((2, 2), (2,))
    longer = autotelic.resume(run.folder, budget=300)
    assert autotelic.Run(longer.folder).summary()["actions"] == 300
    assert (len(run.history().trials), len(run.episodes()), run.requests(), run.demonstrations()) == (300, 30, [], [])
    assert run.arrays()["evaluation"]["goals"].shape == (300, 2)
    assert run.scenario()["strategy"]["spread"] == 0.05
    with pytest.raises(autotelic.InputError):
        autotelic.check("no-such-scenario")


def test_scenarios_and_demonstrations(shell):
    shell("check mine.toml")
    shell("check arm-best --set body.joints=20 --set evaluation.test_goals=arm20-goals")
    shell("check fishing-sgim-d --set teacher.demonstrations=fishing-teacher-2")
    shell("run mine.toml --seed 3 --set strategy.options.copy=8 --set body.noise=0.01 --budget 40")
    assert json.loads(shell("run taught.toml --budget 20 --out taught --json"))["demonstrations"] == 4
    shell("export taught --demonstrations --to mine.csv")
    shell("check taught.toml --set teacher.demonstrations=mine.csv")


def test_a_first_strategy(shell):
    shell("check-plugin greedy --plugin greedy.py")
    options = "--set mine.use=greedy --set strategy.options.mine=1 --set evaluation.test_goals=few.csv"
    shell(f"run fishing-sgim-im --plugin greedy.py {options} --budget 100 --out option")
    assert "greedy" in {episode.strategy for episode in autotelic.Run("option").episodes()}
    names = {}
    exec(Path("greedy.py").read_text(), names)
    run = autotelic.run("greedy.toml", plugins=[names["Greedy"]], budget=14, settings={"run.evaluate_every": 0})
    assert len(run.episodes()) == 2


@pytest.mark.parametrize("kind", ["strategy", "teacher", "goal-space", "memory", "body"])
def test_what_new_plugin_wrote(shell, kind):
    plugins = [f"my_{kind.replace('-', '_')}.py"]
    assert check_plugin(f"my-{kind}", f"my-{kind}.toml", plugins=plugins) == f"my-{kind}"


def test_the_example_package(shell):
    plugins = "--plugin alp_goals.py --plugin alp_strategy.py"
    summary = json.loads(shell(f"run arm-alp-gmm.toml {plugins} --budget 300 --json"))
    assert summary["evaluations"][-1]["metrics"]["error"] < 0.15


def test_all_that_the_world_offers(shell):
    seen = []

    @define
    class Child(autotelic.Strategy):
        def episode(self, world: autotelic.World) -> None:
            trials = world.act(world.actions.sample(2, world.rng), goals=world.goal)
            world.judge(-0.5)
            seen.append((world.goal.tolist(), world.spent, trials.outcomes.shape))

    @define
    class Parent(autotelic.Strategy):
        body: autotelic.Mimic
        teacher: autotelic.Teacher
        options: autotelic.Options

        def episode(self, world: autotelic.World) -> None:
            shown = world.watch(self.teacher, goal=np.array([0.3, 0.9]), movement=None)
            world.remember([self.body.fit(shown.trajectory)], [shown.outcome])
            world.wait(7)
            seen.append(world.run(self.options[0][0], goal=world.rest[None]).spent)

    settings = {"strategy.use": "parent", "strategy.options": {"child": 1}, "child.use": "child"}
    run = autotelic.run("taught.toml", budget=10, settings=settings, plugins=[Parent, Child])
    assert seen == [([[1, 0]], 2, (2, 2)), 2]
    assert run.trials().outcomes[0].tolist() == [0.306, 0.919]
    assert [episode.competence for episode in run.episodes()] == [None, -0.5]


def test_robots(shell):
    shell("run links.toml --budget 40 --set evaluation.search=200 --out links")
    assert "Wrote" in shell("show links --goal 0.2,0.4,0.05")
    shell("check pendulum.toml")
    shell("remake links.toml --to goals --goals-only --trials 200")
    shell("check links.toml --set evaluation.test_goals=goals/mujoco-goals.csv")
    assert "model-babbling" in shell("describe arm-spaces")


def test_a_real_robot(shell):
    def move(angles):
        headings = np.cumsum(angles)
        return [np.cos(headings).sum(), np.sin(headings).sum()]

    with AskTell("real.toml", "real", budget=100, tests=False) as loop:
        for question in loop:
            assert not (question.repeated or question.test)
            loop.tell(move(question.action))
    np.testing.assert_allclose(move(Skill(loop.run).suggest([[1.5, 1.0]])[0]), [1.5, 1], atol=0.05)


def test_studies(shell):
    small = "--seeds 0 --budget 20 --set evaluation.test_goals=few.csv"
    study = json.loads(shell(f"compare costs.toml {small} --jobs 2 --metric missed --json"))
    assert study.keys() >= {"study", "conditions", "failures"}
    assert [*study["conditions"]] == [*(f"fishing-sgim-im strategy.options.copy={n}" for n in (1, 4)), "alone"]
    assert study["conditions"]["alone"][0].keys() >= SUMMARY
    swept = "--vary 'strategy.spread=[0.03, 0.1]'"
    shell(f"compare arm-random arm-goal-babbling greedy.toml --plugin greedy.py {small} {swept} --out spreads")
    study = compare("arm-random", "arm-goal-babbling", seeds=range(2), budget=20)
    errors = {name: [run.evaluations()[-1].metrics["error"] for run in runs] for name, runs in study.runs().items()}
    assert [len(values) for values in errors.values()] == [2, 2]
    write_report(study.folder)
    for name in ("index.html", "error-by-actions.png", "error-map.pdf", "explored.csv", "chronology.png", "wiring.png"):
        assert (study.folder / "report" / name).stat().st_size
