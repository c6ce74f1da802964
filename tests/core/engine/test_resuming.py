"""A run is one body and one learner, however it is resumed."""

import os
import subprocess
import sys

import numpy as np
import pytest
from attrs import define, field

import autotelic
from autotelic import InputError, Skill, Strategy, Teacher, Trials
from autotelic_plugins.bodies.fishing import Fishing
from autotelic_plugins.bodies.planar_arm import PlanarArm
from autotelic_plugins.memories.nearest import Nearest
from autotelic_plugins.teachers.repertoire import Repertoire

OFF = {"run.evaluate_every": 0}
CASTS = "demo,time,joint_0,joint_1,x,y\na,0,0,0,,\na,1,1,0.5,0.306,0.919\nb,0,0,0,,\nb,1,-0.8,-0.2,0.618,-0.779\n"


@pytest.fixture
def taught(write):
    teacher = {"teacher.use": "repertoire", "teacher.demonstrations": write("casts.csv", CASTS)}
    return OFF | teacher | {"body.joints": 2}


def distinct(run):
    return len(np.unique(run.trials().actions, axis=0))


def test_a_replay_asks_no_teacher_and_performs_only_a_sample_again(monkeypatch):
    stored = autotelic.run("fishing-sgim-d", budget=310, settings=OFF)
    performed, original = [], Fishing.perform
    monkeypatch.setattr(Fishing, "perform", lambda *given: performed.append(len(given[1])) or original(*given))
    monkeypatch.setattr(Repertoire, "demonstrate", lambda *_: pytest.fail("asked again"))
    monkeypatch.setattr(
        "autotelic.engine.evidence.time.monotonic", iter(range(10**9)).__next__
    )  # As if the body were slow.
    autotelic.resume(stored.folder, budget=313)
    assert 48 + 3 <= sum(performed) < 100


def versioned(skip):
    """A strategy of an outside package, with counts of its own. Each version uses its random stream otherwise."""

    @define
    class Mine(Strategy):
        teacher: Teacher
        _shown: int = field(init=False, default=0)

        def episode(self, world):
            world.rng.random(2 * skip)
            if self._shown < 6 and world.rng.random() < 0.3:
                self._shown += world.watch(self.teacher) is not None
            world.act(world.actions.sample(world.rng.integers(1, 9), world.rng))
            world.judge(-0.5)

    return [Mine]


@pytest.mark.parametrize("versions", [(0, 1, 1, 1), (3, 0, 0, 0), (0, 1, 0, 1), (2, 1, 1, 0)], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_an_edited_learner_goes_on_with_fresh_randomness_and_true_counts(versions, seed, taught, notices):
    settings = taught | {"strategy.use": "mine"}
    run = autotelic.run("arm-random", seed=seed, budget=60, settings=settings, plugins=versioned(versions[0]))
    before, episodes = run.history(), [(e.number, e.first_trial) for e in run.episodes()]
    for version, budget in zip(versions[1:], (130, 200, 400), strict=True):
        autotelic.resume(run.folder, budget=budget, plugins=versioned(version))
    history = run.history()
    assert "replay differs" in notices.text
    assert (len(history.trials), distinct(run), len(run.demonstrations())) == (400, 400, 6)
    assert len(np.unique(history.trials.actions)) == 800
    assert run.summary()["demonstrations"] == 6
    assert len(run.summary()["inexact_resumes"]) == np.count_nonzero(np.diff(versions))
    np.testing.assert_array_equal(history.trials.actions[:60], before.trials.actions)
    assert [(e.number, e.first_trial) for e in run.episodes()][: len(episodes)] == episodes
    assert (np.diff(history.episodes) >= 0).all()
    assert {*history.episodes} <= {episode.number for episode in run.episodes()}


def test_resumes_after_an_inexact_one_are_exact(taught, same):
    runs = []
    for budgets in ((300,), (61, 95, 170, 300)):
        runs.append(
            autotelic.run("arm-random", budget=60, settings=taught | {"strategy.use": "mine"}, plugins=versioned(0))
        )
        for budget in budgets:
            autotelic.resume(runs[-1].folder, budget=budget, plugins=versioned(1))
    same(*runs)
    assert runs[1].summary()["inexact_resumes"] == [{"differs_at": 0, "resumed_at": 60}]


@pytest.mark.parametrize("chooser", ["sgim-d", "sgim-im", "sgim-acts", "observation"])
def test_caps_and_schedules_hold_when_the_numerics_change(chooser, taught, monkeypatch):
    settings = taught | {"strategy.use": chooser}
    if chooser != "observation":
        settings |= {"explore.use": "sagg-riac", "copy.use": "imitation", "strategy.cap": 3}
    if chooser in ("sgim-im", "sgim-acts"):
        settings |= {"strategy.options": {"explore": 1, "copy": 1}}
    run = autotelic.run("arm-sagg-riac", budget=100, settings=settings)
    for name in ("sample", "clip"):
        original = getattr(autotelic.Box, name)
        monkeypatch.setattr(autotelic.Box, name, lambda *given, original=original: original(*given) * 0.99)
    monkeypatch.setattr("autotelic.engine.running.check_body", lambda *_: {})
    autotelic.resume(run.folder, budget=900)
    assert len(run.summary()["inexact_resumes"]) == 1
    times = [asked.time for asked in run.requests()]
    assert times == list(range(0, 900, 30)) if chooser == "observation" else len(times) == 3


def test_a_run_from_another_processor_learns_as_well():
    command = [sys.executable, "-m", "autotelic", "run", "arm-best", "--budget", "100", "--out", "far"]
    subprocess.run(command, env=os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}, check=True, capture_output=True)
    for budget in (200, 300, 500):
        run = autotelic.resume("far", budget=budget)
    assert distinct(run) > 485  # The learner repeats a few on purpose.
    assert len(run.summary()["inexact_resumes"]) <= 1
    assert run.evaluations()[-1].metrics["error"] < 0.003


