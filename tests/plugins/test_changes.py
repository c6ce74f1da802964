"""Bodies that are altered or change on the way, and the memory that follows them."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve

import autotelic
from autotelic import InputError, Origin, Skill, Trials
from autotelic_plugins.bodies import Fishing, Mjcf, PlanarArm
from autotelic_plugins.goal_spaces import BoxGoals
from autotelic_plugins.memories import Regression, TrialAndError
from autotelic_plugins.memories.models.watch import sharpest_rise

OFF = {"run.evaluate_every": 0}
SLIDER = """<mujoco><option gravity="0 0 0" timestep="0.001"/><worldbody><body name="cart">
<joint name="rail" type="slide" axis="1 0 0" stiffness="{spring}" damping="{damping}"/><geom size="0.1" mass="2"/>
</body></worldbody><actuator>{actuator}</actuator></mujoco>"""
MOTOR, SERVO = '<motor joint="rail" ctrlrange="-4 4"/>', '<position joint="rail" kp="90" ctrlrange="-1 1"/>'


def test_a_change_comes_at_its_moment_resumes_exactly_and_is_what_tests_and_skills_use(same, few_goals, cli):
    slipped = PlanarArm(offset={"0": 1.0})
    changes = {"changes.slip.at": 35, "changes.slip.offset.0": 1.0, "changes.more.at": 500, "changes.more.length": 2}
    settings = few_goals | changes | {"run.evaluate_every": 35}
    run = autotelic.run("arm-goal-babbling", budget=60, settings=settings)
    trials = run.trials()
    np.testing.assert_array_equal(trials.outcomes[:35], PlanarArm().perform(trials.actions[:35], None).outcomes)
    np.testing.assert_array_equal(trials.outcomes[35:], slipped.perform(trials.actions[35:], None).outcomes)
    for stop in (20, 35, 50):
        same(
            run, autotelic.resume(autotelic.run("arm-goal-babbling", budget=stop, settings=settings).folder, budget=60)
        )
    attempts = Skill(run).reach(run.arrays()["evaluation"]["goals"])
    np.testing.assert_array_equal(attempts.outcomes, slipped.perform(attempts.actions, None).outcomes)
    assert attempts.errors.mean() == run.evaluations()[-1].metrics["error"]
    assert run.changes() == {"slip": 35}
    assert "changed after 35 actions: slip" in cli("resume", run.folder).out


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[changes.a]\nlength = 2", r"\[changes.a\] needs at"),
        ("[changes.a]\nat = 5\nlenght = 2", 'Did you mean "length"'),
        ("[changes.a]\nat = 5\njoints = 3", "changes the body's actions"),
        ("[changes.a]\nat = 5\nuse = 'fishing'", "cannot put another"),
        ("[changes.a]\nat = 5\nstuck = { elbow = 1 }", r'\[changes.a\] stuck: the arm has no joint "elbow"'),
        ("[[changes]]\nat = 5", r"like \[changes.damage\]"),
    ],
)
def test_a_change_that_cannot_work_is_refused(write, text, cause):
    with pytest.raises(InputError, match=cause):
        autotelic.check(write("a.toml", f'extends = "arm-random"\n{text}'))


def test_faults_add_up_until_a_table_is_cleared(write):
    changes = "a = { at = 1, offset.1 = 1 }\nb = { at = 2, offset.2 = 2 }\nc = { at = 3, offset = {} }"
    stored = autotelic.create(write("a.toml", f'extends = "arm-random"\nbody.offset.0 = 3\n[changes]\n{changes}'))
    for scenario in ("a.toml", stored.folder / "scenario.toml"):
        offsets = [stage.components["body"].offset for stage in autotelic.check(scenario).stages]
        assert offsets == [{"0": 3}, {"0": 3, "1": 1}, {"0": 3, "1": 1, "2": 2}, {}]


def test_a_change_cannot_give_actions_another_meaning():
    with pytest.raises(InputError, match="ranges or speeds"):
        autotelic.check("push", settings={"changes.a.at": 5, "changes.a.max_speed": 1})


def test_a_change_may_bring_another_model_file(write, same):
    for name, spring in (("a.xml", 0), ("b.xml", 50)):
        write(name, SLIDER.format(spring=spring, damping=0, actuator=MOTOR))
    body = {"body.use": "mujoco", "body.model": "a.xml", "body.outcome": "rail", "body.duration": 0.1}
    settings = OFF | body | {"changes.b.at": 5, "changes.b.model": "b.xml"}
    straight, stopped = (autotelic.run("recommended", budget=budget, settings=settings) for budget in (9, 3))
    Path("b.xml").unlink()
    same(straight, autotelic.resume(stopped.folder, budget=9))


@pytest.mark.parametrize(
    ("actuator", "spring", "damping", "alteration", "expected"),
    [
        (MOTOR, 0, 0, {}, 1),  # ½ (4 N / 2 kg) (1 s)²
        (MOTOR, 0, 0, {"mass": {"cart": 4}}, 0.25),
        (MOTOR, 0, 0, {"gain": {"*": 0.5}}, 0.5),
        (MOTOR, 0, 0, {"stuck": {"rail": 0.3}}, 0.3),
        (MOTOR, 100, 40, {"stiffness": {"rail": 2}}, 0.02),
        (MOTOR, 0, 100, {"damping": {"rail": 4}}, 0.01),
        (SERVO, 0, 25, {"offset": {"rail": 0.2}}, 1.2),
        (SERVO, 45, 25, {"gain": {"rail": 0.5}}, 0.5),
    ],
)
def test_alterations_follow_newton(write, actuator, spring, damping, alteration, expected):
    model = write("a.xml", SLIDER.format(spring=spring, damping=damping, actuator=actuator))
    body = Mjcf(model=model, outcome="cart.x", movement="free", **alteration)
    assert body.perform(np.ones((1, 4)), np.zeros(1, int)).outcomes[0, 0] == pytest.approx(expected, rel=0.03)


def test_a_slipped_waist_turns_every_cast_about_the_post():
    actions, seeds = Fishing().actions.sample(6, np.random.default_rng(0)) / 2, np.arange(6)
    plain, turned = (Fishing(offset=offset).perform(actions, seeds).outcomes @ [1, 1j] for offset in ({}, {"waist": 1}))
    assert not np.isnan(plain).all()
    np.testing.assert_allclose(turned, plain * np.exp(1j), atol=1e-4)


def test_the_rise_is_found_where_it_is():
    values = np.random.default_rng(0).normal(size=100) + 3 * (np.arange(100) >= 70)
    cut, rise, score = sharpest_rise(values, 5)
    pooled = (70 * values[:70].var() + 30 * values[70:].var()) / 98
    assert (cut, rise) == (70, pytest.approx(values[70:].mean() - values[:70].mean()))
    assert score == pytest.approx(rise / np.sqrt(pooled * (1 / 70 + 1 / 30)))


def test_the_learner_recovers_from_a_slip_that_nobody_told_it_of():
    settings = {"changes.slip.at": 450, "run.evaluate_every": 450, "evaluation.search": 1000}
    at_once, later = autotelic.run("arm-slips", budget=650, settings=settings).evaluations()
    assert at_once.metrics["error"] > 0.3
    assert later.metrics["error"] < 0.01


@pytest.mark.parametrize("announced", [True, False])
def test_a_noisy_change_is_learned_alike_in_any_batches(announced):
    rng, arm, bent = np.random.default_rng(0), PlanarArm(joints=3), PlanarArm(joints=3, offset={"1": 0.5})
    old, new = (body.perform(arm.actions.sample(count, rng), None) for body, count in ((arm, 400), (bent, 120)))
    trials = Trials.join([evolve(old, origin=np.full(400, Origin.INHERITED * announced, np.int8)), new])
    trials = evolve(trials, outcomes=trials.outcomes + rng.normal(0, 0.005, (520, 2)))
    whole, pieces, goals = Regression(arm), Regression(arm), bent.perform(arm.actions.sample(40, rng), None).outcomes
    whole.add(trials)
    for start, stop in pairwise([0, 133, 407, 450, 511, 520]):
        pieces.add(trials[start:stop])
        pieces.suggest(goals[:1])
    np.testing.assert_allclose(whole.suggest(goals), pieces.suggest(goals), atol=1e-9)
    assert np.linalg.norm(bent.perform(whole.suggest(goals), None).outcomes - goals, axis=1).mean() < 0.015
    near = whole.nearest(goals, 3)
    np.testing.assert_array_equal(near.actions, trials.actions[near.indices])


def test_a_source_of_the_same_body_is_taken_as_it_is_and_a_false_one_is_dropped():
    source = autotelic.run("arm-best", budget=200, settings=OFF)
    trials = source.trials()
    np.savez("false.npz", actions=trials.actions, outcomes=trials.outcomes[::-1])
    true, false = (autotelic.run("arm-best", budget=150, settings=OFF, start_from=s) for s in (source, "false.npz"))
    assert not Skill(true).memory.nearest(trials.outcomes, 1).distances.any()
    assert Skill(false).reach(trials.outcomes[::4]).errors.mean() < 0.05


def test_the_damaged_arm_finds_its_goal_again():
    source = autotelic.run("damaged-arm-map", budget=1000, settings=OFF)
    made = autotelic.run("damaged-arm", budget=12, settings=OFF, start_from=source).history().practised
    errors = np.linalg.norm(made.outcomes - [0, 0.5], axis=1)
    assert errors.min() < errors[0] / 10


def test_trial_and_error_tries_the_pose_with_the_best_bound():
    arm, goal = PlanarArm(joints=2), np.array([[0.9, 0.0]])
    actions, places = np.array([[0.1, 0.1], [0.2, 0.2], [0.3, 0.3], [0.1, 0.9]]), [[0.9, 0], [0.9, 0.05], [0.9, -0.2]]
    memory = TrialAndError(arm, bounds=BoxGoals(low=[-1, -1], high=[1, 1]))
    memory.add(Trials(actions, np.array([*places, places[0]]), origin=np.full(4, Origin.INHERITED, np.int8)))
    np.testing.assert_array_equal(memory.forecast(goal, goal[:, :0]).actions, actions[:1])  # The more even of two.
    memory.add(Trials(actions[:1], np.array([[0.9, 0.4]])))
    action, distance, _ = memory.forecast(goal, goal[:, :0])
    np.testing.assert_array_equal(action, actions[2:3])
    assert distance == pytest.approx(0.2 + 0.4 * (1 + 20**0.5 + 20 / 3) * np.exp(-(20**0.5)) / 1.03)


@pytest.mark.parametrize("file", [None, "a.csv", "a.npz"])
def test_an_adapted_run_passes_on_what_it_has_learned(file):
    settings = OFF | {"body.joints": 3, "body.offset.1": 0.5}
    first = autotelic.run("arm-random", budget=200, settings=OFF | {"body.joints": 3})
    second = autotelic.run("arm-best", budget=21, settings=settings, start_from=first)
    if file:
        autotelic.export(second, file)
    third = autotelic.create("arm-best", settings=settings, start_from=file or second)
    goals = second.trials().outcomes[200:] * 0.98
    np.testing.assert_allclose(Skill(third).suggest(goals), Skill(second).suggest(goals), atol=1e-9)
