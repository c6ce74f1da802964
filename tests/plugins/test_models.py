"""The body `mujoco` on models as other people write them."""

import shutil
import zipfile
from pathlib import Path

import mujoco
import numpy as np
import pytest

import autotelic
from autotelic import InputError, Skill
from autotelic_plugins.bodies.mjcf import Mjcf

ARM = Path(__file__).parents[2] / "docs/examples/arm/arm.urdf"
TETRAHEDRON = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
SERVOS = '<position joint="a" kp="40" kv="4" ctrlrange="-2 2"/><position joint="b" kp="40" kv="4" ctrlrange="-2 2"/>'
MOTORS = '<motor joint="a" gear="30" ctrlrange="-1 1"/><motor joint="b" gear="30" ctrlrange="-1 1"/>'


def links(actuators=SERVOS, more="", axis="0 0 1", inside=""):
    """Two links of 0.4 and 0.2 m, along x at zero."""
    return f"""<mujoco><compiler angle="radian"/><option timestep="0.005" integrator="implicitfast"/>
    <worldbody><body name="upper" pos="0 0 1"><joint name="a" axis="{axis}"/>
      <geom type="capsule" size=".02" fromto="0 0 0 .4 0 0"/>{inside}
      <body name="lower" pos=".4 0 0"><joint name="b" axis="{axis}"/>
        <geom type="capsule" size=".02" fromto="0 0 0 .2 0 0"/><site name="tip" pos=".2 0 0" zaxis="1 0 0"/>
    </body></body></worldbody><actuator>{actuators}</actuator>{more}</mujoco>"""


def tip(a, b):
    return [0.4 * np.cos(a) + 0.2 * np.cos(a + b), 0.4 * np.sin(a) + 0.2 * np.sin(a + b), 1]


def arm_tip(pan, lift, elbow):
    reach = 0.3 * np.sin(lift) + 0.25 * np.sin(lift + elbow)
    return [reach * np.cos(pan), reach * np.sin(pan), 0.15 + 0.3 * np.cos(lift) + 0.25 * np.cos(lift + elbow)]


def outcome(body, *action):
    return body.perform(np.array([action], dtype=float), np.arange(1)).outcomes[0]


def learn(model, budget=10, name="tip", **body):
    settings = {
        f"body.{key}": value for key, value in ({"use": "mujoco", "model": model, "outcome": name} | body).items()
    }
    return autotelic.run("recommended", budget=budget, settings=settings | {"run.evaluate_every": 0})


@pytest.mark.parametrize(
    ("keys", "values", "pose"),
    [
        ('<key name="up" qpos="1 0"/><key name="home" qpos=".5 1"/>', {}, (0.5, 1)),
        ('<key qpos="1 0"/>', {}, (1, 0)),
        ('<key name="up" qpos="1 0"/><key name="down" qpos="-1 0"/>', {}, (0, 0)),
        ('<key name="up" qpos="1 0"/><key name="home"/>', {"keyframe": "up", "start": {"b": -1}}, (1, -1)),
        ('<key name="home" qpos=".5 1"/>', {"keyframe": ""}, (0, 0)),
    ],
)
def test_a_movement_starts_at_the_keyframe(write, keys, values, pose):
    body = Mjcf(model=write("m.xml", links(more=f"<keyframe>{keys}</keyframe>")), outcome="tip", **values)
    np.testing.assert_allclose(body.rest, tip(*pose), atol=1e-9)
    np.testing.assert_allclose(body.trajectory(np.ones(2)).positions[0], pose)


def test_a_start_in_collision_or_past_a_limit_is_reported(write, notices):
    wall = '<worldbody><geom name="wall" type="box" size=".1 .1 .1" pos=".55 0 1"/></worldbody>'
    Mjcf(model=write("m.xml", links(more=wall).replace('name="b"', 'name="b" range="1 2"')), outcome="tip")
    assert "starts past the limit of b, and in collision, of lower with wall" in notices.text


