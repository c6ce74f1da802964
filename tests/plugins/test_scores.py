"""A test reports what happened, in units that count, and a verdict needs the same test."""

import json
from pathlib import Path

import numpy as np
import pytest
from attrs import define
from scipy.spatial.transform import Rotation

import autotelic
from autotelic import Body, Box, InputError, Skill, Space, Trials
from autotelic_plugins.bodies import PlanarArm
from autotelic_plugins.points import views_of
from autotelic_plugins.studies.comparison import Comparison
from autotelic_plugins.studies.same_test import Test as Taken
from autotelic_plugins.studies.same_test import alike

ARM = Path(__file__).parents[2] / "docs/examples/arm/arm.urdf"
OFF = {"run.evaluate_every": 0}


def draws(seeds, size):
    return np.array([np.random.default_rng(seed).standard_normal(size) for seed in seeds.tolist()])


@define
class Thrower(Body):
    """Lands where it aims, but for one throw in thirty, and for those aimed behind it."""

    actions, rest = Box.unit(2), np.zeros(2)

    def perform(self, actions, seeds):
        outcomes = actions + 30 * (draws(seeds, 1) > 1.83)
        return Trials(actions, np.where(actions[:, 1:] < -0.5, np.nan, outcomes))


@define
class Idle(Body):
    noise: float = 0.0
    effect: float = 0.0
    actions, rest = Box.unit(2), np.array([1.0, 2])

    def perform(self, actions, seeds):
        return Trials(actions, self.rest + self.effect * actions + self.noise * draws(seeds, 2))


@define
class Pointer(Body):
    """A planar arm's tip, and its heading."""

    length: str = "m"
    angle: str = "deg"
    actions, rest = Box.unit(4), np.zeros(3)

    @property
    def axis_units(self):
        return [self.length, self.length, self.angle]

    def perform(self, actions, seeds):
        tips = PlanarArm(joints=4).perform(actions, seeds).outcomes * {"m": 1, "mm": 1000}[self.length]
        return Trials(actions, np.c_[tips, actions.sum(axis=1) * {"deg": 60, "rad": np.pi / 3, "N": 60}[self.angle]])


def learn(body, budget, settings, **values):
    own = {f"body.{key}": value for key, value in values.items()} | {"body.use": body.__name__.lower()}
    return autotelic.run("recommended", budget=budget, settings=own | settings, plugins=[body])


def test_every_attempt_counts_once_and_a_miss_is_no_success(write):
    goals = np.random.default_rng(0).uniform(-0.4, 0.9, (300, 2))
    np.savetxt("goals.csv", goals, delimiter=",", header="x,y", comments="")
    run = learn(Thrower, 100, {"evaluation.test_goals": "goals.csv", "evaluation.tolerance": 0.5})
    outcomes, metrics = run.arrays()["evaluation"]["outcomes"], run.evaluations()[-1].metrics
    errors = np.linalg.norm(np.nan_to_num(outcomes) - goals, axis=1)
    assert 4 < (errors > 30).sum() < 20
    successes = (errors <= 0.5) & ~np.isnan(outcomes[:, 0])
    expected = {"error": errors.mean(), "median": np.median(errors), "success": successes.mean()}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)


def test_a_prediction_gives_the_chance_of_a_miss():
    actions = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    for memory in ("regression", "nearest"):
        chances = Skill(learn(Thrower, 150, OFF | {"memory.use": memory})).predict(actions).miss_chances
        assert ((chances - (actions[:, 1] < -0.5)) ** 2).mean() < 0.05  # A constant would have 0.19.


@pytest.mark.parametrize(
    ("values", "cause"),
    [({}, "only one outcome"), ({"noise": 0.01}, "one repeated action"), ({"noise": 0.01, "effect": 0.1}, None)],
)
def test_a_test_that_cannot_tell_learners_apart_gives_no_score(values, cause, notices, cli):
    run = learn(Idle, 20, {"evaluation.search": 500}, **values)
    assert np.isnan(run.evaluations()[-1].metrics["error"]) == bool(cause)
    assert cause in notices.text if cause else "no score" not in notices.text
    assert cli("compare", run.folder).status == 0


def test_an_object_out_of_reach_gives_no_score_with_or_without_contexts(write):
    text = Path(autotelic.Registry().data["push-table"]).read_text().replace('range="0 0.6"', 'range="0 0.15"')
    for context in ({}, {"puck_x": [0.3, 0.4]}):
        settings = {"body.model": write("m.xml", text), "body.context": context, "evaluation.search": 200}
        settings |= {"body.use": "mujoco", "body.outcome": "puck.xy", "body.knots": 1, "body.duration": 0.3}
        assert np.isnan(autotelic.run("recommended", budget=1, settings=settings).evaluations()[-1].metrics["error"])


