import math
from pathlib import Path

import mujoco
import numpy as np
import pytest

import autotelic
from autotelic import Box, Trajectory
from autotelic.api.primitives import Primitive, blend
from autotelic_plugins.bodies import articulated
from autotelic_plugins.bodies.fishing import Fishing, splash
from autotelic_plugins.bodies.planar_arm import PlanarArm

ACTIONS = np.random.default_rng(0).uniform(-1, 1, (300, 25))
SEEDS = np.arange(3000)


def test_the_arm_against_poses_worked_on_paper():
    arm = PlanarArm(joints=2, max_angle=math.pi / 2)
    outcomes = arm.perform(np.array([[0, 0], [1, 0], [1, 1], [0, -1.0]]), SEEDS[:4]).outcomes
    np.testing.assert_allclose(outcomes, [[1, 0], [0, 1], [-0.5, 0.5], [0.5, -0.5]], atol=1e-12)


def test_blend_is_a_normalised_gaussian():
    raw = np.exp(-0.5 * (np.array([0, 1 / 3, 2 / 3, 1]) / 0.2) ** 2)
    np.testing.assert_allclose(blend(np.array(0.0), 4), raw / raw.sum())


def test_a_fit_recovers_an_action_at_any_sampling_rate():
    body = Fishing()
    exact = body.trajectory(ACTIONS[0])
    times = np.linspace(0, exact.times[-1], 400)
    dense = Trajectory(times, np.column_stack([np.interp(times, exact.times, joint) for joint in exact.positions.T]))
    np.testing.assert_allclose(body.fit(exact), ACTIONS[0], atol=1e-9)
    np.testing.assert_allclose(body.fit(dense), ACTIONS[0], atol=5e-3)


def test_a_bounded_fit_beats_a_clipped_one():
    primitive, phases = Primitive(Box([-1], [1]), 0.5, 1.5), np.linspace(0, 1, 31)
    target, weights = np.sign(np.sin(7 * phases)), blend(phases, 4)
    fitted = articulated.fitted(primitive, Trajectory(phases * 9, target[:, None]))
    clipped = np.linalg.lstsq(weights, target)[0].clip(-1, 1)
    assert fitted[-1] == 1
    assert np.linalg.norm(weights @ fitted[:4] - target) < np.linalg.norm(weights @ clipped - target) - 1e-6


def test_the_splash_is_interpolated():
    np.testing.assert_allclose(splash(np.array([[0, 0, 0.3]]), np.array([[4, 8, -0.1]])), [[3, 6]])


def test_casts_match_a_plain_mujoco_loop():
    body = Fishing(noise=0)
    model, outcomes = body._simulator.model, body.perform(ACTIONS[:8], SEEDS[:8]).outcomes
    for action, outcome in zip(ACTIONS[:8], outcomes, strict=True):
        data, hooks = mujoco.MjData(model), []
        for step in range(round(2 / model.opt.timestep)):
            phase = min(1, (step + 0.5) * model.opt.timestep / (1 + action[-1] / 2))
            data.ctrl = action[:-1].reshape(6, 4) @ blend(np.array(phase), 4) * model.actuator_ctrlrange[:, 1]
            mujoco.mj_step(model, data)
            hooks.append(data.site("eye").xpos.copy())
            if hooks[-1][2] <= 0:
                break
        expected = splash(hooks[-2][None], hooks[-1][None])[0] if hooks[-1][2] <= 0 else [np.nan] * 2
        np.testing.assert_allclose(outcome, expected, atol=1e-7)


def test_a_cast_depends_on_nothing_but_its_action_and_seed():
    body = Fishing()
    together = body.perform(ACTIONS[:12], SEEDS[:12]).outcomes
    body.use_threads(2)
    np.testing.assert_array_equal(body.perform(ACTIONS[:12], SEEDS[:12]).outcomes, together)
    for row in (5, 0, 5):
        np.testing.assert_array_equal(body.perform(ACTIONS[[row]], SEEDS[[row]]).outcomes[0], together[row])


def test_the_body_keeps_its_calibration():
    body = Fishing()
    repeats = body.perform(ACTIONS[:150].repeat(8, axis=0), SEEDS[:1200]).outcomes.reshape(150, 8, 2)
    landed = np.isfinite(repeats[..., 0])
    spreads = np.sqrt(np.nanvar(repeats[landed.sum(axis=1) >= 5], axis=1, ddof=1).sum(axis=1))
    assert landed.mean() > 0.6
    assert 0.055 < spreads.mean() < 0.09
    assert np.percentile(spreads, 90) > 5 * np.percentile(spreads, 20)
    coarse, fine = (Fishing(noise=0, substeps=n).perform(ACTIONS[:60], SEEDS[:60]).outcomes for n in (1, 2))
    assert np.nanmedian(np.linalg.norm(coarse - fine, axis=1)) < 0.01


def test_the_papers_line_is_stable_and_lands_near_the_fast_one():
    chain, fast = (Fishing(noise=0, line_segments=n).perform(ACTIONS[:20], SEEDS[:20]) for n in (30, 1))
    assert not chain.diverged.any()
    assert np.nanmedian(np.linalg.norm(chain.outcomes - fast.outcomes, axis=1)) < 0.15


def test_being_led_through_an_action_is_like_performing_it():
    body = Fishing()
    led = body.follow([body.trajectory(action) for action in ACTIONS[:30]], SEEDS[:30])
    assert np.nanmedian(np.linalg.norm(led - body.perform(ACTIONS[:30], SEEDS[:30]).outcomes, axis=1)) < 0.005


def test_a_diverged_cast_is_a_counted_miss_and_leaves_no_log(capfd):
    class Unstable(Fishing):
        def __attrs_post_init__(self):
            super().__attrs_post_init__()
            self._simulator.model.jnt_stiffness[:8] = 1e9

    settings = {"body.use": "unstable", "run.evaluate_every": 0}
    summary = autotelic.run("fishing-random", budget=6, settings=settings, plugins=[Unstable]).summary()
    assert summary["missed"] == summary["diverged"] == 6
    assert not Path("MUJOCO_LOG.TXT").exists()
    assert capfd.readouterr() == ("", "")


def test_a_miss_scores_as_the_resting_point():
    parts = autotelic.check("fishing-random", settings={"body.noise": 0}).components
    scored = autotelic.roll_out(
        parts["body"], parts["memory"], np.array([parts["body"].rest + np.array([0.3, 0.4])]), np.random.default_rng(0)
    )
    assert np.isnan(scored.outcomes).all()
    assert scored.errors[0] == pytest.approx(0.5)
