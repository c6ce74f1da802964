"""What a report is about, and the pieces that its figures share."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from attrs import define, frozen
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from autotelic import Run
from autotelic.tooling import printable

# The palette of Okabe and Ito, then three of Paul Tol's. Past ten, the line style tells conditions apart.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#999933", "#882255", "#332288"]
MARKERS = "os^Dv<>PX*"
MAX_PANELS = 24


@frozen
class Plate:
    """A figure, with the numbers that it shows."""

    name: str
    caption: str
    figure: Figure
    header: Sequence[str]
    rows: Iterable[Sequence[object]]


@define(slots=False)
class Condition:
    """Runs that differ only in their seed. Figures of a single run show the first."""

    name: str
    number: int
    runs: Sequence[Run]

    @property
    def label(self) -> str:
        return printable(self.name)[:70]

    @property
    def colour(self) -> str:
        return COLOURS[self.number % len(COLOURS)]

    @property
    def style(self) -> dict[str, Any]:
        line = ["-", "--", ":", "-."][self.number // len(COLOURS) % 4]
        return {"color": self.colour, "marker": MARKERS[self.number % len(MARKERS)], "markersize": 4, "linestyle": line}

    @cached_property
    def facts(self) -> dict[str, Any]:
        return self.runs[0].facts()

    @cached_property
    def arrays(self) -> Mapping[str, Mapping[str, Any]]:
        return self.runs[0].arrays()

    @property
    def planes(self) -> list[tuple[int, ...]]:
        """Up to three views of the outcomes, of one or two columns: of each named space, or of the first three axes."""
        spaces = [tuple(columns) for columns in self.facts["spaces"].values()]
        if len(spaces) > 1:
            return [columns[:2] for columns in spaces[:3]]
        return list(combinations(spaces[0][:3], 2)) or spaces


def panels(count: int, width: float = 3.3, height: float = 3.1, most: int = 3) -> tuple[Figure, list[Axes]]:
    columns = 2 if count == 4 and most == 3 else min(count, most)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(max(width * columns + 0.8, 5), height * rows + 0.3), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def label_plane(axes: Axes, columns: Sequence[int], upright: str = "") -> None:
    axes.set_box_aspect(1)
    axes.set_xlabel(f"outcome {columns[0]}")
    axes.set_ylabel(f"outcome {columns[1]}" if len(columns) > 1 else upright)


def legend(owner: Axes | Figure, handles: Mapping[str, Any], **options: Any) -> None:
    """With the labels given, since matplotlib would hide one that starts with an underscore."""
    owner.legend(list(handles.values()), [printable(label)[:70] for label in handles], frameon=False, **options)


def extent(points: Any) -> Any:
    """The lowest and highest value of each column, (columns, 2), widened where they are equal."""
    low, high = points.min(axis=0), points.max(axis=0)
    margin = np.where(high - low > 1e-12 * np.abs(high), 0, 0.5 + 1e-3 * np.abs(high))
    return np.column_stack([low - margin, high + margin])
