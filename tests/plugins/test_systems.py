"""What differs on macOS and Windows, as far as Linux can show it."""

import io
import os
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import loky
import mujoco
import numpy as np
import pytest
from attrs import define
from threadpoolctl import threadpool_info, threadpool_limits

import autotelic
from autotelic.api.progress import listening
from autotelic.storage import files
from autotelic_plugins import progress
from autotelic_plugins.bodies import Mjcf, PlanarArm
from autotelic_plugins.bodies.simulation.simulator import hides_state
from autotelic_plugins.commands.terminal import command_line, say_table
from autotelic_plugins.files.made_for import differences, made_for
from autotelic_plugins.strategies import RandomActions

MODEL = Path(__file__).parents[2] / "docs/examples/two-links.xml"


def test_a_mujoco_without_the_ipc_flag_will_do(monkeypatch):
    monkeypatch.setattr(mujoco, "mjtEnableBit", SimpleNamespace(mjENBL_SLEEP=32))
    assert [hides_state(SimpleNamespace(opt=SimpleNamespace(enableflags=flags))) for flags in (1, 33)] == [False, True]


def test_sqlite_is_given_no_host_and_no_uri_of_the_users():
    assert files.sqlite_uri(PureWindowsPath(r"C:\a b\run?.db"), "ro") == "file:///C:/a%20b/run%3F.db?mode=ro"
    assert files.sqlite_uri(PureWindowsPath(r"\\server\share\run.db"), "ro") == "file:////server/share/run.db?mode=ro"
    sqlite3.connect(files.sqlite_uri(PureWindowsPath(f"/{Path.cwd()}/x.db"), "rwc"), uri=True).close()
    assert Path("x.db").exists()
    assert len(autotelic.run("arm-random", budget=5, out="file:x?mode=memory#%41").trials()) == 5


def test_the_finders_files_do_not_count(cli, write):
    for folder in ("run", "page"):
        write(f"{folder}/.DS_Store", b"\0")
    write("run/._scenario.toml", b"\0")
    assert cli("run", "arm-random", "--budget", 5, "--out", "run").status == 0
    assert cli("report", "run", "--out", "page", "--figure", "wiring").status == 0


def test_a_real_robots_files_and_names_are_synced_in_full(monkeypatch):
    fcntl, synced = pytest.importorskip("fcntl"), set()
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda file, order: synced.add((os.fstat(file).st_ino, order)))
    with autotelic.AskTell("arm-random", "real", budget=2, tests=False) as loop:
        assert {(Path(name).stat().st_ino, 51) for name in (".", "real", "real/run.sqlite")} <= synced
        synced.clear()
        loop.tell(loop.ask().action[:2])
    assert synced == {(Path("real/asked.jsonl").stat().st_ino, 51)}


def test_a_model_with_other_line_ends_is_the_same_body(write):
    text = MODEL.read_text(encoding="utf-8")
    notes = made_for(Mjcf(model=write("a.xml", text), outcome="tip"))
    assert not differences(notes, Mjcf(model=write("b.xml", text.replace("\n", "\r\n")), outcome="tip"))
    assert differences(notes, Mjcf(model=write("c.xml", text.replace("0.3", "0.4")), outcome="tip"))


def test_a_printed_command_suits_cmd(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert command_line("resume", r"my runs\a", r"runs\b") == r'autotelic resume "my runs\a" runs\b'
    assert command_line("a&b") in ('autotelic "a&b"', "autotelic a^&b")


def test_threads_follow_the_cores_that_are_allowed(monkeypatch):
    counts = []

    @define
    class Counting(PlanarArm, autotelic.Threaded):
        def use_threads(self, count):
            counts.append(count)

    monkeypatch.setattr(loky, "cpu_count", lambda: 37)
    autotelic.run(
        "arm-random", budget=5, settings={"body.use": "counting", "run.evaluate_every": 0}, plugins=[Counting]
    )
    assert counts[-1] == 37


def test_blas_is_limited_for_the_learner_alone():
    def threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    inside = []

    @define
    class Looking(RandomActions):
        def episode(self, world):
            inside.append(threads())
            world.act(np.zeros((1, 7)))

    options = {"budget": 3, "tests": False, "settings": {"strategy.use": "looking"}, "plugins": [Looking]}
    autotelic.check("arm-random")  # SciPy brings a BLAS of its own.
    with threadpool_limits(3, "blas"):
        first, second = (autotelic.AskTell("arm-random", name, **options) for name in "ab")
        first.tell(first.ask().action[:2])
        between = threads()
        first.close()
        second.close()
        assert (inside, between, threads()) == ([{1}] * 3, {3}, {3})


def test_the_worker_of_the_terminal_ui_leaves_standard_input_free(write):
    text = "import sys, autotelic\nclass Reading(autotelic.Strategy):\n def episode(self, world):\n"
    plugin = write("p.py", text + "  assert sys.stdin.read() == ''\n  world.wait(5)")
    run = autotelic.create("arm-random", budget=5, settings={"strategy.use": "reading"}, plugins=[plugin])
    command = [sys.executable, "-m", "autotelic_plugins.tui.worker", run.folder, "{}", plugin]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as worker:
        assert worker.wait(60) == 0
    assert run.facts()["finished"]


@pytest.mark.workers
def test_making_test_goals_tells_its_progress_also_from_a_studys_workers():
    told = []
    with listening(lambda *step: told.append(step)):
        autotelic.compare("arm-random", seeds=[0], budget=5, settings={"body.joints": 13, "evaluation.search": 123})
    assert {("finding what the body can reach", 12, 25), ("runs", 1, 1)} <= {*told}


def test_progress_makes_way_for_what_is_printed(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    def wait_for_bars(times):
        for _ in range(3000):
            if "0/2" in "".join(screen.getvalue().split("\x1b[?25l")[times:]):  # Each showing hides the cursor.
                return
            time.sleep(0.01)
        pytest.fail("No bar was shown.")

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    with redirect_stdout(screen := Terminal()), redirect_stderr(screen), progress.show_progress():
        for _ in autotelic.tracked(["a", "b"], "thinking"):
            wait_for_bars(1)
            say_table(["heading"], [["cell"]])
            wait_for_bars(2)
            print(line := "a long command " * 20)
            break
    before, after = screen.getvalue().split("heading")
    assert "thinking" in before
    assert re.search(r"\x1b\[2K(\x1b\[1m)?$", before)  # The bar's line is erased.
    assert f"\x1b[2K{line}\n" in after
