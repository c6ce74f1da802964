import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.gaussian_process.kernels import Matern

import autotelic
from autotelic import Box, Trials
from autotelic_plugins.bodies.planar_arm import PlanarArm
from autotelic_plugins.memories.index import PointIndex
from autotelic_plugins.memories.locality import Locality, gaussian_mean, unreliability
from autotelic_plugins.memories.models.kernels import Kernel
from autotelic_plugins.memories.models.local_models import LocalModels
from autotelic_plugins.memories.models.metric import Metric
from autotelic_plugins.memories.models.neighbourhoods import EXACT_UP_TO, ActionSearch
from autotelic_plugins.memories.regression import Regression

MEMORIES = ["nearest", "locality", "regression"]


def fresh(name):
    return autotelic.Registry().component(name)(PlanarArm())


def arm_trials(count):
    actions = np.random.default_rng(0).uniform(-1, 1, (count, 7))
    return PlanarArm().perform(actions, np.arange(count))


@given(st.lists(st.integers(0, 3000), min_size=1, max_size=4), st.integers(1, 4), st.integers(1, 300), st.booleans())
def test_search_among_outcomes_is_exact(batches, dimensions, k, with_ties):
    rng, index, points = np.random.default_rng(k), PointIndex(dimensions), np.empty((0, dimensions))
    for size in batches:
        batch, goals = (
            rng.normal(size=(size, dimensions)).round(0 if with_ties else 9),
            rng.normal(size=(5, dimensions)),
        )
        index.add(batch)
        points = np.vstack([points, batch])
        distances, rows = index.query(goals, k)
        every = cdist(goals, points)
        np.testing.assert_allclose(distances, np.sort(every)[:, :k])
        np.testing.assert_allclose(distances, np.take_along_axis(every, rows, axis=1))
        assert all(len(set(row)) == len(row) for row in rows)


def test_search_among_actions_matches_brute_force():
    actions, centres = arm_trials(500).actions, np.arange(10)
    found = ActionSearch(Box.unit(7)).around(actions, centres, 5)
    np.testing.assert_array_equal(np.sort(found), np.sort(cdist(actions[centres], actions).argsort()[:, :5]))


@pytest.mark.parametrize("name", MEMORIES)
def test_singly_or_as_a_batch_gives_the_same_answers(name):
    trials, goals = arm_trials(600), np.random.default_rng(1).uniform(-1, 1, (20, 2))
    trials.outcomes[::7] = np.nan
    singly, batch = fresh(name), fresh(name)
    batch.add(trials)
    for row in range(600):
        singly.add(trials[row : row + 1])
        singly.suggest(goals[:1])
    np.testing.assert_array_equal(singly.suggest(goals), batch.suggest(goals))
    np.testing.assert_array_equal(singly.nearest(goals, 3).outcomes, trials.outcomes[batch.nearest(goals, 3).indices])


@pytest.mark.parametrize("name", MEMORIES)
def test_identical_actions_give_a_sound_answer(name):
    memory = fresh(name)
    memory.add(Trials(np.ones((500, 7)), np.zeros((500, 2))))
    np.testing.assert_allclose(memory.suggest(np.array([[0, 0], [50.0, 50]])), 1)


@pytest.mark.parametrize("name", MEMORIES)
def test_a_large_memory_still_answers_well(name):
    memory, trials = fresh(name), arm_trials(EXACT_UP_TO + 100)
    memory.add(trials)
    goals = trials.outcomes[::400] + 1e-4
    np.testing.assert_array_equal(memory.nearest(goals, 1).indices[:, 0], cdist(goals, trials.outcomes).argmin(axis=1))
    errors = np.linalg.norm(PlanarArm().perform(memory.suggest(goals), None).outcomes - goals, axis=1)
    assert errors.mean() < {"nearest": 2e-4, "locality": 0.02, "regression": 2e-5}[name]


@pytest.mark.parametrize(("shape", "nu"), [("Gaussian", np.inf), ("Matérn 5/2", 2.5), ("Matérn 3/2", 1.5)])
def test_a_local_model_matches_the_textbook_and_finite_differences(shape, nu):
    rng, noise = np.random.default_rng(0), 5e-4
    actions, outcomes, point = rng.normal(0, 0.2, (1, 12, 4)), rng.normal(size=(1, 12, 2)), rng.normal(0, 0.1, (1, 4))
    metric = Metric.from_slopes(rng.normal(size=(1, 2, 4)))
    models = LocalModels.fit(actions, outcomes, Kernel(metric, shape, 0.5, noise))

    def textbook(known, seen, at):
        def kernel(one, other):
            return 1 + Matern(0.5, nu=nu)(metric.stretch(one), metric.stretch(other))

        weights = kernel(at, known) @ np.linalg.inv(kernel(known, known) + noise * np.eye(len(known)))
        return weights @ seen, 2 + noise - (weights * kernel(at, known)).sum(axis=1)

    for found, expected in zip(models.predict(point), textbook(actions[0], outcomes[0], point), strict=True):
        np.testing.assert_allclose(found, expected)
    guess, variance = textbook(actions[0, 1:], outcomes[0, 1:], actions[0, :1])
    np.testing.assert_allclose(np.array(models.left_out())[:, 0, 0], [((guess - outcomes[0, 0]) ** 2).sum(), *variance])
    moved = [models.predict(point + step)[0][0] - models.predict(point - step)[0][0] for step in 1e-5 * np.eye(4)]
    np.testing.assert_allclose(models.jacobians(point)[1][0], np.transpose(moved) / 2e-5, rtol=1e-5)
    noise = 1e-3  # From here on, in single precision.
    single = LocalModels.fit(actions, outcomes * 1e-60, Kernel(metric, shape, 0.5, noise)).predict(point)
    np.testing.assert_allclose(single[0] * 1e60, textbook(actions[0], outcomes[0], point)[0], atol=1e-3)


