import asyncio
import functools
import inspect
import re
import shutil
import time
import tomllib
from pathlib import Path

import numpy as np
import pytest
from textual.app import App
from textual.widgets import OptionList

import autotelic
from autotelic import Run, Study
from autotelic_plugins.tui import launcher
from autotelic_plugins.tui.app import Autotelic
from autotelic_plugins.tui.composing.fields import Field
from autotelic_plugins.tui.dialogs import Choice, Notice, Prompt
from autotelic_plugins.tui.drawing.canvas import Scene
from autotelic_plugins.tui.drawing.plots import Plot
from autotelic_plugins.tui.teaching.teach import Teach

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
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
    deadline = time.monotonic() + 45
    while not (wanted in screen(pilot.app) if isinstance(wanted, str) else wanted()):
        assert time.monotonic() < deadline, screen(pilot.app)
        await pilot.pause(0.05)


async def choose(pilot, prefix):
    listing = pilot.app.focused
    listing.highlighted = next(i for i, option in enumerate(listing.options) if prefix in str(option.prompt))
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
        await until(pilot, "Look at the splashes")
        await choose(pilot, "odd.toml")
        await until(pilot, "[bold]x[/] \\x1b[31m")
        await choose(pilot, "broken.toml")
        await until(pilot, "not valid TOML")
        await pilot.press("r")
        await until(pilot, "cannot run")
        await pilot.press("escape", "question_mark")
        await until(pilot, "How to read Scenarios")
        await pilot.press("escape")
        for size in ((160, 50), (20, 6), (80, 24)):
            await pilot.resize_terminal(*size)
            await pilot.press("3", "4", "5", "1")
        await until(pilot, "r Run")
        await pilot.press("slash", *"wide", "enter")
        await until(pilot, "fishing-sgim-d, wide: 5,000")
        assert "1 of 5" in screen(pilot.app)
        await pilot.press("colon")
        await pilot.press(*"go to runs")
        await until(pilot, "Key 4")
        await pilot.press("enter")
        await until(pilot, "Nothing is stored")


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
        field = pilot.app.query(Field).first()
        await until(pilot, lambda: "at most 1, not 7" in str(field.mistake.content))
        await pilot.press("escape", "r")
        await until(pilot, "cannot run")
        assert pilot.app.pane is pilot.app.form
        field.input.value = "0.01"
        await pilot.press("escape")
        await choose(pilot, "[memory]")
        await pilot.press("w")
        await pick(pilot, "nearest")
        await until(pilot, "[memory] nearest")
        await pilot.press("a")
        await pick(pilot, "mine")
        await answer(pilot, "second")
        await until(pilot, "[copy-second] imitation")
        await pilot.press("1")
        await choose(pilot, "arm-best")
        await pilot.press("e")
        await pick(pilot, "Keep them")
        await until(pilot, "not saved: fishing")
        await pilot.press("s")
        await answer(pilot, "taken.toml")
        await pick(pilot, "Keep")
        await pilot.press("s")
        await answer(pilot, "sub/new")
        await until(pilot, lambda: not pilot.app.form.draft.changed)
        scenario = pilot.app.form.draft.to_run()
    assert (scenario.name, scenario.description) == ("new", "A variant of fishing-sgim-im")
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
async def test_keys_that_are_typed_ahead_do_nothing_and_a_lacking_table_is_offered(write):
    write("a.toml", 'extends = "arm-random"\n[run]\nbudget = 20  # Few.')
    async with Autotelic().run_test(size=(80, 24)) as pilot:
        await pilot.pause()
        await pilot.press("home", "s")
        await answer(pilot, "4-0")
        await until(pilot, lambda: screen(pilot.app).count("4-0") > 1 and isinstance(pilot.app.screen, Prompt))
        await pilot.press("escape", "e")
        await until(pilot, "No mistakes")
        budget = next(field for field in pilot.app.query(Field) if field.label == "budget").input
        for text in ("", "30"):
            budget.value = text
            await pilot.pause()
        await choose(pilot, "[strategy]")
        await until(pilot, lambda: pilot.app.form.table == "strategy")
        for key in "wuan":
            pilot.app.simulate_key(key)
        await pick(pilot, "goal-babbling")
        await until(pilot, "Press a to add [goals]")
        await pilot.press("a")
        await until(pilot, "Add which plugin as [goals]?")
        assert "(strategy)" not in screen(pilot.app)
        await pick(pilot, "box")
        await until(pilot, "[goals] box")
        assert "budget = 30  # Few." in pilot.app.form.draft.text


