import attrs
import numpy as np
import pytest
from attrs import define
from scipy.optimize import minimize, rosen
from scipy.stats import kstest

import autotelic
from autotelic import Demonstration, Episode, Request, Teacher, Trajectory, Trials, testing
from autotelic_plugins.bodies.fishing import Fishing
from autotelic_plugins.bodies.planar_arm import PlanarArm
from autotelic_plugins.goal_spaces.box import BoxGoals
from autotelic_plugins.memories.nearest import Nearest
from autotelic_plugins.strategies.shared.competence import competence
from autotelic_plugins.strategies.shared.nelder_mead import nelder_mead
from autotelic_plugins.strategies.shared.options import option_odds, progress_of
from autotelic_plugins.teachers.repertoire import Repertoire

OFF = {"run.evaluate_every": 0}
SOCIAL_ARM = """
extends = "arm-sagg-riac"
[teacher]
use = "{teacher}"
[explore]
use = "sagg-riac"
[copy]
use = "imitation"
[strategy]
use = "sgim-im"
options = {{ explore = 1, copy = {cost} }}
"""


@define
class Useless(Teacher):
    def demonstrate(self, request, rng):
        return Demonstration(Trajectory([0, 1], np.zeros((2, 7))), [-3, 3])


@define
class Helpful(Teacher):
    def demonstrate(self, request, rng):
        arm, action = PlanarArm(), np.clip(rng.uniform(-1, 1) + rng.normal(0, 0.5, (1, 7)), -1, 1)
        return Demonstration(arm.trajectory(action[0]), arm.perform(action, [0]).outcomes[0])


@define
class Silent(Teacher):
    def demonstrate(self, request, rng):
        return None


def social_share(write, teacher, cost):
    path = write("a.toml", SOCIAL_ARM.format(teacher=teacher, cost=cost))
    episodes = autotelic.run(path, budget=6000, settings=OFF, plugins=[Useless, Helpful]).episodes()
    return np.mean([episode.table == "copy" for episode in episodes if episode.parent is not None][60:])


def test_competence_worked_on_paper():
    np.testing.assert_allclose(
        competence(np.array([0, 1, 5, 0, 1.0]), np.array([2, 2, 2, 0, 0.0])), [0, -0.5, -1, 0, -1]
    )


def test_odds_worked_on_paper():
    np.testing.assert_allclose(option_odds(np.array([0.1, 0.6]), np.array([1, 2.0]), 0.05), [0.275, 0.725])
    np.testing.assert_allclose(option_odds(np.array([0.1, 0]), np.array([1, 2.0]), 0.05), [0.95, 0.05])
    np.testing.assert_allclose(option_odds(np.zeros(2), np.array([1, 2.0]), 0.05), [0.65, 0.35])


def test_progress_is_competence_after_minus_before():
    memory = Nearest(PlanarArm())
    memory.add(Trials(np.zeros((3, 7)), np.array([[0.6, 0], [0.3, 0], [0.1, 0]])))
    episode = Episode(0, None, "a", "a", first_trial=1, spent=2, goals=[np.zeros((1, 2))])
    assert progress_of(
        episode, BoxGoals(low=[-1, -1], high=[1, 1]), memory, testing.world(PlanarArm())
    ) == pytest.approx(0.5)


def test_sgim_im_drops_a_useless_teacher(write):
    assert social_share(write, "useless", 1) < 0.1 < 0.25 < social_share(write, "helpful", 1)


def test_sgim_im_asks_less_as_the_cost_grows(write):
    cheap, middling, dear = (social_share(write, "helpful", cost) for cost in (0.2, 2, 20))
    assert cheap > middling > dear


def test_a_teacher_who_declines_does_not_stall_the_run(write):
    stored = autotelic.run(write("a.toml", SOCIAL_ARM.format(teacher="silent", cost=1)), budget=100, plugins=[Silent])
    assert stored.requests()
    assert (stored.summary()["actions"], stored.summary()["demonstrations"]) == (100, 0)


def test_sgim_d_keeps_its_period_and_imitates_closely():
    stored = autotelic.run("fishing-sgim-d", budget=300, settings=OFF)
    requests, history = stored.requests(), stored.history()
    assert len(requests) == 10
    for asked in requests:
        rows = history.episodes == asked.episode
        assert np.abs(history.trials.actions[rows] - Fishing().fit(asked.demonstration.trajectory)).max() <= 0.1
        assert (history.goals[rows] == asked.demonstration.outcome).all()


def test_sagg_riac_spends_a_fixed_length_and_never_repeats_a_stored_vertex():
    history = autotelic.run(
        "arm-sagg-riac", budget=700, settings=OFF | {"strategy.length": 7, "strategy.batch": 1}
    ).history()
    assert set(np.bincount(history.episodes)) == {7}
    assert len(np.unique(history.trials.actions, axis=0)) == 700


