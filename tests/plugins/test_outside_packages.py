"""An outside package can do all that a built-in can."""

import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import autotelic
from autotelic_plugins.tui.drawing.scenes import scene_of, views_in
from autotelic_plugins.tui.follower import Follower

PACKAGE = """
from pathlib import Path
import numpy as np
from attrs import define
from autotelic import *
from autotelic_plugins.reports import ReportFigure, panels

class Stick(Body, Filmed, Recorded):
    actions, rest = Box([-3], [3]), np.array([1.0, 0])
    def perform(self, actions, seeds):
        return Trials(actions, np.hstack([np.cos(actions), np.sin(actions)]))
    def film(self, action, seed, goal):
        tips = self.perform(np.linspace([0], action, 8), None).outcomes
        return Film([[Stroke(np.zeros(2), tip, 0.03)] for tip in tips], tips, 0.1, goal)
    def snapshot(self):
        return {"room": np.zeros(3), "errors": np.ones((2, 2, 2)), "loss_x": np.zeros(1), "region_interest": np.ones(1)}

@define
class Count(Evaluation, Recorded):
    seen: int = 0
    def observe(self, trials):
        self.seen += len(trials)
    def evaluate(self, rng):
        return {"seen": self.seen}
    def snapshot(self):
        pegs, curve = Points([[0.5, 0.5]], "peg", sign="P"), Curve([[0, 1], [1, 2]], "n", "../n")
        return {"errors": np.zeros(2), "pegs": pegs, "n": curve}

def seeds(conditions):
    figure, [axes] = panels(1)
    yield ReportFigure("explored", "<b>Seeds</b>", figure, ["seeds"], [[len(conditions[0].runs)]])

@hookimpl
def autotelic_components():
    return {"stick": Stick, "count": Count}
@hookimpl
def autotelic_figures():
    return {"seeds": seeds, "broken": "lab:missing"}
@hookimpl
def autotelic_scenarios():
    return [Path(__file__).parent / "lab_data"]
"""
SCENARIO = """
extends = "arm-goal-babbling"
body.use = "stick"
count.use = "count"
reach = { use = "reach", test_goals = "stick-goals" }
evaluation = { use = "several", tests = ["reach", "count"] }
"""


@pytest.fixture
def run(write, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path / "site")
    write("site/lab.py", PACKAGE)
    write("site/lab_data/stick.toml", SCENARIO)
    write("site/lab_data/stick-goals.csv", "x,y\n0,1\n-1,0\n")
    write("site/lab-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: lab\nVersion: 1.0\n")
    write("site/lab-1.0.dist-info/entry_points.txt", "[autotelic]\nlab = lab\n")
    yield autotelic.run("stick", budget=60, out="run")
    del sys.modules["lab"]


def test_it_joins_several_and_is_drawn_everywhere(run, cli):
    assert run.evaluations()[-1].metrics["seen_1"] == 60
    assert run.arrays()["reach"]["goals"].tolist() == [[0, 1], [-1, 0]]
    picture = Follower(run.folder).look()
    scene, key = scene_of(picture, views_in(picture)[0])
    assert ("P", [[0.5, 0.5]]) in [(layer.sign, layer.points.tolist()) for layer in scene.layers]
    assert ("P peg" in key, len(scene.layers[0].points)) == (True, 60)
    page = autotelic.write_report(run).read_text(encoding="utf-8")
    assert {path.stem for path in Path("run/report").glob("*.png")} == {
        *("metric-by-actions", "explored", "error-map", "wiring"),
        *("marks-outcome", "n", "explored-2"),
    }
    assert "&lt;b&gt;Seeds" in page
    assert "broken&#34; failed" in page
    assert cli("show", "run", "--goal", "0,1", "--to", "a.gif").status == 0
    with Image.open("a.gif") as gif:
        first = np.array(gif.convert("L"))[:400]
        gif.seek(7)
        assert (first != np.array(gif.convert("L"))[:400]).sum() > 500
