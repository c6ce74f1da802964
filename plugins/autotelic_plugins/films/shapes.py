"""Surfaces of triangles, in their own frames."""

from functools import cached_property, lru_cache

import numpy as np
from attrs import field, frozen

from autotelic import Array, Indices

_SIDES = 32
_QUARTER = np.linspace(0, np.pi / 2, 9)


@frozen(eq=False)
class Shape:
    """Seen from outside, the corners of each face go counterclockwise."""

    vertices: Array
    faces: Indices
    normals: Array = field()
    tints: Array = field()
    """(faces, 3) What a texture multiplies the colour by."""

    @normals.default
    def _normals(self) -> Array:
        first, second, third = self.vertices[self.faces].transpose(1, 0, 2)
        normals = np.cross(second - first, third - first)
        return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300))

    @tints.default
    def _tints(self) -> Array:
        return np.ones((len(self.faces), 3))

    @cached_property
    def outermost(self) -> Array:
        """The vertices that lie farthest in 26 directions."""
        return np.asarray(self.vertices[(self.vertices @ (np.indices((3, 3, 3)).reshape(3, -1) - 1)).argmax(axis=0)])

    def coarser(self, cell: float) -> "Shape":
        """Vertices in one cube of this side become one. The remaining faces keep their normals."""
        cubes = ((self.vertices - self.vertices.min(axis=0)) // cell).astype(np.int64)
        _, merged, counts = np.unique(cubes @ [1, 1 << 20, 1 << 40], return_inverse=True, return_counts=True)
        vertices = np.column_stack([np.bincount(merged, axis) for axis in self.vertices.T]) / counts[:, None]
        faces = merged[self.faces]
        kept = (faces != np.roll(faces, 1, axis=1)).all(axis=1)
        return Shape(vertices, faces[kept], self.normals[kept], self.tints[kept])


def sheet(points: Array) -> Shape:
    """Through a grid (rows, columns, 3). It faces up if rows go along y, and columns along x."""
    numbers = np.arange(points.size // 3).reshape(points.shape[:2])
    quads = np.stack([numbers[:-1, :-1], numbers[:-1, 1:], numbers[1:, 1:], numbers[1:, :-1]], axis=-1).reshape(-1, 4)
    return Shape(points.reshape(-1, 3), quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


@lru_cache(1024)
def capsule(x: float, y: float, z: float, half: float) -> Shape:
    """The halves of an ellipsoid with these radii, `half` above and below the middle. With z = 0, a cylinder."""
    radii, heights = np.cos(_QUARTER), half + z * np.sin(_QUARTER)
    if not z:
        radii, heights = radii[[0, -1]], heights[[0, -1]]
    return _turned(np.r_[radii[::-1], radii], np.r_[-heights[::-1], heights], x, y, _SIDES)


@lru_cache(1024)
def box(x: float, y: float, z: float) -> Shape:
    """With these half-sides."""
    return _turned(np.sqrt([0, 2, 2, 0]), np.array([-z, -z, z, z]), x, y, 4)


def _turned(radii: Array, heights: Array, x: float, y: float, sides: int) -> Shape:
    """A profile, turned about the z axis."""
    angles = (np.arange(sides + 1) + 0.5) * 2 * np.pi / sides
    across = np.outer(radii, x * np.cos(angles)), np.outer(radii, y * np.sin(angles))
    return sheet(np.stack([*across, np.outer(heights, np.ones(sides + 1))], axis=-1))
