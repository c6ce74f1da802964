"""Which parts of a model must keep apart, and by how far."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from copy import copy

import mujoco
import numpy as np

from autotelic import Mask
from autotelic_plugins.bodies.models.chains import subtree
from autotelic_plugins.bodies.models.contacts import Pair, Part, named_parts
from autotelic_plugins.bodies.models.outcomes import OBJECT
from autotelic_plugins.bodies.models.robot import Robot
from autotelic_plugins.bodies.models.roles import Roles
from autotelic_plugins.bodies.models.start import hold, label_of
from autotelic_plugins.bodies.simulation.simulator import cannot_simulate
from autotelic_plugins.points import listed

Geoms = tuple[int, int]
"""Two geoms, with the lower number first."""
Sides = tuple[Mask, Mask]
"""Two sets of geoms. They stand for each pair that has one geom in either."""
_TOUCHING = 1e-6
_PLAY = 0.25
"""Parts that start near each other may come nearer by this share of the clearance, or by half of their distance."""
_SAGGING = 0.2
"""Seconds in which servos that hold the start settle under the robot's weight."""


def collision_pairs(
    robot: Robot, roles: Roles, clearance: float, allowed: Sequence[Sequence[str]], spare_objects: bool
) -> list[Pair]:
    """Each link against the other links and the fixed things and, to `spare_objects`, against loose ones too.

    Exempt are the `allowed` pairs, the contacts within a gripper, those of feet with the floor, and those at the
    start. Parts that start about as near as the clearance, or nearer, keep some play.
    """
    model = robot.model
    links = roles.robot[model.geom_bodyid]
    obstacles = (roles.robot | roles.fixed | spare_objects)[model.geom_bodyid]
    exempt = [(gripper[model.geom_bodyid],) * 2 for gripper in roles.grippers]
    exempt.append((roles.feet[model.geom_bodyid], roles.floors(model, robot.start)))
    for names in allowed:
        sides = [part.geoms(model) for part in named_parts(model, "allowed_contacts", names)]
        exempt.append((sides[0], sides[1] if len(sides) == 2 else obstacles))
    _look_ahead(robot, links, (1 + _PLAY) * clearance)
    return _pairs(robot, (links, obstacles), exempt, clearance, _settled_gaps(robot))


def arm_pairs(robot: Robot, first: int, last: int) -> list[Pair]:
    """The collisions of a `legacy` body: any contact of the arm between these links, but within its last link."""
    arm, hand = (subtree(robot.model, link)[robot.model.geom_bodyid] for link in (first, last))
    touching = dict.fromkeys(_gaps(robot.start), 0.0)
    return _pairs(robot, (arm, np.ones_like(arm)), [(hand, hand)], np.inf, touching)


def _look_ahead(robot: Robot, geoms: Mask, distance: float) -> None:
    """Let MuJoCo report whatever comes within this distance of these geoms. Such a `gap` exerts no force.

    Adhesion does act within the gap, so parts that have it keep their own.
    """
    model = robot.model
    sticky = model.actuator_trnid[model.actuator_trntype == int(mujoco.mjtTrn.mjTRN_BODY), 0]
    geoms = geoms & ~np.isin(model.geom_bodyid, sticky) & (model.geom_adhesion == 0)
    for geom in robot.spec.geoms:
        geom.gap += distance * geoms[geom.id]
    for pair in robot.spec.pairs:
        pair.gap += distance * (geoms[model.pair_geom1[pair.id]] or geoms[model.pair_geom2[pair.id]])
    robot.compile()


def _gaps(data: mujoco.MjData) -> dict[Geoms, float]:
    """How far apart each two geoms are that MuJoCo reports, less the margin within which they push each other."""
    gaps: dict[Geoms, float] = {}
    contacts = data.contact
    for (one, other), gap in zip(np.sort(contacts.geom).tolist(), contacts.dist - contacts.includemargin, strict=True):
        gaps[one, other] = min(gap, gaps.get((one, other), np.inf))
    return gaps


