"""A film as an animated GIF, or in MuJoCo's viewer."""

import sys
import time
from pathlib import Path

import numpy as np
from attrs import evolve
from PIL import Image, ImageDraw, ImageFont

from autotelic import Array, Film, InputError, Skill, tracked
from autotelic_plugins.display import has_display
from autotelic_plugins.films.cameras import Camera, views_and_contents
from autotelic_plugins.films.solids import in_space, solids_of
from autotelic_plugins.points import caption

_ONE_VIEW, _TWO_VIEWS, _CAPTION = 600, 420, 30
"""Pixels."""
_MAX_FRAMES = 120


def captioned(skill: Skill, goal: Array, context: Array | None = None) -> Film:
    """The film of the attempt that `reach` makes at one goal, with its result."""
    film = skill.film(goal, context)
    return film if film.caption else evolve(film, caption=caption(skill.reach(goal, contexts=context), skill.space))


def write_gif(film: Film, path: Path) -> None:
    """A slanted view beside one from above or, of a planar body, one large view."""
    count = len(film.frames)
    numbers = [*range(0, count - 1, step := -(-count // _MAX_FRAMES)), count - 1]
    frames, floor = solids_of(film, numbers)
    trail = np.array([in_space(point) for point in film.trail])
    target = None if film.target is None else in_space(film.target)
    views, points = views_and_contents(frames, np.vstack([trail, trail[0] if target is None else target]))
    side, floor = _ONE_VIEW if len(views) == 1 else _TWO_VIEWS, points[:, 2].min() if floor is None else floor
    fixed = [solid for solid in frames[0] if solid.fixed]
    cameras = [Camera(view, points, side, floor, np.array(film.floor[:3]), fixed) for view in views]
    images = []
    for number, frame in zip(tracked(numbers, "drawing"), frames, strict=True):
        image = Image.new("RGB", (len(views) * side, side + _CAPTION), "white")
        moving = [solid for solid in frame if not solid.fixed]
        for place, camera in enumerate(cameras):
            image.paste(camera.picture(moving, trail[: number + 1], target), (place * side, 0))
        text = f"{number * film.interval:.2f} s    {film.caption}"
        letters = min(15, 1.9 * image.width / len(text))
        ImageDraw.Draw(image).text((10, side + 5), text, "black", ImageFont.load_default(letters))
        images.append(image)
    palette = images[-1].quantize(method=Image.Quantize.MAXCOVERAGE)  # One for all, so that nothing flickers.
    images = [image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images]
    pause = int(np.clip(1000 * 2 * step * film.interval, 40, 150))
    images[0].save(
        path, "GIF", save_all=True, append_images=images[1:], duration=[pause] * (len(images) - 1) + [1500], loop=0
    )


def play(film: Film) -> None:
    """Loop the film in MuJoCo's viewer until its window is closed."""
    if not has_display():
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
        advice = " On macOS, start it as: mjpython -m autotelic show …" * (sys.platform == "darwin")
        raise InputError(f"MuJoCo's viewer did not start: {error}{advice}") from None
    with window:
        frame = 0
        while window.is_running():
            with window.lock():
                data.qpos = poses[frame]
                mujoco.mj_forward(model, data)
            window.sync()
            frame = (frame + 1) % len(poses)
            time.sleep(film.interval if frame else 1)