@pytest.mark.parametrize("knots", [1, 4])
def test_an_exported_movement_leaves_gently_keeps_its_speed_and_stays(write, cli, knots):
    path = write("m.xml", links(more='<keyframe><key qpos=".5 1"/></keyframe>', axis="0 1 0"))
    run = learn(path, 40, max_speed=1.5, knots=knots, forbidden_contacts=[])
    assert cli("reach", run.folder, "--goal", "-0.2,0,1.4", "--trajectory", "t.csv", "--rate", 200).status == 0
    table = np.genfromtxt("t.csv", delimiter=",", names=True)
    assert table.dtype.names == ("time", "a", "b")
    np.testing.assert_allclose(np.diff(table["time"]), 0.005)
    model = mujoco.MjModel.from_xml_path(str(path))
    data, speeds = mujoco.MjData(model), []
    mujoco.mj_resetDataKeyframe(model, data, 0)
    commands = np.column_stack([table["a"], table["b"]])
    np.testing.assert_allclose(commands[0], data.qpos)
    for data.ctrl in np.vstack([commands, commands[[-1] * 400]]):
        mujoco.mj_step(model, data)
        speeds.append(np.abs(data.qvel).max())
    assert 1.3 < np.abs(np.diff(commands, axis=0)).max() / 0.005 < 1.5
    assert max(speeds) < 1.5
    skill = Skill(run)
    np.testing.assert_allclose(data.site("tip").xpos, skill.reach([-0.2, 0, 1.4]).outcomes[0], atol=2e-4)
    skill.save("skill.npz")
    np.testing.assert_array_equal(Skill.load("skill.npz").trajectory([-0.2, 0, 1.4], 200).positions, commands)


def test_a_trajectory_replaces_an_earlier_one_but_never_a_recording(write, cli):
    run = autotelic.run("arm-random", budget=5, settings={"body.joints": 2, "run.evaluate_every": 0})
    goal = "{},{}".format(*run.trials().outcomes[0])
    statuses = [cli("reach", run.folder, "--goal", goal, "--trajectory", "t.csv").status for _ in range(2)]
    log = write("log.csv", text := "time,joint_0,joint_1\n0,0,0\n1,1,1\n")
    assert (statuses, cli("reach", run.folder, "--goal", goal, "--trajectory", log).status) == ([0, 0], 2)
    assert log.read_text() == text


def test_a_batch_gives_what_each_movement_gives_alone(write):
    body = Mjcf(model=write("m.xml", links()), outcome="tip", knots=3, noise=0.01, max_speed=8)
    actions = body.actions.sample(5, np.random.default_rng(0))
    alone = [body.perform(actions[[n]], np.array([n])).outcomes[0] for n in range(5)]
    np.testing.assert_array_equal(body.perform(actions, np.arange(5)).outcomes, alone)


def test_a_urdf_holds_itself_up_within_its_limits():
    body = Mjcf(model=ARM, outcome="tool0")
    np.testing.assert_allclose(outcome(body, 0.5, 1, 0.25), arm_tip(1.4, 1.5, 0.6), atol=1e-4)
    path = body.primitive.trajectory(np.array([1.0, 1, 1]), 1000)
    speeds = np.abs(np.diff(path.positions, axis=0)).max(axis=0) * 1000
    assert path.joints == ["pan", "lift", "elbow"]
    assert 0.9 < (speeds / [3, 2, 3]).max() < 1


def test_a_mimic_joint_follows_and_has_no_servo(write):
    text = ARM.read_text().replace(
        '<limit lower="-2.4"', '<mimic joint="lift" multiplier="-1" offset=".2"/><limit lower="-2.4"'
    )
    body = Mjcf(model=write("m.URDF", text), outcome="tool0")
    np.testing.assert_allclose(
        [body.rest, outcome(body, 0, 0.6)], [arm_tip(0, 0, 0.2), arm_tip(0, 0.9, -0.7)], atol=2e-4
    )


