import asyncio
import functools
import inspect
import time
import tomllib
from pathlib import Path

import numpy as np
import pytest
from textual.widgets import DataTable, Input, OptionList

import autotelic
from autotelic import Run
from autotelic_plugins.tui.app import Autotelic
from autotelic_plugins.tui.chart import Chart
from autotelic_plugins.tui.common import Choice, Notice, Prompt
from autotelic_plugins.tui.compose import Field
from autotelic_plugins.tui.stored import curves_of
from autotelic_plugins.tui.teach import Teach

SHORT = 'extends = "arm-sagg-riac"\n[run]\nbudget = {}\n'


def in_loop(test):
    @functools.wraps(test)
    def run(**fixtures):
        asyncio.run(test(**fixtures))

    run.__signature__ = inspect.signature(test)
    return run


def screen(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def until(pilot, wanted):
    """Wait for a text to be on the screen, or for a function to give true."""
    deadline = time.monotonic() + 90
    while not (wanted in screen(pilot.app) if isinstance(wanted, str) else wanted()):
        assert time.monotonic() < deadline, screen(pilot.app)
        await pilot.pause(0.05)


async def choose(pilot, prefix):
    listing = pilot.app.focused
    listing.highlighted = next(i for i, option in enumerate(listing.options) if str(option.prompt).startswith(prefix))
    await pilot.pause()


async def answer(pilot, text):
    await until(pilot, lambda: isinstance(pilot.app.screen, Prompt) and pilot.app.focused)
    pilot.app.focused.value = text
    await pilot.press("enter")


async def pick(pilot, prefix):
    await until(pilot, lambda: isinstance(pilot.app.screen, Choice) and isinstance(pilot.app.focused, OptionList))
    await choose(pilot, prefix)
    await pilot.press("enter")


def test_without_a_terminal_it_says_so(cli):
    result = cli("tui")
    assert result.status == 2
    assert "needs a terminal" in result.err


def test_the_human_teacher_is_refused_outside(cli):
    for command in ("run", "compare"):
        result = cli(command, "fishing-human")
        assert result.status == 2
        assert "autotelic tui" in result.err
    assert not list(Path().iterdir())


@in_loop
async def test_browsing_shows_text_as_text_and_survives_mistakes(write):
    write("odd.toml", 'description = "[bold]x[/] \\u001b[31m"\nextends = "arm-random"')
    write("broken.toml", "[body")
    async with Autotelic().run_test(size=(80, 24)) as pilot:
        await until(pilot, "[teacher] repertoire")
        await choose(pilot, "odd.toml")
        await until(pilot, "[bold]x[/] \\x1b[31m")
        await choose(pilot, "broken.toml")
        await until(pilot, "not valid TOML")
        await pilot.press("r")
        await until(pilot, "cannot run")
        await pilot.press("escape", "question_mark")
        await until(pilot, "Teaching")
        await pilot.press("escape")
        for size in ((160, 50), (20, 6), (80, 24)):
            await pilot.resize_terminal(*size)
            await pilot.press("3", "4", "1")
        await until(pilot, "r Run")


@in_loop
async def test_composing_and_saving(write):
    plugin = write(
        "p.py",
        "import autotelic\nclass Mine(autotelic.Teacher):\n    def demonstrate(self, request, rng): ...",
    )
    write("taken.toml", "# mine")
    async with Autotelic([plugin]).run_test(size=(100, 30)) as pilot:
        await pilot.pause()
        await pilot.press("e")
        await until(pilot, "No mistakes")
        await choose(pilot, "[body]")
        await until(pilot, "line_segments")
        await pilot.press("enter", "7")
        await until(
            pilot, lambda: "at most 1, not 7" in str(pilot.app.query(Field).first().query_one(".mistake").content)
        )
        pilot.app.query(Input).first().value = "0.01"
        await pilot.press("escape")
        await choose(pilot, "[memory]")
        await pilot.press("w")
        await pick(pilot, "nearest")
        await until(pilot, "[memory] nearest")
        await pilot.press("a")
        await pick(pilot, "mine")
        await answer(pilot, "second")
        await until(pilot, "[copy-second] imitation")
        await pilot.press("s")
        await answer(pilot, "taken.toml")
        await pick(pilot, "Keep")
        await pilot.press("s")
        await answer(pilot, "sub/new")
        await until(pilot, Path("sub/new.toml").exists)
    assert Path("taken.toml").read_text() == "# mine"
    saved = tomllib.loads(Path("sub/new.toml").read_text())
    assert (saved["extends"], saved["body"], saved["memory"]) == (
        "fishing-sgim-im",
        {"noise": 0.01},
        {"use": "nearest"},
    )
    assert autotelic.check("sub/new.toml", plugins=[plugin]).plan.parts["strategy"].values["options"] == {
        "explore": 1,
        "copy": 2,
        "copy-second": 2,
    }


@in_loop
async def test_queueing_watching_trying_and_looking_back(write, same):
    write("a.toml", SHORT.format(2000))
    async with Autotelic().run_test(size=(160, 50)) as pilot:
        await pilot.pause()
        await choose(pilot, "a.toml")
        await pilot.press("s")
        await answer(pilot, "3-4")
        await until(pilot, "seed 4: finished")
        assert "100% sagg-riac" in screen(pilot.app)
        await pilot.press("right", "up", "enter")
        await until(pilot, "@ outcome: goal")
        await until(pilot, lambda: "@" in pilot.app.query_one(Chart).render().plain)
        await pilot.click(Chart, offset=(60, 10))
        assert (pilot.app.query_one(Chart).point > 0.3).all()
        await pilot.press("4")
        await until(pilot, "2 stored here")
        await pilot.press("space", "down", "space")
        await until(pilot, lambda: screen(pilot.app).count("a-seed3") == screen(pilot.app).count("a-seed4") == 2)
        await pilot.press("w")
        await until(
            pilot, lambda: any("</html>" in page.read_text() for page in Path().glob("runs/*/report/index.html"))
        )
    same(Run("runs/a-seed4"), autotelic.run("a.toml", seed=4))


@in_loop
async def test_pausing_stopping_resuming_and_quitting(write):
    write("a.toml", SHORT.format(9_000_000))
    async with Autotelic().run_test(size=(80, 24)) as pilot:
        await pilot.pause()
        await choose(pilot, "a.toml")
        await pilot.press("r")
        await until(pilot, "s left")
        await pilot.press("p")
        await until(pilot, "paused")
        await pilot.pause(1)
        spent = Run("runs/a-seed0").facts()["actions"]
        await pilot.pause(0.7)
        assert Run("runs/a-seed0").facts()["actions"] == spent
        await pilot.press("p")
        await until(pilot, lambda: Run("runs/a-seed0").facts()["actions"] > spent)
        await pilot.press("x")
        await until(pilot, "not running here")
        spent = Run("runs/a-seed0").facts()["actions"]
        await pilot.press("r")
        await until(pilot, lambda: Run("runs/a-seed0").facts()["actions"] > spent)
        process = pilot.app.queue._process
        await pilot.press("q")
    assert process.returncode == 130
    stored = Run("runs/a-seed0")
    assert autotelic.resume(stored.folder, budget=stored.facts()["actions"] + 10).summary()["inexact_resumes"] == []


@in_loop
async def test_a_failing_plugin_and_a_damaged_run_leave_it_up(write):
    plugin = write(
        "p.py",
        "import autotelic\nclass Bad(autotelic.Strategy):\n    def episode(self, world): raise KeyError('[oops]')",
    )
    write("a.toml", 'extends = "arm-random"\n[strategy]\nuse = "bad"')
    write("runs/junk/run.sqlite", "junk" * 100)
    async with Autotelic([plugin]).run_test(size=(100, 60)) as pilot:
        await pilot.pause()
        await choose(pilot, "a.toml")
        await pilot.press("r")
        await until(pilot, "KeyError: '[oops]'")
        assert isinstance(pilot.app.screen, Notice)
        await pilot.press("escape", "4")
        await until(pilot, lambda: pilot.app.query_one(DataTable).row_count == 2)
        await pilot.press("down", "enter")
        await until(pilot, "is damaged")


@in_loop
async def test_it_follows_a_run_that_something_else_writes():
    stored = autotelic.run(
        "rover-learned",
        budget=1000,
        settings={"strategy.train_at": [900], "networks.updates": 30, "memory.capacity": 5},
    )
    async with Autotelic().run_test(size=(120, 40)) as pilot:
        await pilot.press("4")
        await until(pilot, "1 stored here")
        await pilot.press("enter")
        await until(pilot, "goal (5)")
        assert all(word in screen(pilot.app) for word in ("losses", "revisited_far", "☼"))
        await pilot.resize_terminal(80, 24)
        await asyncio.to_thread(autotelic.resume, stored.folder, budget=1100)
        await until(pilot, "1,100/1,100")
        await pilot.press("enter")
        await until(pilot, " steps")


@in_loop
async def test_teaching(write):
    write(
        "a.toml",
        SHORT.format(50) + '[teacher]\nuse = "human"\n[strategy]\nuse = "imitation"\ntries = 10\nrequest = "goal"',
    )

    async def asked(count):
        await until(pilot, lambda: isinstance(pilot.app.screen, Teach) and len(Run("runs/a-seed0").requests()) == count)
        await until(pilot, "how to reach X")

    async with Autotelic().run_test(size=(80, 24)) as pilot:
        await pilot.pause()
        await choose(pilot, "a.toml")
        await pilot.press("r")
        await asked(0)
        await pilot.press("down", "plus", "plus", "g")
        await until(pilot, "Preview it first")
        await pilot.press("p")
        await until(pilot, "Give it")
        await pilot.press("g")
        await asked(1)
        await pilot.press("d")
        await asked(2)
        await pilot.press("x")
        await until(pilot, "not running here")
        await pilot.press("r")
        for count in (2, 3, 4):
            await asked(count)
            await pilot.press("d")
        await until(pilot, "finished")
    [shown] = Run("runs/a-seed0").demonstrations()
    np.testing.assert_allclose(shown.trajectory.positions[-1], [0, 0.2 * np.pi / 3, 0, 0, 0, 0, 0])


def test_demonstrations_can_be_exported_for_the_file_teacher(cli):
    stored = autotelic.run("fishing-sgim-d", budget=70, settings={"run.evaluate_every": 0})
    assert cli("export", stored.folder, "--demonstrations", "--to", "d.csv").status == 0
    assert (
        "another body"
        in cli("check", "fishing-sgim-d", "--set", "teacher.demonstrations=d.csv", "--set", "body.substeps=2").err
    )
    again = autotelic.run(
        "fishing-sgim-d", budget=5, settings={"run.evaluate_every": 0, "teacher.demonstrations": "d.csv"}
    )
    assert again.demonstrations()[0].outcome.tolist() in [
        pytest.approx(shown.outcome.tolist()) for shown in stored.demonstrations()
    ]


def test_runs_with_one_name_each_get_a_curve():
    folders = [autotelic.run("arm-random", budget=5, out=f"{parent}/same").folder for parent in "ab"]
    assert len(curves_of(folders)[1]) == 2
