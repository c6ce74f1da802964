import csv
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from attrs import define
from PIL import Image

import autotelic
from autotelic import Trials, parameter
from autotelic_plugins.bodies.planar_arm import PlanarArm
from autotelic_plugins.reports import page
from autotelic_plugins.studies import compare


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
        "evaluation.search": 500,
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
    assert "'=1+$x^$&" in (stored.folder / "report/chronology.csv").read_text()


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


@pytest.mark.parametrize("scenario", ["fishing-random", "arm-random"])
def test_show_animates_what_reach_reports(cli, scenario):
    stored = autotelic.run(scenario, budget=100, settings={"run.evaluate_every": 0})
    result = cli("show", stored.folder, "--goal", "0.5,-0.2", "--to", "a.gif")
    assert f"error {autotelic.Skill(stored).reach([0.5, -0.2]).errors[0]:.4f}" in result.out
    with Image.open("a.gif") as gif:
        first = np.array(gif.convert("L"))[:400]
        gif.seek(gif.n_frames - 1)
        assert gif.n_frames > 5
        assert (first != np.array(gif.convert("L"))[:400]).sum() > 500
    assert "needs a display" in cli("show", stored.folder, "--goal", "0,0", "--viewer").err


def test_the_filmed_cast_ends_where_the_trial_lands():
    stored = autotelic.run("fishing-random", budget=50, settings={"run.evaluate_every": 0})
    trials, body = stored.trials(), autotelic.check("fishing-random").components["body"]
    action = trials.actions[~trials.missed][0]
    film = body.film(action, 5, np.zeros(2))
    np.testing.assert_allclose(film.trail[-1, :2], body.perform(action[None], np.array([5])).outcomes[0], atol=0.03)


def test_a_report_ignores_matplotlibrc_and_replaces_the_last_only_once_it_is_whole(monkeypatch):
    import matplotlib

    monkeypatch.setitem(matplotlib.rcParams, "text.usetex", True)
    monkeypatch.setitem(matplotlib.rcParams, "text.latex.preamble", r"\nonsense")
    folder = autotelic.run("arm-random", budget=20).folder
    index = page.write_report(folder)
    before = {file.name: file.read_bytes() for file in index.parent.iterdir()}
    monkeypatch.setattr(page.wiring, "wiring", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        page.write_report(folder)
    assert {file.name: file.read_bytes() for file in index.parent.iterdir()} == before
    monkeypatch.setattr(page, "_figures", lambda *_: [])
    assert [file.name for file in page.write_report(folder).parent.iterdir()] == ["index.html"]
