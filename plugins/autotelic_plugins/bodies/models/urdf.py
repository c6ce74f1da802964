"""Turns a URDF file, as robot makers publish it, into a model that MuJoCo compiles."""

import logging
import math
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import mujoco
import numpy as np
from lxml import etree

from autotelic import Array, Box, InputError, random_stream
from autotelic_plugins.bodies.models.files import ModelFiles
from autotelic_plugins.bodies.models.urdf_limits import narrow_limits, number_in
from autotelic_plugins.points import listed

_LIGHTEST, _LEAST_INERTIA = 1e-6, 1e-9
"""For a link that moves but has no mass, as between the axes of a gimbal."""
_POSES = 100
_GRAZING = 0.005
"""Links that touch within this of the start, in rad or m, count as overlapping there."""


class Urdf(NamedTuple):
    """What a URDF file gives."""

    spec: mujoco.MjSpec
    speeds: dict[str, float]
    """The speed limit of each joint that has one."""
    shapeless: list[str]
    """The links that lack a collision mesh, since it could not be found or read."""


def read_urdf(files: ModelFiles, legacy: bool) -> Urdf:
    """The model with all its links and none of its visuals.

    With `legacy`, only a `<limit>` that has two different sides holds.
    """
    robot = files.document
    if any("xacro" in str(element.tag) for element in robot.iter()):
        raise InputError(
            f"model: {files.path.name} is a xacro template. Expand it: xacro {files.path.name} > robot.urdf"
        )
    for element in robot.iter(etree.Element):
        if element.prefix is None and "}" in element.tag:  # A default namespace changes nothing for ROS.
            element.tag = element.tag.rpartition("}")[2]
    etree.cleanup_namespaces(robot)
    folder = "".join(robot.xpath("mujoco/compiler/@meshdir")[:1])
    for element in robot.xpath("*[not(self::link or self::joint or self::mujoco)] | link/visual"):
        element.getparent().remove(element)
    for inertia in robot.xpath("link/inertial/inertia"):
        _mend_inertia(inertia)
    hulls, shapeless = _take_meshes(files, robot, folder)
    if not legacy:
        narrow_limits(robot)
    speeds = {joint.get("name"): speed for joint in robot.findall("joint") if (speed := _mend_limit(joint)) > 0}
    for name in robot.xpath("joint[@type='planar']/@name") if not legacy else ():  # MuJoCo makes three joints of one.
        speeds |= {f"{name}_{axis}": speeds[name] for axis in ("TX", "TY", "RZ") if name in speeds}
    spec = mujoco.MjSpec.from_string(etree.tostring(robot, encoding="unicode"))
    for mesh in spec.meshes:
        mesh.uservert, mesh.file = hulls[Path(mesh.file).name].ravel(), ""
    compiler = spec.compiler
    compiler.fusestatic, compiler.balanceinertia = False, True  # A tool's frame is a link with a fixed joint.
    compiler.boundmass = max(compiler.boundmass, _LIGHTEST)
    compiler.boundinertia = max(compiler.boundinertia, _LEAST_INERTIA)
    return Urdf(spec, speeds, shapeless)


def exclude_overlaps(spec: mujoco.MjSpec, model: mujoco.MjModel, start: mujoco.MjData, legacy: bool) -> None:
    """Links that a joint connects never collide, nor do those that overlap at the start (`legacy`: or in most poses).

    Such overlaps come from rough collision shapes, and would jam the robot. MuJoCo knows the first rule, but not for
    the joints of a base that is fixed to the world.
    """
    parents = model.body_parentid[model.body_weldid]
    adjacent = {
        (parents[link], link) for link in np.flatnonzero((model.body_weldid > 0) & (model.body_weldid[parents] == 0))
    }
    rng, limited = random_stream(0, "poses"), np.flatnonzero(model.jnt_limited)
    anywhere = np.tile(start.qpos, (_POSES, 1))
    anywhere[:, model.jnt_qposadr[limited]] = Box(*model.jnt_range[limited].T).sample(_POSES, rng)
    nearby = start.qpos + np.r_[0, [_GRAZING] * 10][:, None] * rng.uniform(-1, 1, (11, model.nq))
    usual = {pair for pair, count in _overlaps(model, anywhere).items() if 2 * count > _POSES} if legacy else set()
    touching = ({*_overlaps(model, nearby)} | usual) - adjacent
    named = [(model.body(one).name, model.body(other).name) for one, other in sorted(adjacent | touching)]
    for one, other in named:
        spec.add_exclude(bodyname1=one, bodyname2=other)
    if touching:
        pairs = listed([f"{model.body(one).name} and {model.body(other).name}" for one, other in sorted(touching)], 3)
        logging.getLogger("autotelic").warning(
            f"These links overlap at the start, so their contacts are ignored: {pairs}."
        )


