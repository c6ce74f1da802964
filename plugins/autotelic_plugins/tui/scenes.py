"""Turns a run, or one movement, into what the map shows."""

import numpy as np

from autotelic import Array, Boxes, Errors, Film, Outlines, Points
from autotelic.api.errors import printable
from autotelic_plugins.tui.chart import Scene, around, dotted, flat
from autotelic_plugins.tui.follower import Picture

_GOALS, _REGIONS, _FRAMES = 15, 300, 25
_OUTLINE_DOTS = 50_000
"""The most points that trace the outlines of one layer, so that a key is still answered at once."""


def scene_of(picture: Picture) -> tuple[Scene, str]:
    """The scene and its key: the outcomes, if the map is of their space, and whatever components recorded in it."""
    plane, space = picture.plane, picture.space
    clouds, signs, key, framed = [np.empty((0, 2))], [], [], []
    if plane == space.name:
        outcomes, shown = flat(picture.outcomes[:, space.columns]), flat(picture.shown[:, space.columns])
        goals = np.unique(flat(picture.goals[-5 * _GOALS :, : space.dimensions]), axis=0)[:_GOALS]
        clouds, signs = [outcomes], [("D", "bold green", shown[-_GOALS * 2 :]), ("x", "bold yellow", goals)]
        framed = [shown, flat(space.rest[None]), *(flat(test.goals) for test in picture.recorded(Errors, plane))]
        key = ["⠂ outcome x goal D demo"]
    layers: list[Outlines | Points] = [*picture.recorded(Outlines, plane), *picture.recorded(Points, plane)]
    for layer in layers:
        points, sign = (
            flat(layer.points) if isinstance(layer, Points) else _traced(layer.points),
            printable(layer.sign)[:1],
        )
        if sign:
            signs.append((sign, "bold cyan" if isinstance(layer, Points) else "dim", points))
        (framed if sign else clouds).append(points)
        offers = isinstance(layer, Points) and layer.goals is not None
        key.append(f"{sign or '⠂'} {layer.label}" + f" ({len(layer.points)})" * offers)
    regions = [region for tree in picture.recorded(Boxes, plane) for region in _shaded(tree)]
    scene = Scene(around(*clouds, *framed), np.vstack(clouds), signs, regions)
    return scene, " ".join([*key, *["░ interest"] * bool(regions)])


def _traced(lines: Array) -> Array:
    corners = flat(lines.reshape(-1, lines.shape[-1])) if np.isfinite(lines).all() else np.empty((0, 2))
    corners = corners.reshape(-1, lines.shape[1], 2)
    segments = np.stack([corners[:, :-1], corners[:, 1:]], axis=2).reshape(-1, 2, 2)
    return dotted(segments, int(np.clip(_OUTLINE_DOTS // max(len(segments), 1), 2, 100)))


def _shaded(tree: Boxes) -> list[tuple[Array, Array, float]]:
    if not tree.interest.any():
        return []
    keenest = tree.interest.argsort()[-_REGIONS:]
    low, high = (
        np.column_stack([side[keenest], np.full(len(keenest), edge)])[:, :2]
        for side, edge in ((tree.low, -1), (tree.high, 1))
    )
    return list(zip(low, high, tree.interest[keenest] / tree.interest.max(), strict=True))


def frames_of(film: Film | None, goal: Array | None, outcome: Array) -> list[Scene]:
    """The movement from above: the body as dots, its trail as o, the goal as X, and at last the outcome as @."""
    target = [] if goal is None else [("X", "bold yellow", flat(goal[None]))]
    landing = ("@", "bold red", flat(outcome[None]))
    if film is None:
        return [Scene(signs=[*target, landing])]
    trail = film.trail[:, :2]
    frames = []
    for number in np.unique(np.linspace(0, len(trail) - 1, _FRAMES).astype(int)):
        lines = np.array([[start[:2], end[:2]] for start, end, *_ in film.frames[number]]).reshape(-1, 2, 2)
        signs = [
            ("·", "cyan", trail[: number + 1]),
            *target,
            landing if number == len(trail) - 1 else ("o", "bold", trail[[number]]),
        ]
        frames.append(Scene(dots=dotted(lines), signs=signs))
    return frames
