from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import autotelic
from autotelic import InputError
from autotelic_plugins.bodies.fishing import Fishing
from autotelic_plugins.bodies.mjcf import Mjcf
from autotelic_plugins.bodies.planar_arm import PlanarArm
from autotelic_plugins.files.demonstrations import read_demonstrations
from autotelic_plugins.files.goals import GoalFile

ARM = PlanarArm(joints=2)
CLEAN = "demonstration,time,joint_0,joint_1,outcome_0,outcome_1\na,0,0,0,,\na,0.5,0.25,-0.5,0.75,0.125\n"


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0.5,-0.25\n1,0\n",
        "\ufeffX,Y\r\n0.5,-0.25\r\n1,0\r\n",
        "x;y\n0,5;-0,25\n1;0\n",
        "sep=;\nx;y\n0,5;−0,25\n1;0",
        "x\ty\n0,5\t-0,25\n1\t0\n",
        'x,y\n"0,5","-0,25"\n1,0\n',
        "My goals, 2026\n\nx (m),y (m)\n\n0.5,-0.25\n,\n1,0\n\n",
        "x,y,line (cm)\n0.5,-0.25,30\n1,0,30\n",
        "Goals for two arms\nx,y\n0.5,-0.25\n1,0\n",
        "# made for: body=Gantry unit=mm\nx,y\n0.5,-0.25\n1,0\n",
        "Goals 50 cm\nx,y\n0.5,-0.25\n1,0\n",
        "y,x\nm,m\n-0.25,0.5\n0,1\n",
        "name,goal_1,goal_0,\nfar,-2.5E-01,.5,\nnear,0,+1,\n",
        ",x,y\n0,0.5,-0.25\n1,1,0\n",
        "0.5 -0.25\n1   0\n",
        "left,right\n0.5, -0.25\n1, 0\n",
        "target_y,target_x\n-0.25,0.5\n0,1\n",
        "x,y,target_x,target_y\n9,9,0.5,-0.25\n9,9,1,0\n",
        "posY,posX\n-0.25,0.5\n0,1\n",
        "start_x,start_y,target_y,target_x\n9,9,-0.25,0.5\n9,9,0,1\n",
        ",0,1\n0,0.5,-0.25\n1,1.0,0.0\n",
        '"","V1","V2"\n"1",0.5,-0.25\n"2",1,0\n',
        '"";"X2";"X1"\n"1";-0,25;0,5\n"2";0;1\n',
        '"y" "x"\n"1" -0.25 0.5\n"2" 0 1\n',
        "# y x\n-2.5e-01 5.0e-01\n0.0e+00 1.0e+00\n",
        "# y x\n-2.5e-01,5.0e-01\n0.0e+00,1.0e+00\n",
        "# y,x\n-2.5e-01 5.0e-01\n0.0e+00 1.0e+00\n",
        "#,x,y\n1,0.5,-0.25\n2,1,0\n",
        "name,x,y\n# 1,0.5,-0.25\nsecond,1,0\n",
        "name;x;y\n# 1;0,5;-0,25\n# 2;1;0\n",
        "x,y\n0.5,-0.25\n# 7,7\n1,0\n",
        "Zielpunkte für März\nx,y\n0.5,-0.25\n1,0\n".encode("cp1252"),
    ],
)
def test_goals_as_people_save_them(write, text):
    assert GoalFile.read(write("g.csv", text)).goals(2).tolist() == [[0.5, -0.25], [1, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n3\n", 'row 3: column "y" is empty'),
        ("x,y\n0,5,0,25\n", "row 2: has 4 values"),
        ("x,y\n1,abc\n2,3\n", 'row 2: column "y" holds "abc"'),
        ("x,y\nnan,nan\n2,3\n", "row 2"),
        ("x,y\n#DIV/0!,1\n2,3\n", "row 2"),
        ("#N/A,nan\n2,3\n4,5\n", "row 1"),
        ("1,2\nx,y\n3,4\n", "row 1"),
        ("x,y\n1e200,0\n", "row 2"),
        ("x,y\n1,1e999\n", "row 2"),
        ("x;y\n0,5;1\n1.234;2\n", "row 3: the mark"),
        ("x\ty\n1,234\t5\n", "decimals or thousands"),
        ("x,y,z\n1,2,3\n", "a goal here has 2"),
        ("x (cm),y (cm)\n50,-25\n", 'row 1: "x (cm)" names a unit'),
        ("Goals\nx;Y [MM]\n1;250\n", 'row 2: "Y [MM]" names a unit'),
        ("x_mm,y_mm\n500,250\n", "names a unit"),
        ("across (in),along (in)\n20,10\n", "names a unit"),
        ("Goals in centimetres\nx,y\n50,25\n", "names a unit"),
        ("x,x\n1,2\n", "two columns"),
        ("0,1\n0.3,0.5\n", "pandas"),
        ("2,3\n0.3,0.5\n", "pandas"),
        ("# units: mm\n# x y\n300 500\n", "names a unit"),
        ("# all positions in mm, from the base\nx,y\n300,500\n", "names a unit"),
        ("Xcm,Ycm\n30,50\n", "names a unit"),
        ("mm_x,mm_y\n30,50\n", "names a unit"),
        ("# columns: y x\n0.3 0.5\n", "another order"),
        ("hand_x,hand_y,goal_error_x,goal_error_y\n1,2,3,4\n", "Keep one set"),
        ("name,x,y\na,1,2\nb,3,4\nTotal,4,6\n", "row 4"),
        ("0,0.5\n1,0.7\n2,0.1\n", "counts the rows"),
        ("index,value\n0,0.5\n", 'column "index"'),
        ("target_y,other\n0,0.5\n", 'column "target_y"'),
        ("hand_x,hand_y,ball_x,ball_y\n1,2,3,4\n", "Keep one set"),
        ("x;y\n1.200;950\n1.050;800\n", "decimals or thousands"),
        ("x;y\n1,200;950\n", "decimals or thousands"),
        ("x,y\nNA,1\n", 'holds "NA"'),
        ("x (°),y (°)\n1,2\n".encode("cp1252"), "names a unit"),
        ("x_µm,y_µm\n1,2\n".encode("cp1252"), "names a unit"),
        ("x (yd),y (yd)\n1,2\n", "names a unit"),
        ("1,2,3\n", "row 1: has 3 values"),
        ("x,y\n1,2\n".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_unclear_goals_are_refused_with_file_and_row(write, text, message):
    with pytest.raises(InputError, match=r"g\.csv") as caught:
        GoalFile.read(write("g.csv", text)).goals(2)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("0,,", "0,nan,nan"),
        CLEAN.replace("0,,", "0,NA,NA"),
        "# demonstration time joint_0 joint_1 outcome_0 outcome_1\n0e0 0 0 0 nan nan\n0e0 .5 .25 -.5 .75 .125\n",
        "Casts of Monday\r\n\r\n" + CLEAN.upper().replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "Y\tX\tJoint 2\tJoint 1\tTime (s)\tDemo\n0.125\t0.75\t0\t0\t10\t7\n0.125\t0.75\t-0.5\t0.25\t10.5\t\n",
    ],
)
def test_demonstrations_as_people_save_them(write, text):
    [shown] = read_demonstrations(write("d.csv", text), ARM).values()
    assert shown.trajectory.times.tolist() == [0, 0.5]
    assert shown.trajectory.positions.tolist() == [[0, 0], [0.25, -0.5]]
    assert shown.outcome.tolist() == [0.75, 0.125]


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ("x,y\n1,2\n", ""),
        ("# made for: body=PlanarArm\n# a note\nx,y\n1,2\n", "g.csv: not used: row 2."),
        ("x,,y\n1,7,2\n", "g.csv: not used: column 2."),
        ("x,y,weight\n1,2,3\n", 'g.csv: not used: column "weight".'),
        ("Goals\nx,y\n1,2\n# 3,4\n", "g.csv: not used: rows 1, 4."),
        ("# north east\n1 2\n", "g.csv: not used: row 1."),
        (
            "north,east\n1,2\n",
            'g.csv: the headings "north", "east" name no axes, so the columns are taken in this order.',
        ),
    ],
)
def test_no_heading_or_row_is_passed_over_silently(write, notices, text, notice):
    assert GoalFile.read(write("g.csv", text)).goals(2).tolist() == [[1, 2]]
    assert "".join(notices.messages) == notice


