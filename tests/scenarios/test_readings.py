"""Wrong readings, rare outcomes, units and offsets."""

import numpy as np
import pytest
from attrs import define

import autotelic
from autotelic import Body, Box, Trials, parameter
from autotelic_plugins.bodies.planar_arm import PlanarArm
from autotelic_plugins.bodies.rover import Rover
from autotelic_plugins.instant_replay.discovered import Discovered
from autotelic_plugins.memories.regression import Regression
from autotelic_plugins.points import point_text
from autotelic_plugins.strategies.shared.frontier import Frontier
from autotelic_plugins.survey.cache import cached_goals
from autotelic_plugins.survey.goals import tile_goals

OFF = {"run.evaluate_every": 0}
BEST = OFF | {"memory.use": "regression", "strategy.use": "edge-babbling"}
GOALS = PlanarArm().perform(np.random.default_rng(0).uniform(-1, 1, (200, 7)), None).outcomes


@define
class Tracked(PlanarArm):
    wrong: float = parameter(0.0, "What the tracker reads when it fails.")
    every: int = parameter(0, "It fails in one of this many trials. 0 for never.")
    scale: float = parameter(1.0, "Of the units.")
    origin: float = parameter(0.0, "Of the origin.")

    @property
    def rest(self):
        return np.array([self.scale, 0]) + self.origin

    def perform(self, actions, seeds):
        outcomes = super().perform(actions, seeds).outcomes * self.scale + self.origin
        return Trials(
            actions, np.where((seeds % self.every == 0)[:, None], self.wrong, outcomes) if self.every else outcomes
        )


def learn(scenario, budget, settings, **body):
    settings = settings | {"body.use": "tracked"} | {f"body.{key}": value for key, value in body.items()}
    return autotelic.run(scenario, budget=budget, settings=settings, plugins=[Tracked])


def true_error(run, scale=1.0, origin=0.0):
    actions = autotelic.Skill(run, [Tracked]).suggest(GOALS * scale + origin)
    return np.linalg.norm(PlanarArm().perform(actions, None).outcomes - GOALS, axis=1).mean()


def test_three_wrong_readings_cost_the_recommended_learner_little():
    clean = true_error(learn("arm-random", 900, BEST))
    for wrong in (0.0, 2.5, -999.0):
        run = learn("arm-random", 900, BEST, wrong=wrong, every=300)
        assert (run.trials().outcomes == wrong).all(axis=1).sum() == 3
        assert true_error(run) < 2 * clean


@pytest.mark.parametrize("first", [0, 300])
def test_wrong_readings_in_a_row_do_not_widen_the_frontier(first):
    frontier, outcomes = Frontier(2, 0.2), np.tile(GOALS, (3, 1))
    outcomes[first : first + 3] = 999
    for now in range(0, len(outcomes), 5):
        frontier.add(np.zeros((5, 7)), outcomes[now : now + 5], now)
        while doubt := frontier.next_doubt(now):
            frontier.settle(doubt, np.zeros(2) if doubt.outcome[0] == 999 else doubt.outcome, now)
    np.testing.assert_array_equal([frontier.box.low, frontier.box.high], [GOALS.min(axis=0), GOALS.max(axis=0)])


@pytest.mark.parametrize("wrong", [0.0, -999.0, 1e11])
def test_a_wrong_reading_becomes_no_test_goal(wrong):
    body = Tracked(wrong=wrong, every=200)
    goals = tile_goals(body, body.outcome_space(), 3000).goals(body.outcome_space())
    assert len(goals) > 300
    assert not (goals == wrong).all(axis=1).any()


def test_a_wrong_reading_does_not_widen_the_discovered_goals():
    class Found:
        columns, discovered = slice(None), lambda _: np.vstack([GOALS, [[-999, -999]]])

    assert Discovered(PlanarArm(), Found()).box.low.min() > -1.5


@define
class Kicker(Body):
    """One action in forty touches the ball."""

    throw: float = parameter(1.0, "How far.")
    actions, rest = Box.unit(4), np.zeros(2)

    def perform(self, actions, seeds):
        touched = np.linalg.norm(actions[:, :2] - [0.3, 0.7], axis=1, keepdims=True) < 0.18
        return Trials(actions, self.throw * actions[:, 2:] * touched)


