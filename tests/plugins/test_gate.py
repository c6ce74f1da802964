"""No command that collides or passes a limit leaves for a robot. Each is held against geometry or plain MuJoCo."""

import json
import shutil
from pathlib import Path

import gymnasium
import mujoco
import numpy as np
import pytest

import autotelic
from autotelic import AskTell, InputError, Origin, Skill
from autotelic_plugins.asktell import exchange
from autotelic_plugins.bodies import Gym, Mjcf

TESTS = Path(__file__).parents[1]
ARM = TESTS.parent / "docs/examples/arm/arm.urdf"
NOWHERE = np.empty(0)
SWING = """<mujoco><compiler angle="radian"/><option timestep="0.004" integrator="implicitfast"/><worldbody>
<body name="arm" pos="0 0 1"><joint name="a" axis="0 0 1" range="-2 2"/>
<geom type="capsule" size=".02" fromto="0 0 0 .5 0 0"/><site name="tip" pos=".5 0 0"/></body>{}</worldbody>
<actuator>{}</actuator></mujoco>"""
SERVO, MOTOR = '<position joint="a" kp="200" dampratio="1" ctrlrange="-2 2"/>', '<motor joint="a" ctrlrange="-1 1"/>'
POST = '<geom name="post" size=".03" pos="0 .4 1"/>'
TOUCH = np.arccos(0.05 / 0.4)
"""The angle at which the swinging arm meets the post."""
CATAPULT = """<mujoco><compiler angle="radian"/><option timestep="0.002" integrator="implicitfast"/><worldbody>
<geom name="floor" type="plane" size="3 3 .1"/>
<body name="lever" pos="0 0 .1"><joint name="a" axis="0 1 0" range="-1 4" armature=".002"/>
<geom type="box" size=".1 .03 .005" pos="-.12 0 0" mass=".05"/></body>
<body name="ball" pos="-.19 0 .12"><freejoint/><geom size=".015" mass=".01"/></body></worldbody>
<actuator><position joint="a" kp="10" dampratio="1" ctrlrange="-1 4"/></actuator></mujoco>"""


def settings_of(model, outcome, **body):
    values = {"use": "mujoco", "model": model, "outcome": outcome} | body
    return {f"body.{key}": value for key, value in values.items()} | {"run.evaluate_every": 0}


def hazard(body, *action):
    return body.rehearse(np.array(action, dtype=float), NOWHERE).hazard


def lowest_tip(movement):
    _, lift, elbow = movement.positions.T
    return (0.15 + 0.3 * np.cos(lift) + 0.25 * np.cos(lift + elbow)).min()


def test_a_question_that_would_collide_is_withheld_costs_nothing_and_resumes(same):
    settings, robot = settings_of(ARM, "tool0", floor=0.125), Mjcf(model=ARM, outcome="tool0")

    def learn(out, budget):
        with AskTell("recommended", out, budget=budget, settings=settings) as loop:
            for question in loop:
                heights.append(lowest_tip(question.trajectory()))
                loop.tell(robot.perform(question.action[None], np.zeros(1, int)).outcomes[0])
        return loop.run

    heights = []
    run = learn("straight", 24)
    trials, summary = run.trials(), run.summary()
    withheld = trials.origin == Origin.WITHHELD
    assert (len(heights), summary["actions"], summary["missed"]) == (24, 24, 0)
    assert min(heights) > 0.125
    assert summary["withheld"] == withheld.sum() == len(trials) - 24 > 3
    assert trials.missed[withheld].all()
    assert all(lowest_tip(robot.trajectory(action)) < 0.15 for action in trials.actions[withheld])
    np.testing.assert_array_equal(run.trial_table()["withheld"], withheld)
    learn("stopped", 11)
    same(run, resumed := learn("stopped", 24))
    assert (resumed.summary()["withheld"], resumed.summary()["inexact_resumes"]) == (withheld.sum(), [])


def test_a_question_is_checked_in_its_own_context(write):
    block = '<body name="block" pos="0 0 1"><joint name="y" type="slide" axis="0 1 0"/><geom size=".03"/></body>'
    model = write("m.xml", SWING.format(block.replace('pos="0 0 1"', 'pos="0 .4 1"'), SERVO))
    settings, angles = settings_of(model, "tip", context={"y": [-0.9, 0.1]}), {0: [], -0.8: []}
    with AskTell("recommended", "real", budget=16, settings=settings) as loop:
        for place in [*angles] * 8:
            question = loop.ask([place])
            angles[place].append(question.trajectory().positions[-1, 0])
            loop.tell([0, 0, 0])
    assert max(angles[0]) < TOUCH and min(angles[-0.8]) > -TOUCH
    assert loop.run.summary()["withheld"] > 0


