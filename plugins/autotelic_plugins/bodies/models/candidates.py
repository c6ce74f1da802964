"""What could be the outcome of a model, found by moving it at random."""

import re
from pathlib import Path

import mujoco
import numpy as np
from attrs import frozen

from autotelic import draw_seeds, random_stream
from autotelic_plugins.bodies.mjcf import Mjcf
from autotelic_plugins.bodies.models import chains
from autotelic_plugins.bodies.models.outcomes import OBJECT, things_in
from autotelic_plugins.bodies.models.robot import Robot
from autotelic_plugins.points import extent_of

PROBES = 16
_MOST = 200
_TIP = re.compile(
    r"tip|tool0|grip$|tcp|attachment|pinch|grasp|effector|(^|[^a-z])eef?([^a-z]|$)|gripper_frame", re.IGNORECASE
)
_KINDS = ("free base", "tip", "site", "last link", "loose object", "link", "sensor", "joint")
"""In the order in which they are likely to be meant."""


@frozen
class Candidate:
    """`spread` is the longest side of the box around its outcomes in the probes."""

    outcome: str
    kind: str
    spread: float
    unit: str
    actuators: list[str] | None
    """The servos that move it, where there are others that do not."""


def candidates_of(path: Path) -> tuple[list[Candidate], list[str]]:
    """Those that moved, with the likeliest first, and the names of the model's keyframes."""
    robot = Robot(path)
    robot.drive(None, servos=False)
    found = sorted(_named(robot), key=lambda entry: _KINDS.index(entry[1]))[:_MOST]
    keys = [name for number in range(robot.model.nkey) if (name := robot.model.key(number).name)]
    if not found:
        return [], keys
    names, rng = [name for name, *_ in found], random_stream(0, "probes")
    body = Mjcf(model=path, outcome=names[0], also=names[1:], guarded=False, knots=2, settle=0.2)
    outcomes = body.perform(body.actions.sample(PROBES, rng), draw_seeds(PROBES, rng)).outcomes
    candidates = []
    for name, kind, owner in found:
        space = body.outcome_space(name)
        if (spread := extent_of(outcomes[:, space.columns])) > 1e-3 or kind == "loose object":
            candidates.append(Candidate(name, kind, spread, space.units[0], _movers(robot, owner)))
    # An object that no probe touched may be out of reach.
    return sorted(candidates, key=lambda one: (one.spread <= 1e-3, _KINDS.index(one.kind), -one.spread)), keys


def _named(robot: Robot) -> list[tuple[str, str, int]]:
    """Each outcome, its kind, and the body that it belongs to."""
    model, found = robot.model, []
    driven = {joint for control in robot.controls for joint in chains.moved_by(model, robot.start, control)}
    robots = set(model.body_rootid[model.jnt_bodyid[[*driven]]].tolist())
    for name, kind in things_in(robot.spec).items():
        owner = robot.spec.body(name)  # A site may hide the body of its name.
        role = _kind_of_body(model, owner.id, driven, robots) if owner and kind == OBJECT.mjOBJ_SITE else None
        if role in ("loose object", "free base"):
            found.append((name, role, owner.id))
        elif kind == OBJECT.mjOBJ_SENSOR:
            found.append((name, "sensor", 0))
        elif kind == OBJECT.mjOBJ_JOINT:
            found.append((name, "joint", int(model.joint(name).bodyid[0])))
        elif kind == OBJECT.mjOBJ_XBODY:
            body = model.body(name).id
            found.append((name, _kind_of_body(model, body, driven, robots), body))
        elif kind == OBJECT.mjOBJ_SITE or _TIP.search(name):
            body = int((model.site(name) if kind == OBJECT.mjOBJ_SITE else model.geom(name)).bodyid[0])
            found.append((name, "tip" if _TIP.search(name) else "site", body))
    return [entry for entry in found if entry[1] == "sensor" or model.body_weldid[entry[2]]]


def _kind_of_body(model: mujoco.MjModel, body: int, driven: set[int], robots: set[int]) -> str:
    own = chains.chain(model, body)
    if model.body_jntnum[body] and model.body_rootid[body] not in robots:
        return "loose object"
    slides = np.isin(model.jnt_type[[*own]], [int(mujoco.mjtJoint.mjJNT_FREE), int(mujoco.mjtJoint.mjJNT_SLIDE)])
    if len(chains.ancestry(model, body)) == 1 and model.body_jntnum[body] and slides.any() and not own & driven:
        return "free base"
    if _TIP.search(model.body(body).name):
        return "tip"
    return "link" if body in model.body_parentid else "last link"


def _movers(robot: Robot, body: int) -> list[str] | None:
    model, start, own = robot.model, robot.start, chains.chain(robot.model, body)
    movers = [control.name for control in robot.controls if chains.moved_by(model, start, control) & own]
    held = chains.is_held(model, start, robot.controls, body)
    return movers if held and len(movers) < len(robot.controls) else None
