"""The figure of the revisit rates. The room and the losses are snapshots, which every report draws."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from autotelic_plugins.reports import Condition, ReportFigure, by_seeds, legend, panels
from autotelic_plugins.studies.curves import margin_of

_STARTS = {"": "own start", "_near": "near", "_far": "far", "_unseen": "unseen goals", "_anywhere": "anywhere"}
_MEAN = ": the mean over seeds, with its 95 % interval"
_DRIVERS = {
    "revisited": "the learner",
    "raw_senses": "raw senses",
    "no_goal": "no goal",
    "shuffled": "shuffled goal",
    "open_loop": "open loop",
    "babbling": "babbling",
}


def rates(conditions: Sequence[Condition]) -> Iterator[ReportFigure]:
    finals = {c.name: [scores[-1].metrics for run in c.runs if (scores := run.evaluations())] for c in conditions[:24]}
    if not (shown := [c for c in conditions if any("revisited" in final for final in finals.get(c.name, ()))]):
        return
    figure, grid = panels(len(shown), width=7.5, height=2.4, most=1)
    rows: list[list[object]] = []
    bars = {}
    for axes, condition in zip(grid, shown, strict=True):
        for number, (driver, label) in enumerate(_DRIVERS.items()):
            values = np.array(
                [[final.get(driver + start, np.nan) for start in _STARTS] for final in finals[condition.name]]
            )
            means, spreads = values.mean(axis=0), values.std(axis=0, ddof=min(1, len(values) - 1))
            margins = margin_of(spreads, len(values))
            look: dict[str, Any] = (
                {"color": str(0.95 - 0.14 * number), "hatch": ["//", "", "..", "", "xx"][number - 1]}
                if number
                else {"color": condition.colour}
            )
            bars[label] = axes.bar(
                np.arange(len(_STARTS)) + (number - 2.5) * 0.14,
                means,
                0.14,
                yerr=np.nan_to_num(margins),
                edgecolor="black",
                linewidth=0.4,
                **look,
            )
            rows += [
                [condition.name, label, *row]
                for row in zip(_STARTS.values(), means, spreads, means - margins, means + margins, strict=True)
                if np.isfinite(row[1])
            ]
        axes.set_xticks(range(len(_STARTS)), list(_STARTS.values()))
        axes.set(title=condition.label, xlabel="test", ylabel="share revisited", ylim=(0, 1.05))
        legend(axes, bars, loc="center left", bbox_to_anchor=(1, 0.5))
    caption = f"The share of goals revisited, beside the controls{by_seeds(shown, _MEAN)}."
    yield ReportFigure(
        "rates", caption, figure, ["condition", "driver", "test", "mean", "deviation", "low", "high"], rows
    )
