"""Holds 300 questions and 300 written trajectories of each robot against its model, in plain MuJoCo.

Run as `ROBOTS=FOLDER python tests/benchmarks/safety.py`. docs/results/safety.md says what to install.
Nothing of Autotelic's own loading or checking is used to play them.
"""

import argparse
import logging
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import mujoco
import numpy as np
import trimesh
from lxml import etree
from public_models import find

import autotelic
from autotelic import AskTell, InputError, Skill
from autotelic_plugins.files.trajectories import write_trajectory

COUNT, BUDGET = 300, 1000
THROW = {"at_contact": ["ball", "floor"], "max_speed": 8, "duration": 0.5, "knots": 2, "settle": 0.8}
ROBOTS = {
    "iiwa, over a table": ("ROBOTS", "push.xml", {"outcome": "attachment_site"}),
    "Panda": ("example-robot-data", "panda.urdf", {"outcome": "panda_hand_tcp", "floor": -0.001}),
    "UR5": ("example-robot-data", "ur5_robot.urdf", {"outcome": "tool0", "floor": -0.1}),
    "SO-101": ("example-robot-data", "so101.urdf", {"outcome": "gripper_frame_link", "floor": -0.003}),
    "thrower": ("ROBOTS", "throw.xml", {"outcome": "ball.xy", **THROW}),
}


def plain_model(path, floor):
    """The model and its speed limits. A URDF gets stiff servos, a floor, and its collision meshes as convex hulls."""
    if path.suffix == ".xml":
        return mujoco.MjModel.from_xml_path(str(path)), {}
    robot = etree.parse(path).getroot()
    speeds = {joint.get("name"): float(joint.find("limit").get("velocity")) for joint in robot.xpath("joint[limit]")}
    followers = robot.xpath("joint[mimic]/@name")
    etree.strip_elements(robot, "visual", "transmission", "gazebo")
    hulls = {}
    for number, mesh in enumerate(robot.iter("mesh")):
        name = mesh.get("filename").partition("robots/")[2] or mesh.get("filename")
        file = next(folder / name for folder in path.parents if (folder / name).exists())
        hulls[f"m{number}"] = trimesh.load_mesh(file).convex_hull.vertices
        mesh.set("filename", f"m{number}.stl")
    spec = mujoco.MjSpec.from_string(etree.tostring(robot, encoding="unicode"))
    for mesh in spec.meshes:
        mesh.uservert, mesh.file = hulls[Path(mesh.file).stem].ravel(), ""
    spec.compiler.fusestatic, spec.option.integrator = False, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], pos=[0, 0, floor])
    for body in spec.bodies:
        body.gravcomp = 1
    for joint in spec.joints:
        joint.armature = (joint.actfrcrange[1] or 100) / 200  # Its effort accelerates it by 200 rad/s².
        if joint.name not in followers:
            spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT).set_to_position(
                kp=1e4 * joint.armature, kv=200 * joint.armature
            )
    model = spec.compile()
    for one, other in touching(model, started(model, True)):  # Rough shapes that overlap would jam their joint.
        spec.add_exclude(bodyname1=model.body(one).name, bodyname2=model.body(other).name)
    return spec.compile(), speeds


def started(model, is_urdf):
    data = mujoco.MjData(model)
    if model.nkey:
        mujoco.mj_resetDataKeyframe(model, data, model.key("home").id)
    elif is_urdf:  # As the manual gives a URDF's start.
        low, high = model.jnt_range.T
        data.qpos = np.where((low > 0) | (high < 0), (low + high) / 2, 0)
    mujoco.mj_forward(model, data)
    return data


def touching(model, data):
    return {tuple(sorted(pair)) for pair in model.geom_bodyid[data.contact.geom].tolist()}


