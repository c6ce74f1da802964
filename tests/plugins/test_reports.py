import csv
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from attrs import define

import autotelic
from autotelic import Trials, parameter
from autotelic_plugins.bodies.planar_arm import PlanarArm
from autotelic_plugins.reports import drawing, page
from autotelic_plugins.studies import compare
from autotelic_plugins.studies.comparison import Comparison


def figures(folder):
    names = {path.stem for path in Path(folder, "report").glob("*.png")}
    assert all(Path(folder, "report", f"{name}.{suffix}").stat().st_size for name in names for suffix in ("pdf", "csv"))
    return names


def test_a_study_has_the_papers_figures_with_the_stored_numbers(cli, few_goals):
    study = compare(
        "fishing-sgim-im",
        "fishing-observation",
        seeds="0-1",
        budget=200,
        settings=few_goals | {"run.evaluate_every": 100},
        out="s",
    )
    assert cli("report", "s").status == 0
    assert figures("s") == {
        "chronology",
        "error-by-actions",
        "error-by-demonstrations",
        "shares",
        "explored",
        "error-map",
        "regions",
        "requests",
        "wiring",
    }
    row = list(csv.DictReader(Path("s/report/error-by-actions.csv").read_text().splitlines()))[1]
    errors = [run.evaluations()[1].metrics["error"] for run in study.runs()["fishing-sgim-im"]]
    assert (float(row["mean"]), float(row["deviation"])) == pytest.approx((np.mean(errors), np.std(errors, ddof=1)))
    assert float(row["high"]) - float(row["mean"]) == pytest.approx(12.7062 * np.std(errors, ddof=1) / 2**0.5, rel=1e-4)
    assert set(re.findall(r'src="(\w+):', Path("s/report/index.html").read_text())) == {"data"}


@define
class Wide(PlanarArm):
    width: int = parameter(1, "Outcome dimensions.")
    rest = property(lambda self: np.zeros(self.width))

    def perform(self, actions, seeds):
        return Trials(actions, actions[:, : self.width])


@pytest.mark.parametrize("width", [1, 4])
def test_other_dimensions_get_figures_without_their_plugin(cli, width):
    settings = {
        "body.use": "wide",
        "body.width": width,
        "bounds.low": [-1] * width,
        "bounds.high": [1] * width,
        "evaluation.search": 1000,
    }
    stored = autotelic.run("arm-sagg-riac", budget=100, settings=settings, plugins=[Wide])
    shutil.rmtree(stored.folder / "inputs")
    assert cli("report", stored.folder).status == 0
    assert figures(stored.folder) >= {"explored", "error-map", "regions"}


def test_names_stay_text(cli, write):
    text = 'description = "<script>alert(1)</script>"\nextends = "arm-random"'
    stored = autotelic.run(write("=1+$x^$&.toml", text), budget=10)
    assert cli("report", stored.folder).status == 0
    html = (stored.folder / "report/index.html").read_text()
    assert "<script>" not in html
    assert "=1+$x^$&amp;" in html
    assert "'=1+$x^$&" in (stored.folder / "report/explored.csv").read_text()


def test_a_report_writes_over_nothing_but_a_report(cli, write):
    stored = autotelic.create("arm-random")
    mine = write("mine/index.html", "mine")
    assert cli("report", stored.folder, "--out", "mine").status == 2
    (stored.folder / "report").symlink_to(mine.parent.resolve())
    assert cli("report", stored.folder).status == 2
    assert mine.read_text() == "mine"
    assert (
        cli("report", stored.folder, "--out", "new").status == cli("report", stored.folder, "--out", "new").status == 0
    )


def test_loose_runs_are_grouped_by_all_but_their_seed(cli, write):
    def run(seed, joints=7, goals="x,y\n0.5,0.5\n"):
        settings = {"body.joints": joints, "evaluation.test_goals": write("g.csv", goals)}
        return autotelic.run("arm-random", seed=seed, budget=20, settings=settings)

    runs = [run(0), run(1), run(1), run(0, joints=3), run(2, goals="x,y\n0.1,0.5\n")]
    result = cli("compare", *(one.folder for one in runs))
    rows = [re.split(" {2,}", line) for line in result.out.splitlines() if line.startswith("arm-random body")]
    mean = np.mean([one.evaluations()[-1].metrics["error"] for one in runs[:2]])
    assert [row[1] for row in rows if len(row) > 3] == ["2", "1", "1"]
    assert (rows[0][3], rows[1][0]) == (f"{mean:.4f}", "arm-random body.joints=3")
    assert "arm-random-seed1-2 has the scenario and seed of" in result.out
    assert "stored already" in cli("compare", runs[0].folder, "arm-best").err