def test_an_index_is_never_an_axis(write):
    with pytest.raises(InputError, match="a goal here has 3"):
        GoalFile.read(write("g.csv", ",target_x,target_y\n0,0.3,0.2\n1,0.4,0.1\n")).goals(3)


def test_a_movement_is_not_squeezed_into_a_far_shorter_one(write):
    path = write("d.csv", "demo,time,joint_0,joint_1,x,y,z\na,0,0,0,,,\na,90,0.25,-0.5,0.58,0,0.05\n")
    body = Mjcf(model=Path(__file__).parents[2] / "docs/examples/two-links.xml", outcome="tip", movement="free")
    with pytest.raises(InputError, match="lasts 90 s, but the body moves for 1 s"):
        read_demonstrations(path, body)
    assert read_demonstrations(write("d.csv", CLEAN.replace("a,0.5", "a,90")), ARM)  # Only its last pose counts.


def test_demonstrations_from_npz():
    arrays = {
        "demonstration": [0, 0],
        "time": [0, 0.5],
        "joints": [[0, 0], [0.25, -0.5]],
        "outcome": [[np.nan] * 2, [0.75, 0.125]],
    }
    np.savez("d.npz", **arrays)
    assert read_demonstrations(Path("d.npz"), ARM)["d.npz: 0"].outcome.tolist() == [0.75, 0.125]
    np.savez("d.npz", **arrays | {"time": np.array([0, {}], dtype=object)})
    with pytest.raises(InputError, match="cannot be read"):
        read_demonstrations(Path("d.npz"), ARM)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.partition("\n")[0], "no rows"),
        (CLEAN + "b,0,1\nb,1,1\n", 'row 5: demonstration "b" has no position of joint_1'),
        (CLEAN.replace("joint_1", "other"), "has 1 numbered joints, but the body has 2"),
        (CLEAN.replace("time", "when"), "no column gives the time"),
        (CLEAN.replace("a,0.5", "a,0"), "row 3: time must rise"),
        (CLEAN.replace("joint_0", "joint_0 (ticks)"), "names a unit"),
        (CLEAN.replace("outcome_1", "outcome_1 (cm)"), "names a unit"),
        (CLEAN.replace("0.25", "45"), "radians"),
        (CLEAN.replace("0.75,0.125", "750,125"), "in the body's units"),
        (CLEAN.replace("0.75,0.125", "0.75,"), "row 3: has only a part of an outcome"),
        (CLEAN + "b,0,0,0,1,1\n", "has one sample"),
        ("# made for: body=PlanarArm joints=2 max_angle=2.0\n" + CLEAN, "max_angle is 1.0471975511965976, not 2.0"),
    ],
)
def test_demonstrations_that_do_not_fit_are_refused_with_the_cause(write, text, message):
    with pytest.raises(InputError, match=r"d\.csv") as caught:
        read_demonstrations(write("d.csv", text), ARM)
    assert message in str(caught.value)


