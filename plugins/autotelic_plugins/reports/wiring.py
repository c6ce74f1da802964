"""The graph of components."""

from collections.abc import Iterator, Sequence

import networkx as nx

from autotelic.api.errors import printable
from autotelic_plugins.reports.figures import Condition, ReportFigure, panels


def wiring(conditions: Sequence[Condition]) -> Iterator[ReportFigure]:
    """One graph for each wiring that differs."""
    distinct: dict[str, tuple[Condition, dict[str, str]]] = {}
    for condition in conditions:
        uses = {
            name: table["use"]
            for name, table in condition.runs[0].scenario().items()
            if isinstance(table, dict) and "use" in table
        }
        distinct.setdefault(repr((uses, condition.facts["wiring"])), (condition, uses))
    shown = list(distinct.values())[:12]
    figure, grid = panels(len(shown), width=4.8, height=3.4, most=2)
    for axes, (condition, uses) in zip(grid, shown, strict=True):
        graph: nx.DiGraph[str] = nx.DiGraph(list(map(tuple, condition.facts["wiring"])))
        graph.add_nodes_from(uses)
        layers = list(nx.topological_generations(graph))
        places = {
            name: ((i + 0.5) / len(layer) + 0.05 * (-1) ** depth, -depth)
            for depth, layer in enumerate(layers)
            for i, name in enumerate(layer)
        }
        frame = {"boxstyle": "round", "facecolor": "white", "edgecolor": condition.colour}
        boxes = {
            name: axes.text(
                *place, printable(f"[{name:.20}]\n{uses[name]:.20}"), ha="center", va="center", size=7, bbox=frame
            )
            for name, place in places.items()
        }
        for source, target in graph.edges:
            arrow = {"arrowstyle": "->", "color": "#777777", "linewidth": 0.7, "connectionstyle": "arc3,rad=0.12"}
            ends = {"patchA": boxes[source].get_bbox_patch(), "patchB": boxes[target].get_bbox_patch()}
            axes.annotate("", places[target], places[source], arrowprops=arrow | ends, zorder=1)
        axes.set(title=condition.label, xlim=(0, 1), ylim=(0.5 - len(layers), 0.5))
        axes.set_axis_off()
    rows = [[condition.name, *edge] for condition, _ in shown for edge in condition.facts["wiring"]]
    yield ReportFigure(
        "wiring",
        "The wiring: an arrow leads from each table to those that it uses.",
        figure,
        ["condition", "table", "uses"],
        rows,
    )