def test_a_figure_has_the_chosen_conditions_labels_and_size(cli):
    every = {"run.evaluate_every": 100}
    runs = [autotelic.run(name, budget=300, settings=every) for name in ("arm-random", "arm-best", "arm-goal-babbling")]
    chosen = {
        "conditions": ["arm-best", "arm-random"],
        "labels": {"arm-best": "Ours, with a long name", "actions": "trials"},
    }
    figure = autotelic.figure(runs, size=(2.6, 2.4), **chosen)
    figure.draw_without_rendering()
    [axes], [key] = figure.axes, figure.legends
    assert [text.get_text() for text in key.get_texts()] == ["Ours, with a long name", "arm-random"]
    assert (axes.get_xlabel(), axes.get_yscale(), axes.lines[0].get_color()) == ("trials", "log", "#E69F00")
    assert axes.lines[0].get_ydata().tolist() == [score.metrics["error"] for score in runs[1].evaluations()]
    assert 0 <= figure.get_tightbbox().x0 < figure.get_tightbbox().x1 <= 2.6
    for words, message in {
        ("--figure", "eror-map"): '"error-map"',
        ("--label", "acts=x"): '"actions"',
        ("--size", "3"): "3.5x2.5",
    }.items():
        assert (
            message
            in cli("report", runs[0].folder, *words, *["--figure=error-by-actions"] * (words[0] != "--figure")).err
        )


def test_panels_fit_a_column_and_show_the_same_water(few_goals):
    periods = [few_goals | {"strategy.period": period} for period in (10, 20, 40)]
    runs = [autotelic.run("fishing-sgim-d", budget=40, settings=settings) for settings in periods]
    asked = autotelic.figure(runs, "requests", size=(3.4, 2))
    asked.draw_without_rendering()
    [(low, high)] = {axes.get_xlim() for axes in asked.axes}
    assert all(low < shown.outcome[0] < high for run in runs for shown in run.demonstrations())
    assert [axes.get_ylabel() for axes in asked.axes] == ["outcome y (m)", "", ""]
    assert {text.get_fontsize() for axes in asked.axes for text in (axes.title, *axes.get_xticklabels())} == {7}


def test_maps_leave_out_a_flat_axis_and_keep_units_apart(write):
    write(
        "upright.xml",
        '<mujoco><worldbody><body><joint name="swing" axis="0 1 0" range="-60 60" damping="1"/>'
        '<geom size="0.05" pos="0 0 -0.3"/><site name="tip" pos="0 0 -0.3"/></body></worldbody></mujoco>',
    )
    body = {"body.use": "mujoco", "body.model": "upright.xml", "evaluation.search": 100}
    for outcome in ("tip", "swing"):
        autotelic.run("recommended", budget=20, settings=body | {"body.outcome": outcome}, out=f"runs/{outcome}")
    swing, tip, *bars = autotelic.figure("runs", "error-map").axes
    assert (tip.get_xlabel(), tip.get_ylabel(), swing.get_ylabel()) == ("tip x (m)", "tip z (m)", "error (rad)")
    assert np.ptp(tip.collections[0].get_offsets()[:, 1]) > 0.05
    assert [bar.get_ylabel() for bar in bars] == ["error (rad)", "error (m)"]
    with pytest.raises(autotelic.InputError, match=r'Did you mean "error \(m\)"'):
        autotelic.figure("runs/tip", conditions="recommended", labels={"error": "distance"})


def test_a_single_run_has_units_and_no_word_of_seeds(few_goals):
    run = autotelic.run("fishing-sgim-d", budget=100, settings=few_goals)
    with drawing.house_style():
        drawn = {one.name: one for one in drawing.Drawing(Comparison.of(run), None, None, {}, None, None).figures()}
    assert not [one.caption for one in drawn.values() if "seed" in one.caption]
    assert drawn["explored"].figure.axes[0].get_xlabel() == "outcome x (m)"
    assert drawn["error-by-actions"].figure.axes[0].get_xlabel() == "error (m)"


def test_a_report_ignores_matplotlibrc_and_replaces_the_last_only_once_it_is_whole(monkeypatch):
    import matplotlib

    monkeypatch.setitem(matplotlib.rcParams, "text.usetex", True)
    monkeypatch.setitem(matplotlib.rcParams, "text.latex.preamble", r"\nonsense")
    folder = autotelic.run("arm-random", budget=20).folder
    index = page.write_report(folder)
    before = {file.name: file.read_bytes() for file in index.parent.iterdir()}
    monkeypatch.setattr(drawing.wiring, "wiring", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        page.write_report(folder)
    assert {file.name: file.read_bytes() for file in index.parent.iterdir()} == before
    monkeypatch.setattr(drawing.Drawing, "figures", lambda *_: [])
    assert [file.name for file in page.write_report(folder).parent.iterdir()] == ["index.html"]