@pytest.mark.parametrize(
    "reference", ["package://kit/meshes/a.obj", "file:///home/someone/kit/meshes/a.obj", "../meshes/a.obj"]
)
def test_a_urdfs_meshes_are_found_and_stored(write, reference, notices):
    write("kit-main/meshes/a.obj", TETRAHEDRON)
    shapes = f'<collision><geometry><mesh filename="{reference}"/></geometry></collision>'
    shapes += '<visual><geometry><mesh filename="package://gone/a.dae"/></geometry></visual>'
    text = ARM.read_text().replace('<link name="tool0"/>', f'<link name="tool0">{shapes}</link><gazebo><a:b/></gazebo>')
    run = learn(write("kit-main/urdf/arm.urdf", text), name="tool0")
    shutil.rmtree("kit-main")
    assert autotelic.resume(run.folder, budget=12).summary()["actions"] == 12
    assert [file.read_text() for file in run.folder.rglob("*a.obj")] == [TETRAHEDRON]
    assert "meshes" not in notices.text


@pytest.mark.parametrize(
    "case", ["up and back", "linked", "stripped", "absolute", "terrain", "attached", "archive", "suffix"]
)
def test_a_stored_run_needs_no_other_file(write, case):
    write("kit/shapes/a.obj", TETRAHEDRON)
    write("kit/land.bin", np.array([2, 2], np.int32).tobytes() + np.arange(4, dtype=np.float32).tobytes())
    write("kit/sub/part.xml", '<mujoco><asset><mesh name="m" file="../shapes/a.obj"/></asset></mujoco>')
    far = write(
        "far/part.xml",
        f'<mujoco><asset><mesh name="m" file="{write("far/b.obj", TETRAHEDRON).resolve()}"/></asset></mujoco>',
    )
    Path("kit/link").symlink_to("shapes")
    mesh = '<asset><mesh name="m" file="{}"/></asset>'.format
    more = {
        "up and back": mesh("../kit/shapes/a.obj"),
        "linked": '<compiler meshdir="link"/>' + mesh("a.obj"),
        "stripped": '<compiler meshdir="shapes" strippath="true"/>' + mesh("package://x/a.obj"),
        "absolute": f'<include file="{far.resolve()}"/>',
        "terrain": '<asset><hfield name="h" file="land.bin" size="1 1 1 1"/></asset>' + mesh("shapes/a.obj"),
        "attached": '<asset><model name="part" file="sub/part.xml"/></asset>' + mesh("shapes/a.obj"),
    }.get(case, mesh("shapes/a.obj"))
    path = write(
        "kit/m.MJCF" if case == "suffix" else "kit/m.xml", links(more=more, inside='<geom type="mesh" mesh="m"/>')
    )
    if case == "archive":
        with zipfile.ZipFile(path := Path("kit/m.mjz"), "w") as archive:
            for name in ("m.xml", "shapes/a.obj"):
                archive.write(Path("kit", name), name)
    run = learn(path, 3)
    shutil.rmtree("kit")
    write("far/part.xml", "edited since")
    Path("far/b.obj").unlink()
    moved = shutil.move(run.folder, "moved")
    assert autotelic.resume(moved, budget=5).summary()["actions"] == 5


def test_chosen_actuators_move_within_their_range_while_the_others_hold(write):
    for actuators, values in ((SERVOS, {}), (MOTORS, {"servos": True})):
        path = write("m.xml", links(actuators, '<keyframe><key qpos="0 1"/></keyframe>'))
        body = Mjcf(model=path, outcome="tip", actuators=["a*"], ranges={"a": (0.25, 0.5)}, **values)
        np.testing.assert_allclose(outcome(body, 1), tip(0.5, 1), atol=1e-4)
    falling = Mjcf(model=write("m.xml", links(MOTORS, axis="0 1 0")), outcome="a", actuators=["b"])
    assert abs(outcome(falling, 0, 0, 0, 0)[0]) < 0.005  # A motor that is not driven would let its joint fall.


def test_a_hinge_keeps_to_one_turn_unless_more_is_asked_for(write):
    path = write("m.xml", links(SERVOS.replace("-2 2", "-6.3 6.3"), '<keyframe><key qpos="1 -5"/></keyframe>'))
    np.testing.assert_allclose(Mjcf(model=path, outcome="tip").primitive.ranges.low, [1 - np.pi, -6.3])
    assert Mjcf(model=path, outcome="tip", ranges={"*": (-6, 7)}).primitive.ranges.high.tolist() == [6.3, 6.3]


