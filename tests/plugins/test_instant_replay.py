import json
import math
from pathlib import Path

import numpy as np
import pytest

import autotelic
from autotelic import Trials
from autotelic_plugins.bodies.rover import Rover
from autotelic_plugins.instant_replay.babbling import babbling
from autotelic_plugins.instant_replay.goal_memory import GoalMemory
from autotelic_plugins.instant_replay.networks.network import Network, squared_error, with_motor_error
from autotelic_plugins.instant_replay.networks.routes import Routes

QUICK = {"memory.capacity": 30, "networks.updates": 1200, "strategy.train_at": [1500], "evaluation.anywhere_steps": 20}


def state(x, y, heading):
    return np.array([[x, y, heading, 0, 0, 0.0]])


def test_senses_worked_on_paper():
    rover = Rover(obstacles=[(0, 1, 1, 0.2)], light=(0, 1.6))
    senses = rover.sense(state(0, 0, 0))[0]
    np.testing.assert_allclose(senses[[0, 4, 8, 12]] * 3 + 0.15, [2, 0.9, 2, 2])
    assert not senses[16:18].any()  # In the obstacle's shadow.
    left, right = rover.sense(state(-1.5, 1.6, -math.pi / 4))[0, 16:18]
    assert (left, right) == pytest.approx((1 / (1 + 1.5**2 / 4), 0.5 / (1 + 1.5**2 / 4)))


def test_the_rover_drives_turns_and_stalls_at_a_wall():
    trials = Rover().drive(state(1, -1, 0)[0], np.tile([1.0, 0], (15, 1)), None)
    assert trials.states[3, 0] - trials.states[2, 0] == pytest.approx(0.12, abs=0.003)
    assert trials.states[-1, 0] == pytest.approx(1.85, abs=0.03)
    assert trials.outcomes[[2, -1], -1].tolist() == [0, 1]
    assert np.diff(Rover().drive(state(0, -1, 0)[0], np.tile([0, 1.0], (4, 1)), None).states[:, 2])[
        -1
    ] == pytest.approx(0.15, abs=0.003)


def test_a_saved_state_replays_exactly():
    rover = Rover()
    motors = babbling(np.ones((1, 2)), 400, rover.actions, 1 / 6, np.random.default_rng(0))
    whole = rover.drive(rover.first_state, motors, None)
    np.testing.assert_array_equal(rover.drive(whole.states[199], motors[200:], None).outcomes, whole.outcomes[200:])
    assert np.diff(motors, axis=0).any(axis=1).mean() == pytest.approx(1 / 6, abs=0.05)


@pytest.mark.parametrize("scale", [1, 1000])
def test_the_goal_memory_finds_planted_jumps_at_any_scale(scale):
    rng = np.random.default_rng(0)
    steps = rng.normal(0, 0.001, (1000, 19))
    steps[::50] += rng.normal(0, 1, (20, 19))
    senses, motors = steps.cumsum(axis=0) * np.geomspace(1, scale, 19), rng.random((1000, 2))
    whole, pieces = GoalMemory(Rover(), share=0.015), GoalMemory(Rover(), share=0.015)
    whole.add(Trials(motors, senses))
    for start in range(0, 1000, 7):
        pieces.add(Trials(motors, senses)[start : start + 7])
    assert [goal.trial for goal in pieces.found] == [goal.trial for goal in whole.found]
    assert len(whole.found) >= 8
    assert {goal.trial for goal in whole.found} <= set(range(0, 1000, 50))
    last = whole.found[-1]
    np.testing.assert_array_equal(last.replay, np.hstack([senses, motors])[last.trial - 10 : last.trial + 1])


def test_on_the_fishing_body_the_sharp_change_is_the_splash():
    wiring = autotelic.check("fishing-discovered")
    body, memory = wiring.components["body"], wiring.components["splashes"]
    memory.add(body.perform(np.random.default_rng(0).uniform(-1, 1, (300, 25)), np.arange(300)))
    replays = np.array([goal.replay for goal in memory.found])
    assert len(replays) == 150
    assert (replays[:, -2:, 11] == [0, 1]).all(axis=1).mean() > 0.9
    assert np.median(np.linalg.norm(replays[:, -1, 8:10] - memory.discovered(), axis=1)) < 0.01
    assert (wiring.components["bounds"].box.span > 1.5).all()