def test_a_learner_that_finds_nothing_safe_is_stopped_with_the_cause(write, monkeypatch):
    monkeypatch.setattr(exchange, "_MOST_WITHHELD", 3)
    settings = settings_of(write("m.xml", SWING.format(POST, SERVO)), "tip", ranges={"a": [1.6, 2]})
    with pytest.raises(InputError, match="arm and post would collide"):
        AskTell("recommended", "real", settings=settings)


@pytest.mark.parametrize(("clearance", "kept"), [(None, 0.005), (0.03, 0.03), (0, 0)])
def test_the_clearance_is_kept_to_the_millimetre(write, clearance, kept):
    body = Mjcf(model=write("m.xml", SWING.format(POST, SERVO)), outcome="tip", clearance=clearance)
    actions = np.arccos((0.05 + kept + np.array([[0.001], [-0.001]])) / 0.4) / 2
    assert body.perform(actions, np.arange(2)).missed.tolist() == [False, True]
    assert [bool(hazard(body, *action)) for action in actions] == [False, True]


def test_a_pair_can_be_allowed_and_the_others_still_count(write):
    model = write("m.xml", SWING.format(POST + '<geom name="wall" size=".03" pos="0 -.4 1"/>', SERVO))
    body = Mjcf(model=model, outcome="tip", allowed_contacts=[["arm", "post"]])
    assert hazard(body, 0.8) is None
    assert "arm and wall" in hazard(body, -0.8)


def test_parts_that_start_within_the_clearance_may_part_but_not_meet(write):
    body = Mjcf(model=write("m.xml", SWING.format(POST.replace("0 .4 1", ".4 .052 1"), SERVO)), outcome="tip")
    assert [bool(hazard(body, action)) for action in (-0.5, 0, 0.01)] == [False, False, True]


def test_fingers_may_close_and_feet_may_stand_but_a_trunk_may_not_fall(write):
    finger = '<body pos=".05 {0} 0"><joint name="{1}" type="slide" axis="0 {0} 0"/><geom size=".01" mass=".1"/></body>'
    gripper = finger.format(0.03, "l") + finger.format(-0.03, "r")
    hand = f'<body pos=".8 0 0"><joint name="w" damping="9"/><geom size=".01"/>{gripper}</body>'
    servos = SERVO + "".join(f'<position joint="{j}" kp="50" dampratio="1" ctrlrange="-.03 0"/>' for j in "lr")
    arm = SWING.format("", servos).replace("<site", f"{hand}<site")
    assert hazard(Mjcf(model=write("arm.xml", arm), outcome="tip", knots=1), 0, -1, -1) is None
    walker = """<mujoco><compiler angle="radian"/><worldbody>
    <geom name="ground" type="box" size="2 2 .1" pos="0 0 -.1"/>
    <body name="trunk" pos="0 0 .36"><joint type="slide" axis="0 0 1"/><geom size=".1" mass="1"/>
    <body name="leg"><joint name="hip" axis="0 1 0" armature=".1"/>
    <geom type="capsule" size=".02" fromto="0 0 0 0 0 -.3" friction=".01" priority="1"/></body></body></worldbody>
    <actuator><position joint="hip" kp="300" dampratio="1" ctrlrange="-2 2"/></actuator></mujoco>"""
    body = Mjcf(model=write("walker.xml", walker), outcome="trunk", knots=1)
    assert hazard(body, 0.2) is None
    assert "trunk and ground" in hazard(body, 0.9)
    assert not body.perform(np.array([[0.9]]), np.zeros(1, int)).missed[0]  # A walker learns from its falls.


