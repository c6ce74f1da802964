"""Draws the points, outlines and curves that components recorded, whatever the components are."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.collections import LineCollection

from autotelic import Array, Curve, Outlines, Points
from autotelic.api.errors import printable
from autotelic_plugins.reports.figures import (
    COLOURS,
    MARKERS,
    MAX_PANELS,
    Condition,
    ReportFigure,
    by_seeds,
    label_plane,
    legend,
    panels,
    plain_logarithms,
)
from autotelic_plugins.studies.curves import spans_decades


def planes(conditions: Sequence[Condition]) -> Iterator[ReportFigure]:
    """A map of each plane that holds points or outlines."""
    found: dict[str, list[tuple[Condition, list[Points | Outlines]]]] = defaultdict(list)
    for condition in conditions[:MAX_PANELS]:
        layers: list[Points | Outlines] = [*condition.recorded(Outlines), *condition.recorded(Points)]
        layers = [layer for layer in layers if layer.points.size]
        for space in dict.fromkeys(layer.space for layer in layers):
            if space not in condition.spaces or condition.spaces[space].dimensions <= 3:  # Two of many say nothing.
                name = f"marks-{space or 'outcome'}" if space in condition.spaces else space
                found[name].append((condition, [layer for layer in layers if layer.space == space]))
    for name, shown in found.items():
        yield _plane(name, shown)


def curves(conditions: Sequence[Condition]) -> Iterator[ReportFigure]:
    for name in dict.fromkeys(curve.figure for condition in conditions for curve in condition.recorded(Curve)):
        every = [
            (c, [curve for curve in c.recorded(Curve) if curve.figure == name and len(curve.points)])
            for c in conditions
        ]
        shown = [(condition, own) for condition, own in every if own][:MAX_PANELS]
        if not shown:
            continue
        figure, grid = panels(len(shown), width=4)
        lines = {}
        for axes, (condition, own) in zip(grid, shown, strict=True):
            for number, curve in enumerate(own):
                style = ["-", "--", ":", "-."][number % 4]
                [lines[curve.label]] = axes.plot(*curve.points.T, color=COLOURS[-1 - number % 10], linestyle=style)
            axes.set(title=condition.label, xlabel=printable(own[0].across), ylabel=printable(own[0].up))
            values = np.concatenate([curve.points[:, 1] for curve in own])
            if spans_decades(values):
                axes.set_yscale("log")
                plain_logarithms(axes.yaxis)
        legend(figure, lines)
        rows = [[c.name, curve.label, *row] for c, own in shown for curve in own for row in curve.points.tolist()]
        caption = f"{name.capitalize()}, as last recorded{by_seeds(conditions, ' in the first seed')}."
        yield ReportFigure(name, caption, figure, ["condition", "curve", own[0].across or "x", own[0].up or "y"], rows)


def _plane(name: str, shown: list[tuple[Condition, list[Points | Outlines]]]) -> ReportFigure:
    figure, grid = panels(len(shown), width=4, height=4)
    labels = list(dict.fromkeys(layer.label for _, layers in shown for layer in layers))
    handles: dict[str, object] = {}
    rows: list[list[object]] = []
    for axes, (condition, layers) in zip(grid, shown, strict=True):
        for layer in layers:
            number, points = labels.index(layer.label), _flat(layer.points)
            colour = COLOURS[number % len(COLOURS)]
            if isinstance(layer, Outlines):
                width = 1.5 if layer.sign else 0.6
                handles[layer.label] = axes.add_collection(
                    LineCollection(list(points), colors=colour, linewidths=width)
                )
            else:
                size, marker = 90 if len(points) < 5 else 12, MARKERS[number % len(MARKERS)]
                handles[layer.label] = axes.scatter(points[:, 0], points[:, 1], size, colour, marker=marker, zorder=3)
            lines = points.reshape(len(points), -1, 2).tolist()
            rows += [[condition.name, layer.label, item, *point] for item, line in enumerate(lines) for point in line]
        axes.autoscale_view()
        axes.set_aspect("equal", "datalim")
        axes.set_title(condition.label)
        label_plane(axes, condition.axes_of(layers[0].space))
    legend(figure, handles)
    first = by_seeds([condition for condition, _ in shown], " in the first seed")
    caption = f"What was last recorded there{first}: {', '.join(labels)}."
    return ReportFigure(
        name,
        f"{name.removeprefix('marks-').capitalize()}. {caption}",
        figure,
        ["condition", "layer", "item", "x", "y"],
        rows,
    )


def _flat(points: Array) -> Array:
    """The first two axes. One axis alone lies along 0."""
    return np.concatenate([points, np.zeros((*points.shape[:-1], 1))], axis=-1)[..., :2]
