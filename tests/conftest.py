import gc
import logging
import re
import shlex
import shutil
import signal
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import hypothesis
import numpy as np
import pytest
from attrs import evolve

import autotelic.scenarios.plan
from autotelic.cli import main
from autotelic_plugins.evaluations import reach
from autotelic_plugins.files.demonstrations import read_demonstrations
from autotelic_plugins.files.made_for import traits
from autotelic_plugins.reports import drawing, page
from autotelic_plugins.studies import design, running
from autotelic_plugins.survey.cache import cached_goals
from autotelic_plugins.teachers import repertoire

EXAMPLES = Path(__file__).parents[1] / "docs/examples"

hypothesis.settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("quick")


def pytest_collection_finish():
    """Otherwise each full garbage collection walks every library and every test."""
    gc.freeze()


@pytest.fixture(autouse=True)
def own_folder(tmp_path, tmp_path_factory, monkeypatch):
    """Every test works in an empty folder, with no display, coarse figures and a cache that is not the user's."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setattr(page, "_DPI", 30)
    monkeypatch.setitem(drawing._SETTINGS, "pdf.fonttype", 3)  # Embedding TrueType takes half of a report's time.
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)


@cache
def _entry_points(group, *path, find=metadata.entry_points):
    return find(group=group)


_DEMONSTRATIONS = {}


def _read_once(path, body, hints):
    if not path.name.startswith("fishing-teacher"):
        return read_demonstrations(path, body, hints)
    if (key := (path.read_bytes(), repr(traits(body)), repr(hints))) not in _DEMONSTRATIONS:
        _DEMONSTRATIONS[key] = read_demonstrations(path, body, hints)
    return _DEMONSTRATIONS[key]


@pytest.fixture(autouse=True)
def read_once(monkeypatch):
    """Hundreds of runs would each read the same installed packages and the same fishing teachers."""
    find = metadata.entry_points
    ours = {"group": "autotelic"}
    monkeypatch.setattr(
        metadata,
        "entry_points",
        lambda **given: _entry_points("autotelic", *sys.path) if given == ours else find(**given),
    )
    monkeypatch.setattr(repertoire, "read_demonstrations", _read_once)


@pytest.fixture(autouse=True)
def studies_in_this_process(request, monkeypatch):
    """Starting a study's workers takes longer than its small runs. A test that is marked `workers` gets real ones."""

    def run_here(jobs, _):
        for job in jobs:
            level = (log := logging.getLogger("autotelic")).level
            failure = job.execute()
            log.setLevel(level)
            yield job, failure

    if not request.node.get_closest_marker("workers"):
        monkeypatch.setattr(running, "run_locally", run_here)


@pytest.fixture
def cli(capsys):
    """Runs the command in this process. An error that would show a traceback fails the test."""

    def call(*words):
        handler = signal.getsignal(signal.SIGTERM)
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(word) for word in words])
        signal.signal(signal.SIGTERM, handler)
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return call


@pytest.fixture
def notices(caplog, monkeypatch):
    """What a Python call tells the user."""
    monkeypatch.setattr(logging.getLogger("autotelic"), "propagate", True)
    caplog.set_level(logging.INFO, "autotelic")
    return caplog


@pytest.fixture
def write():
    def make(name, text):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return make


@pytest.fixture
def same():
    """Asserts that two stored runs hold the same trials, episodes, demonstrations and evaluations."""

    def check(one, other, evaluations=True):
        first, second = one.history(), other.history()
        assert len(first.trials) > 0
        np.testing.assert_array_equal(first.trials.actions, second.trials.actions)
        np.testing.assert_array_equal(first.trials.outcomes, second.trials.outcomes)
        np.testing.assert_array_equal(first.episodes, second.episodes)
        np.testing.assert_array_equal(first.goals, second.goals)
        assert [(e.number, e.table, e.competence) for e in one.episodes()] == [
            (e.number, e.table, e.competence) for e in other.episodes()
        ]
        assert [shown.outcome.tolist() for shown in one.demonstrations()] == [
            shown.outcome.tolist() for shown in other.demonstrations()
        ]
        assert not evaluations or one.evaluations() == other.evaluations()

    return check


@pytest.fixture
def few_goals(write):
    """Settings that make a fishing evaluation quick."""
    return {"evaluation.test_goals": write("few.csv", "x,y\n0.5,0.5\n-0.3,0.1\n0,-0.6\n").resolve()}


@pytest.fixture
def blocks_of():
    """The language and the text of each block of code on a page."""
    block = re.compile(r"^```(sh|python|toml|csv)\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return lambda page: block.findall(page.read_text(encoding="utf-8"))


@pytest.fixture
def follow(cli, write, monkeypatch):
    """Runs a page's blocks at small budgets. A block that begins with a file's name is that file."""
    monkeypatch.setattr(design, "read_seeds", lambda _: [0])
    monkeypatch.setattr(reach, "cached_goals", lambda body, space, _: cached_goals(body, space, 200))
    shutil.copy(EXAMPLES / "two-links.xml", ".")
    shutil.copytree(EXAMPLES / "arm", "arm")

    def run(blocks):
        plan = autotelic.scenarios.plan.Plan
        most = 200 if any("--trajectory" in text for _, text in blocks) else 40  # A trajectory must reach its goal.
        monkeypatch.setattr(
            autotelic.scenarios.plan,
            "Plan",
            lambda scenario, schedule, *rest: plan(
                scenario, evolve(schedule, budget=min(schedule.budget, most)), *rest
            ),
        )
        for language, text in blocks:
            if name := re.match(r"# (\S+\.\w+)\n", text):
                write(name[1], text)
            elif language == "python":
                exec(text, {})
            else:
                for words in (shlex.split(line, comments=True) for line in re.split(r"\n|&&", text)):
                    if words[:1] == ["autotelic"]:
                        result = cli(*["200" if word == "10000" else word for word in words[1:]])
                        assert result.status == 0, (words, result.err)

    return run