def test_the_metric_stretches_what_matters_and_rules_nothing_out():
    matters, idle = np.array([0.6, 0.8, 0]), np.array([[-0.8, 0.6, 0], [0, 0, 1]])
    metric = Metric.from_slopes(np.array([[5 * matters], [-0.1 * matters], [0 * matters]]))
    long, *short = np.linalg.norm(metric.stretch(np.vstack([matters, idle])), axis=1)
    np.testing.assert_allclose(long / np.array(short), (3.01 / 0.01) ** 0.25)
    assert long**2 + np.sum(np.square(short)) == pytest.approx(3)


def test_regression_tells_the_goals_that_it_will_fall_short_of():
    memory, trials = fresh("regression"), arm_trials(1000)
    memory.add(trials)
    goals = np.array([[0.7, 0.2], [1.5, 0]])
    actions, shortfalls, _ = memory.forecast(goals, goals[:, :0])
    errors = np.linalg.norm(PlanarArm().perform(actions, np.arange(2)).outcomes - goals, axis=1)
    np.testing.assert_allclose(shortfalls, errors, atol=0.01)
    np.testing.assert_allclose(errors, [0, 0.5], atol=0.02)


def test_locality_formulas_worked_on_paper():
    outcomes = np.array([[[0, 0], [2, 0]], [[1, 1], [1, 1.0]]])
    np.testing.assert_allclose(unreliability(np.array([0.1, 0.3]), outcomes, 0.5), [0.6, 0.3])
    assert gaussian_mean(np.array([[0.0], [1.0]]), np.array([0, np.sqrt(2 * np.log(3))]), 1.0) == pytest.approx(0.25)


def test_a_reliable_locality_beats_a_lucky_cast():
    memory, rng = Locality(PlanarArm()), np.random.default_rng(0)
    lucky = [[0, 0], [1, 1], [-1, 1], [1, -1], [np.nan, np.nan]]
    memory.add(Trials(rng.normal(-0.5, 0.01, (5, 7)), np.array(lucky)))
    memory.add(Trials(rng.normal(0.5, 0.01, (5, 7)), rng.normal(0.05, 0.005, (5, 2))))
    assert (memory.nearest(np.zeros((1, 2)), 1).actions < 0).all()
    assert (memory.suggest(np.zeros((1, 2))) > 0.45).all()


def test_the_search_by_trees_finds_close_actions_with_the_centre_first():
    actions, centres = arm_trials(EXACT_UP_TO + 300).actions.copy(), np.array([0, 20_299])
    actions[[200, 300]] = actions[centres] + 0.01
    actions[[100, 400]] = actions[centres]
    found = ActionSearch(Box.unit(7)).around(actions, centres, 3)
    assert found.tolist() == [[0, 100, 200], [20_299, 400, 300]]


@pytest.mark.parametrize(("width", "k"), [(2, 1), (15, 9)])
def test_the_index_finds_what_brute_force_does_near_and_far(width, k):
    rng, index = np.random.default_rng(0), PointIndex(width)
    index.add(points := rng.normal(1e3, 1, (4500, width)))
    goals = points[:40] + rng.normal(0, 1, (40, width)) * np.geomspace(0.01, 10, 40)[:, None]
    apart = np.linalg.norm(goals[:, None] - points, axis=2)
    for some in (slice(None), slice(1)):
        distances, rows = index.query(goals[some], k)
        np.testing.assert_array_equal(rows, apart[some].argsort(axis=1)[:, :k])
        np.testing.assert_allclose(distances, np.sort(apart[some])[:, :k], rtol=1e-12)


def test_kept_models_give_the_same_answers_and_go_with_a_new_trial():
    body, rng = PlanarArm(), np.random.default_rng(0)
    trials, goals = body.perform(body.actions.sample(400, rng), None), rng.uniform(-0.5, 0.8, (30, 2))
    asked, fresh = Regression(body), Regression(body)
    asked.add(trials[:390])
    before = asked.suggest(goals)
    np.testing.assert_array_equal(asked.suggest(goals), before)
    asked.add(trials[390:])
    fresh.add(trials)
    np.testing.assert_array_equal(asked.suggest(goals), fresh.suggest(goals))
    assert (before != fresh.suggest(goals)).any()


def test_the_error_does_not_jump_where_the_search_turns_to_trees():
    trials, errors = arm_trials(EXACT_UP_TO + 1), []
    goals = PlanarArm().perform(np.random.default_rng(1).uniform(-0.8, 0.8, (100, 7)), None).outcomes
    for known in (trials[:-1], trials):
        memory = Regression(PlanarArm(), adapt=False)  # Watching for a change would take most of the time.
        memory.add(known)
        errors.append(
            np.median(np.linalg.norm(PlanarArm().perform(memory.suggest(goals), None).outcomes - goals, axis=1))
        )
    assert errors[1] < 1.3 * errors[0] < 1e-4  # The nearest trial is 4e-3 off.