BODY = """
import numpy as np
from autotelic import Body, Box, Trials
class Thrower(Body):
    actions, rest = Box([-1, -1], [1, {top}]), np.zeros(2)
    def perform(self, actions, seeds):
        a = actions
        return Trials(actions, {outcome})
"""


@pytest.mark.parametrize(
    ("first", "edit", "cause"),
    [
        ("a * 1.0", {"outcome": "a * 1.0001"}, "now gives"),
        ("a * 1.0", {"outcome": "a + 0.1 * (abs(a - 0.3).max(axis=1, keepdims=True) < 0.04)"}, "now gives"),
        ("a * 1.0", {"outcome": "np.where(a > 0.99, np.nan, a)"}, "now gives no outcome"),
        ("a * 1.0", {"top": 2}, "other bounds"),
        ("a * 1.0", {"outcome": "a + np.random.random()"}, "no longer gives one outcome"),
        ("a + 1e6", {"outcome": "a * 1.001 + 1e6"}, "now gives"),
        ("a * 1e-9", {"outcome": "a * 2e-9"}, "now gives"),
        ("a * 1.0", {"outcome": "a * (1 + 1e-15)"}, None),
        ("a * 1.0", {"outcome": "a.astype('f')"}, None),
        ("np.sin(1e13 * a)", {"outcome": "np.sin(1e13 * (1 + 1e-15) * a)"}, None),
    ],
)
def test_a_changed_body_is_refused_but_the_last_bits_are_no_change(cli, write, first, edit, cause, monkeypatch):
    plugin = write("b.py", BODY.format(top=1, outcome=first))
    run = autotelic.run("arm-random", budget=2000, settings=OFF | {"body.use": "thrower"}, plugins=[plugin])
    before = (run.folder / "run.sqlite").read_bytes()
    write("b.py", BODY.format_map({"top": 1, "outcome": first} | edit))
    monkeypatch.setattr(
        "autotelic.engine.evidence.time.monotonic", iter(range(10**9)).__next__
    )  # As if the body were slow.
    result = cli("resume", run.folder, "--budget", 2010, "--plugin", plugin)
    assert result.status == (2 if cause else 0), result.err
    if cause:
        assert cause in result.err
        assert (run.folder / "run.sqlite").read_bytes() == before


def test_a_body_is_changed_by_its_data_file_too(write):
    plugin = write("b.py", BODY.format(top=1, outcome="a * float(open('gain').read())"))
    write("gain", "1")
    run = autotelic.run("arm-random", budget=50, settings=OFF | {"body.use": "thrower"}, plugins=[plugin])
    write("gain", "2")
    with pytest.raises(InputError, match="its body has changed"):
        autotelic.resume(run.folder, budget=60, plugins=[plugin])


def test_reach_says_that_the_body_has_changed(cli, write):
    plugin = write("b.py", BODY.format(top=1, outcome="a * 1.0"))
    run = autotelic.run("arm-random", budget=50, settings=OFF | {"body.use": "thrower"}, plugins=[plugin])
    write("b.py", BODY.format(top=1, outcome="a * 2"))
    assert "body has changed" in cli("reach", run.folder, "--goal", "0,0", "--plugin", plugin).err