def test_the_local_search_closes_in_on_its_goal():
    class Linear(PlanarArm):
        def perform(self, actions, seeds):
            return Trials(actions, actions[:, :2] + actions[:, 2:4])

    settings = OFF | {"body.use": "linear", "bounds.low": [0.3, 0.4], "bounds.high": [0.30001, 0.40001]}
    settings |= {"strategy.batch": 1, "strategy.length": 100, "strategy.spread": 0}
    outcomes = autotelic.run("arm-sagg-riac", budget=300, settings=settings, plugins=[Linear]).trials().outcomes
    assert np.linalg.norm(outcomes - [0.3, 0.4], axis=1).min() < 1e-3


def test_far_goals_are_pursued_at_random():
    settings = OFF | {"bounds.low": [99, 99], "bounds.high": [100, 100]}
    actions = autotelic.run("arm-sagg-riac", budget=1000, settings=settings).trials().actions
    assert min(kstest(column, "uniform", (-1, 2)).pvalue for column in actions[500:].T) > 0.001


def test_the_teacher_shows_the_least_explored_place():
    teacher = autotelic.check("fishing-imitation").components["teacher"]
    grid = np.stack(np.meshgrid(*[np.linspace(-1.5, 1.5, 80)] * 2), axis=-1).reshape(-1, 2)
    request = Request(grid[grid[:, 0] < 0.5])
    assert all(teacher.demonstrate(request, np.random.default_rng(seed)).outcome[0] > 0.5 for seed in range(10))


def test_the_teacher_answers_requests_or_declines():
    path = autotelic.Registry().data["fishing-teacher-2"]
    teacher, nothing, rng = (
        Repertoire(Fishing(), demonstrations=path, tolerance=0.3),
        np.empty((0, 2)),
        np.random.default_rng(0),
    )
    shown = teacher.demonstrate(Request(nothing, goal=np.array([0.5, -0.5])), rng)
    assert np.linalg.norm(shown.outcome - [0.5, -0.5]) < 0.2
    assert teacher.demonstrate(Request(nothing, goal=np.array([3.0, 3])), rng) is None
    assert teacher.demonstrate(Request(nothing, movement=shown.trajectory), rng) is shown


def test_nelder_mead_tries_the_points_that_scipy_tries():
    simplex, tried = np.random.default_rng(0).normal(size=(4, 3)), []

    def rugged(point):
        return rosen(point) + 30 * np.sin(40 * point).sum()

    minimize(
        lambda x: tried.append(x) or rugged(x),
        simplex[0],
        method="Nelder-Mead",
        options={"initial_simplex": simplex, "maxfev": 80},
    )
    search = nelder_mead(simplex[3], simplex[:3], [rugged(point) for point in simplex[:3]])
    point = next(search)
    for expected in tried[3:]:
        np.testing.assert_allclose(point, expected)
        point = search.send(rugged(point))


def test_a_cap_on_demonstrations_holds():
    for scenario in ("fishing-sgim-d", "fishing-sgim-im", "fishing-teachers"):
        assert autotelic.run(scenario, budget=600, settings=OFF | {"strategy.cap": 3}).summary()["demonstrations"] == 3


def test_each_good_teacher_is_asked_about_its_own_side_and_the_useless_one_is_dropped():
    requests = autotelic.run("fishing-teachers", budget=2500, settings=OFF).requests()
    late = [(asked.teacher, asked.goal[0] > 0) for asked in requests if asked.time >= 1000]
    assert late.count(("left", False)) > late.count(("left", True))
    assert late.count(("right", True)) > late.count(("right", False))
    assert sum(teacher == "useless" for teacher, _ in late) < 0.2 * len(late)


def test_a_requested_demonstration_lies_near_the_goal():
    requests = autotelic.run("fishing-imitation", budget=300, settings=OFF | {"strategy.request": "goal"}).requests()
    assert np.median([np.linalg.norm(asked.goal - asked.demonstration.outcome) for asked in requests]) < 0.15


@pytest.mark.parametrize("chooser", ["sgim-d", "sgim-im", "sgim-acts", "model-babbling"])
def test_a_chooser_hands_its_parents_goal_on(chooser):
    @attrs.define
    class Parent(autotelic.Strategy):
        inner: autotelic.Strategy

        def episode(self, world):
            world.run(self.inner, np.array([[0.25, 0.5]]))

    settings = {"strategy.use": "parent", "inner.use": chooser, "explore.use": "goal-babbling"}
    settings |= {"copy.use": "sagg-riac"} if chooser == "sgim-d" else {"inner.options": {"explore": 1}}
    run = autotelic.run("arm-goal-babbling", budget=60, settings=settings, plugins=[Parent])
    assert np.unique(run.history().goals, axis=0).tolist() == [[0.25, 0.5]]


def test_model_babbling_takes_a_chooser_as_an_option():
    settings = {"both.use": "sgim-d", "both.explore": "hand", "both.copy": "hand", "run.evaluate_every": 0}
    run = autotelic.run("arm-spaces", budget=200, settings=settings | {"strategy.options": {"both": 1, "ball": 1}})
    tables = [episode.table for episode in run.episodes()]
    assert tables[tables.index("both") + 1] == "hand"
