"""How the metric changes with actions and with demonstrations."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from autotelic import Array
from autotelic.api.errors import printable
from autotelic_plugins.points import score_text
from autotelic_plugins.reports.figures import (
    MAX_PANELS,
    Condition,
    ReportFigure,
    by_seeds,
    legend,
    panels,
    plain_logarithms,
)
from autotelic_plugins.studies.curves import MeanCurve, mean_curve, parts_of, spans_decades
from autotelic_plugins.studies.stored import metric_title

Curves = list[tuple[Condition, MeanCurve]]
_COLUMNS = ["mean", "deviation", "seeds", "low", "high"]
_MEAN = ": the mean over seeds, with its 95 % interval"
_MARKS = 12
"""The most markers on one curve."""


def learning_curves(conditions: Sequence[Condition], metric: str, log: bool | None) -> Iterator[ReportFigure]:
    curves = _curves(conditions, metric)
    taught = [(condition, curve) for condition, curve in curves if np.ptp(curve.demonstrations)]
    for against, chosen in (("actions", curves), ("demonstrations", taught)):
        if not chosen:
            continue
        figure, [axes] = panels(1, width=5.4, height=_height(chosen, 3.6 + 0.1 * min(len(chosen), 20)))
        if lines := _draw(axes, chosen, metric, against, log):
            legend(figure, lines)
        changes = {(at, name) for condition, _ in chosen for name, at in condition.runs[0].changes().items()}
        for at, name in sorted(changes) if lines and against == "actions" else ():
            axes.axvline(at, color="0.4", linestyle=":")
            axes.annotate(printable(name), (at, 1), (3, -3), ("data", "axes fraction"), "offset points", va="top")
        yield ReportFigure(
            f"{'error' if metric == 'error' else 'metric'}-by-{against}",
            f"{metric.capitalize()} {f'against {against}' if lines else 'at the end'}{by_seeds(conditions, _MEAN)}.",
            figure,
            ["condition", "actions", "demonstrations", *_COLUMNS],
            [[c.name, *row] for c, curve in chosen for row in _rows(curve, curve.actions, curve.demonstrations)],
        )


def space_curves(conditions: Sequence[Condition], metric: str, log: bool | None) -> Iterator[ReportFigure]:
    """Where a metric is the mean of one for each space, like `coverage_ball`."""
    names = parts_of(metric, [run for condition in conditions for run in condition.runs])[:MAX_PANELS]
    if not (shown := {name: curves for name in names if (curves := _curves(conditions, name))}):
        return
    figure, grid = panels(len(shown), height=max(_height(curves, 2.6) for curves in shown.values()))
    lines, rows = dict[str, Any](), list[list[object]]()
    for axes, (name, curves) in zip(grid, shown.items(), strict=True):
        lines |= _draw(axes, curves, name, "actions", log)
        axes.set_title(printable(name.removeprefix(f"{metric}_")))
        rows += [[c.name, name, *row] for c, curve in curves for row in _rows(curve, curve.actions)]
    if lines:
        legend(figure, lines)
    caption = f"{metric.capitalize()} of each space{by_seeds(conditions, _MEAN)}."
    yield ReportFigure("spaces", caption, figure, ["condition", "metric", "actions", *_COLUMNS], rows)


def _curves(conditions: Sequence[Condition], metric: str) -> Curves:
    """An infinite mean cannot be drawn, and the page's text says so."""
    every = [(condition, mean_curve(condition.runs, metric)) for condition in conditions]
    for _, curve in every:
        curve.mean[np.isinf(curve.mean)] = np.nan
    return [(condition, curve) for condition, curve in every if np.isfinite(curve.mean).any()]


def _are_ends(curves: Curves) -> bool:
    """Whether each has one evaluation, which makes a bar and no line."""
    return all(len(curve.mean) == 1 for _, curve in curves)


def _height(curves: Curves, usual: float) -> float:
    return 0.9 + 0.3 * len(curves) if _are_ends(curves) else usual


def _rows(curve: MeanCurve, *first: Array) -> list[list[float]]:
    interval = curve.mean - curve.margin, curve.mean + curve.margin
    return [*np.column_stack([*first, curve.mean, curve.deviation, curve.seeds, *interval]).tolist()]


def _draw(axes: Axes, curves: Curves, metric: str, against: str, log: bool | None) -> dict[str, Any]:
    """Returns the lines by their labels."""
    means = np.concatenate([curve.mean for _, curve in curves])
    log = bool(np.nanmin(means) > 0 and (spans_decades(means) if log is None else log))
    titles = {metric_title(metric, condition.runs[0]) for condition, _ in curves}
    title = printable(titles.pop() if len(titles) == 1 else metric)
    if _are_ends(curves):
        _bars(axes, curves, title, log)
        return {}
    lines = {}
    for condition, curve in curves:
        across, every = getattr(curve, against), -(-len(curve.mean) // _MARKS)
        [lines[condition.label]] = axes.plot(across, curve.mean, markevery=every, **condition.style)
        low, high = curve.mean - curve.margin, curve.mean + curve.margin
        if len(across) == 1:  # A ring, which neither hides a curve's marker nor is hidden by one.
            lines[condition.label].set(markersize=8, markerfacecolor="none", markeredgewidth=1.3, linestyle="none")
            axes.vlines(across, low, high, condition.colour)
        else:
            axes.fill_between(across, low, high, color=condition.colour, alpha=0.18, linewidth=0)
    axes.set(xlabel=against, ylabel=title, yscale="log" if log else "linear")
    axes.set_xlim(left=0)
    if log:
        axes.set_ylim(bottom=np.nanmin(means) / 2)  # An interval may reach 0.
        plain_logarithms(axes.yaxis)
    elif np.nanmin(means) >= 0:
        axes.set_ylim(bottom=0)
    axes.grid(alpha=0.25)
    return dict([*lines.items()][:20])


def _bars(axes: Axes, curves: Curves, title: str, log: bool) -> None:
    means, margins = np.array([(curve.mean[0], curve.margin[0]) for _, curve in curves]).T
    rows = np.arange(len(curves))
    axes.barh(
        rows, means, 0.5, xerr=np.nan_to_num(margins), color=[condition.colour for condition, _ in curves], log=log
    )
    for row, mean, end in zip(rows, means, means + np.nan_to_num(margins), strict=True):
        axes.annotate(score_text(mean), (end, row), (4, 0), textcoords="offset points", va="center")
    axes.set_yticks(rows, [condition.label for condition, _ in curves])
    axes.set(xlabel=title, ylim=(len(rows) - 0.4, -0.6))
    axes.margins(x=0.35)
    if log:
        plain_logarithms(axes.xaxis)
    else:
        axes.locator_params("x", nbins=3)