@in_loop
async def test_from_a_model_file_to_a_scenario():
    shutil.copy(EXAMPLES / "two-links.xml", ".")
    async with Autotelic().run_test(size=(80, 24)) as pilot:
        await pilot.pause()
        await pilot.press("n")
        await pick(pilot, "two-links.xml")
        await pick(pilot, "hand (site")
        await answer(pilot, "links")
        await until(pilot, "No mistakes")
        await choose(pilot, "[body]")
        await until(pilot, "MJCF or URDF")
        await pilot.press("enter", "down", "z")
        await until(
            pilot, lambda: [field.label for field in pilot.app.query(Field) if field.mistake.display] == ["outcome"]
        )
        await pilot.press("ctrl+l")
        await pick(pilot, "elbow (joint")
        await until(pilot, "No mistakes")
        await pilot.press("escape", "s")
        await answer(pilot, "links.toml")
        await until(pilot, lambda: not pilot.app.form.draft.changed)
    assert 'outcome = "elbow"  # Add' in Path("links.toml").read_text()


@in_loop
async def test_queueing_watching_trying_and_managing(write, same):
    write("a.toml", SHORT.format(600))
    async with Autotelic().run_test(size=(160, 50)) as pilot:
        await pilot.pause()
        await choose(pilot, "a.toml")
        await pilot.press("s")
        await answer(pilot, "3-5")
        await until(pilot, "2 queued")
        pilot.app.queue.cancel(Path("runs/a-seed5"))
        await until(pilot, "seed 4: finished")
        assert "100.0% sagg-riac" in screen(pilot.app)
        await pilot.press("right", "up", "enter")
        await until(pilot, "@ outcome: goal")
        await until(pilot, lambda: "@" in pilot.app.watcher.map.render().plain)
        await pilot.click(pilot.app.watcher.map, offset=(60, 10))
        assert (pilot.app.watcher.map.point > 0.3).all()
        await pilot.press("r")
        await until(pilot, lambda: any("It has finished" in note.message for note in pilot.app._notifications))
        await pilot.press("e")
        await answer(pilot, "1,000")
        await until(pilot, "1,000/1,000")
        assert "outcome: goal" not in screen(pilot.app)
        await until(pilot, "seed 4: finished")
        await pilot.press("4")
        await until(pilot, "a, seeds 3,5")
        await choose(pilot, "a, seeds")
        await pilot.press("right", "down", "down")
        await until(pilot, lambda: re.search("a-seed5 +stopped +0/600", screen(pilot.app)))
        await pilot.press("d")
        await pick(pilot, "Keep")
        await until(pilot, lambda: pilot.app.focused is pilot.app.runs.listing)
        assert Path("runs/a-seed5").exists()
        await pilot.press("d")
        await pick(pilot, "Delete")
        await until(pilot, "2 runs")
        await choose(pilot, "a-seed3")
        await pilot.press("space")
        await choose(pilot, "a-seed4")
        await pilot.press("space", "c")
        await until(pilot, "The budgets differ")
        assert "a run.budget=600" in screen(pilot.app)
        await pilot.press("4", "space", "f")
        await pick(pilot, "arm-best")
        await until(pilot, 'start_from = "runs/a-seed3"')
    assert sorted(path.name for path in Path("runs").iterdir()) == ["a-seed3", "a-seed4"]
    same(Run("runs/a-seed4"), autotelic.run("a.toml", seed=4, budget=1000))


