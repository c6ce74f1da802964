"""Figures over the outcome space."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import LogFormatter

from autotelic import Array, Boxes, Run
from autotelic_plugins.reports.figures import (
    COLOURS,
    MARKERS,
    MAX_PANELS,
    Condition,
    ReportFigure,
    extent,
    label_plane,
    legend,
    panels,
)
from autotelic_plugins.studies.statistics import common_goals
from autotelic_plugins.studies.stored import main_test

_BINS = 30


def _practised(run: Run, plane: tuple[int, ...]) -> Array:
    outcomes = run.history().practised.outcomes[:, plane]
    return np.asarray(outcomes[~np.isnan(outcomes).any(axis=1)])


def explored(conditions: Sequence[Condition]) -> Iterator[ReportFigure]:
    views = [(condition, plane) for condition in conditions for plane in condition.planes][:MAX_PANELS]
    corners: dict[tuple[int, ...], list[Array]] = {}
    for condition, plane in views:
        for outcomes in filter(len, (_practised(run, plane) for run in condition.runs)):
            corners.setdefault(plane, []).append(extent(outcomes).T)
    if not (views := [(condition, plane) for condition, plane in views if plane in corners]):
        return
    histograms = []
    for condition, plane in views:
        edges = [np.linspace(low, high, _BINS + 1) for low, high in extent(np.vstack(corners[plane]))]
        histograms.append(
            (
                edges,
                np.mean([np.histogramdd(_practised(run, plane), edges)[0] for run in condition.runs], axis=0),
            )
        )
    figure, grid = panels(len(views))
    scale = LogNorm(1 / max(len(c.runs) for c in conditions), max(2, *(counts.max() for _, counts in histograms)))
    rows: list[list[object]] = []
    mesh = None
    for axes, (condition, plane), (edges, counts) in zip(grid, views, histograms, strict=True):
        if len(plane) == 1:
            axes.stairs(counts, edges[0], fill=True, color=condition.colour)
        else:
            # An image, since in a PDF each rasterised mesh would keep a buffer as large as the whole figure.
            mesh = axes.pcolorfast(edges[0][[0, -1]], edges[1][[0, -1]], np.ma.masked_equal(counts.T, 0), norm=scale)
        axes.set_title(condition.label if counts.any() else f"{condition.label}\n(no practice)")
        label_plane(axes, [condition.axes_of("")[column] for column in plane], "trials per run")
        for cell in np.argwhere(counts):
            centre = [(side[i] + side[i + 1]) / 2 for side, i in zip(edges, cell, strict=True)]
            rows.append([condition.name, " ".join(map(str, plane)), *[*centre, ""][:2], counts[tuple(cell)]])
    if mesh:
        bar = figure.colorbar(mesh, ax=grid, label="trials per run", shrink=0.8, format="{x:g}")
        bar.ax.yaxis.set_minor_formatter(LogFormatter())  # The default one writes formulas, which are turned off.
    caption = "The histogram of explored outcomes, as a mean over seeds."
    yield ReportFigure("explored", caption, figure, ["condition", "outcome columns", "x", "y", "trials"], rows)


def error_maps(conditions: Sequence[Condition]) -> Iterator[ReportFigure]:
    tested = [
        condition
        for condition in conditions
        if main_test(condition.snapshots) and common_goals(condition.runs) is not None
    ][:MAX_PANELS]
    if not tested:
        return
    tests = [[test for run in condition.runs if (test := main_test(run.snapshots()))] for condition in tested]
    errors = [np.mean([test.errors for test in own], axis=0) for own in tests]
    figure, grid = panels(len(tested))
    scale = Normalize(0, np.percentile(np.concatenate(errors), 98) or 1)
    rows: list[list[object]] = []
    for axes, condition, (test, *_), error in zip(grid, tested, tests, errors, strict=True):
        goals = test.goals
        upright = goals[:, 1] if goals.shape[1] > 1 else error
        dots = axes.scatter(
            goals[:, 0], upright, c=error, s=22, cmap="magma_r", norm=scale, edgecolors="#999999", linewidths=0.3
        )
        axes.set_title(condition.label)
        label_plane(axes, condition.axes_of(test.space), "error")
        rows += [[condition.name, value, *goal] for value, goal in zip(error, goals.tolist(), strict=True)]
    figure.colorbar(dots, ax=grid, label="error", shrink=0.8, extend="max")
    header = ["condition", "error", *(f"goal_{i}" for i in range(max(map(len, rows)) - 2))]
    yield ReportFigure(
        "error-map",
        "The last error at each test goal, as a mean over seeds, on the first two axes.",
        figure,
        header,
        rows,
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
        history, flat = condition.runs[0].history(), low.shape[1] == 1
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
            history.goals[aimed, 0],
            history.times[aimed] if flat else history.goals[aimed, 1],
            s=1.5,
            c="black",
            linewidths=0,
        )
        axes.set_title(condition.label)
        label_plane(axes, condition.axes_of(tree.space), "actions")
    figure.colorbar(shapes, ax=grid, label="interest", shrink=0.8)
    header = [
        "condition",
        "interest",
        *(f"{side}_{i}" for i in range(max(map(len, rows)) // 2 - 1) for side in ("low", "high")),
    ]
    yield ReportFigure(
        "regions", "The first seed's regions with their last interest, and its goals as dots.", figure, header, rows
    )


def requests(conditions: Sequence[Condition]) -> Iterator[ReportFigure]:
    points = {
        condition.name: [
            (asked.teacher, asked.time, asked.demonstration is None, *[*place, 0][:2])
            for run in condition.runs
            for asked in run.requests()
            if (place := asked.goal if asked.goal is not None else getattr(asked.demonstration, "outcome", None))
            is not None
        ]
        for condition in conditions[:MAX_PANELS]
    }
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
        label_plane(axes, condition.axes_of(""))
    legend(figure, drawn, loc="outside lower center", ncols=4, markerscale=2)
    caption = "Who was asked where, over all seeds: the requested goal or, without one, the demonstrated outcome."
    rows = [[name, *row] for name, found in points.items() for row in found]
    yield ReportFigure("requests", caption, figure, ["condition", "teacher", "actions", "declined", "x", "y"], rows)