def test_joints_axes_and_orientations_are_outcomes(write):
    body = Mjcf(model=write("m.xml", links()), outcome="tip.yx", also=["b", "lower.orientation"])
    x, y, _ = tip(1, -0.5)
    np.testing.assert_allclose(outcome(body, 0.5, -0.25), [y, x, -0.5, np.cos(0.25), 0, 0, np.sin(0.25)], atol=1e-4)
    assert body.axis_names[:4] == ["tip_y", "tip_x", "b", "lower_qw"]
    space, turned = body.outcome_space("lower.orientation"), np.array([[np.cos(0.25), 0, 0, np.sin(0.25)]])
    np.testing.assert_allclose(
        space.distance(np.vstack([-turned, space.rest]), turned), [0, 2 * np.sin(0.25)], atol=1e-7
    )


def test_an_orientation_is_learned_whatever_the_goals_sign(write):
    skill, goal = Skill(learn(write("m.xml", links()), 100, "lower.orientation")), np.array([0.1, 0, 0, 0.995])
    attempts = skill.reach([goal, -goal])
    np.testing.assert_array_equal(*attempts.actions)
    assert attempts.errors.max() < 0.02


BALL = """<worldbody><geom name="ground" type="plane" size="9 9 1"/>
<body name="ball" pos="0 2 1"><freejoint/><geom size=".05"/></body></worldbody>
<keyframe><key qpos="0 0 0 2 1 1 0 0 0" qvel="0 0 1 0 3 0 0 0"/></keyframe>"""


@pytest.mark.parametrize(
    ("event", "height", "sign"),
    [
        ({"at_height": 1.2}, 1.2, -1),
        ({"at_height": 1.2, "crossing": "down"}, 1.2, 1),
        ({"at_contact": ["ball", "ground"]}, 0.05, 1),
    ],
)
def test_an_outcome_is_read_at_its_event(write, event, height, sign):
    path = write("m.xml", links(more=BALL).replace('"0.005"', '"0.001"'))
    seconds = (3 + sign * np.sqrt(9 + 2 * 9.81 * (1 - height))) / 9.81
    found = outcome(Mjcf(model=path, outcome="ball", knots=1, **event), 0, 0)
    np.testing.assert_allclose(found, [seconds, 2, height], atol=6e-3 if "at_contact" in event else 2e-3)
    assert np.isnan(outcome(Mjcf(model=path, outcome="ball", knots=1, at_height=2, settle=0), 0, 0)).all()


def test_a_forbidden_contact_is_a_miss_as_is_any_of_an_arm_that_reaches(write):
    path = write("m.xml", links(more='<worldbody><geom name="post" size=".05" pos="0 .5 1"/></worldbody>'))
    for forbidden, misses in (([["lower", "post"]], True), (None, True), ([], False)):
        body = Mjcf(model=path, outcome="tip", forbidden_contacts=forbidden)
        assert np.isnan([outcome(body, 1, 0)[0], outcome(body, -1, 0)[0]]).tolist() == [misses, False]
    assert np.isnan(outcome(Mjcf(model=ARM, outcome="tool0", floor=0), 0, 1, 0.5)).all()


def test_a_contact_at_the_start_hides_no_other_and_a_urdfs_first_link_hits_a_fixed_one(write, notices):
    posts = '<worldbody><geom size=".05" pos="0 .5 1"/><geom size=".05" pos=".669 0 1"/></worldbody>'
    body = Mjcf(model=write("m.xml", links(more=posts)), outcome="tip")
    assert np.isnan([outcome(body, 1, 0)[0], outcome(body, -1, 0)[0]]).tolist() == [True, False]
    assert "never count as collisions: " in notices.text
    ball = '<collision><origin xyz="{}"/><geometry><sphere radius=".02"/></geometry></collision>'.format
    post = f'<link name="post">{ball("0 .3 .1")}</link><joint name="p" type="fixed"><parent link="base"/>'
    text = ARM.read_text().replace(
        '<link name="turret">', f'{post}<child link="post"/></joint><link name="turret">{ball(".3 0 0")}'
    )
    body = Mjcf(model=write("m.urdf", text), outcome="tool0")
    assert np.isnan([outcome(body, 1, 0, 0)[0], outcome(body, -1, 0, 0)[0]]).tolist() == [True, False]