def test_the_first_catch_counts():
    memory, actions = Regression(Kicker()), np.random.default_rng(0).uniform(-1, 0, (300, 4))
    actions[150] = [0.3, 0.7, 0.6, -0.6]
    memory.add(Kicker().perform(actions, None))
    np.testing.assert_allclose(
        Kicker().perform(memory.suggest(actions[[150], 2:]), None).outcomes, [[0.6, -0.6]], atol=0.05
    )
    run = autotelic.run("arm-random", budget=600, settings=BEST | {"body.use": "kicker"}, plugins=[Kicker])
    assert run.trials().outcomes[300:].any(axis=1).mean() > 0.4  # Chance gives 0.025.


def test_cached_goals_do_not_outlive_a_change_that_few_actions_show(write, notices):
    class Reading(Kicker):
        def perform(self, actions, seeds):
            return Kicker(throw=float(np.loadtxt("throw.txt"))).perform(actions, seeds)

    space = Reading().outcome_space()
    for throw, made in ((1, 1), (1, 1), (0.3, 2)):
        write("throw.txt", str(throw))
        assert cached_goals(Reading(), space, 2000).goals(space).max() == pytest.approx(throw, rel=0.1)
        assert notices.text.count("Making test goals") == made


@pytest.mark.parametrize(
    ("strategy", "memory"),
    [
        ("goal-babbling", "nearest"),
        ("sagg-riac", "locality"),
        ("edge-babbling", "regression"),
        ("sgim-acts", "locality"),
    ],
)
def test_units_and_offsets_do_not_matter(strategy, memory):
    def error(scale, origin):
        settings = OFF | {"strategy.use": strategy, "memory.use": memory}
        settings |= {"bounds.low": [origin - scale] * 2, "bounds.high": [origin + scale] * 2}
        if strategy == "sgim-acts":
            settings |= {"strategy.options": {"a": 1, "b": 1}, "a.use": "sagg-riac", "b.use": "goal-babbling"}
        return true_error(learn("arm-sagg-riac", 300, settings, scale=scale, origin=origin), scale, origin)

    plain = error(1.0, 0.0)
    for scale, origin in ((1024.0, 0.0), (1 / 1024, 0.0)):  # Powers of two change no bit but the exponent.
        assert error(scale, origin) == pytest.approx(plain, rel=1e-6)
    assert plain / 2 < error(1.0, 1e6) < plain * 2


def test_instant_replay_learns_senses_that_lie_far_from_zero():
    class Shifted(Rover):
        def _sense_after(self, motors, after):
            return super()._sense_after(motors, after) + 1e6

    def loss(**more):
        settings = OFF | {"strategy.train_at": [900], "networks.updates": 200, "networks.controls": False} | more
        return autotelic.run("rover-learned", budget=1000, settings=settings, plugins=[Shifted]).arrays()["networks"]

    plain, shifted = loss(), loss(**{"body.use": "shifted"})
    for name in ("loss_low", "loss_high"):
        assert shifted[name][-1, 1] == pytest.approx(plain[name][-1, 1], rel=0.02)


def test_goals_keep_their_digits_far_from_zero(cli):
    run = learn("arm-random", 20, {"evaluation.search": 1000}, origin=2e5)
    goals = run.arrays()["evaluation"]["goals"]
    assert len(np.unique(goals, axis=0)) == len(goals) > 100


@pytest.mark.parametrize(
    ("point", "extent", "text"),
    [
        ([0.3, -0.5], 1.2, "0.30, -0.50"),
        ([3e-7, 5e-7], 1e-6, "3.00e-07, 5.00e-07"),
        ([3e-4, 5e-4], 1e-3, "0.00030, 0.00050"),
        ([1e6 + 0.3, 1e6], 1.2, "1000000.30, 1000000.00"),
        ([300.2, 0], 1200, "300, 0"),
    ],
)
def test_points_are_readable_in_any_units(point, extent, text):
    assert point_text(np.array(point), extent) == text
