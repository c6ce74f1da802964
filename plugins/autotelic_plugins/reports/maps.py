"""Figures over the outcome space."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.colors import LogNorm, Normalize

from autotelic import Array, Boxes, Errors, Run
from autotelic_plugins.reports.figures import (
    COLOURS,
    MARKERS,
    MAX_PANELS,
    Condition,
    ReportFigure,
    by_seeds,
    extent,
    label_plane,
    legend,
    panels,
    plain_logarithms,
)
from autotelic_plugins.studies.curves import spans_decades
from autotelic_plugins.studies.same_test import common_test
from autotelic_plugins.studies.stored import main_test, metric_title

_BINS = 30
_MEAN = ", as a mean over seeds"


View = tuple[str, tuple[int, ...]]


def _practised(run: Run, views: Sequence[View]) -> dict[View, Array]:
    trials, spaces = run.history().practised, run.spaces()
    found = {(name, axes): spaces[name].of(trials)[:, axes] for name, axes in views}
    return {view: points[~np.isnan(points[:, 0])] for view, points in found.items()}


def explored(conditions: Sequence[Condition]) -> Iterator[ReportFigure]:
    """Each run is read twice, for the extent and for the counts, so that only one is in memory at a time."""
    conditions = conditions[: MAX_PANELS // max(len(condition.views) for condition in conditions)]
    corners: dict[View, list[Array]] = {}
    for condition in conditions:
        for view, points in (item for run in condition.runs for item in _practised(run, condition.views).items()):
            if len(points):
                corners.setdefault(view, []).append(extent(points).T)
    grids = {
        view: [np.linspace(low, high, _BINS + 1) for low, high in extent(np.vstack(own))]
        for view, own in corners.items()
    }
    histograms = []
    for condition in conditions:
        totals: dict[View, Array] = {}
        for view, points in (item for run in condition.runs for item in _practised(run, condition.views).items()):
            if len(points):
                totals[view] = totals.get(view, 0) + np.histogramdd(points, grids[view])[0] / len(condition.runs)
        histograms += [(condition, view, counts) for view, counts in totals.items() if np.count_nonzero(counts) > 1]
    if not histograms:
        return
    figure, grid = panels(len(histograms))
    scale = LogNorm(1 / max(len(c.runs) for c in conditions), max(2, *(counts.max() for *_, counts in histograms)))
    rows: list[list[object]] = []
    mesh = None
    for axes, (condition, (space, plane), counts) in zip(grid, histograms, strict=True):
        numbers = np.arange(len(condition.facts["rest"]))[condition.spaces[space].columns]
        edges, columns = grids[space, plane], " ".join(str(numbers[axis]) for axis in plane)
        if len(plane) == 1:
            axes.stairs(counts, edges[0], fill=True, color=condition.colour)
        else:
            # An image, since in a PDF each rasterised mesh would keep a buffer as large as the whole figure.
            mesh = axes.pcolorfast(edges[0][[0, -1]], edges[1][[0, -1]], np.ma.masked_equal(counts.T, 0), norm=scale)
        axes.set_title(condition.label)
        label_plane(axes, condition.axes_of(space, plane), "trials per run")
        for cell in np.argwhere(counts):
            centre = [(side[i] + side[i + 1]) / 2 for side, i in zip(edges, cell, strict=True)]
            rows.append([condition.name, columns, *[*centre, ""][:2], counts[tuple(cell)]])
    if mesh:
        plain_logarithms(figure.colorbar(mesh, ax=grid, label="trials per run", shrink=0.8).ax.yaxis)
    caption = f"The histogram of explored outcomes{by_seeds(conditions, _MEAN)}."
    yield ReportFigure("explored", caption, figure, ["condition", "outcome columns", "x", "y", "trials"], rows)


def error_maps(conditions: Sequence[Condition]) -> Iterator[ReportFigure]:
    tested = [
        condition
        for condition in conditions
        if main_test(condition.snapshots) and common_test(condition.runs) is not None
    ][:MAX_PANELS]
    if not tested:
        return
    tests = [[test for run in condition.runs if (test := main_test(run.snapshots()))] for condition in tested]
    errors = [np.mean([test.errors for test in own], axis=0) for own in tests]
    figure, grid = panels(len(tested))
    titles = [metric_title("error", condition.runs[0]) for condition in tested]
    for title in dict.fromkeys(titles):  # Each unit has a scale of its own.
        own = [number for number, other in enumerate(titles) if other == title]
        ends = np.percentile(np.concatenate([errors[number] for number in own]), [10, 98])
        scale = LogNorm(ends[0], ends[1], clip=True) if (log := spans_decades(ends)) else Normalize(0, ends[1] or 1)
        for number in own:
            dots = _draw_errors(grid[number], tested[number], tests[number][0], errors[number], scale, title)
        beside = grid if len(own) == len(grid) else grid[own[-1]]
        bar = figure.colorbar(dots, ax=beside, label=title, shrink=0.8, extend="both" if log else "max")
        if log:
            plain_logarithms(bar.ax.yaxis)
    rows = [
        [condition.name, value, *goal]
        for condition, (test, *_), error in zip(tested, tests, errors, strict=True)
        for value, goal in zip(error, test.goals.tolist(), strict=True)
    ]
    header = ["condition", "error", *(f"goal_{i}" for i in range(max(map(len, rows)) - 2))]
    caption = f"The last error at each test goal{by_seeds(tested, _MEAN)}."
    yield ReportFigure("error-map", caption, figure, header, rows)


def _draw_errors(
    axes: Axes, condition: Condition, test: Errors, errors: Array, scale: Normalize, title: str
) -> PathCollection:
    plane = [axis for axis in condition.views_of(test.space)[0] if axis < test.goals.shape[1]]
    across, upright, *_ = *test.goals[:, plane].T, errors
    axes.set_title(condition.label)
    label_plane(axes, condition.axes_of(test.space, plane), title)
    return axes.scatter(
        across, upright, c=errors, s=22, cmap="magma_r", norm=scale, edgecolors="#999999", linewidths=0.3
    )


def regions(conditions: Sequence[Condition]) -> Iterator[ReportFigure]:
    trees = [(condition, boxes) for condition in conditions for boxes in condition.recorded(Boxes)][:MAX_PANELS]
    if not trees:
        return
    figure, grid = panels(len(trees))
    scale = Normalize(0, max(tree.interest.max(initial=0) for _, tree in trees) or 1)
    rows: list[list[object]] = []
    for axes, (condition, tree) in zip(grid, trees, strict=True):
        order = tree.interest.argsort()  # Where regions overlap in this view, the keenest is on top.
        low, high, interest = tree.low[order], tree.high[order], tree.interest[order]
        rows += [
            [condition.name, value, *corners]
            for value, corners in zip(
                interest, np.stack([low, high], axis=2).reshape(len(low), -1).tolist(), strict=True
            )
        ]
        plane = [axis for axis in condition.views_of(tree.space)[0] if axis < low.shape[1]]
        history, flat, low, high = condition.runs[0].history(), len(plane) == 1, low[:, plane], high[:, plane]
        aimed = np.flatnonzero(
            ~np.isnan(history.goals[:, 0])
            & np.array([space in (None, tree.space) for space in history.goal_spaces], bool)
        )
        aimed = aimed[:: len(aimed) // 5000 + 1]
        end = max(condition.facts["actions"], 1)
        bottom, top = (np.zeros(len(low)), np.full(len(low), end)) if flat else (low[:, 1], high[:, 1])
        boxes = np.array([[low[:, 0], bottom], [high[:, 0], bottom], [high[:, 0], top], [low[:, 0], top]]).transpose(
            2, 0, 1
        )
        shapes = PolyCollection(
            list(boxes), array=interest, cmap="YlOrBr", norm=scale, edgecolors="#555555", linewidths=0.4
        )
        axes.add_collection(shapes)
        axes.scatter(
            history.goals[aimed, plane[0]],
            history.times[aimed] if flat else history.goals[aimed, plane[1]],
            s=1.5,
            c="black",
            linewidths=0,
        )
        axes.set_title(condition.label)
        label_plane(axes, condition.axes_of(tree.space, plane), "actions")
    figure.colorbar(shapes, ax=grid, label="interest", shrink=0.8)
    header = [
        "condition",
        "interest",
        *(f"{side}_{i}" for i in range(max(map(len, rows)) // 2 - 1) for side in ("low", "high")),
    ]
    caption = (
        f"The regions{by_seeds(conditions, ' of the first seed')} with their last interest, and the goals as dots."
    )
    yield ReportFigure("regions", caption, figure, header, rows)


def _asked(condition: Condition) -> list[tuple[Any, ...]]:
    """Each request's teacher and time, whether it was declined, and its place on the condition's first map."""
    name, plane = condition.views[0]
    space, whole = condition.spaces[name], len(condition.facts["rest"])
    # A strategy may ask with a whole outcome, or with a goal in the space.
    columns = {space.dimensions: [*plane], whole: np.arange(whole)[space.columns][[*plane]].tolist()}
    return [
        (asked.teacher, asked.time, asked.demonstration is None, *[*place[columns[len(place)]], 0][:2])
        for run in condition.runs
        for asked in run.requests()
        if len(place := np.ravel(getattr(asked.demonstration, "outcome", ()) if asked.goal is None else asked.goal))
        in columns
    ]


def requests(conditions: Sequence[Condition]) -> Iterator[ReportFigure]:
    points = {condition.name: _asked(condition) for condition in conditions[:MAX_PANELS]}
    if not (taught := [condition for condition in conditions if points.get(condition.name)]):
        return
    figure, grid = panels(len(taught))
    teachers, drawn = sorted({row[0] for rows in points.values() for row in rows}), {}
    for axes, condition in zip(grid, taught, strict=True):
        for number, teacher in enumerate(teachers):
            places = np.array([row[3:] for row in points[condition.name] if row[0] == teacher]).reshape(-1, 2)
            drawn[f"[{teacher}]"] = axes.scatter(
                places[:, 0],
                places[:, 1],
                s=9,
                color=COLOURS[number % 10],
                marker=MARKERS[number % 10],
                alpha=0.7,
                linewidths=0,
            )
        axes.set_title(condition.label)
        label_plane(axes, condition.axes_of(*condition.views[0]))
        if axes is not grid[0] and len({(one.get_xlabel(), one.get_ylabel()) for one in (axes, grid[0])}) == 1:
            axes.sharex(grid[0])
            axes.sharey(grid[0])
            axes.autoscale()
    legend(figure, drawn, markerscale=2)
    over = by_seeds(taught, ", over all seeds")
    caption = f"Who was asked where{over}: the requested goal or, without one, the demonstrated outcome."
    rows = [[name, *row] for name, found in points.items() for row in found]
    yield ReportFigure("requests", caption, figure, ["condition", "teacher", "actions", "declined", "x", "y"], rows)