@pytest.mark.parametrize("relu", [False, True])
def test_gradients_match_finite_differences(relu):
    rng = np.random.default_rng(0)
    low, high = (
        Network([w + rng.normal(0, 0.1, w.shape) for w in Network.fresh(sizes, relu, rng).weights], relu)
        for sizes in ([5, 3, 5], [4, 6, 5, 3])
    )
    inputs = rng.normal(size=(7, 4))
    loss = with_motor_error(squared_error(rng.normal(size=(7, 3))), low, rng.normal(size=(7, 2)), 0.7)
    for array, gradient in zip(high.weights, high.gradients(inputs, loss)[1], strict=True):
        for index in np.ndindex(array.shape):
            values = []
            for change in (1e-6, -2e-6):
                array[index] += change
                values.append(high.gradients(inputs, loss)[0])
            array[index] += 1e-6
            assert gradient[index] == pytest.approx((values[0] - values[1]) / 2e-6, abs=1e-6)


def test_routes_lead_along_remembered_passages():
    routes = Routes(np.arange(6.0)[:, None], np.ones(1), np.array([[n, n + 1, 9.0] for n in range(5)]))
    assert routes.waypoints(np.array([[5.1]])).tolist() == [[1, 2, 3, 4, -1, -1]]


def test_the_poster_system_learns_resumes_reports_and_shows(cli, same):
    stored = autotelic.run("rover-learned", budget=1600, settings=QUICK)
    metrics = stored.evaluations()[-1].metrics
    assert metrics["open_loop"] == 1
    assert metrics["revisited"] > 0.2 + max(metrics["babbling"], metrics["shuffled"])
    assert {"weights_low_0", "weights_high_0", "loss_high"} <= set(stored.arrays()["networks"])
    same(stored, autotelic.resume(autotelic.run("rover-learned", budget=750, settings=QUICK).folder, budget=1600))
    assert cli("report", stored.folder).status == 0
    assert {"room", "losses", "rates"} <= {path.stem for path in (stored.folder / "report").glob("*.png")}
    assert cli("show", stored.folder, "--goal-index", 3, "--to", "a.gif").status == 0
    assert Path("a.gif").stat().st_size > 1000
    assert len(json.loads(cli("reach", stored.folder, "--goal-index", 3, "--json").out)[0]["outcome"]) == 19
    assert cli("reach", stored.folder, "--goal-index", 30).status == 2
    tried = autotelic.Skill(stored).reach(stored.arrays()["networks"]["replays"][:, -1, :19])
    np.testing.assert_allclose(tried.errors, np.linalg.norm(tried.outcomes - tried.goals, axis=1))
    assert "Leave the context out" in cli("reach", stored.folder, "--goal-index", 3, "--context", "1,2").err
    unlikeness = np.abs(tried.outcomes - tried.goals)[:, :-1].mean(axis=1)
    assert np.mean(unlikeness <= stored.scenario()["evaluation"]["tolerance"]) == pytest.approx(
        metrics["revisited"], abs=0.04
    )


def test_arbitrary_codes_have_the_learned_size_and_range():
    settings = QUICK | {"networks.updates": 50, "networks.controls": False, "run.evaluate_every": 0}
    skill = autotelic.Skill(autotelic.run("rover-arbitrary", budget=1600, settings=settings)).memory.controller
    learned = skill.abstraction(skill.replays[:, -1])
    assert skill.arbitrary.shape == learned.shape
    assert ((skill.arbitrary >= learned.min(axis=0) - 1e-6) & (skill.arbitrary <= learned.max(axis=0) + 1e-6)).all()
    assert np.ptp(skill.arbitrary, axis=0).mean() > 0.8 * np.ptp(learned, axis=0).mean()


def test_a_learner_is_never_shown_the_true_state():
    class Spy(autotelic.Strategy):
        def episode(self, world):
            assert world.act([[1, 0]]).states is None

    stored = autotelic.run("rover-best", budget=3, settings={"strategy.use": "spy"}, plugins=[Spy])
    assert stored.trials().states.shape == (3, 6)
