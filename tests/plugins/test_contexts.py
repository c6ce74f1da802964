"""Bodies that show something before each action."""

import json

import gymnasium
import numpy as np
import pytest

import autotelic
from autotelic import AskTell, InputError, Skill, testing
from autotelic_plugins.bodies import Gym, GymSteps, Mjcf, MountedArm, PlanarArm
from autotelic_plugins.strategies import RandomActions

OFF = {"run.evaluate_every": 0}
REAL = {"body.use": "external", "body.low": [-2], "body.high": [2], "body.at_rest": [0], "body.context": ["wind"]}
BOX = """<mujoco><option gravity="0 0 0"/><worldbody>
<body name="cube" euler="90 0 0"><freejoint/><geom size="0.1"/><site name="corner" pos="1 0 0"/></body>
<body pos="9 9 9"><joint name="hinge"/><geom size="0.1"/></body>
</worldbody><actuator><position joint="hinge" ctrlrange="-1 1"/></actuator></mujoco>"""


def test_a_context_is_offered_until_it_is_acted_in():
    world = testing.world(MountedArm(), strategy := RandomActions(batch=2))
    first = world.contexts(5)
    np.testing.assert_array_equal(world.contexts(3), first[:3])
    [trials] = world.run(strategy).trials
    np.testing.assert_array_equal(np.vstack([trials.contexts, world.contexts(3)]), first)
    tips = PlanarArm().perform(trials.actions, None).outcomes @ [1, 1j] * np.exp(1j * first[:2, 2])
    np.testing.assert_allclose(trials.outcomes @ [1, 1j], tips + first[:2, :2] @ [1, 1j])


def test_the_learner_uses_the_context_through_every_door(cli, same, write):
    settings = {"body.joints": 3, "evaluation.search": 1000}
    run, blind = (
        autotelic.run("mounted-arm", budget=500, settings=settings | {"memory.context_weight": weight})
        for weight in (1, 0)
    )
    assert run.evaluations()[-1].metrics["error"] < 0.15 * blind.evaluations()[-1].metrics["error"]
    same(run, autotelic.resume(autotelic.run("mounted-arm", budget=77, settings=settings).folder, budget=500))
    Skill(run).save("skill.npz")
    skill, context = Skill.load("skill.npz"), [0.1, -0.1, 0.3]
    action = skill.suggest([0.8, 0.4], context)
    np.testing.assert_allclose(skill.predict(action, context).outcomes, [[0.8, 0.4]], atol=0.02)
    file = write("goals.csv", "base_angle,x,base_y,y,base_x\n0.3,0.8,-0.1,0.4,0.1")
    for words in (["--goal", "0.8,0.4", "--context", "0.1,-0.1,0.3"], ["--goals", file]):
        [tried] = json.loads(cli("reach", run.folder, *words, "--json").out)
        assert (tried["context"], tried["action"]) == (context, action[0].tolist())
        assert tried["error"] < 0.02
    with pytest.raises(InputError, match="depend on a context"):
        skill.suggest([0.8, 0.4])
    autotelic.export(run, "trials.csv")
    again = autotelic.create("mounted-arm", settings=settings, start_from="trials.csv")
    np.testing.assert_array_equal(again.trials().contexts, run.trials().contexts)


def test_a_free_body_starts_where_its_context_says(write):
    context = {"cube": {"x": (1, 2)}, "cube.yaw": (-3, 3)}
    body = Mjcf(model=write("a.xml", BOX), outcome="corner.xy", duration=0.02, settle=0, context=context)
    trials = body.perform(np.zeros((5, body.actions.dimensions)), np.arange(5))
    x, yaw = trials.contexts.T
    np.testing.assert_allclose(trials.outcomes @ [1, 1j], x + np.exp(1j * yaw))
    for wrong, cause in (({"hinge": (0, 1)}, "a servo holds"), ({"cube.q": (0, 1)}, "no hinge or slide")):
        with pytest.raises(InputError, match=cause):
            Mjcf(model=body.model, outcome="corner", context=wrong)


def test_gymnasium_shows_the_start_that_it_plays_from():
    body = Gym(env="Pendulum-v1", outcome=[2], steps=1, random_start=True, context=[1, 2])
    trials = body.perform(np.zeros((4, 4)), np.arange(4))
    np.testing.assert_allclose(trials.outcomes[:, 0], trials.contexts @ [15 * 0.05, 1], atol=1e-5)
    with pytest.raises(InputError, match="needs random_start"):
        Gym(env="Pendulum-v1", outcome=[2], context=[1])


@pytest.mark.parametrize("name", ["Pendulum-v1", "Reacher-v5"])
def test_gymnasium_in_closed_loop_is_the_environment_itself(name):
    body, env = GymSteps(env=name), gymnasium.make(name)
    actions = body.actions.sample(10, np.random.default_rng(0)).astype(np.float32)
    env.reset(seed=3)
    found = body.drive(body.reset(np.array([3])).states[0], actions, np.arange(10)).outcomes
    np.testing.assert_allclose(found, [env.step(action)[0] for action in actions], atol=1e-6)


def test_instant_replay_runs_on_it_and_beats_babbling(same):
    settings = {"strategy.train_at": [1500], "networks.updates": 400, "networks.controls": False}
    settings |= {"memory.capacity": 15, "memory.share": 0.2, "evaluation.anywhere_steps": 30}
    metrics = autotelic.run("pendulum-replay", budget=1500, settings=settings).evaluations()[-1].metrics
    assert metrics["open_loop"] == 1
    tests = ("", "_near", "_far", "_unseen", "_anywhere")
    assert sum(metrics[f"revisited{test}"] - metrics[f"babbling{test}"] for test in tests) > 0.5
    stopped = autotelic.run("pendulum-replay", budget=30, settings=OFF)
    same(autotelic.run("pendulum-replay", budget=60, settings=OFF), autotelic.resume(stopped.folder, budget=60))


def test_a_real_robot_gives_its_context_across_stops_and_corrections():
    winds = np.random.default_rng(0).uniform(-1, 1, 60)
    for start in (0, 33):
        with AskTell("recommended", "real", budget=60, settings=REAL, tests=False) as loop:
            with pytest.raises(InputError, match="finite numbers for wind"):
                loop.ask()
            for trial in range(start, 60 if start else 33):
                question = loop.ask([winds[trial]])
                if trial == 40:
                    loop.correct(loop.run.trials().outcomes[35] + 1e-3, trial=35)
                loop.tell(question.action + winds[trial])
            assert (loop.ask([5.0]) is None) == bool(start)
    trials = loop.run.trials()
    np.testing.assert_array_equal(trials.contexts[:, 0], winds)
    np.testing.assert_allclose(trials.outcomes, trials.actions + trials.contexts, atol=2e-3)
    assert Skill(loop.run).suggest([0.5], [-0.4])[0, 0] == pytest.approx(0.9, abs=0.02)