def test_a_rangefinder_that_sees_nothing_misses_and_rest_is_that_of_doing_nothing(write):
    sensors = '<rangefinder name="eye" site="tip"/><jointpos name="slow" joint="a" nsample="2" interval=".1"/>'
    more = f'<worldbody><geom size=".1" pos="1 0 1"/></worldbody><sensor>{sensors}</sensor>'
    body = Mjcf(
        model=write("m.xml", links(more=more, inside="").replace('pos=".2 0 0" z', 'pos=".25 0 0" z')), outcome="eye"
    )
    np.testing.assert_allclose([body.rest, outcome(body, *[0.5] * 8)], [[0.25], [np.nan]], atol=1e-6)
    fallen = Mjcf(model=write("m.xml", links(MOTORS, more, "0 1 0")), outcome="slow", duration=0.35)
    assert fallen.rest[0] == outcome(fallen, *[0] * 8)[0] > 0.5


def test_sensor_noise_has_its_size_and_comes_from_the_seed(write):
    body = Mjcf(model=write("m.xml", links()), outcome="tip", sensor_noise=0.01, duration=0.01)
    first, again = (body.perform(np.zeros((300, 2)), np.arange(300)).outcomes for _ in range(2))
    np.testing.assert_array_equal(first, again)
    np.testing.assert_allclose(first.std(axis=0), 0.01, rtol=0.15)


@pytest.mark.parametrize(
    ("text", "values", "message"),
    [
        (links(), {"keyframe": "hom"}, "no keyframe"),
        (links(), {"actuators": ["c*"]}, "Choose from: a, b"),
        (links(), {"ranges": {"a": (3, 4)}}, "leaves nothing"),
        (links(), {"ranges": {"*": (-45, 45)}}, "in radians"),
        (ARM.read_text(), {"outcome": "tool0", "start": {"elbow": 45}}, "outside the range of elbow"),
        (ARM.read_text(), {"outcome": "tool0", "floor": 0.2}, "upper_arm would start in it"),
        (links(inside='<geom name="g" size="1" contype="0" conaffinity="0"/>'), {"at_contact": ["g"]}, "never touch"),
        (links(), {"outcome": "tip.w"}, "has no part"),
        (links(MOTORS), {"max_speed": 1}, "servos = true"),
        (links(), {"at_contact": ["lowr"]}, 'Did you mean "lower"'),
        ('<robot xmlns:xacro="http://ros.org/wiki/xacro"><xacro:arm/></robot>', {}, "xacro template"),
        ("solid mesh", {}, "holds no XML"),
    ],
)
def test_what_cannot_run_is_explained_and_leaves_no_folder(write, text, values, message):
    with pytest.raises(InputError, match=message):
        learn(write("m.xml", text), **values)
    assert not Path("runs").exists()


def test_a_new_scenario_runs_unedited_and_drives_only_what_matters(write, cli):
    other = '<worldbody><body name="o" pos="2 0 0"><joint name="c"/><geom size=".1"/></body></worldbody>'
    path = write('odd "dir"/m.xml', links(SERVOS + '<position joint="c"/>', other))
    printed = cli("new-scenario", path).out
    assert all(name in printed for name in ("tip", "lower", "joint"))
    assert autotelic.check("m.toml").description.primitive.joints == ["a", "b"]
    assert cli("run", "m.toml", "--budget", 20, "--set", "evaluation.search=100").status == 0
    assert "already exists" in cli("new-scenario", path).err


def test_a_run_whose_copy_of_the_model_is_incomplete_leaves_no_folder(write, monkeypatch):
    write("a.obj", TETRAHEDRON)
    monkeypatch.setattr(Mjcf, "places", lambda self: {})
    with pytest.raises(InputError, match="own copies"):
        learn(write("m.xml", links(more='<asset><mesh file="a.obj"/></asset>')))
    assert not [*Path("runs").iterdir()]
