"""The recommended learner on bodies that are rough, noisy or fenced in, and with teachers of any worth."""

import numpy as np
import pytest
from attrs import define

import autotelic
from autotelic import Body, Box, Skill, Trials, testing
from autotelic_plugins.bodies import PlanarArm
from autotelic_plugins.memories import Regression
from autotelic_plugins.memories.models.repeats import Repeats
from autotelic_plugins.strategies import EdgeBabbling
from autotelic_plugins.strategies.shared.bandit import Bandit
from autotelic_plugins.strategies.shared.moves import moves_for


@define
class Chaos(Body):
    actions, rest = Box.unit(6), np.zeros(2)

    def perform(self, actions, seeds):
        return Trials(actions, np.sin(1e4 * actions.reshape(-1, 2, 3).sum(axis=2)))


@define
class Stopped(PlanarArm):
    def perform(self, actions, seeds):
        allowed = (actions[:, :2] > 0.4).all(axis=1, keepdims=True)
        return Trials(actions, np.where(allowed, super().perform(actions, seeds).outcomes, np.nan))


@define
class Latch(Body):
    """The first four numbers must open a latch early on, before the last two can move anything."""

    actions, rest, action_phases = Box.unit(6), np.zeros(2), np.array([0, 0, 0, 0, 1, 1])

    def perform(self, actions, seeds):
        opened = (np.sin(300 * actions[:, :4].sum(axis=1, keepdims=True))) > 0.95
        return Trials(actions, opened * (actions[:, 4:] + 2))


def learned(body, budget):
    settings = {"body.use": body.__name__.lower(), "run.evaluate_every": 0}
    run = autotelic.run("recommended", budget=budget, settings=settings, plugins=[body])
    trials = body().perform(body().actions.sample(3000, np.random.default_rng(1)), None)
    return Skill(run, [body]), trials.outcomes[~trials.missed & trials.outcomes.any(axis=1)][:150], run


def test_on_a_chaotic_body_it_answers_with_its_stored_trials():
    skill, goals, _ = learned(Chaos, 400)
    np.testing.assert_array_equal(skill.suggest(goals), skill.memory.nearest(goals, 1).actions[:, 0])


def test_it_interpolates_beside_a_safety_stop_without_running_into_it():
    skill, goals, _ = learned(Stopped, 600)
    attempts = skill.reach(goals)
    assert np.isnan(attempts.outcomes[:, 0]).mean() < 0.05  # Random actions miss 91 % of the time.
    assert np.median(attempts.errors) < 0.1 * skill.memory.nearest(goals, 1).distances.mean()


def test_it_learns_to_keep_the_start_of_a_movement():
    skill, goals, run = learned(Latch, 600)
    assert run.trials().outcomes[400:].any(axis=1).mean() > 0.4  # Chance gives 0.1, and so does any early change.
    assert np.median(skill.reach(goals).errors) <= 1.05 * np.median(skill.memory.nearest(goals, 1).distances)


def test_its_cost_is_linear_in_the_width_of_an_outcome():
    """A step that solved for every outcome number would need 64 GB here."""

    class Wide(Body):
        actions, rest = Box.unit(3), np.zeros(10_000)

        def perform(self, actions, seeds):
            return Trials(actions, np.sin(actions @ np.random.default_rng(0).normal(size=(3, 10_000))))

    explorer = EdgeBabbling(memory := Regression(Wide()))
    world = testing.world(Wide(), explorer)
    assert sum(world.run(explorer).spent for _ in range(3)) >= 30
    assert memory.forecast(np.zeros((10, 10_000)), np.empty((10, 0)))[0].shape == (10, 3)


def test_repeats_measure_noise_whatever_one_reading_says():
    repeats, actions = Repeats(), np.arange(4.0)[:, None]
    points = np.array([*[[0, 0]] * 6, [99, 99], [0, 0], [2, 0], [0, 2], [2, 0], [0, 0], [0, 0.0]]).__getitem__
    repeats.add(actions, points)
    assert repeats.variance() is None
    repeats.add(actions, points)
    assert repeats.variance() == 0
    repeats.add(actions[[0, 1, 3, 0, 1]], points)
    assert (repeats.variance(), repeats.variance(before=8)) == (pytest.approx((5 * 2 + 40) / 9), 0)


def test_the_bandit_favours_what_earns_and_notices_a_change():
    bandit, rng = Bandit(np.ones(4)), np.random.default_rng(0)
    for best, scale in ((1, 1), (3, 1e-6)):
        for _ in range(500):
            arms = bandit.choose(10, rng)
            bandit.reward(arms, scale * np.where(arms == best, 3, 1))
        assert bandit.odds[best] > 0.65
        assert bandit.odds.min() >= 0.05


def test_a_late_variation_leaves_earlier_numbers_alone():
    phases, box, rng = np.array([0, 0.5, 1] * 2), Box.unit(6), np.random.default_rng(0)
    changed = {tuple(m.varied(np.zeros(6), None, box, rng) != 0) for m in moves_for(phases, 0.5) if m.kind == "vary"}
    assert changed == {tuple(phases >= onset) for onset in (0, 0.5, 1)}


def test_it_asks_early_stops_by_itself_and_all_but_ignores_a_useless_teacher():
    def asked(**values):
        run = autotelic.run("fishing-best", budget=700, settings={"run.evaluate_every": 0} | values)
        return np.array([request.time for request in run.requests()])

    good, useless = asked(), asked(**{"teacher.low": [-0.05, 0.48], "teacher.high": [0.05, 0.58]})
    assert 25 < len(good) < 80
    assert np.median(good) < 250
    assert len(useless) < 10
