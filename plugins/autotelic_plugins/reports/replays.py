"""The figures of instant replay."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.patches import Rectangle

from autotelic_plugins.reports.subject import COLOURS, MAX_PANELS, Condition, Plate, legend, panels

_STARTS = {"": "own start", "_near": "near", "_far": "far", "_unseen": "unseen goals", "_anywhere": "anywhere"}
_DRIVERS = {
    "revisited": "the learner",
    "raw_senses": "raw senses",
    "no_goal": "no goal",
    "shuffled": "shuffled goal",
    "open_loop": "open loop",
    "babbling": "babbling",
}


def rates(conditions: Sequence[Condition]) -> Iterator[Plate]:
    finals = {
        c.name: [scores[-1].metrics for run in c.runs if (scores := run.evaluations())] for c in conditions[:MAX_PANELS]
    }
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
            look: dict[str, Any] = (
                {"color": str(0.95 - 0.14 * number), "hatch": ["//", "", "..", "", "xx"][number - 1]}
                if number
                else {"color": condition.colour}
            )
            bars[label] = axes.bar(
                np.arange(len(_STARTS)) + (number - 2.5) * 0.14,
                means,
                0.14,
                yerr=spreads,
                edgecolor="black",
                linewidth=0.4,
                **look,
            )
            rows += [
                [condition.name, label, *row]
                for row in zip(_STARTS.values(), means, spreads, strict=True)
                if np.isfinite(row[1])
            ]
        axes.set_xticks(range(len(_STARTS)), list(_STARTS.values()))
        axes.set(title=condition.label, xlabel="test", ylabel="share revisited", ylim=(0, 1.05))
        legend(axes, bars, loc="center left", bbox_to_anchor=(1, 0.5))
    caption = "The share of goals revisited, beside the controls: the mean over seeds and one standard deviation."
    yield Plate("rates", caption, figure, ["condition", "driver", "test", "mean", "deviation"], rows)


def rooms(conditions: Sequence[Condition]) -> Iterator[Plate]:
    if not (shown := [c for c in conditions if "replay_places" in c.arrays.get("evaluation", {})][:MAX_PANELS]):
        return
    figure, grid = panels(len(shown), width=4, height=4)
    rows: list[list[object]] = []
    for axes, condition in zip(grid, shown, strict=True):
        room, paths = condition.arrays["body"], condition.arrays["evaluation"]["replay_places"]
        for x, y, width, depth in room["obstacles"]:
            axes.add_patch(Rectangle((x - width / 2, y - depth / 2), width, depth, color="#888888"))
        axes.plot(paths[..., 0].T, paths[..., 1].T, color=condition.colour, linewidth=0.6, alpha=0.6)
        axes.scatter(paths[:, -1, 0], paths[:, -1, 1], s=10, color="black", zorder=3)
        axes.scatter(
            room["light"][0], room["light"][1], s=200, marker="*", color="#F0E442", edgecolors="black", zorder=4
        )
        width, depth = room["room"] / 2
        axes.set(
            title=condition.label,
            xlabel="x (m)",
            ylabel="y (m)",
            xlim=(-width, width),
            ylim=(-depth, depth),
            aspect="equal",
        )
        rows += [
            [condition.name, goal, step, *place]
            for goal, path in enumerate(paths.tolist())
            for step, place in enumerate(path)
        ]
    caption = "The first seed's room: discovered goals as dots, the replays that lead to them, and the light as a star."
    yield Plate("room", caption, figure, ["condition", "goal", "step", "x", "y", "heading"], rows)


def losses(conditions: Sequence[Condition]) -> Iterator[Plate]:
    curves = {
        c.name: {
            name[5:]: array
            for arrays in c.arrays.values()
            for name, array in arrays.items()
            if name.startswith("loss_")
        }
        for c in conditions
    }
    if not (shown := [condition for condition in conditions if curves[condition.name]][:MAX_PANELS]):
        return
    figure, grid = panels(len(shown), width=4)
    lines = {}
    for axes, condition in zip(grid, shown, strict=True):
        for number, (name, loss) in enumerate(sorted(curves[condition.name].items())):
            [lines[name.replace("_", " ")]] = axes.plot(
                *loss.T, color=COLOURS[-1 - number % 10], linestyle=["-", "--", ":", "-."][number % 4]
            )
        axes.set(title=condition.label, xlabel="updates", ylabel="mean squared error", yscale="log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("")
    legend(figure, lines, loc="outside lower center", ncols=2)
    rows = [[c.name, name, *row] for c in shown for name, loss in curves[c.name].items() for row in loss.tolist()]
    yield Plate(
        "losses",
        "The losses of the first seed's latest training.",
        figure,
        ["condition", "network", "updates", "loss"],
        rows,
    )
