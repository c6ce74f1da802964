"""The parts of the terminal UI that need no screen."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

import autotelic
from autotelic import Box, InputError, Registry
from autotelic.scenarios import parameters_of
from autotelic.storage import locked
from autotelic_plugins.tui.composing.draft import Draft
from autotelic_plugins.tui.drawing.canvas import Canvas, Layer, Scene, round_ticks
from autotelic_plugins.tui.drawing.curves import learning_line
from autotelic_plugins.tui.drawing.scenes import scene_of, views_in
from autotelic_plugins.tui.follower import Follower
from autotelic_plugins.tui.index import Index
from autotelic_plugins.tui.teaching.rehearsal import Rehearsal


def test_a_point_lies_where_the_ticks_say():
    canvas = Canvas(Scene(Box([0, 0], [100, 1]), [Layer(np.array([[60.0, 0.4]]), "X")]), 64, 21)
    *rows, ticks = canvas.text(colour=False).plain.splitlines()
    [(number, row)] = [(number, row) for number, row in enumerate(rows) if "X" in row]
    assert (row[:4], ticks[row.index("X") - 1 :][:2]) == ("0.4┤", "60")
    np.testing.assert_allclose(canvas.point_at(row.index("X"), number), [60, 0.4], rtol=0.07)
    assert [*round_ticks(-0.013, 0.047, 4).values()] == ["0.00", "0.02", "0.04"]
    logarithmic = Canvas(Scene(Box([0, -3.2], [1, 0.1]), logarithmic=True), 40, 11).text(colour=False).plain
    assert [row.partition("┤")[0].strip() for row in logarithmic.splitlines() if "┤" in row] == [
        "1",
        "0.1",
        "0.01",
        "0.001",
    ]


def test_the_curve_begins_with_the_error_of_doing_nothing(write):
    goals = write("g.csv", "x,y\n1,0.5\n0,0\n")
    run = autotelic.run("arm-random", budget=20, settings={"evaluation.test_goals": goals})
    np.testing.assert_allclose(
        learning_line([run], "error")[:, :2], [[0, 0.75], [20, run.evaluations()[0].metrics["error"]]]
    )


def test_each_space_has_a_map_of_its_last_place():
    run = autotelic.run("tools-random", budget=20)
    picture = Follower(run.folder).look()
    views = views_in(picture)
    assert (len(views), views[0].title) == (15, "stick_magnetic  → 40_x  ↑ 40_y")
    hand = next(view for view in views if view.plane == "hand")
    np.testing.assert_array_equal(scene_of(picture, hand)[0].layers[0].points, run.trials().outcomes[:, 12:14])


def test_all_runs_are_listed_with_their_seeds_together():
    first = autotelic.run("arm-random", budget=5).folder
    for number in range(320):
        shutil.copytree(first, f"runs/deep/er/{number}")
    other, index = autotelic.create("arm-random", budget=5, settings={"body.joints": 3}).folder, Index()
    with locked(other):
        while (entries := index.look()) and index.unread:
            pass
    assert sorted((len(entry.folders), entry.state) for entry in entries) == [(1, "running"), (321, "finished")]
    assert {entry.state for entry in index.look()} == {"stopped", "finished"}


def test_a_removed_teacher_takes_its_option_along_and_can_be_brought_back():
    draft = Draft.of("fishing-teachers", Registry())
    assert draft.remove("useless") == ["useless", "mimic-useless", "emulate-useless"]
    draft.set("strategy", parameters_of(draft.component("strategy"))["options"], "7", option="mimic-left")
    draft.save(Path("two.toml"))
    options = autotelic.check("two.toml").plan.parts["strategy"].values["options"]
    assert options == {"explore": 1, "mimic-left": 7, "mimic-right": 3, "emulate-left": 3, "emulate-right": 3}
    assert [draft.undo(), draft.undo(), draft.undo(), "useless" in draft.tables()] == [True, True, False, True]
    with pytest.raises(InputError, match="cannot do without"):
        draft.remove("memory")


@pytest.mark.parametrize(("source", "table"), [("arm-slips", "changes.slip"), ("fishing-best", "teacher")])
def test_an_inherited_table_can_be_removed(source, table):
    draft = Draft.of(source, Registry())
    draft.remove(table)
    draft.save(Path("mine.toml"))
    plan = autotelic.check("mine.toml").plan
    assert table not in (*plan.parts, *plan.changes)
    assert plan.schedule == autotelic.check(source).plan.schedule


def test_a_file_saved_elsewhere_keeps_its_comments_and_finds_its_inputs(write):
    write("a/g.csv", "x,y\n1,0.5\n")
    write("a/base.toml", 'extends = "arm-random"')
    write("a/mine.toml", 'extends = "base.toml"\n[evaluation]\ntest_goals = "g.csv"  # Mine.\n')
    draft = Draft.of("a/mine.toml", Registry())
    draft.set("body", parameters_of(draft.component("body"))["joints"], "3")
    assert draft.changes() == ["[body] joints: 7 → 3"]
    draft.save(Path("b/copy.toml"))
    assert "# Mine." in (text := Path("b/copy.toml").read_text())
    assert tomllib.loads(text) == {
        "extends": "../a/base.toml",
        "evaluation": {"test_goals": "../a/g.csv"},
        "body": {"joints": 3},
    }
    with pytest.raises(InputError, match="needs another name"):
        draft.save(Path("a/base.toml"))


def test_steering_finds_a_cast_that_lands_at_the_aim():
    body = autotelic.check("fishing-random").components["body"]
    rehearsal, aims = (
        Rehearsal(body, body.outcome_space(), np.random.default_rng(0)),
        [[0.5, 0.4], [-0.5, 0.3], [0, 0.7]],
    )
    rehearsal.warm_up(body.perform(body.actions.sample(200, rehearsal.rng), np.arange(200)))
    actions = np.array([rehearsal.steer(np.array(aim), body.actions.centre) for aim in aims])
    assert (
        np.median(np.nan_to_num(np.linalg.norm(body.perform(actions, np.arange(3)).outcomes - aims, axis=1), nan=1))
        < 0.15
    )
