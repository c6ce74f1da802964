import gc
import multiprocessing
import shutil
import sys
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest

import autotelic
from autotelic import InputError
from autotelic_plugins.bodies.gym import Gym
from autotelic_plugins.bodies.mjcf import Mjcf
from autotelic_plugins.files.demonstrations import read_demonstrations

ASSETS = Path(gymnasium.__file__).parent / "envs/mujoco/assets"
TWO_LINKS = Path(__file__).parents[2] / "docs/examples/two-links.xml"
LEARNER = """
memory.use = "regression"
strategy.use = "edge-babbling"
evaluation = { use = "reach", search = 400 }
"""


def test_an_outcome_matches_a_plain_mujoco_loop():
    model = mujoco.MjModel.from_xml_path(str(TWO_LINKS))
    data = mujoco.MjData(model)
    data.ctrl = [1.25, -2.5]
    mujoco.mj_step(model, data, 60)
    mujoco.mj_forward(model, data)
    for name in ("tip", "hand"):
        body = Mjcf(model=TWO_LINKS, outcome=name, duration=0.3, movement="free")
        np.testing.assert_allclose(
            body.perform(np.repeat([[0.5, -1]], 4, axis=1), np.arange(1)).outcomes[0], data.site("hand").xpos, atol=1e-9
        )
        np.testing.assert_allclose(body.rest, [0.6, 0, 0.05])


@pytest.mark.parametrize(
    "body",
    [
        f"use = 'mujoco'\nmodel = '{ASSETS / 'reacher.xml'}'\noutcome = 'fingertip'\nduration = 0.2",
        f"use = 'mujoco'\nmodel = '{ASSETS / 'pusher.xml'}'\noutcome = 'tips_arm'\nduration = 0.5",
        "use = 'gymnasium'\nenv = 'Pendulum-v1'\noutcome = [0, 2]\nsteps = 15",
        "use = 'gymnasium'\nenv = 'MountainCar-v0'\noutcome = [0]\nsteps = 30",
    ],
    ids=["reacher", "pusher", "pendulum", "mountain car"],
)
def test_a_new_body_learns_from_a_scenario_alone(write, body):
    path = write("a.toml", f"{LEARNER}[body]\n{body}")
    early, late = (autotelic.run(path, budget=budget).evaluations()[-1].metrics["error"] for budget in (5, 300))
    assert late < early / 2


def test_included_files_travel_with_the_run(write, cli):
    write("robot/parts/arm.xml", TWO_LINKS.read_text())
    write("robot/scenes/main.xml", '<mujoco><include file="../parts/arm.xml"/></mujoco>')
    stored = autotelic.run(
        write("a.toml", f"{LEARNER}[body]\nuse = 'mujoco'\nmodel = 'robot/scenes/main.xml'\noutcome = 'tip'"), budget=10
    )
    shutil.rmtree("robot")
    assert autotelic.resume(stored.folder, budget=20).summary()["inexact_resumes"] == []
    assert cli("show", stored.folder, "--goal", "0.3,0.3,0.05").status == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("<mujoco", "<mujoko"), "cannot load"),
        (("</mujoco>", ""), "cut short"),
        (('"tip"', '"tipp"'), 'Did you mean "tipp"'),
    ],
)
def test_a_model_that_will_not_do_is_explained(write, change, message):
    with pytest.raises(InputError, match=message):
        Mjcf(model=write("m.xml", TWO_LINKS.read_text().replace(*change)), outcome="tip")


PUSHED = """
<mujoco>
  <option sleep_tolerance="0.05"><flag sleep="enable"/></option>
  <worldbody>
    <geom type="plane" size="3 3 0.1"/>
    <body pos="0 0 0.05"><joint name="j" axis="0 0 1"/><geom type="capsule" fromto="0 0 0 0.5 0 0" size="0.03"/></body>
    <body name="box" pos="0.3 0.3 0.05"><freejoint/><geom type="box" size="0.05 0.05 0.05"/></body>
  </worldbody>
  <actuator><position joint="j" kp="50" kv="3" ctrlrange="-1.5 1.5"/></actuator>
  <sensor><framepos name="late" objtype="body" objname="box" nsample="5" delay="0.004"/></sensor>
</mujoco>
"""