def test_a_throw_counts_the_arms_collisions_also_after_the_landing_and_plays_as_told(write, cli):
    body = {"at_contact": ["ball", "floor"], "max_speed": 9, "duration": 0.2, "knots": 1}
    path = write("m.xml", CATAPULT)
    slow = Mjcf(model=path, outcome="ball.x", **body | {"max_speed": 1})
    free = Mjcf(model=path, outcome="ball.x", **body | {"max_speed": 1, "guarded": False})
    assert [one.perform(np.ones((1, 1)), np.zeros(1, int)).missed[0] for one in (slow, free)] == [True, False]
    assert "lever and floor" in hazard(free, 1)

    run = autotelic.run("recommended", budget=60, settings=settings_of(path, "ball.x", **body))
    goal = np.nanmax(run.trials().outcomes) * 0.9
    [said] = json.loads(cli("reach", run.folder, "--goal", goal, "--trajectory", "t.csv", "--json").out)
    times, commands = np.loadtxt("t.csv", delimiter=",", skiprows=1).T
    model = mujoco.MjModel.from_xml_path(str(path))
    data, landings = mujoco.MjData(model), []
    while data.time < 2:
        data.ctrl = np.interp(data.time, times, commands)
        mujoco.mj_step(model, data)
        pairs = np.sort(data.contact.geom).tolist()
        assert [0, 1] not in pairs
        landings += [data.body("ball").xpos[0]] * ([0, 2] in pairs)
    assert goal > 0.2
    np.testing.assert_allclose([said["outcome"], Skill(run).reach([goal]).outcomes[0]], landings[0], atol=1e-6)


def test_a_skill_that_learned_through_a_post_exports_nothing_beyond_it_also_from_a_file(write, cli):
    path = write("m.xml", SWING.format(POST.replace("/>", ' solimp=".001 .001 1"/>'), SERVO))
    run = autotelic.run("recommended", budget=40, settings=settings_of(path, "tip.xy", forbidden_contacts=[]))
    Skill(run).save("skill.npz")
    near, beyond = ([0.5 * np.cos(angle), 0.5 * np.sin(angle)] for angle in (1, 1.9))
    refusal = cli("reach", run.folder, "--goal", "{},{}".format(*beyond), "--trajectory", "t.csv")
    assert (refusal.status, Path("t.csv").exists(), "guarded = true" in refusal.err) == (2, False, True)
    shutil.rmtree(run.folder)
    path.unlink()
    Skill.load("skill.npz").save("again.npz")
    skill = Skill.load("again.npz")
    assert skill.trajectory(near).positions[-1, 0] == pytest.approx(1, abs=0.01)
    with pytest.raises(InputError, match="arm and post would collide"):
        skill.trajectory(beyond)


@pytest.mark.parametrize("length", [0.001, 1000])
def test_a_goal_out_of_reach_is_refused_by_the_size_of_the_workspace(length, cli):
    settings = {"body.joints": 2, "body.length": length, "run.evaluate_every": 0}
    skill = Skill(run := autotelic.run("arm-best", budget=100, settings=settings))
    assert skill.trajectory([1.02 * length, 0]).positions.shape[1] == 2
    with pytest.raises(InputError, match="expected to end") as refusal:
        skill.trajectory([1.3 * length, 0])
    assert float(str(refusal.value).split()[6]) == pytest.approx(0.3 * length, rel=0.02)
    far = ("reach", run.folder, "--goal", f"{1.3 * length},0", "--trajectory", "t.csv")
    assert [cli(*far).status, cli(*far, "--tolerance", 0.31 * length).status] == [2, 0]
    assert "one goal, not to 2" in cli(*far, "--goal", "0,0").err
    assert len(json.loads(cli(*far[:4], "--goal", "0,0", "--json").out)) == 2
    assert cli("show", *far[1:4], "--goal", "0,0").status == 2


def test_torques_have_headings_of_their_own_and_may_not_drive_a_joint_into_its_stop(write, cli):
    path = write("m.xml", SWING.format("", MOTOR))
    assert "a would hit the end of its range" in hazard(Mjcf(model=path, outcome="a", knots=1), 1)
    assert hazard(Mjcf(model=path, outcome="a", knots=1, allowed_contacts=[["a"]]), 1) is None
    with AskTell("recommended", "real", budget=20, settings=settings_of(path, "a", knots=1)) as loop:
        for question in loop:
            torques = question.trajectory()
            loop.tell(torques.positions[0], action=torques)
    written = cli("reach", "real", "--goal", 0.1, "--trajectory", "t.csv")
    assert Path("t.csv").read_text().startswith("time,a_ctrl\n")
    assert "not positions" in written.err


