"""Which is better: the curves of a study or of some runs as they finish, and then the verdicts."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from attrs import frozen
from rich.console import Group, RenderableType
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from autotelic import InputError
from autotelic.storage import is_locked
from autotelic_plugins.commands.terminal import table_of
from autotelic_plugins.studies.comparison import Comparison, is_stored
from autotelic_plugins.studies.curves import metrics_of
from autotelic_plugins.studies.stored import metric_title
from autotelic_plugins.tui.common import Pane, aside, bar, explain, plain
from autotelic_plugins.tui.dialogs import Choice
from autotelic_plugins.tui.drawing.curves import Curves, Lines, learning_line
from autotelic_plugins.tui.launcher import Launcher

_WIDE = 110
"""The columns that the whole table needs."""


def lines_of(comparison: Comparison, metric: str | None = None) -> Lines:
    """The mean of each condition. By default, of the first metric."""
    if not (metric := metric or next(iter(metrics_of(comparison.runs)), None)):
        return Lines("no evaluation yet")
    lines = {name: learning_line(runs, metric) for name, runs in comparison.groups.items()}
    banded = any(len(runs) > 1 for runs in comparison.groups.values())
    return Lines(metric_title(metric, comparison.runs[0]) + ": mean, ░ 95 % interval" * banded, lines)


@frozen
class _Seen:
    """What the tab was drawn from."""

    folders: Sequence[Path]
    metric: str | None
    going: bool
    finished: int
    total: int
    narrow: bool


class Compare(Pane):
    TITLE = "Compare"
    HELP = (
        "Each curve is the mean of one condition over its finished seeds, and the band around it is the 95 % interval "
        "of that mean. A lower error is better, and so is a higher coverage.\n\n"
        "The verdicts come once all runs have ended, and need five seeds of each condition. They rest on the last "
        "values: p is how often chance alone would give such a difference, and one is claimed below 0.05. "
        "No difference shown does not mean that there is none."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("w", "report", "Report", tooltip="Write the report with its figures, and open it"),
        Binding("m", "metric", "Metric", tooltip="Compare another metric"),
        Binding("l", "scale", "Log", tooltip="Switch between linear and logarithmic curves"),
        Binding("x", "stop", "Stop", tooltip="Stop the study. It can be resumed"),
        Binding("r", "resume(False)", "Resume", tooltip="Run what the study still lacks"),
        Binding("e", "resume(True)", "Extend", tooltip="Extend the study to a larger budget"),
    ]

    def __init__(self, launcher: Launcher) -> None:
        super().__init__()
        self.launcher, self.queue, self.curves = launcher, launcher.queue, Curves()
        self._status = Static("Nothing yet. Mark scenarios or runs with Space, and press c.", classes="status")
        self._results = Static()
        self.folders: Sequence[Path] = ()
        self._metric: str | None = None
        self._seen: _Seen | None = None
        self._looking = False

    def compose(self) -> ComposeResult:
        yield self._status
        yield self.curves
        yield VerticalScroll(self._results, id="results", classes="panel")

    def on_mount(self) -> None:
        self.set_interval(1, self.look)

    def enter(self) -> None:
        self.query_one("#results").focus()
        self.look()

    def follow(self, folders: Sequence[Path]) -> None:
        self.folders, self._metric, self._seen = folders, None, None
        self.curves.show(Lines(""))
        self._results.update("")
        self._status.update("Reading…")
        self.look()

    @work
    async def look(self) -> None:
        if self._looking or not (folders := self.folders) or not self.is_shown:
            return
        self._looking = True
        try:
            state = next(filter(None, map(self.queue.state_of, folders)), None)
            going = state not in (None, "failed") or any(map(is_locked, folders))
            if going or not self._seen or self._seen.going or self._seen.metric != self._metric:
                await self._read(folders, going, state or ("running elsewhere" if going else None))
        except Exception as error:
            if self.is_attached:  # It is not while the application closes.
                self._status.update(plain(f"✗ {explain(error)}", "red"))
        finally:
            self._looking = False

    def on_resize(self) -> None:
        self._seen = None

    def action_report(self) -> None:
        if self.folders:
            self.launcher.attempt(self.launcher.report(self.folders, self._metric), "No report", asks=False)

    @work
    async def action_metric(self) -> None:
        with suppress(InputError):
            if names := await aside(lambda: metrics_of(Comparison.of(self.folders).runs)):
                choice = Choice("Compare which metric?", dict(zip(names, names, strict=True)), self._metric)
                self._metric = await self.app.push_screen_wait(choice) or self._metric
                self.look()

    def action_scale(self) -> None:
        self.curves.toggle_scale()

    def action_stop(self) -> None:
        if not [folder for folder in self.folders if self.queue.cancel(folder)]:
            self.launcher.say("It is not running here.")

    def action_resume(self, extend: bool) -> None:
        if self.folders:
            self.launcher.attempt(self.launcher.resume(self.folders, extend), "It cannot go on", asks=extend)

    async def _read(self, folders: Sequence[Path], going: bool, state: str | None) -> None:
        if going and not all(map(is_stored, folders)):
            self._status.update(plain(f"{folders[0].name}: {'queued' if state == 'queued' else 'starting'}…", "bold"))
            return
        comparison = await aside(lambda: Comparison.of(folders))
        finished, total = len(comparison.runs), sum(comparison.seeds.values())
        seen = _Seen(folders, self._metric, going, finished, total, self.size.width < _WIDE)
        if seen != self._seen:
            lines = await aside(lambda: lines_of(comparison, seen.metric))
            results = (
                "The verdicts come when all runs have ended."
                if going
                else await aside(lambda: _results(comparison, seen))
            )
            if folders is not self.folders:
                return
            self._seen = seen
            self.curves.show(lines)
            self._results.update(results)
            self.query_one("#results").set_class(not going, "ended")
        state = (
            (self.queue.doing if state == "running" else "")
            or state
            or ("finished" if finished == total else "stopped")
        )
        counts = f" {finished:,}/{total:,} runs"
        progress = bar(finished / (total or 1), max(self.size.width - len(counts) - 3, 5))
        self._status.update(
            plain(f"{state}: {comparison.title}"[: self.size.width - 2] + "\n", "bold")
            + plain(progress + counts, "not bold")
        )


def _results(comparison: Comparison, seen: _Seen) -> RenderableType:
    from autotelic_plugins.studies import statistics, tables  # SciPy is slow to import.

    conditions = statistics.results(comparison, seen.metric)
    header, rows = tables.result_table(conditions)
    kept = [
        place for place, title in enumerate(header) if not (seen.narrow and title in ("metric", "coverage", "seconds"))
    ]
    parts: list[RenderableType] = [plain(verdict, "bold") for verdict in tables.verdicts(conditions)]
    parts += [plain(note, "yellow") for note in (*comparison.notes, *tables.caveats(conditions))]
    parts += [""] * bool(parts)
    parts.append(table_of([header[place] for place in kept], ([row[place] for place in kept] for row in rows)))
    if (pairs := tables.difference_table(conditions))[1]:
        parts += ["", table_of(*pairs), plain(tables.method(conditions), "dim")]
    return Group(*parts)