def test_what_fell_asleep_in_one_movement_is_awake_in_the_next(write):
    path = write("m.xml", PUSHED)
    body = Mjcf(model=path, outcome="box", duration=1.5)
    body.use_threads(2)
    actions, seeds = body.actions.sample(12, np.random.default_rng(0)), np.arange(12)
    fresh = [Mjcf(model=path, outcome="box", duration=1.5).perform(row[None], seeds[:1]).outcomes[0] for row in actions]
    np.testing.assert_array_equal(body.perform(actions, seeds).outcomes, fresh)


def test_a_delayed_sensor_rests_where_its_body_does(write):
    np.testing.assert_allclose(Mjcf(model=write("m.xml", PUSHED), outcome="late").rest, [0.3, 0.3, 0.05], atol=2e-4)


class Counter(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Box(0, 100, (1,)), gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.count = np.zeros(1, np.float32)
        return self.count.copy(), {}

    def step(self, action):
        self.count += 1
        return self.count.copy(), 0, False, False, {}


def test_steps_holds_against_a_time_limit_unless_that_is_asked_for():
    gymnasium.register("Counter-v0", Counter, max_episode_steps=4)
    for limited, count in ((False, 50), (True, 4)):
        trials = Gym(env="Counter-v0", outcome=[0], time_limit=limited).perform(np.zeros((1, 4)), np.arange(1))
        assert (trials.outcomes.tolist(), trials.ended_early.tolist()) == ([[count]], [limited])


class Strict(Counter):
    action_space, closed = gymnasium.spaces.Box(-0.3, 0.7, (1,), float), 0

    def reset(self, *, seed=None, options=None):
        np.random.RandomState(seed)
        return super().reset(seed=seed)

    def step(self, action):
        assert self.action_space.contains(action)
        return super().step(action)[0], 0, action[0] > 0.6, False, {}

    def close(self):
        Strict.closed += 1


def test_an_environment_gets_what_it_accepts_and_its_endings_are_told(cli, write):
    made = []
    gymnasium.register("Strict-v0", lambda: made.append(1) or Strict())
    body = Gym(env="Strict-v0", outcome=[0], random_start=True)
    assert body.perform(np.array([[1.0] * 4, [-1] * 4]), np.array([2**61, 5])).outcomes.tolist() == [[1], [50]]
    del body
    text = "[body]\nuse = 'gymnasium'\nenv = 'Strict-v0'\noutcome = [0]\nrandom_start = true"
    path = write("a.toml", f"extends = 'arm-random'\nrun.evaluate_every = 0\n{text}")
    printed = cli("run", path, "--budget", 600, "--out", "run").out
    early = int((autotelic.Run("run").trials().outcomes < 50).sum())
    assert early > 0
    assert f"{early} movements were ended early" in printed
    gc.collect()
    assert Strict.closed == len(made)


def test_a_diverged_mujoco_environment_is_a_miss():
    body = Gym(env="Reacher-v5", outcome=[0], steps=5)
    body._world.env.unwrapped.model.actuator_gear[:, 0] = 1e14
    trials = body.perform(np.array([[1.0] * 8, [0] * 8]), np.arange(2))
    assert trials.diverged.tolist() == trials.missed.tolist() == [True, False]
    assert not Path("MUJOCO_LOG.TXT").exists()


@pytest.mark.parametrize(("memory", "cause"), [("16K", "out of memory"), ("50K", "arena memory")])
def test_too_little_memory_is_told_in_mujocos_words(write, memory, cause):
    box = '<body pos="{} {} .2"><freejoint/><geom type="box" size=".05 .05 .05"/></body>'
    boxes = "".join(box.format(0.15 + 0.11 * (n % 4), 0.2 + 0.11 * (n // 4)) for n in range(12))
    arm = '<body name="a" pos="0 0 .05"><joint name="j"/><geom type="capsule" fromto="0 0 0 .5 0 0" size=".03"/></body>'
    world = f'<worldbody><geom type="plane" size="3 3 .1"/>{arm}{boxes}</worldbody>'
    servo = '<actuator><position joint="j" kp="50" kv="3" ctrlrange="-1.5 1.5"/></actuator>'
    path = write("m.xml", f'<mujoco><size memory="{memory}"/>{world}{servo}</mujoco>')
    with pytest.raises(InputError, match=cause):
        Mjcf(model=path, outcome="a")
    with pytest.raises(InputError, match=cause):
        body = Mjcf(model=path, outcome="a", raw_sensors=True)  # Nothing is simulated to find its rest.
        body.use_threads(2)
        body.perform(body.actions.sample(4, np.random.default_rng(0)), np.arange(4))


def test_an_id_cannot_import_a_module(write, monkeypatch, tmp_path):
    write("trap.py", "open('sprung', 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="may not name a module"):
        Gym(env="trap:Pendulum-v1", outcome=[0])
    assert not Path("sprung").exists()


def test_a_missing_extra_is_named_with_its_command(cli, monkeypatch):
    monkeypatch.delitem(sys.modules, "autotelic_plugins.bodies.gym")
    monkeypatch.delitem(sys.modules, "autotelic_plugins.bodies.simulation.environment")
    for module in ("gymnasium", "distributed"):
        monkeypatch.setitem(sys.modules, module, None)
    assert 'pip install ".[gym]"' in cli("check", "arm-random", "--set", "body.use=gymnasium").err
    assert 'pip install ".[cluster]"' in cli("compare", "arm-random", "--scheduler", "tcp://127.0.0.1:1").err


class Slider(gymnasium.Env):
    action_space, dt = gymnasium.spaces.Box(-1, 1, (1,), float), 0.1
    observation_space = gymnasium.spaces.Dict(
        {key: gymnasium.spaces.Box(-99, 99, (2,), float) for key in ("a", "goal")}
    )

    def __init__(self, gain=1):
        self.gain = gain

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0.0
        return {"a": np.ones(2), "goal": np.zeros(2)}, {}

    def step(self, action):
        self.place += self.gain * action[0]
        return {"a": np.ones(2), "goal": np.array([self.place, 0])}, 0, False, False, {}


def test_an_environment_takes_arguments_gives_an_outcome_by_key_and_can_be_taught(write):
    gymnasium.register("Slider-v0", Slider)
    write("d.csv", "time,action_0\n0,0.5\n0.9,0.5\n")
    body = "use = 'gymnasium'\nenv = 'Slider-v0'\noutcome = 'goal'\nsteps = 10\narguments = { gain = 3 }"
    teacher = "use = 'repertoire'\ndemonstrations = 'd.csv'"
    path = write("a.toml", f"extends = 'recommended'\nrun.evaluate_every = 0\n[body]\n{body}\n[teacher]\n{teacher}")
    run = autotelic.run(path, budget=60)
    assert run.demonstrations()[0].outcome.tolist() == [15, 0]
    np.testing.assert_allclose(run.trials().outcomes[:2, 0], 15, rtol=0.1)
    assert autotelic.Skill(run).trajectory([15, 0], 10).times[-1] == pytest.approx(0.9)
    for values, cause in (({"outcome": "gol"}, 'Did you mean "goal"'), ({"arguments": {"gian": 1}}, "gian")):
        with pytest.raises(InputError, match=cause):
            Gym(**{"env": "Slider-v0", "outcome": "goal"} | values)


def test_an_environment_is_shown_commands_as_they_are_and_never_angles(write):
    for name, columns in (("Pendulum-v1", "action_0"), ("Reacher-v5", "action_0,action_1")):
        rows = "".join(
            f"{t},{','.join([value] * columns.count('_'))}\n"
            for t, value in ((0, "1"), (0.6, "1"), (0.7, "-1"), (1, "-1"))
        )
        [one] = read_demonstrations(
            write("d.csv", f"time,{columns}\n{rows}"), Gym(env=name, outcome=[0], steps=15)
        ).values()
        assert one.trajectory.times.tolist() == [0, 0.6, 0.7, 1]
    with pytest.raises(InputError, match="forces or the like"):
        read_demonstrations(write("d.csv", "time,theta_0\n0,0\n1,1\n"), Gym(env="Pendulum-v1", outcome=[0]))


def test_a_second_process_gives_the_same_episodes_and_its_death_loses_none(monkeypatch):
    from autotelic_plugins.bodies.gym import Gym
    from autotelic_plugins.bodies.simulation import helpers

    monkeypatch.setattr(helpers, "_WORTH", 0)
    body = Gym(env="Pendulum-v1", outcome=[0, 2], steps=5, random_start=True)
    actions, seeds = body.actions.sample(9, np.random.default_rng(0)), np.arange(9)
    alone, before = body.perform(actions, seeds).outcomes, {*multiprocessing.active_children()}
    body.use_threads(2)
    body.perform(actions, seeds)
    assert body._helpers._starting[0].poll(60)
    np.testing.assert_array_equal(body.perform(actions, seeds).outcomes, alone)
    assert len(body._helpers._ready) == 1
    [process] = {*multiprocessing.active_children()} - before
    process.terminate()
    process.join()
    np.testing.assert_array_equal(body.perform(actions, seeds).outcomes, alone)
    assert not body._helpers._ready