@given(
    st.lists(
        st.sampled_from([*CLEAN.splitlines(True), "x,y\n", "1", "0.5", ",", ";", "\t", "\n", '"', " ", "#", "e", "-"]),
        max_size=12,
    )
)
def test_any_csv_is_read_or_explained(write, pieces):
    path = write("any.csv", "".join(pieces))
    for read in (
        lambda: GoalFile.read(path).goals(2),
        lambda: [one.outcome for one in read_demonstrations(path, ARM).values()],
    ):
        try:
            assert np.isfinite(read()).all()
        except InputError as error:
            assert "any.csv" in str(error)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_each_teacher_covers_the_goals_and_fits_the_body(number):
    data, body = autotelic.Registry().data, Fishing(noise=0)
    shown = read_demonstrations(data[f"fishing-teacher-{number}"], body).values()
    outcomes, goals = np.array([one.outcome for one in shown]), GoalFile.read(data["fishing-goals"]).goals(2)
    gaps = np.linalg.norm(goals[:, None] - outcomes, axis=2).min(axis=1)
    assert (gaps == 0).sum() <= 1  # Many casts drop the hook straight onto the resting point.
    assert np.percentile(gaps, 95) < 0.25
    repeated = body.follow([one.trajectory for one in shown], np.arange(len(shown)))
    assert np.nanmedian(np.linalg.norm(repeated - outcomes, axis=1)) < (0.1 if number == 1 else 0.03)


