"""What a report is about, and the pieces that its figures share."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from attrs import define, frozen
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogLocator

from autotelic import Array, Run, Snapshot, Space
from autotelic.api.errors import printable
from autotelic_plugins.points import axis_titles, views_of
from autotelic_plugins.studies.curves import metrics_of
from autotelic_plugins.studies.stored import shown_spaces

# The palette of Okabe and Ito, then three of Paul Tol's. Past ten, the line style tells conditions apart.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#999933", "#882255", "#332288"]
MARKERS = "os^Dv<>PX*"
MAX_PANELS = 24
TEXT = 9
"""The size of text, in points."""
_SMALLEST_TEXT = 7
"""What journals still print."""
_LETTERS = 130
"""In an inch of text of one point."""
_LATEST = 3000
"""Trials that show along which axes a body moves."""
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
    alias: str | None = None

    @property
    def label(self) -> str:
        """Its name as a figure shows it, on lines that fit above a panel."""
        return textwrap.fill(printable(self.alias or self.name), 42, max_lines=3, placeholder="…")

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

    def axes_of(self, space: str, plane: Sequence[int] | None = None) -> list[str]:
        """The labels of the axes of an outcome space, or of another plane: all, or those with these numbers."""
        if space in self.spaces:
            own = self.facts["spaces"]
            titles = axis_titles(self.spaces[next(iter(own)) if not space and len(own) == 1 else space])
        else:
            titles = [f"{space} x", f"{space} y"]
        return titles if plane is None else [titles[axis] for axis in plane]

    @property
    def views(self) -> list[tuple[str, tuple[int, ...]]]:
        """Up to three, each a space and one or two of its axes."""
        names = shown_spaces(self.facts, metrics_of(self.runs[:1]))
        return [(name, axes) for name in names for axes in self.views_of(name)[: 3 if len(names) == 1 else 1]][:3]

    def views_of(self, space: str) -> list[tuple[int, ...]]:
        """The axes that its maps show. The first serve a figure that has one map."""
        if space not in self.spaces:
            return [(0, 1)]
        return views_of(self.spaces[space], self._outcomes[:, self.spaces[space].columns])

    @cached_property
    def _outcomes(self) -> Array:
        return self.runs[0].history(max(self.facts["trials"] - _LATEST, 0)).trials.outcomes


def by_seeds(conditions: Sequence[Condition], several: str, one: str = "") -> str:
    """The words of a caption that fit, since a single run has no seeds to speak of."""
    return several if any(len(condition.runs) > 1 for condition in conditions) else one


def plain_logarithms(axis: Axis) -> None:
    """Label a logarithmic axis with plain numbers. The default labels are formulas, which are turned off."""
    low, high = sorted(axis.get_view_interval())
    steps = (1,) if high > 300 * low else (1, 2, 5) if high > 5 * low else range(1, 10)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def panels(count: int, width: float = 3.3, height: float = 3.1, most: int = 3) -> tuple[Figure, list[Axes]]:
    """A figure with `count` panels of this size in inches, at `most` so many in a row."""
    columns = 2 if count == 4 and most == 3 else min(count, most)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(max(width * columns + 0.8, 5), height * rows + 0.3))
    figure.set_layout_engine("compressed", w_pad=0.07, h_pad=0.05)
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def label_plane(axes: Axes, labels: Sequence[str], upright: str = "") -> None:
    """`upright` labels the vertical axis where the space has only one."""
    axes.set_box_aspect(1)
    axes.set(xlabel=printable(labels[0]), ylabel=printable(labels[1] if len(labels) > 1 else upright))


def legend(owner: Axes | Figure, handles: Mapping[str, Any], **options: Any) -> None:
    """A figure's own lies below it, in as many columns as fit.

    The labels are given, since matplotlib would hide one that starts with an underscore.
    """
    labels = [printable(label) for label in handles]
    if isinstance(owner, Figure):
        room = int(owner.get_figwidth() * _LETTERS / options.get("fontsize", TEXT))
        labels = [textwrap.fill(label, max(room - 8, 10), max_lines=3, placeholder="…") for label in labels]
        columns = max(room // (max(map(len, labels), default=0) + 8), 1)
        options = {"loc": "outside lower center", "ncols": columns, "columnspacing": 1.2} | options
    owner.legend(list(handles.values()), labels, frameon=False, **options)


def resize(figure: Figure, size: tuple[float, float]) -> None:
    """Text and dots shrink with the figure, and axis labels that all panels share are kept only at the edge."""
    share = min(math.prod(size) / math.prod(figure.get_size_inches()), 1)
    figure.set_size_inches(size)
    for text in figure.findobj(Text):
        text.set_fontsize(max(math.sqrt(share) * text.get_fontproperties().get_size_in_points(), _SMALLEST_TEXT))
    for dots in figure.findobj(PathCollection):
        dots.set_sizes(share * dots.get_sizes())
    for axes in figure.axes:
        axes.tick_params(labelsize=max(math.sqrt(share) * TEXT, _SMALLEST_TEXT))
    cells = {axes: cell for axes in figure.axes if (cell := axes.get_subplotspec())}
    if share < 1 and len({(axes.get_xlabel(), axes.get_ylabel()) for axes in cells}) == 1:
        for axes, cell in cells.items():
            if not cell.is_first_col():
                axes.set_ylabel("")
            if cell.num1 + cell.get_gridspec().ncols < len(cells):
                axes.set_xlabel("")


def extent(points: Any) -> Any:
    """The lowest and highest value of each column, (columns, 2), widened where they are equal."""
    low, high = points.min(axis=0), points.max(axis=0)
    margin = np.where(high - low > 1e-12 * np.abs(high), 0, 0.5 + 1e-3 * np.abs(high))
    return np.column_stack([low - margin, high + margin])
