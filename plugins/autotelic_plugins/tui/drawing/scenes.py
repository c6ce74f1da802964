"""Turns a run, or one movement, into what a map shows."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from attrs import evolve, frozen

from autotelic import Array, Box, Boxes, Errors, Film, Outlines, Points, Space
from autotelic.api.errors import printable
from autotelic_plugins.films.solids import in_space
from autotelic_plugins.points import views_of
from autotelic_plugins.studies.stored import shown_spaces
from autotelic_plugins.tui.drawing.canvas import Layer, Scene, around, flat, traced
from autotelic_plugins.tui.follower import Picture

_GOALS, _REGIONS, _FRAMES = 15, 300, 20
_DOTS = 400
"""Of the outcomes, behind a movement."""


@frozen
class View:
    """One or two axes of an outcome space or, without a `space`, a plane such as a room."""

    plane: str
    axes: tuple[int, ...] = (0, 1)
    space: Space | None = None

    @property
    def title(self) -> str:
        labels = [self.space.labels[axis] for axis in self.axes] if self.space else ["x", "y"]
        arrows = (f"{arrow} {label.removeprefix(f'{self.plane}_')}" for arrow, label in zip("→↑", labels, strict=False))
        return "  ".join([self.plane, *arrows])


def views_in(picture: Picture) -> list[View]:
    """First a plane that the body has outlined, such as its room."""
    outlined = [found.space for found in picture.snapshots.get("body", {}).values() if isinstance(found, Outlines)]
    names = shown_spaces(picture.facts, picture.metrics)
    spaces = {name: picture.spaces[name] for name in names}
    views = [
        View(name, axes, space)
        for name, space in spaces.items()
        for axes in views_of(space, picture.outcomes[:, space.columns])
    ]
    return [*(View(name) for name in dict.fromkeys(outlined) if name not in picture.spaces), *views]


def scene_of(picture: Picture, view: View) -> tuple[Scene, str]:
    """The scene and its key: the outcomes, if the view is of a space, and whatever components recorded there."""
    layers, framed, key, alike = list[Layer](), list[Array](), list[str](), True
    if space := view.space:
        outcomes, shown = (flat(rows[:, space.columns], view.axes) for rows in (picture.outcomes, picture.shown))
        own = [name in (None, view.plane) for name in picture.goal_spaces[-5 * _GOALS :]]
        goals = np.unique(flat(picture.goals[-5 * _GOALS :][own], view.axes), axis=0)[:_GOALS]
        layers = [Layer(outcomes), Layer(shown[-2 * _GOALS :], "D", "bold green"), Layer(goals, "x", "bold yellow")]
        tested = [test.goals for test in picture.recorded(Errors, view.plane)]
        framed = [outcomes, shown, *(flat(points, view.axes) for points in (space.rest[None], *tested))]
        key = ["⠂ outcome", *["x goal"] * bool(len(goals)), *["D demo"] * bool(len(shown))]
        alike = len(view.axes) == 2 and len({space.units[axis] for axis in view.axes}) == 1
    for lines in picture.recorded(Outlines, view.plane):
        if (
            len(corners := flat(lines.points.reshape(-1, lines.points.shape[-1]), view.axes))
            == lines.points[..., 0].size
        ):
            framed.append(corners)
            layers.append(Layer(traced(corners.reshape(*lines.points.shape[:2], 2)), printable(lines.sign)[:1], "dim"))
            key.append(f"{layers[-1].sign or '⠂'} {lines.label}")
    for marks in picture.recorded(Points, view.plane):
        layers.append(Layer(flat(marks.points, view.axes), printable(marks.sign)[:1], "bold cyan"))
        framed.append(layers[-1].points)
        key.append(f"{layers[-1].sign or '⠂'} {marks.label}" + f" ({len(marks.points)})" * (marks.goals is not None))
    regions = [region for tree in picture.recorded(Boxes, view.plane) for region in _shaded(tree, view.axes)]
    bounds = around(*framed)
    scene = Scene(bounds, layers, regions, to_scale=alike and bounds.span.max() < 4 * bounds.span.min())
    return scene, " ".join([*key, *["░ interest"] * bool(regions)])


def _shaded(tree: Boxes, axes: Sequence[int]) -> list[tuple[Array, Array, float]]:
    if not tree.interest.any() or max(axes) >= tree.low.shape[1]:
        return []
    keenest = tree.interest.argsort()[-_REGIONS:]
    low, high = (
        np.column_stack([side[keenest][:, axes], np.full(len(keenest), edge)])[:, :2]
        for side, edge in ((tree.low, -1), (tree.high, 1))
    )
    return list(zip(low, high, tree.interest[keenest] / tree.interest.max(), strict=True))


@frozen(eq=False)
class Attempt:
    """The frames of a movement on a map, and those of a second view of the body with its title, if there is one."""

    on_map: list[Scene]
    aside: list[Scene]
    title: str = ""


def attempt_in(scene: Scene, view: View, film: Film | None, goal: Array | None, outcome: Array) -> Attempt:
    """The goal is X and the outcome @. The body is drawn over the map's dots if the map is of places."""
    marks = [np.empty((0, 2)) if point is None else flat(point[None], view.axes) for point in (goal, outcome)]
    dots = [
        Layer(layer.points[:: len(layer.points) // _DOTS + 1], style="dim") for layer in scene.layers if not layer.style
    ]
    dots += [layer for layer in scene.layers if layer.style == "dim"]  # Outlines, such as walls.
    backdrop = evolve(scene, layers=dots, regions=(), bounds=_holding(scene.bounds, *marks))
    ending = [Layer(marks[0], "X", "bold yellow"), Layer(marks[1], "@", "bold red")]
    still = [evolve(backdrop, layers=[*dots, *ending])]
    if film is None:
        return Attempt(still, [])
    axes = _world_axes(view, film, outcome)
    ends = np.array(
        [in_space(end) for frame in film.frames[:: len(film.frames) // 5 + 1] for s in frame for end in s[:2]]
    )
    extent = np.ptp(np.vstack([ends.reshape(-1, 3), *map(in_space, film.trail)]), axis=0)
    on_map = _frames(film, axes, backdrop, ending) if axes else still
    upright = film.trail.shape[1] == 3 and max(extent[2], 5 * np.ptp(film.trail[:, 2])) > extent.max() / 4
    other = (int(extent[1] > 2 * extent[0]), 2) if upright and 2 not in axes else (0, 1)
    if other == axes:
        return Attempt(on_map, [])
    target = flat(np.empty((0, 3)) if film.target is None or goal is None else in_space(film.target)[None], other)
    last = flat(in_space(film.trail[-1])[None], other)
    ending = [Layer(target, "X", "bold yellow"), Layer(last[: len(marks[1])], "@", "bold red")]
    title = f"from {'the side' if 2 in other else 'above'}  → {'xyz'[other[0]]}  ↑ {'xyz'[other[1]]}"
    return Attempt(on_map, _frames(film, other, None, ending), title)


def _world_axes(view: View, film: Film, outcome: Array) -> tuple[int, ...]:
    """Those that the map's two are, if the film's trail ends where the outcome lies on them."""
    named = tuple("xyz".find(view.space.axes[axis][-1]) for axis in view.axes) if view.space else (0, 1)
    if len(named) < 2 or min(named) < 0 or film.target is None:
        return ()
    gap = np.nan_to_num(in_space(film.trail[-1])[[*named]] - outcome[[*view.axes]])
    return named if np.abs(gap).max() <= 0.25 * np.ptp([*map(in_space, film.trail), in_space(film.target)]) else ()


def _frames(film: Film, axes: Sequence[int], backdrop: Scene | None, ending: Sequence[Layer]) -> list[Scene]:
    numbers = np.unique(np.linspace(0, len(film.trail) - 1, _FRAMES).astype(int))
    trail = np.array([*map(in_space, film.trail)])[:, axes]
    bodies = [
        np.reshape([[in_space(end) for end in stroke[:2]] for stroke in film.frames[number]], (-1, 2, 3))[..., axes]
        for number in numbers
    ]
    clouds = [trail, *(layer.points for layer in ending), *(body.reshape(-1, 2) for body in bodies)]
    scene = evolve(backdrop, bounds=_holding(backdrop.bounds, *clouds)) if backdrop else Scene(around(*clouds))
    frames = []
    for number, body in zip(numbers, bodies, strict=True):
        moving = [
            Layer(traced(trail[None, : number + 1]), style="#E69F00", solid=True),
            Layer(traced(body, 4000), style="bold cyan", solid=True),
        ]
        last = ending[1] if number == numbers[-1] else Layer(trail[[number]], "o", "bold red")
        frames.append(evolve(scene, layers=[*chain(scene.layers, moving), ending[0], last], to_scale=True))
    return frames


def _holding(bounds: Box, *clouds: Array) -> Box:
    points = np.vstack([bounds.low, bounds.high, *clouds])
    return Box(points.min(axis=0), points.max(axis=0))
