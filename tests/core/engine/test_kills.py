"""Real processes, really killed. tests/benchmarks/kills.py does the same a hundred times."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import autotelic
from autotelic import InputError, Run
from autotelic.storage import is_locked

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals and limits")
COMMAND = [sys.executable, "-m", "autotelic"]


def wait_for(process, actions, pattern="run"):
    while process.poll() is None:
        for folder in Path().glob(pattern):
            with suppress(InputError):
                if Run(folder).facts()["actions"] >= actions:
                    return
        time.sleep(0.02)


def test_repeated_kills_lose_nothing(same):
    words = [
        "run",
        "fishing-sgim-im",
        "--budget",
        "900",
        "--set",
        "run.evaluate_every=300",
        "--threads",
        "1",
        "--out",
        "run",
    ]
    for actions in (0, 300, 450):  # At start-up, in an evaluation, and in practice.
        process = subprocess.Popen([*COMMAND, *words], stdout=subprocess.DEVNULL)
        wait_for(process, actions)
        process.kill()
        process.wait()
        words = ["resume", "run"]
    assert not Run("run").facts()["finished"]
    same(autotelic.resume("run"), autotelic.run("fishing-sgim-im", budget=900, settings={"run.evaluate_every": 300}))


@pytest.mark.parametrize(
    ("words", "sign", "advice"),
    [
        (["run"], signal.SIGINT, "autotelic resume run"),
        (["run"], signal.SIGTERM, "autotelic resume run"),
        (["compare", "--seeds", "0"], signal.SIGINT, "autotelic compare"),
    ],
)
def test_an_interrupt_says_how_to_go_on(words, sign, advice):
    process = subprocess.Popen(
        [*COMMAND, *words, "arm-sagg-riac", "--budget", "9000000", "--out", "run"],
        stderr=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits it as ignored.
    )
    wait_for(process, 1, "run" if words == ["run"] else "run/*/seed-0")
    process.send_signal(sign)
    errors = process.communicate()[1]
    assert process.returncode == 130
    assert advice in errors
    assert "Traceback" not in errors


def test_a_full_disk_is_explained_and_the_run_goes_on_later(same):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    result = subprocess.run(
        [*COMMAND, "run", "arm-random", "--out", "run"], preexec_fn=limit, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert "could not be written" in result.stderr
    assert "Traceback" not in result.stderr
    assert 0 < len(Run("run").trials()) < 5000
    same(autotelic.resume("run"), autotelic.run("arm-random"))


def test_workers_do_not_outlive_a_killed_study():
    words = ["compare", "arm-sagg-riac", "--seeds", "0", "--budget", "9000000", "--out", "study"]
    process = subprocess.Popen([*COMMAND, *words], stderr=subprocess.DEVNULL)
    wait_for(process, 1, "study/*/seed-0")
    [folder], deadline = Path().glob("study/*/seed-0"), time.monotonic() + 30
    assert is_locked(folder)
    process.kill()
    process.wait()
    while is_locked(folder):
        assert time.monotonic() < deadline
        time.sleep(0.05)
