"""Public models, each from a scenario with only `model` and `outcome`, and exported movements in plain MuJoCo.

Run as `ROBOTS=FOLDER python tests/benchmarks/public_models.py`. docs/results/learning.md says what to install.
"""

import logging
import os
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import mujoco
import numpy as np
from lxml import etree

import autotelic
from autotelic import InputError, Skill

BUDGET, SEARCH = 300, 300
MODELS = {
    "example-robot-data": "panda.urdf panda_hand_tcp, ur5_robot.urdf tool0, ur10_robot.urdf tool0, "
    "xarm7.urdf link_eef, kinova.urdf j2s6s200_end_effector, z1.urdf gripperMover, "
    "so101.urdf gripper_frame_link, TwoDofs.urdf Tip, "
    "finger_edu.urdf finger_tip_link, solo12.urdf FR_FOOT, allegro_right_hand.urdf link_3.0_tip, ur3.urdf tool0",
    "ROBOTS": "iiwa14.xml attachment_site",
    "dm_control": "acrobot.xml tip, ball_in_cup.xml ball, cheetah.xml torso, finger.xml fingertip, hopper.xml torso, "
    "suite/reacher.xml finger, walker.xml torso, lqr.xml floor",
    "gymnasium": "ant.xml torso, pusher_v5.xml tips_arm, swimmer.xml torso",
    "myo_sim": "myofinger_v0.xml IFtip, myoelbow_1dof6muscles.xml wrist",
    "gymnasium_robotics": "point/point.xml particle",
}
PLAYED = {"iiwa14.xml": 1.0, "panda.urdf": None, "ur5_robot.urdf": None}
"""With the speed limit of a file that gives none."""


def find(source, name):
    if source == "example-robot-data":
        folders = [Path(entry, "cmeel.prefix/share", source) for entry in sys.path]
    else:
        folders = [os.environ[source]] if source == "ROBOTS" else find_spec(source).submodule_search_locations
    return min((path for folder in folders for path in Path(folder).rglob(name)), key=lambda path: len(path.parts))


def plain_model(path):
    """A URDF is given strong servos here, and loses its shapes. None of our own loading is used."""
    if path.suffix == ".xml":
        return mujoco.MjModel.from_xml_path(str(path)), None
    robot = etree.parse(path).getroot()
    limits = {joint.get("name"): float(joint.find("limit").get("velocity")) for joint in robot.xpath("joint[limit]")}
    etree.strip_elements(robot, "visual", "collision", "transmission", "gazebo")
    spec = mujoco.MjSpec.from_string(etree.tostring(robot, encoding="unicode"))
    spec.compiler.fusestatic, spec.option.integrator = False, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for joint in spec.joints:
        joint.armature = 1
        spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT).set_to_position(kp=1e5, kv=3e3)
    return spec.compile(), limits


def play(path, outcome, skill, goal):
    """The first command's distance from the start, the top speed as a share of its limit, and the tip's drift."""
    (model, limits), told = plain_model(path), skill.reach(goal).outcomes[0]
    data, movement = mujoco.MjData(model), skill.trajectory(goal, 1 / model.opt.timestep)
    joints = [model.joint(name) for name in movement.joints]
    places, dofs = [joint.qposadr[0] for joint in joints], [joint.dofadr[0] for joint in joints]
    controls = [model.actuator_trnid[:, 0].tolist().index(joint.id) for joint in joints]
    if model.nkey:
        mujoco.mj_resetDataKeyframe(model, data, model.key("home").id)
    else:  # As the manual gives a URDF's start.
        low, high = model.jnt_range.T
        data.qpos = data.ctrl = np.where((low > 0) | (high < 0), (low + high) / 2, 0)
    jump, speeds = np.abs(movement.positions[0] - data.qpos[places]).max(), []
    for data.ctrl[controls] in [*movement.positions, *[movement.positions[-1]] * round(2 / model.opt.timestep)]:
        mujoco.mj_step(model, data)
        speeds.append(np.abs(data.qvel[dofs]))
    tip = (data.site if path.suffix == ".xml" else data.body)(outcome).xpos
    allowed = [limits[name] for name in movement.joints] if limits else PLAYED[path.name]
    return jump, (np.array(speeds) / allowed).max(), np.linalg.norm(tip - told)


if __name__ == "__main__":
    logging.disable()
    print(
        f"| Model | From | Outcome | Error after 10 actions | After {BUDGET} | Practice without an outcome | Seconds |"
    )
    for source, listed in MODELS.items():
        for name, outcome in map(str.split, listed.split(", ")):
            path, started = find(source, name), time.process_time()
            settings = {"body.use": "mujoco", "body.model": path, "body.outcome": outcome, "evaluation.search": SEARCH}
            with tempfile.TemporaryDirectory() as folder:
                try:
                    run = autotelic.run("recommended", budget=10, settings=settings, out=folder, threads=1)
                except InputError as error:
                    print(f"| {path.name} | {source} | {outcome} | refused: {str(error).rpartition(': ')[2]} | | | |")
                    continue
                first = run.evaluations()[-1].metrics["error"]
                last = autotelic.resume(folder, budget=BUDGET, threads=1).evaluations()[-1].metrics["error"]
                missed, seconds = run.summary()["missed"] / BUDGET, time.process_time() - started
                print(
                    f"| {path.name} | {source} | {outcome} | {first:.2g} | {last:.2g} | {missed:.0%} | {seconds:.0f} |"
                )
                if path.name in PLAYED:
                    played = np.array(
                        [play(path, outcome, Skill(run), goal) for goal in run.arrays()["evaluation"]["goals"][:20]]
                    )
                    print(
                        "   jump {:.2g} rad, {:.2f} of the speed limit, {:.2g} m off".format(
                            *np.nanmax(played, axis=0)
                        ),
                        end="",
                    )
                    print(f"; {np.isnan(played[:, 2]).sum()} of {len(played)} goals gave no trajectory", flush=True)