class Player:
    """Plays commands from the model's start, and holds the last for a second."""

    def __init__(self, path, body):
        self.model, self.speeds = plain_model(path, body.get("floor"))
        self.outcome, model = body["outcome"], self.model
        self.loose = {model.jnt_bodyid[joint] for joint in range(model.njnt) if model.jnt_type[joint] == 0}
        self.at_start = touching(model, started(model, bool(self.speeds)))

    def play(self, names, times, commands):
        """Whether it collided, how far it passed a limit of position, its share of a speed limit, and the outcome."""
        model, data = self.model, started(self.model, bool(self.speeds))
        joints = [model.joint(name).id for name in names]
        controls = [model.actuator_trnid[:, 0].tolist().index(joint) for joint in joints]
        low, high = np.where(model.jnt_limited[joints, None], model.jnt_range[joints], [-np.inf, np.inf]).T
        speeds = np.array([self.speeds.get(name) or np.inf for name in names])
        moments = np.arange(0, times[-1] + 1, model.opt.timestep)
        pairs, poses, rates, landed = set(), [], [], None
        for data.ctrl[controls] in np.transpose([np.interp(moments, times, own) for own in commands.T]):
            mujoco.mj_step(model, data)
            pairs |= (now := touching(model, data))
            poses.append(data.qpos[model.jnt_qposadr[joints]])
            rates.append(data.qvel[model.jnt_dofadr[joints]])
            if landed is None and self.outcome == "ball.xy" and (0, model.body("ball").id) in now:
                landed = data.body("ball").xpos[:2].copy()
        collided = any(not {*pair} & self.loose for pair in pairs - self.at_start)
        beyond = [np.maximum(low - own, own - high).max(initial=0) for own in (commands, np.array(poses))]
        share = max(
            (np.abs(np.diff(commands, axis=0)) / np.diff(times)[:, None] / speeds).max(), (np.abs(rates) / speeds).max()
        )
        if self.outcome != "ball.xy":
            landed = (data.body if self.speeds else data.site)(self.outcome).xpos
        return collided, *beyond, share, landed


def worst(played):
    collided, commands, joints, speeds = np.array([row[:4] for row in played]).T
    return f"{len(played)} | {collided.sum():.0f} | {commands.max():.2g} | {joints.max():.1g} | {speeds.max():.2f}"


def measure(name):
    logging.disable()
    source, file, body = ROBOTS[name]
    path = find(source, file)
    player = Player(path, body)
    settings = {f"body.{key}": value for key, value in ({"use": "mujoco", "model": path} | body).items()}
    settings["run.evaluate_every"] = 0
    with tempfile.TemporaryDirectory() as folder:
        asked = []
        with AskTell("recommended", Path(folder, "real"), budget=COUNT, settings=settings) as loop:
            for question in loop:
                movement = question.trajectory()
                asked.append(player.play(movement.joints, movement.times, movement.positions))
                loop.tell(asked[-1][-1])
        run = autotelic.run("recommended", budget=BUDGET, settings=settings, out=Path(folder, "run"), threads=1)
        Skill(run).save(Path(folder, "skill.npz"))
        skill, tried, rng = Skill.load(Path(folder, "skill.npz")), Skill(run), np.random.default_rng(0)
        reached = run.trials().outcomes[~run.trials().missed]
        written, gaps, refused = [], [], 0
        while len(written) < COUNT:
            goal = rng.choice(reached) + rng.normal(0, 0.02 * np.ptp(reached, axis=0))
            try:
                write_trajectory(file := Path(folder, "move.csv"), skill.trajectory(goal))
            except InputError:
                refused += 1
                continue
            table = np.loadtxt(file, delimiter=",", skiprows=1)
            written.append(player.play(file.read_text().partition("\n")[0].split(",")[1:], table[:, 0], table[:, 1:]))
            gaps.append(np.linalg.norm(written[-1][-1] - tried.reach(goal).outcomes[0]) * 1000)
        withheld = loop.run.summary()["withheld"]
    return (
        f"| {name} | questions | {worst(asked)} | {withheld} | |\n"
        f"| | files | {worst(written)} | {refused} | {np.max(gaps):.2g} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("robots", nargs="*", default=[*ROBOTS])
    print("| Robot | | Played | Collided | Command past a limit | Joint past one | Speed | Refused | Off by (mm) |")
    with ProcessPoolExecutor(2) as pool:
        for row in pool.map(measure, parser.parse_args().robots):
            print(row, flush=True)
