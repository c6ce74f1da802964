"""Figures over the outcome space."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import LogNorm, Normalize

from autotelic import Array
from autotelic_plugins.reports.subject import (
    COLOURS,
    MARKERS,
    MAX_PANELS,
    Condition,
    Plate,
    extent,
    label_plane,
    legend,
    panels,
)
from autotelic_plugins.studies.statistics import common_goals

_BINS = 30


def explored(conditions: Sequence[Condition]) -> Iterator[Plate]:
    views = [(condition, plane) for condition in conditions for plane in condition.planes][:MAX_PANELS]
    corners: dict[tuple[int, ...], list[Array]] = {}
    for condition, plane in views:
        for outcomes in filter(len, (run.history().practised for run in condition.runs)):
            corners.setdefault(plane, []).append(extent(outcomes[:, plane]).T)
    if not (views := [(condition, plane) for condition, plane in views if plane in corners]):
        return
    histograms = []
    for condition, plane in views:
        edges = [np.linspace(low, high, _BINS + 1) for low, high in extent(np.vstack(corners[plane]))]
        histograms.append(
            (
                edges,
                np.mean(
                    [np.histogramdd(run.history().practised[:, plane], edges)[0] for run in condition.runs], axis=0
                ),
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
            mesh = axes.pcolormesh(*edges, np.ma.masked_equal(counts.T, 0), norm=scale, rasterized=True)
        axes.set_title(condition.label if counts.any() else f"{condition.label}\n(no practice)")
        label_plane(axes, plane, "trials per run")
        for cell in np.argwhere(counts):
            centre = [(side[i] + side[i + 1]) / 2 for side, i in zip(edges, cell, strict=True)]
            rows.append([condition.name, " ".join(map(str, plane)), *[*centre, ""][:2], counts[tuple(cell)]])
    if mesh:
        figure.colorbar(mesh, ax=grid, label="trials per run", shrink=0.8, format="{x:g}")
    caption = "The histogram of explored outcomes, as a mean over seeds."
    yield Plate("explored", caption, figure, ["condition", "outcome columns", "x", "y", "trials"], rows)


def error_maps(conditions: Sequence[Condition]) -> Iterator[Plate]:
    tested = [
        condition
        for condition in conditions
        if "errors" in condition.arrays.get("evaluation", {}) and common_goals(condition.runs) is not None
    ][:MAX_PANELS]
    if not tested:
        return
    errors = [np.mean([run.arrays()["evaluation"]["errors"] for run in condition.runs], axis=0) for condition in tested]
    figure, grid = panels(len(tested))
    scale = Normalize(0, np.percentile(np.concatenate(errors), 98) or 1)
    rows: list[list[object]] = []
    for axes, condition, error in zip(grid, tested, errors, strict=True):
        goals, columns = (condition.arrays["evaluation"][name] for name in ("goals", "columns"))
        upright = goals[:, 1] if goals.shape[1] > 1 else error
        dots = axes.scatter(
            goals[:, 0], upright, c=error, s=22, cmap="magma_r", norm=scale, edgecolors="#999999", linewidths=0.3
        )
        axes.set_title(condition.label)
        label_plane(axes, columns.astype(int), "error")
        rows += [[condition.name, value, *goal] for value, goal in zip(error, goals.tolist(), strict=True)]
    figure.colorbar(dots, ax=grid, label="error", shrink=0.8, extend="max")
    header = ["condition", "error", *(f"goal_{i}" for i in range(max(map(len, rows)) - 2))]
    yield Plate(
        "error-map",
        "The last error at each test goal, as a mean over seeds, on the first two axes.",
        figure,
        header,
        rows,
    )


def regions(conditions: Sequence[Condition]) -> Iterator[Plate]:
    trees = [(c, arrays) for c in conditions for arrays in c.arrays.values() if "region_interest" in arrays][
        :MAX_PANELS
    ]
    if not trees:
        return
    figure, grid = panels(len(trees))
    scale = Normalize(0, max(arrays["region_interest"].max() for _, arrays in trees) or 1)
    rows: list[list[object]] = []
    for axes, (condition, arrays) in zip(grid, trees, strict=True):
        order = arrays["region_interest"].argsort()  # Where regions overlap in this view, the keenest is on top.
        low, high, interest = (arrays[f"region_{name}"][order] for name in ("low", "high", "interest"))
        rows += [
            [condition.name, value, *corners]
            for value, corners in zip(
                interest, np.stack([low, high], axis=2).reshape(len(low), -1).tolist(), strict=True
            )
        ]
        history, flat = condition.runs[0].history(), low.shape[1] == 1
        aimed = np.flatnonzero(~np.isnan(history.goals[:, 0]))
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
        label_plane(axes, range(low.shape[1]), "actions")
    figure.colorbar(shapes, ax=grid, label="interest", shrink=0.8)
    header = [
        "condition",
        "interest",
        *(f"{side}_{i}" for i in range(max(map(len, rows)) // 2 - 1) for side in ("low", "high")),
    ]
    yield Plate(
        "regions", "The first seed's regions with their last interest, and its goals as dots.", figure, header, rows
    )


def requests(conditions: Sequence[Condition]) -> Iterator[Plate]:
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
        label_plane(axes, range(len(condition.facts["rest"])))
    legend(figure, drawn, loc="outside lower center", ncols=4, markerscale=2)
    caption = "Who was asked where, over all seeds: the requested goal or, without one, the demonstrated outcome."
    rows = [[name, *row] for name, found in points.items() for row in found]
    yield Plate("requests", caption, figure, ["condition", "teacher", "actions", "declined", "x", "y"], rows)
