"""Turns a run, or one movement, into what the map shows."""

import numpy as np

from autotelic import Array, Box
from autotelic_plugins.bodies.film import Film
from autotelic_plugins.reports.strokes import strokes, tracked
from autotelic_plugins.tui.chart import Scene, around, dotted, flat
from autotelic_plugins.tui.follower import Picture

_GOALS, _REGIONS, _FRAMES = 15, 300, 25


def scene_of(picture: Picture) -> tuple[Scene, str]:
    """The scene and its key."""
    arrays = picture.arrays
    if "room" in arrays:
        return _room(arrays), "# wall ☼ light x goal ⠂ replay"
    columns = arrays["columns"].astype(int) if "columns" in arrays else np.arange(picture.outcomes.shape[1])
    outcomes, shown = flat(picture.outcomes[:, columns]), flat(picture.shown[:, columns])
    goals = np.unique(flat(picture.goals[-5 * _GOALS :, : len(columns)]), axis=0)[:_GOALS]
    regions = []
    if (interests := arrays.get("region_interest")) is not None and interests.any():
        keenest = interests.argsort()[-_REGIONS:]
        low, high = (
            np.column_stack([arrays[side][keenest], np.full(len(keenest), edge)])[:, :2]
            for side, edge in (("region_low", -1), ("region_high", 1))
        )
        regions = list(zip(low, high, interests[keenest] / interests.max(), strict=True))
    bounds = around(
        outcomes, shown, flat(arrays.get("goals", outcomes)), flat(np.array([picture.facts["rest"]])[:, columns])
    )
    scene = Scene(bounds, outcomes, [("D", "bold green", shown[-_GOALS * 2 :]), ("x", "bold yellow", goals)], regions)
    return scene, "⠂ outcome x goal D demo ░ interest"


def _room(arrays: dict[str, Array]) -> Scene:
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) / 2
    outlines = [box[:2] + corners * box[2:] for box in [np.r_[0, 0, arrays["room"]], *arrays["obstacles"]]]
    walls = dotted(np.vstack([np.stack([outline[:-1], outline[1:]], axis=1) for outline in outlines]), 100)
    paths = arrays.get("replay_places", np.empty((0, 1, 2)))[..., :2]
    signs = [("#", "dim", walls), ("x", "bold yellow", paths[:, -1]), ("☼", "bold", arrays["light"][None])]
    return Scene(Box(-arrays["room"] / 2, arrays["room"] / 2), paths.reshape(-1, 2), signs)


def frames_of(film: Film | None, goal: Array | None, outcome: Array) -> list[Scene]:
    """The movement from above: the body as dots, its trail as o, the goal as X, and at last the outcome as @."""
    target = [] if goal is None else [("X", "bold yellow", flat(goal[None]))]
    landing = ("@", "bold red", flat(outcome[None]))
    if film is None:
        return [Scene(signs=[*target, landing])]
    trail = np.array([tracked(film.model, pose)[:2] for pose in film.poses])
    frames = []
    for number in np.unique(np.linspace(0, len(trail) - 1, _FRAMES).astype(int)):
        lines = np.array([[start[:2], end[:2]] for start, end, *_ in strokes(film.model, film.poses[number])]).reshape(
            -1, 2, 2
        )
        signs = [
            ("·", "cyan", trail[: number + 1]),
            *target,
            landing if number == len(trail) - 1 else ("o", "bold", trail[[number]]),
        ]
        frames.append(Scene(dots=dotted(lines), signs=signs))
    return frames
