"""What a report is about, and the pieces that its figures share."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any, TypeVar

import numpy as np
from attrs import define, frozen
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from autotelic import Run, Snapshot, Space
from autotelic.api.errors import printable

# The palette of Okabe and Ito, then three of Paul Tol's. Past ten, the line style tells conditions apart.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#999933", "#882255", "#332288"]
MARKERS = "os^Dv<>PX*"
MAX_PANELS = 24
S = TypeVar("S")


@frozen
class ReportFigure:
    """A figure of a report, with the numbers that it shows.

    Args:
        name: Of its PNG, PDF and CSV files.
        caption: Plain text, shown below it.
        figure: From matplotlib, such as `panels` makes.
        header: The titles of the CSV file's columns.
        rows: Its rows.
    """

    name: str
    caption: str
    figure: Figure
    header: Sequence[str]
    rows: Iterable[Sequence[object]]


@define(slots=False)
class Condition:
    """The `runs` of a condition, which differ only in their seed. `facts`, `spaces` and `snapshots` are the first's."""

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
    def spaces(self) -> Mapping[str, Space]:
        return self.runs[0].spaces()

    @cached_property
    def snapshots(self) -> Mapping[str, Mapping[str, Snapshot]]:
        return self.runs[0].snapshots()

    def recorded(self, kind: type[S]) -> list[S]:
        """The snapshots of this type, from all components."""
        return [found for own in self.snapshots.values() for found in own.values() if isinstance(found, kind)]

    def axes_of(self, space: str) -> list[str]:
        """The labels of the axes of an outcome space, or of another plane."""
        return self.spaces[space].labels if space in self.spaces else ["x", "y"]

    @property
    def planes(self) -> list[tuple[int, ...]]:
        """Up to three views of one or two columns: of the last place in each space, or of the first three axes."""
        spaces = [tuple(columns) for columns in self.facts["spaces"].values()]
        if len(spaces) > 1:
            names = self.spaces[""].axes
            places = [[column for column in columns if names[column][-2:] in ("_x", "_y")] for columns in spaces]
            return [tuple(place[-2:]) or columns[:2] for place, columns in zip(places[:3], spaces, strict=False)]
        return list(combinations(spaces[0][:3], 2)) or spaces


def panels(count: int, width: float = 3.3, height: float = 3.1, most: int = 3) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels of this size in inches, at `most` so many in a row."""
    columns = 2 if count == 4 and most == 3 else min(count, most)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(max(width * columns + 0.8, 5), height * rows + 0.3), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def label_plane(axes: Axes, labels: Sequence[str], upright: str = "") -> None:
    """`upright` labels the vertical axis where the space has only one."""
    axes.set_box_aspect(1)
    axes.set(xlabel=printable(labels[0]), ylabel=printable(labels[1] if len(labels) > 1 else upright))


def legend(owner: Axes | Figure, handles: Mapping[str, Any], **options: Any) -> None:
    """With the labels given, since matplotlib would hide one that starts with an underscore."""
    owner.legend(list(handles.values()), [printable(label)[:70] for label in handles], frameon=False, **options)


def extent(points: Any) -> Any:
    """The lowest and highest value of each column, (columns, 2), widened where they are equal."""
    low, high = points.min(axis=0), points.max(axis=0)
    margin = np.where(high - low > 1e-12 * np.abs(high), 0, 0.5 + 1e-3 * np.abs(high))
    return np.column_stack([low - margin, high + margin])