def test_a_verdict_needs_the_same_measure_and_the_same_contexts(write):
    def taken(scenario, **values):
        settings = {f"evaluation.{key}": value for key, value in values.items()}
        return Taken.of(autotelic.run(scenario, budget=5, settings=settings))

    grid = {"use": "coverage", "low": [-1, -1], "high": [1, 1]}
    coarse = taken("arm-random", cells=10, **grid)
    assert alike(coarse, taken("arm-goal-babbling", cells=10, **grid))
    assert not alike(coarse, taken("arm-random", cells=30, **grid))
    rows = "x,y,base_x,base_y,base_angle\n.5,.5,0,0,{}\n.1,.7,0,0,0\n"
    first, again, turned = (write(f"{name}.csv", rows.format(angle)) for name, angle in (("a", 0), ("b", 0), ("c", 1)))
    first = taken("mounted-arm", test_goals=first)
    assert alike(first, taken("mounted-arm", test_goals=again))
    assert not alike(first, taken("mounted-arm", test_goals=turned))
    assert not alike(first, taken("mounted-arm", test_goals=again, tolerance=0.1))


def test_seeds_are_pooled_only_if_they_started_from_the_same_trials_or_each_from_its_own():
    def start(seed, source):
        return autotelic.run("arm-random", budget=5, seed=seed, settings=OFF, start_from=source)

    source = autotelic.run("arm-random", budget=10, settings=OFF, out="source")
    runs = [start(0, source), start(1, source)]
    runs.append(start(2, autotelic.resume("source", budget=30)))
    for seed in (3, 4):
        runs.append(start(seed, autotelic.run("arm-random", budget=10, seed=seed, settings=OFF)))
    groups = Comparison.of(runs).groups.values()
    assert [[run.summary()["seed"] for run in group] for group in groups] == [[0, 1], [2], [3, 4]]


def test_an_angle_wraps_in_its_own_unit():
    space = Space("heading", slice(0, 1), [0], ["heading"], ["deg"], angles=[0])
    points, origins = np.array([[179.0], [10], [180]]), np.array([[-179.0], [10 - 360], [0]])
    np.testing.assert_allclose(space.distance(points, origins), [2, 0, 360 / np.pi], rtol=1e-4, atol=1e-9)
    np.testing.assert_allclose(space.difference(points, origins)[:2], [[-2], [0]], atol=1e-9)
    with pytest.raises(InputError, match="no unit of an angle"):
        learn(Pointer, 1, {"spaces.outcome.angles": ["x"]})


def test_the_choice_of_units_changes_no_distance_and_errors_come_by_kind(notices):
    metres, others = Pointer(angle="rad"), Pointer(length="mm")
    actions = np.random.default_rng(0).uniform(-1, 1, (40, 4))
    distances = [
        body.outcome_space().distance(*np.split(body.perform(actions, None).outcomes, 2)) for body in (metres, others)
    ]
    np.testing.assert_allclose(1000 * distances[0], distances[1])
    run = learn(Pointer, 300, {"evaluation.search": 300}, length="mm")
    test, metrics = run.arrays()["evaluation"], run.evaluations()[-1].metrics
    steps = test["outcomes"] - test["goals"]
    assert metrics["error_m"] == pytest.approx(np.linalg.norm(steps[:, :2], axis=1).mean() / 1000)
    assert metrics["error_deg"] == pytest.approx(np.abs(steps[:, 2]).mean())
    assert (metrics["error_m"] < 0.015, metrics["error_deg"] < 2) == (True, True)
    assert "nothing says how" not in notices.text
    learn(Pointer, 1, OFF, angle="N")
    assert "axes in m and N" in notices.text


def test_a_full_pose_has_its_errors_in_metres_and_degrees(cli):
    body = {"body.use": "mujoco", "body.model": ARM, "body.outcome": "tool0", "body.also": ["tool0.orientation"]}
    run = autotelic.run("recommended", budget=100, settings=body | OFF)
    assert views_of(Skill(run).space, run.trials().outcomes) == [(0, 1), (0, 2), (1, 2)]
    turn = Rotation.from_euler("ZY", [0.5, 1.1])
    place = Rotation.from_euler("z", 0.5).apply([0.3 * np.sin(0.4) + 0.25 * np.sin(1.1), 0, 0])
    goal = [*place[:2], 0.15 + 0.3 * np.cos(0.4) + 0.25 * np.cos(1.1), *-np.roll(turn.as_quat(), 1)]
    [tried] = json.loads(cli("reach", run.folder, f"--goal={','.join(map(str, goal))}", "--json").out)
    reached = Rotation.from_quat(np.roll(tried["outcome"][3:], -1))
    assert tried["error_m"] == pytest.approx(np.linalg.norm(np.subtract(tried["outcome"], goal)[:3]))
    assert tried["error_deg"] == pytest.approx(np.degrees((reached * turn.inv()).magnitude()), abs=1e-4)
    assert (tried["error_m"] < 0.01, tried["error_deg"] < 2) == (True, True)