def _overlaps(model: mujoco.MjModel, poses: Array) -> Counter[tuple[int, ...]]:
    """In how many of the poses each pair of bodies touches."""
    data, counts = mujoco.MjData(model), Counter[tuple[int, ...]]()
    for data.qpos in poses:
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        counts.update({tuple(sorted(pair)) for pair in model.geom_bodyid[data.contact.geom].tolist()})
    return counts


def _take_meshes(files: ModelFiles, robot: Any, folder: str) -> tuple[dict[str, Array], list[str]]:
    """Give each collision mesh a plain name. Returns the vertices of each convex hull, and the links that lost one."""
    hulls, lost, shapeless = {}, dict[str, None](), []
    for number, mesh in enumerate(robot.xpath("link/collision/geometry/mesh")):
        file = files.find_mesh(reference := mesh.get("filename", ""), folder)
        if file and (hull := _hull(file, file.stat().st_mtime_ns)) is not None:
            mesh.set("filename", name := f"mesh{number}.stl")
            hulls[name] = hull
        else:
            lost[f"{reference} ({'holds no solid shape' if file else 'not found'})"] = None
            collision = mesh.getparent().getparent()
            shapeless.append(collision.getparent().get("name"))
            collision.getparent().remove(collision)
    if lost:
        logging.getLogger("autotelic").warning(
            f"{files.path.name}: nothing collides with these meshes: {listed([*lost], 2)}. "
            "Keep the model in its package's folder, or add the folder above that to ROS_PACKAGE_PATH."
        )
    return hulls, [*dict.fromkeys(shapeless)]


@lru_cache(maxsize=256)
def _hull(file: Path, modified: int) -> Array | None:
    """MuJoCo reads neither COLLADA nor STL as text. A command builds its body several times, hence the cache."""
    import trimesh  # Slow to import, and MJCF does without it.
    from scipy.spatial import ConvexHull

    try:
        scene = trimesh.load_scene(file, process=False, skip_materials=True)
        if scene.units:
            scene = scene.convert_units("m")
        vertices = np.asarray(scene.to_mesh().vertices)
        return np.asarray(vertices[ConvexHull(vertices).vertices])
    except Exception:  # Each format's reader fails in its own ways.
        return None


def _mend_inertia(inertia: Any) -> None:
    """No real body has a tensor that is not positive definite, but rounded ones are common. Its diagonal must do."""
    with suppress(ValueError):  # MuJoCo says what is no number.
        tensor = [
            [float(inertia.get(f"i{min(row, column)}{max(row, column)}", 0)) for column in "xyz"] for row in "xyz"
        ]
        if np.linalg.eigvalsh(tensor)[0] < _LEAST_INERTIA:
            inertia.attrib.update({"ixy": "0", "ixz": "0", "iyz": "0"})
            inertia.attrib.update({f"i{a}{a}": repr(max(tensor[n][n], _LEAST_INERTIA)) for n, a in enumerate("xyz")})


def _mend_limit(joint: Any) -> float:
    """Exporters write 0, or a huge number, for a limit that there is not. Returns the limit of speed, or 0."""
    if (limit := joint.find("limit")) is None:
        return 0
    low, high, effort, speed = (number_in(limit, key) for key in ("lower", "upper", "effort", "velocity"))
    if joint.get("type") == "continuous" or low == high == 0 or high - low > 1e3:
        etree.strip_attributes(limit, "lower", "upper")
    elif low == high:
        limit.set("upper", repr(high + 1e-6))
    if not 0 < effort < math.inf:
        etree.strip_attributes(limit, "effort")
    return speed