@pytest.mark.parametrize("outcome", ["a + np.random.normal(0, 0.01, a.shape)", "a + 1e-3 * next(CALLS)"])
def test_a_body_that_does_not_repeat_is_found_at_the_start_and_said_to_be_so(cli, write, outcome):
    plugin = write("b.py", "CALLS = iter(range(10**9))" + BODY.format(top=1, outcome=outcome))
    options = ["--set", "body.use=thrower", "--set", "run.evaluate_every=0", "--plugin", plugin]
    assert "does not repeat" in cli("run", "arm-random", "--budget", 40, "--out", "run", *options).err
    assert autotelic.Run("run").summary()["repeats"] is False
    resumed = cli("resume", "run", "--budget", 50, "--plugin", plugin)
    assert (resumed.status, "does not repeat" in resumed.err) == (0, True)
    write("b.py", "CALLS = iter(range(10**9))" + BODY.format(top=1, outcome=f"2 * {outcome}"))
    assert cli("resume", "run", "--budget", 60, "--plugin", plugin).status == 2
    assert autotelic.run("arm-random", budget=5).summary()["repeats"] is True


def test_an_unedited_body_that_seldom_strays_is_not_taken_for_a_changed_one(write, notices, monkeypatch):
    plugin = write("b.py", BODY.format(top=1, outcome="a + (np.random.random((len(a), 1)) < 0.05)"))
    with monkeypatch.context() as patched:
        patched.setattr("autotelic.engine.running.repeats", lambda _: True)  # As if the first trials were lucky.
        run = autotelic.run("arm-random", budget=400, settings=OFF | {"body.use": "thrower"}, plugins=[plugin])
    assert autotelic.resume(run.folder, budget=410, plugins=[plugin]).summary()["repeats"] is False
    assert "does not repeat" in notices.text


def test_a_watched_trial_takes_no_stream_from_the_others(cli, same):
    settings = OFF | {"look.use": "observation", "look.period": 2, "strategy.options.look": 1}
    straight = autotelic.run("fishing-discovered", budget=250, settings=settings)
    resumed = autotelic.resume(autotelic.run("fishing-discovered", budget=200, settings=settings).folder, budget=250)
    same(straight, resumed)
    history, goals = resumed.history(), straight.arrays()["splashes"]["discovered"]
    assert 0 < history.observed[:200].sum() < 200
    assert np.isnan(history.trials.stream[:, 0, 0]).tolist() == history.observed.tolist()
    np.testing.assert_array_equal(resumed.arrays()["splashes"]["discovered"], goals)
    assert f"{goals[1, 0]:.2f}"[:-1] in cli("reach", resumed.folder, "--goal-index", 1).out


@define
class Batched(Nearest):
    _sizes: list = field(init=False, factory=list)

    def add(self, trials):
        super().add(trials)
        self._sizes.append(len(trials))

    def suggest(self, goals):
        return super().suggest(goals) * np.cos(np.dot(self._sizes, np.arange(len(self._sizes))))


def test_a_skill_answers_as_the_tested_learner_did_whatever_the_batches(same):
    options = {"settings": {"memory.use": "batched", "run.evaluate_every": 33}, "plugins": [Batched]}
    run = autotelic.resume(autotelic.run("arm-sagg-riac", budget=83, **options).folder, budget=140, plugins=[Batched])
    same(run, autotelic.run("arm-sagg-riac", budget=140, **options))
    test = run.arrays()["evaluation"]
    np.testing.assert_array_equal(Skill(run, [Batched]).reach(test["goals"]).outcomes, test["outcomes"])


class Overflowing(PlanarArm):
    def perform(self, actions, seeds):
        outcomes = np.where(actions[:, :1] > 0.8, 1e308, super().perform(actions, seeds).outcomes)
        return Trials(actions, np.ma.masked_where(actions[:, :2] < -0.9, outcomes))


def test_a_masked_or_overflowing_outcome_is_a_miss():
    run = autotelic.run("arm-best", budget=100, settings=OFF | {"body.use": "overflowing"}, plugins=[Overflowing])
    actions = run.trials().actions
    assert run.trials().missed.tolist() == ((actions[:, 0] > 0.8) | (actions[:, :2] < -0.9).any(axis=1)).tolist()


def test_an_edit_to_the_stored_scenario_is_kept_and_said_to_have_no_effect(notices):
    run = autotelic.run("arm-random", budget=10)
    edited = (run.folder / "scenario.toml").read_text().replace("batch = 20", "batch = 2")
    (run.folder / "scenario.toml").write_text(edited)
    assert len(autotelic.resume(run.folder, budget=20).episodes()) == 1
    assert "was edited" in notices.text
    assert (run.folder / "scenario.toml").read_text() == edited


def test_a_memory_that_answers_otherwise_only_late_makes_a_resume_inexact(monkeypatch):
    from autotelic_plugins.memories import Regression

    forecast = Regression.forecast
    run = autotelic.run("arm-best", budget=300, settings={"run.evaluate_every": 0})
    monkeypatch.setattr(
        Regression, "forecast", lambda own, goals, *rest: forecast(own, goals + (own._count > 250), *rest)
    )
    [note] = autotelic.resume(run.folder, budget=310).facts()["inexact_resumes"]
    assert 250 < note["differs_at"] < 300