@in_loop
async def test_marked_scenarios_become_a_study_with_a_verdict(write, monkeypatch):
    write("a.toml", 'extends = "arm-random"\n[run]\nbudget = 300')
    write("b.toml", 'extends = "a.toml"\n[memory]\nuse = "regression"')
    monkeypatch.setattr(launcher, "has_display", lambda: True)
    async with Autotelic().run_test(size=(80, 24)) as pilot:
        opened = []
        monkeypatch.setattr(pilot.app, "open_url", opened.append)
        await pilot.pause()
        await pilot.press("home", "space", "down", "space", "c")
        await answer(pilot, "0-4")
        await until(pilot, "has a lower error than a")
        means = [
            np.mean([run.evaluations()[-1].metrics["error"] for run in own])
            for own in Study("studies/a_b").runs().values()
        ]
        assert f"b ({means[1]:.4f}) has a lower error than a ({means[0]:.4f})." in screen(pilot.app)
        await pilot.press("w")
        await until(pilot, lambda: opened)
    assert opened == [(page := Path("studies/a_b/report/index.html")).resolve().as_uri()]
    assert "has a lower error" in page.read_text(encoding="utf-8")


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
        await until(pilot, "seed 0: stopped")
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
        await until(pilot, lambda: "damaged" in screen(pilot.app) and "failed" in screen(pilot.app))
        await choose(pilot, "junk")
        await pilot.press("enter")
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
        await until(pilot, "1 run")
        await pilot.press("enter")
        await until(pilot, "goal (5)")
        assert all(word in screen(pilot.app) for word in ("losses", "revisited_far", "☼"))
        await pilot.resize_terminal(80, 24)
        await until(pilot, "% revisited_anywhere")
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
        teach = pilot.app.screen
        await until(pilot, "It lands at")
        await pilot.click(teach.map, offset=(teach.map.size.width // 2, 5))
        await until(pilot, lambda: len(teach.previews) == 2 and not teach.busy)
        steered = teach.previews[-1]
        assert (
            np.linalg.norm(steered.outcome - teach.map.point)
            < 0.05
            < np.linalg.norm(steered.outcome - teach.previews[0].outcome)
        )
        await pilot.press("j", "down", "plus")
        await until(pilot, lambda: len(teach.previews) == 3 and not teach.busy and "joint_1" in screen(pilot.app))
        assert np.flatnonzero(teach.previews[-1].action - steered.action).tolist() in ([1], [])
        await pilot.press("u", "g")
        await asked(1)
        await pilot.press("d")
        await asked(2)
        assert "Given so far: 1" in screen(pilot.app)
        await pilot.press("x")
        await until(pilot, "seed 0: stopped")
        await pilot.press("r")
        for count in (2, 3, 4):
            await asked(count)
            await pilot.press("d")
        await until(pilot, "finished")
    [shown] = Run("runs/a-seed0").demonstrations()
    np.testing.assert_allclose(shown.trajectory.positions[-1], steered.action * np.pi / 3)
    assert len(Run("runs/a-seed0").trials()) == 50  # No preview is among them.


@in_loop
async def test_teaching_with_no_goal_along_three_axes(write):
    body = f"[body]\nuse = 'mujoco'\nmodel = '{EXAMPLES / 'arm/arm.urdf'}'\noutcome = 'tool0'"
    write("a.toml", f'extends = "recommended"\n[run]\nevaluate_every = 0\n[teacher]\nuse = "human"\n{body}')
    async with Autotelic().run_test(size=(80, 24)) as pilot:
        await pilot.pause()
        await pilot.press("home", "r")
        await until(pilot, "Show any movement")
        teach = pilot.app.screen
        for keys, aim in ((["m"], None), ([], [0.2, 0.5]), (["m"], None), ([], [0.1, 0.5])):
            await until(pilot, lambda: teach.previews and not teach.busy)
            await pilot.press(*keys)
            if aim:
                teach.map._aim_at(np.array(aim), clicked=True)
                await pilot.pause()
        for _ in range(20):  # A search is cut short by the clock, so on a busy machine it takes several.
            await until(pilot, lambda: not teach.busy)
            if np.allclose(teach.previews[-1].outcome, [0.2, 0.1, 0.5], atol=0.03):
                break
            teach.on_map_aimed()
        assert teach.previews[-1].outcome == pytest.approx([0.2, 0.1, 0.5], abs=0.03)
        assert "X" not in screen(pilot.app)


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


@in_loop
async def test_a_played_movement_reaches_its_last_frame_on_a_busy_machine():
    frames = [Scene() for _ in range(10)]
    async with App().run_test() as pilot:
        await pilot.app.mount(plot := Plot())
        plot.play(frames)
        await pilot.pause(0.1)
        time.sleep(0.7)  # The timer's remaining ticks all fall into this stall.
        await until(pilot, lambda: plot.frame is frames[-1])
