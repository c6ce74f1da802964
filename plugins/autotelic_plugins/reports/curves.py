"""How the metric changes with actions and with demonstrations."""

from collections.abc import Iterator, Sequence

import numpy as np

from autotelic.api.errors import printable
from autotelic_plugins.reports.figures import MAX_PANELS, Condition, ReportFigure, legend, panels
from autotelic_plugins.studies.stored import curve, parts_of


def space_curves(conditions: Sequence[Condition], metric: str) -> Iterator[ReportFigure]:
    """Where a metric is the mean of one for each space, like `coverage_ball`."""
    names = parts_of(metric, [run for condition in conditions for run in condition.runs])[:MAX_PANELS]
    if not names:
        return
    figure, grid = panels(len(names), height=2.6)
    lines, rows = {}, list[list[object]]()
    for axes, name in zip(grid, names, strict=True):
        for condition in conditions:
            if len(table := curve(condition.runs, name)):
                lines[condition.name] = axes.errorbar(*table[:, [0, 2, 3]].T, capsize=2, **condition.style)
                rows += [[condition.name, name, *row] for row in table[:, [0, 2, 3, 4]].tolist()]
        axes.set(title=printable(name.removeprefix(f"{metric}_")), xlabel="actions", ylabel=printable(metric))
        axes.set_xlim(left=0)
        axes.grid(alpha=0.25)
    legend(figure, dict(list(lines.items())[:20]), loc="outside lower center", ncols=3)
    caption = f"{metric.capitalize()} of each space, with bars of one standard deviation."
    yield ReportFigure(
        "spaces", caption, figure, ["condition", "metric", "actions", "mean", "deviation", "seeds"], rows
    )


def learning_curves(conditions: Sequence[Condition], metric: str) -> Iterator[ReportFigure]:
    curves = [(condition, table) for condition in conditions if len(table := curve(condition.runs, metric))]
    for _, table in curves:
        table[np.isinf(table)] = np.nan  # It cannot be drawn, and the page's text says so.
    taught = [(condition, table) for condition, table in curves if table[:, 1].any()]
    for column, (against, chosen) in enumerate([("actions", curves), ("demonstrations", taught)]):
        if not chosen:
            continue
        figure, [axes] = panels(1, width=7.2, height=3.8)
        lines = {
            condition.name: axes.errorbar(table[:, column], table[:, 2], table[:, 3], capsize=2, **condition.style)
            for condition, table in chosen
        }
        changes = {(at, name) for condition, _ in chosen for name, at in condition.runs[0].changes().items()}
        for at, name in sorted(changes) if against == "actions" else ():
            axes.axvline(at, color="0.4", linestyle=":")
            axes.annotate(printable(name), (at, 1), (3, -3), ("data", "axes fraction"), "offset points", va="top")
        axes.set(xlabel=against, ylabel=printable(metric))
        axes.set_xlim(left=0)
        axes.set_ylim(bottom=min(0, *(np.nan_to_num(table[:, 2]).min() for _, table in chosen)))
        axes.grid(alpha=0.25)
        legend(figure, dict(list(lines.items())[:20]), loc="outside right upper")
        yield ReportFigure(
            f"{'error' if metric == 'error' else 'metric'}-by-{against}",
            f"{metric.capitalize()} against {against}: the mean over seeds, with bars of one standard deviation.",
            figure,
            ["condition", "actions", "demonstrations", "mean", "deviation", "seeds"],
            [[condition.name, *row] for condition, table in chosen for row in table.tolist()],
        )
