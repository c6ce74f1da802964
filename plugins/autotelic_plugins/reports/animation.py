"""Draws a film as an animated GIF, with no display and no OpenGL."""

import os
import sys
import time
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from attrs import evolve
from PIL import Image, ImageDraw, ImageFont

from autotelic import Array, Film, InputError, Skill
from autotelic_plugins.points import caption

_SIDE, _FINE, _MAX_FRAMES = 420, 2, 120
_ABOVE = np.array([[1.0, 0, 0], [0, 1, 0], [0, 0, 1]])
_ASKEW = np.array([[0.82, 0.57, 0], [-0.24, 0.35, 0.91], [0.52, -0.74, 0.42]])


def captioned(skill: Skill, goal: Array, context: Array | None = None) -> Film:
    """The film of the attempt that `reach` makes at one goal, with its result."""
    film = skill.film(goal, context)
    return film if film.caption else evolve(film, caption=caption(skill.reach(goal, contexts=context), skill.space))


def write_gif(film: Film, path: Path) -> None:
    """A slanted view beside one from above. The last moving part leaves a trail."""
    count = len(film.frames)
    numbers = [*range(0, count - 1, step := -(-count // _MAX_FRAMES)), count - 1]
    frames = [
        [(_place(start), _place(end), radius, colour) for start, end, radius, colour in film.frames[number]]
        for number in numbers
    ]
    trail = np.array([_place(film.trail[number]) for number in numbers])
    target = None if film.target is None else _place(film.target)
    points = np.array(
        [
            *(end for frame in frames for stroke in frame for end in stroke[:2]),
            *trail,
            trail[0] if target is None else target,
        ]
    )
    half = np.abs(points[:, :2]).max() * 1.1 or 1.0
    floor = np.array([[-half, -half, 0], [half, -half, 0], [half, half, 0], [-half, half, 0]])
    shade = _colour(film.floor)
    images = []
    for number, frame in enumerate(frames):
        image = Image.new("RGB", (2 * _SIDE, _SIDE + 30), "white")
        for place, view in enumerate((_ASKEW, _ABOVE)):
            canvas = _Canvas(view, np.vstack([points, floor]))
            canvas.floor(floor, shade)
            if target is not None:
                canvas.ring(target)
            canvas.line(trail[: number + 1], 1, (213, 94, 0))
            for start, end, radius, rgba in sorted(frame, key=lambda stroke: (stroke[0] + stroke[1]) @ view[2]):
                canvas.capsule(start, end, radius, _colour(rgba))
            image.paste(canvas.image.reduce(_FINE), (place * _SIDE, 0))
        seconds = numbers[number] * film.interval
        ImageDraw.Draw(image).text(
            (10, _SIDE + 5), f"{seconds:.2f} s    {film.caption}", "black", ImageFont.load_default(15)
        )
        images.append(image)
    pause = int(np.clip(1000 * 2 * step * film.interval, 40, 150))
    images[0].save(
        path, "GIF", save_all=True, append_images=images[1:], duration=[pause] * (len(images) - 1) + [1500], loop=0
    )


def play(film: Film) -> None:
    """Loop the film in MuJoCo's viewer until its window is closed."""
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError("--viewer needs a display, and there is none. Leave it out to get a GIF.")
    if not film.mujoco:
        raise InputError("This body is no MuJoCo model, so its viewer cannot play it. Leave --viewer out to get a GIF.")
    import mujoco
    from mujoco.viewer import launch_passive

    model, poses = film.mujoco
    data = mujoco.MjData(model)
    try:
        window = launch_passive(model, data)
    except RuntimeError as error:
        raise InputError(f"MuJoCo's viewer did not start: {error}") from None
    with window:
        frame = 0
        while window.is_running():
            with window.lock():
                data.qpos = poses[frame]
                mujoco.mj_forward(model, data)
            window.sync()
            frame = (frame + 1) % len(poses)
            time.sleep(film.interval if frame else 1)


class _Canvas:
    """A parallel projection that just holds some points. It is drawn large and then reduced, to smooth the edges."""

    def __init__(self, view: Array, points: Array) -> None:
        flat = points @ view[:2].T
        self._view, self._centre = view, (flat.min(axis=0) + flat.max(axis=0)) / 2
        self._scale = 0.94 * _SIDE * _FINE / np.ptp(flat, axis=0).max()
        self.image = Image.new("RGB", (_SIDE * _FINE,) * 2, "white")
        self._pen = ImageDraw.Draw(self.image)

    def floor(self, corners: Array, colour: tuple[int, ...]) -> None:
        self._pen.polygon(self._pixels(corners), colour)
        for share, (a, b, c, d) in product(np.linspace(0, 1, 9)[1:-1], (corners, np.roll(corners, 1, axis=0))):
            self.line(np.array([a + share * (b - a), d + share * (c - d)]), 0.5, (255, 255, 255))

    def ring(self, point: Array) -> None:
        self._pen.circle(self._pixels(point[None])[0], 9 * _FINE, outline=(0, 130, 90), width=2 * _FINE)

    def line(self, points: Array, width: float, colour: tuple[int, ...]) -> None:
        self._pen.line(self._pixels(points), colour, round(width * _FINE))

    def capsule(self, start: Array, end: Array, radius: float, colour: tuple[int, ...]) -> None:
        ends, size = self._pixels(np.array([start, end])), max(radius * self._scale, 0.6 * _FINE)
        self._pen.line(ends, colour, round(2 * size))
        for point in ends:
            self._pen.circle(point, size, colour)

    def _pixels(self, points: Array) -> list[tuple[float, float]]:
        flat = (points @ self._view[:2].T - self._centre) * self._scale * [1, -1] + _SIDE * _FINE / 2
        return [(x, y) for x, y in flat.tolist()]


def _place(point: Array) -> Array:
    """(x, y) lies on the floor."""
    return np.append(point, [0, 0])[:3]


def _colour(rgba: Sequence[float]) -> tuple[int, ...]:
    return tuple(int(255 * value) for value in rgba[:3])
