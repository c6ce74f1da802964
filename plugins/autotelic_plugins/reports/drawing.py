"""Draws the figures of a comparison, with the conditions, labels and size that were chosen."""

import logging
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any

import matplotlib.style
from attrs import field, frozen
from matplotlib.figure import Figure
from matplotlib.text import Text

from autotelic import InputError, Registry, hint, tracked
from autotelic.api.errors import printable
from autotelic_plugins.reports import choices, curves, layers, maps, wiring
from autotelic_plugins.reports.figures import TEXT, Condition, ReportFigure, legend, resize
from autotelic_plugins.studies.comparison import Comparison, Source
from autotelic_plugins.studies.curves import metrics_of

# Labels are users' text, so dollar signs must not start a formula. Journals ask for TrueType fonts in PDFs.
_SETTINGS: Any = {
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "font.size": TEXT,
    "axes.titlesize": TEXT,
    "axes.formatter.use_mathtext": False,
}
_INCHES = 1.5, 30.0


def figure(
    source: Source | Iterable[Source],
    name: str | None = None,
    *,
    metric: str | None = None,
    conditions: Sequence[str] | None = None,
    labels: Mapping[str, str] | None = None,
    size: tuple[float, float] | None = None,
    log: bool | None = None,
) -> Figure:
    """One figure of a report, as a matplotlib figure to change or save.

    Args:
        source: A run or study, its folder, or a list of such.
        name: Like "error-map", as a report's files are called. By default, the learning curves.
        metric: The one to draw. By default, the evaluation's first.
        conditions: Those to draw, in this order. Each keeps the colour that it has among all.
        labels: New texts for conditions, axes and keys, by their old ones.
        size: The width and the height, in inches.
        log: Whether the metric's axis is logarithmic. By default, if it spans decades.

    >>> import autotelic
    >>> run = autotelic.run("arm-random", budget=40, settings={"run.evaluate_every": 20})
    >>> drawn = figure(run, labels={"error": "distance to the goal"}, size=(3.4, 2.5))
    >>> drawn.axes[0].get_ylabel()
    'distance to the goal'
    >>> drawn.savefig("curve.pdf")
    """
    drawing = Drawing(Comparison.of(source), metric, conditions, labels or {}, size, log)
    with house_style():
        [drawn] = drawing.figures([name] if name else None, most=1)
        return drawn.figure


@contextmanager
def house_style() -> Iterator[None]:
    """A user's matplotlibrc has no say."""
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


@frozen
class Drawing:
    """The arguments are those of `figure`. `notes` gathers what went wrong in plugins."""

    comparison: Comparison
    metric: str | None
    chosen: Sequence[str] | None
    labels: Mapping[str, str]
    size: tuple[float, float] | None
    log: bool | None
    notes: list[str] = field(factory=list)

    def __attrs_post_init__(self) -> None:
        if self.size and not (len(self.size) == 2 and all(_INCHES[0] <= side <= _INCHES[1] for side in self.size)):
            raise InputError(f"size: give a width and a height of {_INCHES[0]:g} to {_INCHES[1]:g} inches.")
        if not (runs := self.shown.runs):
            raise InputError(f"{self.comparison.title} has no finished run yet. Go on with it first.")
        if self.metric and self.metric not in (known := metrics_of(runs)):
            raise InputError(f'No run has the metric "{self.metric}". {hint(self.metric, known)}')

    @property
    def shown(self) -> Comparison:
        return self.comparison.only(self.chosen or self.comparison.groups)

    def figures(self, names: Sequence[str] | None = None, most: int | None = None) -> Iterator[ReportFigure]:
        """Those with these names, or all. The size holds for the named ones, or else for the learning curves."""
        names = [names] if isinstance(names, str) else names
        seen, texts = list[str](), {*self.comparison.groups}
        for drawn in self._every():
            seen.append(drawn.name)
            if names is None or drawn.name in names:
                texts |= self._finish(drawn.figure, self.size if names or "-by-" in drawn.name else None)
                yield drawn
            if {*names} <= {*seen} if names else len(seen) == most:
                break
        if missing := [name for name in names or () if name not in seen]:
            raise InputError(f'These runs have no figure "{missing[0]}". {hint(missing[0], seen)}')
        if unused := [old for old in self.labels if old not in texts]:
            raise InputError(f'No condition, axis or key is called "{unused[0]}". {hint(unused[0], texts)}')

    def _every(self) -> Iterator[ReportFigure]:
        """A plugin's figure that fails is left out with a note, since it may have nothing to do with these runs."""
        numbers = {name: number for number, name in enumerate(self.comparison.groups)}
        conditions = [
            Condition(name, numbers[name], runs, self.labels.get(name))
            for name, runs in self.shown.groups.items()
            if runs
        ]
        metric = self.metric or next(iter(metrics_of(self.shown.runs)), "")
        yield from curves.learning_curves(conditions, metric, self.log)
        yield from curves.space_curves(conditions, metric, self.log)
        others = choices.strategies, maps.explored, maps.error_maps, maps.regions, maps.requests, wiring.wiring
        for draw in tracked([*others, layers.planes, layers.curves], "drawing"):
            yield from draw(conditions)
        for name, function in Registry().figures.offers():
            try:
                yield from list((resolve_name(function) if isinstance(function, str) else function)(conditions))
            except Exception as error:
                self.notes.append(f'The figure "{name}" failed, and is left out: {error!r}')
                logging.getLogger("autotelic").warning(self.notes[-1])

    def _finish(self, drawn: Figure, size: tuple[float, float] | None) -> set[str]:
        """Returns the texts that it had."""
        texts = {text: text.get_text() for text in drawn.findobj(Text) if text.get_text()} if self.labels else {}
        for text, old in texts.items():
            text.set_text(printable(self.labels.get(old, old)))
        if size:
            resize(drawn, size)
        for key in [*drawn.legends] if size or self.labels else ():  # Its columns must fit again.
            key.remove()
            handles = dict(zip((text.get_text() for text in key.get_texts()), key.legend_handles, strict=True))
            legend(drawn, handles, fontsize=min((text.get_fontsize() for text in key.get_texts()), default=TEXT))
        return {*texts.values()}