def elbow(limit, more="", root="<robot"):
    text = ARM.read_text().replace('<limit lower="-2.4" upper="2.4"', f"{more}<limit {limit}")
    return text.replace("<robot", root)


@pytest.mark.parametrize(
    ("text", "ranges"),
    [
        (elbow('upper="1"'), {"elbow": (0, 1)}),
        (elbow('lower="-1" upper="1e16"'), {"elbow": (-1, 2 * np.pi - 1)}),
        (
            elbow('lower="-2" upper="2"', '<safety_controller soft_lower_limit="-3" soft_upper_limit=".5"/>'),
            {"elbow": (-2, 0.5)},
        ),
        (elbow('lower="-2" upper="2"', '<safety_controller k_velocity="5"/>'), {"elbow": (-2, 2)}),
        (elbow('lower="0" upper="0"'), {}),
        (elbow('lower="-1" upper="2"', '<mimic joint="lift" multiplier="-2" offset=".2"/>'), {"lift": (-0.9, 0.6)}),
        (elbow('lower="-1" upper="1"', root='<robot xmlns="http://example.org"'), {"elbow": (-1, 1)}),
    ],
    ids=["one side", "one huge side", "soft", "no soft range", "locked", "follower", "namespace"],
)
def test_the_narrowest_limit_of_a_urdf_holds(write, text, ranges):
    primitive = Mjcf(model=write("m.urdf", text), outcome="tool0").primitive
    found = dict(zip(primitive.joints, np.c_[primitive.ranges.low, primitive.ranges.high], strict=True))
    expected = {"pan": (-2.8, 2.8), "lift": (-1.5, 1.5)} | ranges
    assert [*found] == [*expected]
    np.testing.assert_allclose([*found.values()], [*expected.values()])
    assert primitive.speeds[0] == 3


def test_limits_that_contradict_each_other_are_named(write, notices):
    with pytest.raises(InputError, match='"elbow" has lower="1" above upper="-1"'):
        Mjcf(model=write("m.urdf", elbow('lower="1" upper="-1"')), outcome="tool0")
    text = elbow('lower="1.5" upper="2"', '<mimic joint="lift" multiplier="-1"/>')
    body = Mjcf(model=write("m.urdf", text), outcome="elbow", also=["lift"])
    np.testing.assert_allclose(body.perform(np.array([[0, 0.4]]), np.zeros(1, int)).outcomes, [[-0.6, 0.6]], atol=1e-3)
    assert 'limits of "elbow" contradict' in notices.text


def test_a_free_movement_may_not_pass_a_urdfs_speed_limit():
    body = Mjcf(model=ARM, outcome="tool0", movement="free", knots=1)
    assert hazard(body, 0.01, 0, 0) is None
    assert "pan would pass its speed limit of 3 rad/s" in hazard(body, 0.9, 0, 0)


def test_a_run_that_learned_past_a_soft_limit_exports_nothing_past_it():
    skill = Skill(shutil.copytree(TESTS / "released/stored/format-2-urdf", "run"))
    assert abs(skill.trajectory([0.4468, -0.2698, 0.2703]).positions[:, 2]).max() < 1
    with pytest.raises(InputError, match="elbow would leave its range, -1 to 1"):
        skill.trajectory([0.0535, 0.2423, 0.2127])


class Plain(gymnasium.Env):
    observation_space = gymnasium.spaces.Dict({"pan.pos": gymnasium.spaces.Box(-1, 1, (1,))})
    action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def __init__(self, wraps=False):
        self.metadata, self.inner = {"render_fps": 50}, gymnasium.make("Pendulum-v1").unwrapped if wraps else None

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return {"pan.pos": np.float32([0])}, {}

    def step(self, action):
        return {"pan.pos": action}, 0, False, False, {}


@pytest.mark.filterwarnings("ignore")
def test_an_environments_movement_has_its_own_times_or_none(monkeypatch, cli):
    monkeypatch.setitem(gymnasium.registry, "Plain-v0", gymnasium.envs.registration.EnvSpec("Plain-v0", Plain))
    inner = Gym(env="Plain-v0", outcome="pan.pos", steps=11, arguments={"wraps": True})
    assert inner.primitive.trajectory(np.zeros(4), 100).times[-1] == pytest.approx(10 * 0.05)
    body = {"body.use": "gymnasium", "body.env": "Plain-v0", "body.outcome": "pan.pos", "body.steps": 11}
    run = autotelic.run("recommended", budget=40, settings=body | {"run.evaluate_every": 0}, threads=1)
    assert cli("reach", run.folder, "--goal", 0.3, "--trajectory", "t.csv").status == 0
    table = np.genfromtxt("t.csv", delimiter=",", names=True)
    np.testing.assert_array_equal(table["step"], np.arange(11))
    assert table["action_0"][-1] == pytest.approx(0.3, abs=0.02)


