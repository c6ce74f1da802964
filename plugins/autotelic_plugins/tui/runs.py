"""The live list of stored runs and studies."""

import shutil
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from autotelic import InputError
from autotelic.storage import JOURNAL, is_locked
from autotelic_plugins.points import listed, score_text
from autotelic_plugins.studies.comparison import Comparison
from autotelic_plugins.tui.browse import sources
from autotelic_plugins.tui.common import Edit, Follow, Pane, aside, brief, plain
from autotelic_plugins.tui.comparing import lines_of
from autotelic_plugins.tui.dialogs import Choice, Confirm
from autotelic_plugins.tui.drawing.curves import Curves, Lines
from autotelic_plugins.tui.index import Entry, Index
from autotelic_plugins.tui.launcher import Launcher
from autotelic_plugins.tui.listing import Listing

_STYLES = {
    "running": "green",
    "replaying": "green",
    "queued": "cyan",
    "finished": "",
    "failed": "red",
    "damaged": "red",
}


class Runs(Pane):
    TITLE = "Runs"
    HELP = (
        "All that is stored under runs/ and studies/, and elsewhere up to two folders down. Runs that differ only in "
        "their seed share a row with their mean, and a study has a row for each condition.\n\n"
        "A run is queued, running, stopped or finished. A stopped one has lost nothing, and can be resumed. "
        "Commands apply to the marked rows or, with none, to the one under the cursor, whose curves are shown below."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "right", "unfold(True)", "Open a row that begins with ▸. Enter watches a run", show=False, priority=True
        ),
        Binding("left", "unfold(False)", "Close the row", show=False, priority=True),
        Binding("space", "mark", "Mark", tooltip="Mark the row, and overlay its curve"),
        Binding("c", "compare", "Compare", tooltip="Compare the marked runs or studies"),
        Binding("r", "resume(False)", "Resume", tooltip="Resume a stopped run or study"),
        Binding("e", "resume(True)", "Extend", tooltip="Extend a run or study to a larger budget"),
        Binding("x", "cancel", "Stop", tooltip="Stop a run or study, or take it out of the queue"),
        Binding("f", "warm_start", "From", tooltip="Warm-start a scenario from this run"),
        Binding("d", "delete", "Delete", tooltip="Delete a run or study, after asking"),
        Binding("w", "report", "Report", tooltip="Write the report with its figures, and open it"),
    ]

    def __init__(self, launcher: Launcher) -> None:
        super().__init__()
        self.launcher, self.queue = launcher, launcher.queue
        self.listing, self.curves, self._header = Listing("panel", marking=True), Curves(), Static(classes="header")
        self._index, self._top, self._entries = Index(), list[Entry](), dict[str, Entry]()
        self._open, self._looking, self._plotted = set[str](), False, list[Entry]()
        self._rests_until = 0.0

    def compose(self) -> ComposeResult:
        yield self._header
        yield self.listing
        yield self.curves

    def on_mount(self) -> None:
        self.set_interval(0.7, self.look)

    @property
    def chosen(self) -> list[Entry]:
        return [self._entries[key] for key in self.listing.chosen if key in self._entries]

    @property
    def folders(self) -> list[Path]:
        return [*dict.fromkeys(folder for entry in self.chosen for folder in entry.folders)]

    def enter(self) -> None:
        self.listing.focus()
        self.call_after_refresh(self.look)

    @work
    async def look(self) -> None:
        if self._looking or not self.is_shown or (started := time.monotonic()) < self._rests_until:
            return
        self._looking = True
        try:
            self._top = await aside(self._index.look)
        finally:
            self._looking = False
        self._entries = {entry.key: entry for top in self._top for entry in top.every()}
        self.listing.marked = [key for key in self.listing.marked if key in self._entries]
        if self.is_attached:  # It is not while the application closes.
            self._list()
        if not self._index.unread:  # Watching thousands of runs must not take a core from them.
            self._rests_until = started + 5 * min(time.monotonic() - started, 1)

    def on_listing_filtered(self) -> None:
        self._list()

    def on_option_list_option_highlighted(self) -> None:
        if (chosen := self.chosen) != self._plotted:
            self._plotted = chosen
            self._plot(self.folders)

    def on_option_list_option_selected(self) -> None:
        if (entry := self._entries.get(self.listing.key or "")) and entry.folders:
            self.post_message(Follow([*entry.folders]))

    def action_unfold(self, wanted: bool) -> None:
        if not (entry := self._entries.get(self.listing.key or "")):
            return
        if not wanted and entry.key not in self._open:
            entry = next((other for other in self._entries.values() if entry in other.parts), entry)
        self._open = self._open | {entry.key} if wanted and entry.parts else self._open - {entry.key}
        self._list(entry.key)

    def action_mark(self) -> None:
        self.listing.toggle_mark()
        self._list()

    def action_compare(self) -> None:
        if self.folders:
            self.post_message(Follow(self.folders))

    def action_resume(self, extend: bool) -> None:
        if self.folders:
            self.launcher.attempt(self.launcher.resume(self.folders, extend), "It cannot go on", asks=extend)

    def action_cancel(self) -> None:
        if not [folder for folder in self.folders if self.queue.cancel(folder)]:
            self.launcher.say("It is not queued or running here.")
        self._list()

    def action_report(self) -> None:
        if self.folders:
            self.launcher.attempt(self.launcher.report(self.folders), "No report", asks=False)

    @work
    async def action_warm_start(self) -> None:
        if len(chosen := self.chosen) != 1 or not chosen[0].scenario:
            self.launcher.say("Choose one run to start from. → opens a row that has several.")
            return
        names = sources(self.launcher.registry)[0]
        own = next((name for name in names if Path(name).stem == chosen[0].scenario), None)
        question = f"Which scenario is to start from the trials of {chosen[0].key}?"
        if name := await self.app.push_screen_wait(Choice(question, dict(zip(names, names, strict=True)), own)):
            self.post_message(Edit(name, chosen[0].folders[0]))

    def action_delete(self) -> None:
        if self.folders:
            self.launcher.attempt(self._delete(self.folders), "Not deleted")

    async def _delete(self, folders: Sequence[Path]) -> None:
        self._refuse_if_needed(folders)
        real = " A real robot made these trials." * any((folder / JOURNAL).exists() for folder in folders)
        question = f"Delete {listed([*map(str, folders)], 5)}, with every file inside?{real} This cannot be undone."
        count = f"{len(folders):,} folders" if len(folders) > 1 else "it"
        if await self.app.push_screen_wait(Confirm(question, f"Keep {count}", f"Delete {count}")):
            self._refuse_if_needed(folders)
            for folder in filter(Path.exists, folders):  # One may have lain in another.
                await aside(partial(shutil.rmtree, folder))
            self.look()

    def _refuse_if_needed(self, folders: Sequence[Path]) -> None:
        for folder in folders:
            if self.queue.state_of(folder) not in (None, "failed") or any(
                map(is_locked, (folder, folder.parent.parent))
            ):
                raise InputError(f"{folder} is queued or running. Cancel it first.")
            if folder.is_symlink() or Path.cwd().is_relative_to(folder.resolve()):
                raise InputError(f"{folder.absolute()} is a link, or is the working folder.")

    @work(exclusive=True, group="plot")
    async def _plot(self, folders: Sequence[Path]) -> None:
        try:
            lines = await aside(lambda: lines_of(Comparison.of(folders, unfinished=True))) if folders else Lines("")
        except Exception as error:
            lines = Lines(brief(error))
        self.curves.show(lines)

    def _list(self, key: str | None = None) -> None:
        shown = [*self._shown(self._top, 0)]
        cells = [self._cells(entry) for entry, _ in shown]
        header = "state", "done", "result"
        widths = [max(len(row[column]) for row in (header, *cells)) for column in range(3)]
        room = min(self.size.width - 13 - sum(widths), max((len(e.name) + 2 * d + 2 for e, d in shown), default=10))

        def line(lead: str, name: str, row: Sequence[str], style: str = "") -> Text:
            left = max(room - len(lead), 2)
            name = name if len(name) <= left else f"{name[: left // 3]}…{name[left // 3 + 1 - left :]}"
            state = plain(f"  {row[0]:{widths[0]}}", style)
            return Text.assemble(plain(f"{lead}{name:{left}}"), state, plain(f"  {row[1]:>{widths[1]}}  {row[2]}"))

        rows = {}
        for (entry, depth), row in zip(shown, cells, strict=True):
            sign = "  " if not entry.parts else "▾ " if self._is_open(entry) else "▸ "
            rows[entry.key] = line("  " * depth + sign, entry.name, row, _STYLES.get(row[0], "yellow"))
        self._header.update(line("  ", "", header) if rows else "")
        self.listing.show(rows, key)
        count = sum(bool(entry.condition) for entry in self._entries.values())
        title = f"{count:,} run{'s' * (count != 1)}" if self._top else "Nothing is stored under this folder yet"
        title += f", reading {self._index.unread:,} more" * bool(self._index.unread)
        self.listing.border_title = title + f", {len(self.listing.marked)} marked" * bool(self.listing.marked)
        self.on_option_list_option_highlighted()

    def _is_open(self, entry: Entry) -> bool:
        return entry.key in self._open or bool(self.listing.wanted)

    def _shown(self, entries: Sequence[Entry], depth: int) -> Iterator[tuple[Entry, int]]:
        for entry in entries:
            yield entry, depth
            yield from self._shown(entry.parts if self._is_open(entry) else (), depth + 1)

    def _cells(self, entry: Entry) -> tuple[str, str, str]:
        """A row of several is running if any of them is."""
        here = [self.queue.state_of(folder) for folder in entry.folders]
        state = next((own for own in (self.queue.state, "queued", "failed") if own in here), entry.state)
        done = f"{entry.done:,}/{entry.total:,}" + " runs" * (not entry.condition)
        return (
            state.partition(" ")[0],
            done * bool(entry.total),
            f"{entry.metric} {score_text(entry.value)}" * bool(entry.metric),
        )