def _settled_gaps(robot: Robot) -> dict[Geoms, float]:
    """The gaps at the start. On a robot with servos alone, each is the less of that before and after it has sagged."""
    gaps = _gaps(robot.start)
    if not all(control.is_servo for control in robot.controls):
        return gaps
    data = copy(robot.start)
    hold(robot.model, data, robot.controls, filters=True)
    try:
        mujoco.mj_step(robot.model, data, round(_SAGGING / max(robot.model.opt.timestep, 1e-4)))
    except mujoco.FatalError as error:
        raise cannot_simulate(error) from None
    sagged = _gaps(data)
    return {geoms: min(gap, sagged.get(geoms, gap)) for geoms, gap in gaps.items()}


def _pairs(
    robot: Robot, watched: Sides, exempt: Sequence[Sides], clearance: float, first_gaps: dict[Geoms, float]
) -> list[Pair]:
    """One pair for each two parts whose geoms all keep the same distance, and otherwise one for each two geoms."""
    model = robot.model
    margins = _margins(model, watched)
    groups: dict[tuple[Part, Part], dict[Geoms, tuple[float, float] | None]] = defaultdict(dict)
    touching: dict[str, None] = {}
    for geoms, margin in margins.items():
        first_gap = first_gaps.get(geoms, np.inf)
        keep = min(clearance, max(first_gap / 2, first_gap - _PLAY * clearance)) if first_gap < np.inf else clearance
        is_exempt = any(_joins(sides, geoms) for sides in exempt)
        if first_gap < _TOUCHING and not is_exempt:
            touching[_name(model, geoms)] = None
        rule = None if is_exempt or first_gap < _TOUCHING else (margin + keep, keep)
        groups[_part_of(model, geoms[0]), _part_of(model, geoms[1])][geoms] = rule
    if touching:
        logging.getLogger("autotelic").warning(
            f"These touch at the start, so their contacts never count as collisions: {listed([*touching], 3)}."
        )
    pairs = []
    for parts, rules in groups.items():
        geoms, rule = next(iter(rules.items()))
        if rule and len({*rules.values()}) == 1:
            pairs.append(Pair(parts, _name(model, geoms), *rule))
            continue
        for geoms, rule in rules.items():
            if rule:
                pairs.append(Pair([Part(OBJECT.mjOBJ_GEOM, geom) for geom in geoms], _name(model, geoms), *rule))
    return pairs


def _margins(model: mujoco.MjModel, watched: Sides) -> dict[Geoms, float]:
    """The watched pairs of geoms that MuJoCo may collide, each with the distance at which they push each other."""
    ones, others = (np.flatnonzero(side) for side in watched)
    fit = model.geom_contype[ones, None] & model.geom_conaffinity[others]
    fit |= model.geom_conaffinity[ones, None] & model.geom_contype[others]
    links = model.body_weldid[model.geom_bodyid]
    rows, columns = np.nonzero((fit != 0) & (links[ones, None] != links[others]))
    pairs = np.sort(np.column_stack([ones[rows], others[columns]]))
    margins = dict(zip(map(tuple, pairs.tolist()), model.geom_margin[pairs].sum(axis=1).tolist(), strict=True))
    for one, other, margin in zip(model.pair_geom1.tolist(), model.pair_geom2.tolist(), model.pair_margin, strict=True):
        if _joins(watched, (one, other)):
            margins[min(one, other), max(one, other)] = margin
    return margins


def _joins(sides: Sides, geoms: Geoms) -> bool:
    one, other = geoms
    return bool((sides[0][one] and sides[1][other]) or (sides[0][other] and sides[1][one]))


def _part_of(model: mujoco.MjModel, geom: int) -> Part:
    """The geom's body. Each of the world's own geoms is a part by itself, so that a message can name it."""
    body = int(model.geom_bodyid[geom])
    return Part(OBJECT.mjOBJ_BODY, body) if body else Part(OBJECT.mjOBJ_GEOM, geom)


def _name(model: mujoco.MjModel, geoms: Geoms) -> str:
    return " and ".join(label_of(model, geom) for geom in reversed(geoms))