def test_a_model_that_lacks_a_mesh_or_starts_past_a_limit_sends_nothing(write):
    shape = '<collision><geometry><mesh filename="gone.stl"/></geometry></collision>'
    path = write("m.urdf", ARM.read_text().replace('<link name="tool0"/>', f'<link name="tool0">{shape}</link>'))
    with pytest.raises(InputError, match="collision meshes of tool0 are missing"):
        AskTell("recommended", "real", settings=settings_of(path, "tool0"))
    assert not Path("real").exists()
    assert hazard(Mjcf(model=path, outcome="tool0", allowed_contacts=[["tool0"]]), 0, 0, 0) is None
    past = write("m.xml", SWING.format("", SERVO).replace('range="-2 2"/>', 'range="1 2"/>', 1))
    with pytest.raises(InputError, match="a would start outside of its range"):
        hazard(Mjcf(model=past, outcome="tip"), 0)


def test_a_urdfs_links_that_meet_in_most_poses_still_collide(write):
    walls = "".join(
        f'<collision><origin xyz="{x} {y} .3"/><geometry><box size=".2 .2 .6"/></geometry></collision>'
        for x, y in ((0.15, 0), (-0.15, 0), (0, 0.15), (0, -0.15))
    )
    text = ARM.read_text().replace('<link name="base">', f'<link name="base">{walls}')
    assert "forearm and base" in hazard(Mjcf(model=write("m.urdf", text), outcome="tool0"), 0, 0.5, 0)


def test_arms_on_a_long_rail_are_no_fingers_and_a_hand_on_a_cart_is_no_foot(write):
    link = '<body name="{0}" pos="{1}"><joint name="{0}" axis="{2}"/>'
    link += '<geom type="capsule" size=".02" fromto="0 0 0 .4 0 0"/></body>'
    servo = '<position joint="{}" kp="200" dampratio="1" ctrlrange="-2 2"/>'.format
    model = (
        '<mujoco><option integrator="implicitfast"/><worldbody>{}</worldbody><actuator>{}</actuator></mujoco>'.format
    )
    arms = link.format("a", "0 .1 0", "0 0 1") + link.format("b", "0 -.1 0", "0 0 1")
    rail = f'<body><joint name="rail" type="slide" axis="1 0 0" range="-2 2"/><geom size=".01"/>{arms}</body>'
    body = Mjcf(model=write("m.xml", model(rail, servo("rail") + servo("a") + servo("b"))), outcome="a", knots=1)
    assert "b and a would collide" in hazard(body, 0, -0.4, 0.4)
    hand = link.format("hand", ".15 0 .25", "0 1 0")
    cart = '<geom type="plane" size="1 1 1"/>'
    cart += f'<body pos="0 0 .05"><freejoint/><geom type="box" size=".2 .2 .05"/>{hand}</body>'
    body = Mjcf(model=write("m.xml", model(cart, servo("hand"))), outcome="hand", knots=1)
    assert (hazard(body, 0.1), "hand and geom 0 would collide" in hazard(body, 0.6)) == (None, True)


def test_parts_that_start_just_the_clearance_apart_may_move_and_a_stuck_model_says_why(write, notices):
    table = '<geom name="table" type="box" size="1 1 .1" pos="0 0 {}"/>'.format
    actions = np.linspace(-1, 1, 40)[:, None]
    body = Mjcf(model=write("m.xml", SWING.format(table(0.875), SERVO)), outcome="tip", duration=0.1, max_speed=9)
    assert not body.perform(actions / 2, np.arange(40)).missed.any()
    body = Mjcf(model=write("m.xml", SWING.format(POST, SERVO)), outcome="tip", ranges={"a": (1.6, 2)}, max_speed=9)
    assert body.perform(actions, np.arange(40)).missed.all()
    assert "most often because arm and post would collide" in notices.text
