"""Views of a film in parallel projection: what they hold, and how it is lit."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from autotelic import Array, Indices
from autotelic_plugins.films import raster
from autotelic_plugins.films.shapes import sheet
from autotelic_plugins.films.solids import Solid

_FINE = 2
"""Pictures are drawn this much larger and then reduced, to smooth the edges."""
_LIGHT = np.array([-0.35, 0.5, 0.79])
"""Toward the lamp, as the viewer sees it."""
_TILES = 8


def _view(azimuth: float, elevation: float) -> Array:
    """Its rows point right, up and toward the viewer. At 0 and 0 degrees, it looks along +y."""
    turn, tilt = np.radians([azimuth, elevation])
    right, back = np.array([np.cos(turn), np.sin(turn), 0]), np.array([np.sin(turn), -np.cos(turn), 0])
    toward = np.cos(tilt) * back + [0, 0, np.sin(tilt)]
    return np.array([right, np.cross(toward, right), toward])


_ALONG = {2: _view(0, 90), 1: _view(0, 8), 0: _view(90, 8)}
"""The view along each axis. From the side it is tilted a little, to show the floor."""


def views_and_contents(frames: Sequence[Sequence[Solid]], marks: Array) -> tuple[list[Array], Array]:
    """One view of a body that keeps to a plane, and two of any other. And the points that they must hold."""
    moving = np.vstack([marks, *(s.placed(s.shape.outermost) for frame in frames for s in frame if not s.fixed)])
    fixed = np.vstack([marks, *(solid.placed(solid.shape.outermost) for solid in frames[0] if solid.fixed)])
    low, high, size = moving.min(axis=0), moving.max(axis=0), np.ptp(moving, axis=0).max()
    shifts = [a.position - b.position for frame in frames for a, b in zip(frame, frames[0], strict=False)]
    shift = np.abs(np.vstack([np.zeros(3), *shifts])).max(axis=0)
    for axis, view in _ALONG.items():
        room = 10 * size if axis == 2 else size / 2  # From above, the walls around a small robot belong to the picture.
        points = np.vstack([moving, fixed.clip(low - room, high + room)])
        if shift[axis] <= 0.02 * shift.max() and (high - low)[axis] < 0.3 * np.ptp(points, axis=0).max():
            return [view], points
    return [_view(35, 25), _ALONG[2]], np.vstack([moving, fixed.clip(low - size / 6, high + size / 6)])


class Camera:
    """It just holds `points`, above a floor of some height and colour. What is `fixed` is drawn once."""

    def __init__(
        self, view: Array, points: Array, side: int, floor: float, colour: Array, fixed: Sequence[Solid]
    ) -> None:
        middle, half = (points.min(axis=0) + points.max(axis=0)) / 2, 0.53 * np.ptp(points[:, :2], axis=0).max()
        steps = np.linspace(-half, half, _TILES + 1)
        ground = sheet(
            np.stack([*np.meshgrid(middle[0] + steps, middle[1] + steps), np.full((_TILES + 1,) * 2, floor)], -1)
        )
        ground.tints[:] -= 0.04 * (np.indices((_TILES, _TILES)).sum(axis=0) % 2).repeat(2)[:, None]
        seen = np.vstack([points, np.column_stack([points[:, :2], np.full(len(points), floor)])]) @ view.T
        self._view, self._centre, self._floor = view, (seen.min(axis=0) + seen.max(axis=0)) / 2, floor
        self._side, self._shade = side * _FINE, 0.8 * colour
        self._scale = 0.92 * self._side / (np.ptp(seen[:, :2], axis=0).max() or 1)
        self._backdrop = raster.blank(self._side, self._side)
        corners = self._pixels(ground.vertices)[ground.faces] - [0, 0, 2]
        raster.paint(self._backdrop, corners, colour * ground.tints, np.zeros(len(corners), bool))
        self._paint(self._backdrop, fixed, shadows=False)

    def picture(self, solids: Sequence[Solid], trail: Array, target: Array | None) -> Image.Image:
        buffer = self._backdrop.copy()
        self._paint(buffer, solids, shadows=0.3 < self._view[2, 2] < 0.99)
        image = Image.fromarray(raster.colours_of(buffer))
        pen = ImageDraw.Draw(image)
        pen.line(self._pixels(trail)[:, :2].ravel().tolist(), (213, 94, 0), round(1.5 * _FINE), "curve")
        if target is not None:
            pen.circle(self._pixels(target)[:2].tolist(), 9 * _FINE, outline=(0, 130, 90), width=2 * _FINE)
        return image.reduce(_FINE)

    def _paint(self, buffer: Indices, solids: Sequence[Solid], shadows: bool) -> None:
        if not solids:
            return
        firsts = np.cumsum([0, *(len(solid.shape.vertices) for solid in solids)])
        vertices = np.vstack([solid.placed(solid.shape.vertices) for solid in solids])
        faces = np.vstack([solid.shape.faces + first for solid, first in zip(solids, firsts, strict=False)])
        colours = np.vstack([self._lit(solid) for solid in solids])
        veiled = np.repeat([solid.rgba[3] < 0.7 for solid in solids], [len(solid.shape.faces) for solid in solids])
        raster.paint(buffer, self._pixels(vertices)[faces], colours, veiled)
        if shadows:
            vertices[:, 2] = self._floor
            raster.paint(buffer, self._pixels(vertices)[faces], np.tile(self._shade, (len(faces), 1)), veiled)

    def _lit(self, solid: Solid) -> Array:
        """Lambert's law, with some light from all around and a sheen by which black parts show their form."""
        light = (solid.shape.normals @ (_LIGHT @ self._view @ solid.rotation)).clip(0)[:, None]
        return np.asarray(solid.rgba[:3] * solid.shape.tints * (0.4 + 0.5 * light) + 0.16 * light**4)

    def _pixels(self, points: Array) -> Array:
        middle = [self._side / 2, self._side / 2, 0]
        return np.asarray((points @ self._view.T - self._centre) * self._scale * [1, -1, 1] + middle)