def test_a_changed_body_gets_its_own_goals_but_noise_does_not_count():
    goals = autotelic.run("arm-random", budget=5, settings={"body.max_angle": 0.05}).arrays()["evaluation"]["goals"]
    assert goals[:, 0].min() > 0.95
    noisy = autotelic.run("fishing-imitation", budget=1, settings={"body.noise": 0.1}).arrays()["evaluation"]["goals"]
    np.testing.assert_array_equal(noisy, GoalFile.read(autotelic.Registry().data["fishing-goals"]).goals(2))


@pytest.mark.parametrize("name", ["copy.csv", "arm7-goals"])
def test_goals_that_the_user_names_are_never_replaced(write, notices, name):
    shipped = autotelic.Registry().data["arm7-goals"]
    write("copy.csv", shipped.read_text())
    run = autotelic.run("arm-random", budget=5, settings={"body.max_angle": 1.0472, "evaluation.test_goals": name})
    np.testing.assert_array_equal(run.arrays()["evaluation"]["goals"], GoalFile.read(shipped).goals(2))
    assert "made for another body: max_angle" in notices.text
    assert len(Path(run.scenario()["evaluation"]["test_goals"]).parts) == 4


def test_remake_makes_goals_for_each_tested_space(cli):
    assert cli("remake", "arm-spaces", "--to", "data", "--trials", 500).status == 0
    hand, ball = (GoalFile.read(Path(f"data/arm-and-ball-{name}-goals.csv")).goals(2) for name in ("hand", "ball"))
    assert [0.3, 0.7] in ball.tolist()
    assert [0.3, 0.7] not in hand.tolist()


def test_remake_serves_a_changed_body(cli):
    assert "autotelic remake" in cli("check", "fishing-sgim-d", "--set", "body.line_segments=2").err
    assert cli("remake", "arm-random", "--set", "body.joints=3", "--to", "data", "--trials", 3000).status == 0
    settings = {"body.joints": 3, "strategy.use": "imitation", "teacher.use": "repertoire"}
    settings |= {
        "teacher.demonstrations": "data/planar-arm-teacher-3.csv",
        "evaluation.test_goals": "data/planar-arm-goals.csv",
    }
    assert autotelic.run("arm-sagg-riac", budget=600, settings=settings).evaluations()[-1].metrics["error"] < 0.05
    assert cli("remake", "arm-random", "--to", "data").status == 2


def test_the_limit_on_goals_is_exact(write):
    assert len(GoalFile.read(write("a.csv", "x,y\n" + "0,0\n" * 100_000)).sheet.rows) == 100_000
    with pytest.raises(autotelic.InputError, match="more than 100,000"):
        GoalFile.read(write("b.csv", "x,y\n" + "0,0\n" * 100_001))
