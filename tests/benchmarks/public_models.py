"""Public models, each from a scenario with only `model` and `outcome`.

Run as `ROBOTS=FOLDER python tests/benchmarks/public_models.py`. docs/results/learning.md says what to install.
"""

import logging
import os
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import autotelic
from autotelic import InputError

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


def find(source, name):
    if source == "example-robot-data":
        folders = [Path(entry, "cmeel.prefix/share", source) for entry in sys.path]
    else:
        folders = [os.environ[source]] if source == "ROBOTS" else find_spec(source).submodule_search_locations
    return min((path for folder in folders for path in Path(folder).rglob(name)), key=lambda path: len(path.parts))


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
