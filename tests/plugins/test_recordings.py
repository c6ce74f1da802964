"""One movement, as each kind of logger would write it."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pyarrow
import pytest
from pyarrow import parquet
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

import autotelic
from autotelic import InputError
from autotelic_plugins.bodies.mjcf import Mjcf
from autotelic_plugins.files.goals import GoalFile
from autotelic_plugins.teachers.repertoire import Repertoire

URDF = Path(__file__).parents[2] / "docs/examples/arm/arm.urdf"
ARM = Mjcf(model=URDF, outcome="tool0")
NAMES = ["pan", "lift", "elbow"]
TIMES = np.array([0, 0.5, 1, 1.5])
POSES = np.array([[0, 0, 0], [0.25, 0.125, -0.25], [0.5, 0.375, -0.5], [1, 0.5, -0.5]])
TIP = [0.3 * np.sin(0.5) * np.cos(1), 0.3 * np.sin(0.5) * np.sin(1), 0.4 + 0.3 * np.cos(0.5)]
EPOCH = 1_700_000_000


def table(header, row, separator=","):
    lines = [separator.join(map(str, row(t, *pose))) for t, pose in zip(TIMES.tolist(), POSES.tolist(), strict=True)]
    return "\n".join([header, *lines]) + "\n"


def ns(time):
    return EPOCH * 10**9 + int(time * 1e9)


def shown(path, body=ARM, **values):
    return [*Repertoire(body, demonstrations=Path(path), **values)._shown.values()]


def is_the_movement(demonstration):
    np.testing.assert_allclose(demonstration.trajectory.times, TIMES, atol=1e-6)
    np.testing.assert_allclose(demonstration.trajectory.positions, POSES, atol=1e-6)
    np.testing.assert_allclose(demonstration.outcome, TIP, atol=1e-4)


PLAIN = table("time,pan,lift,elbow", lambda *row: row)
ROSTOPIC = table(
    "%time,field.header.seq,field.header.frame_id,field.name0,field.name1,field.name2,field.position0,"
    "field.position1,field.position2,field.velocity0",
    lambda t, a, b, c: [ns(t), 7, "", "elbow", "pan", "lift", c, a, b, 9],
)
LAYOUTS = {
    "rostopic": ROSTOPIC + f"{ns(1.6)},8,,finger,0.04,0\n",
    "rostopic without names": table(
        "%time,field.position0,field.position1,field.position2", lambda t, *q: [int(t * 1e9), *q]
    ),
    "bagpy": table(
        "Time,name,position_0,position_1,position_2",
        lambda t, a, b, c: [EPOCH + t, "\"['lift', 'pan', 'elbow']\"", b, a, c],
    ),
    "plotjuggler": table(
        "__time,/imu/x,/joint_states/elbow/position,/joint_states/elbow/velocity,/joint_states/lift/position,"
        "/joint_states/pan/position,/other/joint_states/pan/position",
        lambda t, a, b, c: [EPOCH + t, "", c, 9, b, a, f"\n{EPOCH + t + 0.1},9,,,,,2"],
    ),
    "rtde": table(
        "timestamp target_q_0 target_q_1 target_q_2 actual_q_0 actual_q_1 actual_q_2 actual_qd_0",
        lambda t, *q: [4000 + t, 1, 1, 1, *q, 9],
        " ",
    ),
    "two header rows": table(
        "Stamp,Stamp,Position,Position,Position,Velocity\nseconds,nseconds,pan,lift,elbow,pan",
        lambda t, *q: [EPOCH + int(t), int(t % 1 * 1e9), *q, 9],
    ),
    "names in cells": table(
        "episode,t,name0,name1,name2,velocity0,position0 (deg),position1,position2",
        lambda t, *q: [1, t, *NAMES, 9, *np.degrees(q)],
    ),
    "epoch milliseconds": table("Timestamp;q1;q2;q3", lambda t, *q: [ns(t) // 10**6, *q], ";"),
    "dates": table("time,elbow_joint,lift_joint,pan_joint", lambda t, *q: [f"2026/01/02 10:00:{t:06.3f}", *q[::-1]]),
    "stated units": table(
        "t_ms,pan (°),Lift [deg],elbow_mrad", lambda t, a, b, c: [t * 1000, *np.degrees([a, b]), c * 1000]
    ),
    "a row of units": table("time,pan,lift,elbow\nms,deg,deg,deg", lambda t, *q: [t * 1000, *np.degrees(q)]),
    "a title's unit": table("# angles in degrees\ntime,pan,lift,elbow", lambda t, *q: [t, *np.degrees(q)]),
    "the tip in every row": table(
        "t,q[0],q[1],q[2],tool0_x (mm),tool0_y (mm),tool0_z (mm)",
        lambda t, *q: [t, *q, *np.array(TIP) * 1000 * t / 1.5],
    ),
    "pauses and a repeated row": PLAIN.replace("\n", "\n-3,0,0,0\n-1,0.001,0,0\n", 1)
    + "1.5,1,.5,-.5\n4,1,.5,-.5\n9,1,.501,-.5\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_csv_file_loads_as_its_logger_wrote_it(write, layout):
    [one] = shown(write("log.csv", LAYOUTS[layout]))
    is_the_movement(one)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (table("when,r_pan,r_lift,r_elbow", lambda *row: row), {"columns": {"time": "when", "*": "r_*"}}),
        (table("pan,lift,elbow", lambda t, *q: np.degrees(q)), {"rate": 2, "units": {"joints": "deg"}}),
        (
            table("t,pan,lift,elbow", lambda t, a, b, c: [t, a / 0.028, b * 500, c]),
            {"units": {"pan": "%", "lift": "2 mrad"}},
        ),
        (table("t,pan,lift,elbow,x,y", lambda *row: [*row, 9, 9]), {"use_outcomes": False}),
    ],
)
def test_a_scenario_says_what_a_file_does_not(write, text, values):
    with pytest.raises(InputError, match=r"log\.csv"):
        shown(write("log.csv", text))
    is_the_movement(*shown("log.csv", **values))


@pytest.mark.parametrize("kind", ["ros1", "sqlite3", "mcap"])
def test_ros_bags_load(kind):
    store = get_typestore(Stores.ROS1_NOETIC if kind == "ros1" else Stores.LATEST)
    state, header, time = (
        store.types[name]
        for name in ("sensor_msgs/msg/JointState", "std_msgs/msg/Header", "builtin_interfaces/msg/Time")
    )
    if kind == "ros1":
        writer, serialize, counted = rosbag1.Writer(path := "a.bag"), store.serialize_ros1, [0]
    else:
        writer = rosbag2.Writer(path := "a", version=9, storage_plugin=rosbag2.StoragePlugin[kind.upper()])
        serialize, counted = store.serialize_cdr, []
    with writer:
        line = writer.add_connection("/joint_states", state.__msgtype__, typestore=store)
        for t, pose in zip(TIMES, POSES, strict=True):
            stamp = header(*counted, time(int(t) + 5, int(t % 1 * 1e9)) if kind == "mcap" else time(0, 0), "")
            for names, positions in ((NAMES[::-1], pose[::-1].copy()), (["finger"], np.ones(1))):
                message = state(stamp, names, positions, np.empty(0), np.empty(0))
                writer.write(line, ns(t * (2 if kind == "mcap" else 1)), serialize(message, state.__msgtype__))
    is_the_movement(*shown(path))


def lerobot(write):
    names = [f"{name}.pos" for name in NAMES[::-1]]
    write("set/meta/info.json", json.dumps({"features": {"observation.state": {"names": {"motors": names}}}}))
    write("set/videos/a.mp4", "large")
    Path("set/data/chunk-000").mkdir(parents=True)
    for number, episodes in enumerate(([0, 1], [2])):
        rows = {
            "observation.state": POSES[:, ::-1].tolist() * len(episodes),
            "timestamp": np.tile(TIMES, len(episodes)),
        }
        rows["episode_index"] = np.repeat(episodes, 4)
        parquet.write_table(pyarrow.table(rows), f"set/data/chunk-000/file-{number}.parquet")


def test_a_folder_with_a_lerobot_data_set_is_stored_with_the_run_and_checked(write, cli):
    lerobot(write)
    write("logs/b/one.csv", PLAIN)
    write("logs/README.txt", "Recorded on Monday.")
    shutil.move("set", "logs")
    assert cli("new-scenario", URDF, "--demonstrations", "logs").status == 0
    rows = [line.rsplit(maxsplit=4) for line in cli("check", "arm.toml").out.splitlines()[-5:-1]]
    assert [row[:2] for row in rows] == [[name, "1.5"] for name in ("b/one.csv", "set: 0", "set: 1", "set: 2")]
    assert all(0.01 < float(row[3]) < 0.15 and float(row[4]) < 1e-3 for row in rows)
    run = autotelic.run("arm.toml", budget=10, settings={"run.evaluate_every": 0})
    shutil.rmtree("logs")
    is_the_movement(autotelic.resume(run.folder, budget=60).demonstrations()[-1])
    assert not [*run.folder.rglob("*.mp4")]


def test_a_parquet_heading_may_state_a_unit():
    def saved(unit):
        joints = {f"{name} ({unit})": np.degrees(column) for name, column in zip(NAMES, POSES.T, strict=True)}
        parquet.write_table(pyarrow.table({"t_ms": 1000 * TIMES, **joints}), "log.parquet")
        return "log.parquet"

    is_the_movement(*shown(saved("deg")))
    with pytest.raises(InputError, match=r'unit of "pan \(ticks\)"'):
        shown(saved("ticks"))


def test_a_missing_extra_is_named(write, monkeypatch):
    lerobot(write)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"LeRobot data set.*\[logs\]"):
        shown("set")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\x89HDF\r\n\x1a\n\0\0", "HDF5"),
        (b"MATLAB 5.0 MAT-file\0", "MATLAB"),
        (b"\x80\x04\x95\0", "pickle"),
        ('{\n "time": [0, 1]}', "JSON"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:1\nsize 2\n", "git lfs pull"),
        (b"PAR1 cut short", "Parquet"),
        (b"#ROSBAG V2.0\n", r"end its name in \.bag"),
        (PLAIN * 2 + "\0\0\0", "row 11: holds zero bytes"),
        (PLAIN * 2, "row 7: time must rise"),
        (PLAIN.replace("pan", "pan (ticks)"), "names a unit"),
        (PLAIN.replace("pan", "pan (mm)"), "not known to convert to rad"),
        (PLAIN.replace("pan", "pan (rad/s)"), "not known to convert to rad"),
        (PLAIN.replace("lift", "lyft"), "no column for lift"),
        (PLAIN.partition("\n")[2], "no header"),
        (table("t,pan,lift,elbow", lambda t, *q: [t * 1000, *q]), "not in seconds"),
        (table("t,pan,lift,elbow", lambda t, *q: [t, *np.degrees(q)]), 'joints = "deg"'),
    ],
)
def test_any_other_file_gets_its_true_cause(write, content, cause):
    with pytest.raises(InputError, match=cause):
        shown(write("log.dat", content))


def model(write, actuators, **values):
    link = '<body pos=".3 0 0"><joint name="{}" damping="1"/><geom size=".05" pos=".3 0 0"/>'.format
    bodies = f'{link("a")}{link("b")}<site name="tip" pos=".3 0 0"/></body></body>'
    text = f"<mujoco><worldbody>{bodies}</worldbody><actuator>{actuators}</actuator></mujoco>"
    return Mjcf(model=write("m.xml", text), outcome="tip", **values)


def test_positions_are_never_sent_as_torques(write):
    motors, path = (
        '<motor joint="a" ctrlrange="-9 9"/><motor joint="b" ctrlrange="-9 9"/>',
        write("d.csv", "t,a,b\n0,0,0\n1,1,-1\n"),
    )
    with pytest.raises(InputError, match="servos = true"):
        shown(path, model(write, motors))
    [one] = shown(path, model(write, motors, servos=True))
    np.testing.assert_allclose(one.outcome, [0.6 + 0.3 * np.cos(1), 0.3 * np.sin(1), 0], atol=1e-4)
    assert shown(path, model(write, motors), verbatim=True)


def test_numbered_joints_are_refused_where_the_order_is_in_doubt_and_a_wrong_one_is_reported(write, notices):
    servo = '<position joint="{}" kp="50" ctrlrange="-2 2"/>'.format
    path = write("d.csv", "t,joint_0,joint_1,x,y,z\n0,0,0,,,\n1,-1,1,0.762,0.252,0\n")
    with pytest.raises(InputError, match="another order"):
        shown(path, model(write, servo("b") + servo("a")))
    shown(path, model(write, servo("a") + servo("b")))
    assert "order or the outcome's frame may differ" in notices.text


def test_no_column_is_taken_for_another_joint_or_for_the_outcome(write):
    def renamed(*names):
        text = URDF.read_text()
        for old, new in zip(NAMES, names, strict=True):
            text = text.replace(f'"{old}"', f'"{new}"')
        return Mjcf(model=write("m.urdf", text), outcome="tool0")

    is_the_movement(*shown(write("a.csv", table("t,x,y,z", lambda *row: row)), renamed(*"xyz")))
    path, body = write("a.csv", table("t,j0,j1,j2,j3", lambda *row: [*row, 0.04])), renamed("j1", "j2", "j3")
    with pytest.raises(InputError, match="counts its joints from 0"):
        shown(path, body)
    is_the_movement(*shown(path, body, columns={"j1": "j0", "j2": "j1", "j3": "j2"}))


def test_a_slow_recording_is_not_hurried_silently(write, notices):
    shown(write("log.csv", table("t,pan,lift,elbow", lambda t, *q: [t * 6, *q])))
    assert "log.csv lasts 9 s, and its imitation 1 s" in notices.text


def test_an_angle_from_another_turn_is_the_same_pose(write):
    body = Mjcf(
        model=write("m.urdf", URDF.read_text().replace('"pan" type="revolute"', '"pan" type="continuous"')),
        outcome="tool0",
    )
    is_the_movement(
        *shown(
            write("log.csv", table("t,pan,lift,elbow", lambda t, a, *q: [t, (a - 0.3) % (2 * np.pi) + 0.3, *q])), body
        )
    )


def test_goals_are_converted_to_the_units_of_their_space(write):
    goals = GoalFile.read(write("g.csv", "x (cm),y [in]\n50,10\n")).goals(2, units=["m", "m"])
    np.testing.assert_allclose(goals, [[0.5, 0.254]])
