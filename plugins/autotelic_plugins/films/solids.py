"""What each frame of a film shows: a MuJoCo model as its viewer would, or else the strokes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from autotelic import Array, Film, Stroke
from autotelic_plugins.films.shapes import Shape, box, capsule, sheet

_DETAIL = 500
"""A mesh keeps the details that are larger than the whole scene over this."""
_THINNEST = 1 / 600
"""The radius of a line, as a share of the scene."""


class Solid(NamedTuple):
    shape: Shape
    position: Array
    rotation: Array
    rgba: Array
    fixed: bool = False

    def placed(self, points: Array) -> Array:
        return np.asarray(points @ self.rotation.T + self.position)


def solids_of(film: Film, numbers: Sequence[int]) -> tuple[list[list[Solid]], float | None]:
    """Those of these frames, and the height of the floor if the model has one."""
    ends = [in_space(end) for number in numbers for stroke in film.frames[number] for end in stroke[:2]]
    size = float(np.ptp([*ends, *map(in_space, film.trail)], axis=0).max()) or 1.0
    if not film.mujoco:
        return [[_stroke(stroke, size) for stroke in film.frames[number]] for number in numbers], None
    model, poses = film.mujoco
    scenery = _Scenery(model, size)
    return [scenery.solids(poses[number]) for number in numbers], scenery.floor


def in_space(point: Array) -> Array:
    """(x, y) lies at the height 0."""
    return np.append(point, [0, 0])[:3]


def _stroke(stroke: Stroke, size: float) -> Solid:
    start, end, radius = in_space(stroke.start), in_space(stroke.end), max(stroke.radius, size * _THINNEST)
    length = float(np.linalg.norm(end - start))
    along = (end - start) / length if length else np.array([0.0, 0, 1])
    across = np.cross(along, np.eye(3)[np.abs(along).argmin()])
    across /= np.linalg.norm(across)
    rotation = np.column_stack([across, np.cross(along, across), along])
    shape = capsule(radius, radius, radius, float(f"{length / 2:.4g}"))
    return Solid(shape, (start + end) / 2, rotation, np.append(stroke.colour, 1)[:4])


class _Scenery:
    """MuJoCo says what is visible and in which colour. That needs no OpenGL."""

    def __init__(self, model: Any, size: float) -> None:
        import mujoco  # Slow to import, and a film of strokes does without it.

        self._mujoco, self._model, self._size, self._data = mujoco, model, size, mujoco.MjData(model)
        self._scene = mujoco.MjvScene(model, model.ngeom + model.nsite + 2 * model.nwrap + 10_000)
        self._options, self._meshes = mujoco.MjvOption(), dict[tuple[int, int], Shape]()
        self._options.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = False
        if not (model.geom_group[model.geom_bodyid > 0] <= 2).any():  # Nothing of it would be seen.
            self._options.geomgroup[:] = 1
        self.floor: float | None = None

    def solids(self, pose: Array) -> list[Solid]:
        mujoco, found = self._mujoco, []
        self._data.qpos = pose
        mujoco.mj_fwdPosition(self._model, self._data)
        every = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(self._model, self._data, self._options, None, mujoco.MjvCamera(), every, self._scene)
        for geom in self._scene.geoms[: self._scene.ngeom]:
            kind = mujoco.mjtGeom(geom.type).name.removeprefix("mjGEOM_")
            position, rotation = geom.pos.astype(float), geom.mat.astype(float).reshape(3, 3)
            if kind in ("SKIN", "FLEX"):  # Their vertices are in the world's frame.
                position, rotation = np.zeros(3), np.eye(3)
            if kind == "PLANE" and rotation[2, 2] > 0.99:
                self.floor = position[2] if self.floor is None else min(self.floor, position[2])
            if geom.rgba[3] > 0.05 and (shape := self._shape(kind, geom)) and len(shape.faces):
                texture = self._texture(geom.matid) if kind != "MESH" else None
                rgba = geom.rgba * (1.0 if texture is None else np.append(texture[::8, ::8].mean(axis=(0, 1)) / 255, 1))
                found.append(Solid(shape, position, rotation, rgba, geom.category == mujoco.mjtCatBit.mjCAT_STATIC))
        return found

    def _shape(self, kind: str, geom: Any) -> Shape | None:
        model, scene, number, (x, y, z) = self._model, self._scene, geom.objid, geom.size.tolist()
        radius = max(x, self._size * _THINNEST)
        match kind:
            case "SPHERE" | "ELLIPSOID":
                return capsule(x, y, z, 0)
            case "CAPSULE":
                return capsule(radius, radius, radius, float(f"{z:.4g}"))
            case "CYLINDER":
                return capsule(x, y, 0, z)
            case "BOX":
                return box(x, y, z)
            case "MESH" | "SDF":
                if (key := (geom.dataid // 2, geom.matid)) not in self._meshes:  # Each is followed by its hull.
                    self._meshes[key] = self._mesh(*key)
                return self._meshes[key]
            case "HFIELD":
                field = model.hfield(geom.dataid)
                rows, columns = np.meshgrid(*(np.linspace(-1, 1, count) for count in field.data.shape), indexing="ij")
                return sheet(np.stack([columns, rows, field.data], axis=-1) * field.size[:3])
            case "SKIN":
                vertices = scene.skinvert.reshape(-1, 3)[scene.skinvertadr[number] :][: scene.skinvertnum[number]]
                faces = model.skin_face[model.skin_faceadr[number] :][: model.skin_facenum[number]]
                return Shape(vertices.astype(float), faces)
            case "FLEX":
                corners = scene.flexface.reshape(-1, 3)[3 * scene.flexfaceadr[number] :][
                    : 3 * scene.flexfaceused[number]
                ]
                return Shape(corners.astype(float), np.arange(len(corners)).reshape(-1, 3))
        return None

    def _mesh(self, number: int, material: int) -> Shape:
        """Each face has the colour of its texture's pixel in its middle."""
        model = self._model
        faces = slice(model.mesh_faceadr[number], model.mesh_faceadr[number] + model.mesh_facenum[number])
        vertices = model.mesh_vert[model.mesh_vertadr[number] :][: model.mesh_vertnum[number]]
        shape = Shape(vertices.astype(float), model.mesh_face[faces])
        if (texture := self._texture(material)) is not None:
            tints = np.tile(texture.mean(axis=(0, 1)), (len(shape.faces), 1))
            if (first := model.mesh_texcoordadr[number]) >= 0:
                places = model.mesh_texcoord[first + model.mesh_facetexcoord[faces]].mean(axis=1) % 1
                tints = texture[*(places[:, ::-1] * (np.array(texture.shape[:2]) - 1)).astype(int).T]
            shape = evolve(shape, tints=tints / 255)
        return shape.coarser(self._size / _DETAIL)

    def _texture(self, material: int) -> Any:
        """(height, width, 3), if the material has one."""
        model = self._model
        if material < 0 or (number := model.mat_texid[material, self._mujoco.mjtTextureRole.mjTEXROLE_RGB]) < 0:
            return None
        shape = model.tex_height[number], model.tex_width[number], model.tex_nchannel[number]
        pixels = model.tex_data[model.tex_adr[number] :][: np.prod(shape)].reshape(shape)
        return pixels[..., :3] if shape[2] >= 3 else pixels[..., [0, 0, 0]]
