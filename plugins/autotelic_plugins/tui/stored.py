"""The stored runs and studies under the working folder."""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.coordinate import Coordinate
from textual.widgets import DataTable

from autotelic import Array, InputError, Run
from autotelic.api.errors import printable
from autotelic.storage import STORE
from autotelic_plugins.points import score_text
from autotelic_plugins.studies.stored import MANIFEST, Study, curve
from autotelic_plugins.tui.common import Curves, Notice, aside, brief, explain, plain
from autotelic_plugins.tui.messages import Follow
from autotelic_plugins.tui.queue import RunQueue

MAX_ROWS = 300


def find() -> dict[Path, list[str]]:
    """A row for each run and study up to two folders down, newest first."""
    files = [
        file for pattern in ("", "*/", "*/*/") for name in (STORE, MANIFEST) for file in Path().glob(pattern + name)
    ]
    return {
        file.parent: _row(file.parent) for file in sorted(files, key=lambda file: -file.lstat().st_mtime)[:MAX_ROWS]
    }


def _row(folder: Path) -> list[str]:
    try:
        if Study.is_in(folder):
            manifest = Study(folder).manifest()
            return ["study", f"{len(manifest['conditions'])} × {len(manifest['seeds'])} runs", ""]
        summary = Run(folder).summary()
    except InputError:
        return ["damaged", "", ""]
    metrics = summary["evaluations"][-1]["metrics"] if summary["evaluations"] else {}
    result = next((f"{name} {score_text(value)}" for name, value in metrics.items()), "")
    return [
        "finished" if summary["finished"] else "unfinished",
        f"{summary['actions']:,}/{summary['budget']:,}",
        result,
    ]


def curves_of(folders: list[Path]) -> tuple[str, dict[str, Array]]:
    """The first metric of each run, and its mean for each condition of a study."""
    groups: dict[str, list[Run]] = {}
    for folder in folders:
        found = Study(folder).runs() if Study.is_in(folder) else {folder.name: [Run(folder)]}
        groups |= {f"{name} in {folder}" if name in groups else name: runs for name, runs in found.items()}
    metric = next(
        (name for runs in groups.values() for run in runs for score in run.evaluations() for name in score.metrics), ""
    )
    return metric, {name: curve(runs, metric)[:, [0, 2]] for name, runs in groups.items()}


class Stored(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "watch", "Watch", priority=True),
        Binding("r", "resume", "Resume"),
        Binding("space", "mark", "Overlay"),
        Binding("w", "report", "Report"),
        Binding("l", "enter", "Reload"),
    ]

    def __init__(self, queue: RunQueue) -> None:
        super().__init__()
        self.queue = queue
        self.folders: list[Path] = []
        self.marked: list[Path] = []

    def compose(self) -> ComposeResult:
        yield DataTable(cursor_type="row", classes="panel")
        yield Curves(classes="panel")

    def on_mount(self) -> None:
        self.query_one(DataTable).add_columns(" ", "folder", "state", "actions", "result")

    @property
    def folder(self) -> Path | None:
        return self.folders[self.query_one(DataTable).cursor_row] if self.folders else None

    def enter(self) -> None:
        self.query_one(DataTable).focus()
        self._list()

    action_enter = enter

    @work(exclusive=True, group="list")
    async def _list(self) -> None:
        try:
            rows = await aside(find)
        except Exception as error:
            self.app.push_screen(Notice("The runs cannot be listed", explain(error)))
            return
        table, chosen = self.query_one(DataTable), self.folder
        self.folders = list(rows)
        table.clear().add_rows(
            [
                ("●" * (folder in self.marked), plain(str(folder)[-44:]), *map(plain, row))
                for folder, row in rows.items()
            ]
        )
        table.border_title = f"{len(rows)} stored here" if rows else "Nothing is stored under this folder yet"
        table.move_cursor(row=self.folders.index(chosen) if chosen in self.folders else 0)

    @work(exclusive=True, group="plot")
    async def on_data_table_row_highlighted(self) -> None:
        shown, plot = list(self.marked or filter(None, [self.folder])), self.query_one(Curves)
        try:
            metric, curves = await aside(lambda: curves_of(shown))
        except Exception as error:
            metric, curves = brief(error), {}
        plot.border_title = plain(metric)
        plot.show(curves, "actions")

    def action_mark(self) -> None:
        if folder := self.folder:
            self.marked = (
                [other for other in self.marked if other != folder] if folder in self.marked else [*self.marked, folder]
            )
            table = self.query_one(DataTable)
            table.update_cell_at(Coordinate(table.cursor_row, 0), "●" * (folder in self.marked))
            self.on_data_table_row_highlighted()

    def action_watch(self) -> None:
        if folder := self._run():
            self.post_message(Follow(folder))

    def action_resume(self) -> None:
        if folder := self._run():
            self.queue.add(folder)
            self.post_message(Follow(folder))

    @work
    async def action_report(self) -> None:
        if not (folder := self.folder):
            return
        self.notify("Writing the report…")
        command = [sys.executable, "-P", "-m", "autotelic", "report", "--", str(folder)]
        process = await asyncio.create_subprocess_exec(
            *command, stdin=asyncio.subprocess.DEVNULL, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.STDOUT
        )
        try:
            output = (await process.communicate())[0].decode(errors="replace").strip()
        finally:
            with suppress(ProcessLookupError):
                process.kill()
        if process.returncode:
            self.app.push_screen(Notice("No report", output))
        else:
            self.notify(printable(output), markup=False, timeout=15)

    def _run(self) -> Path | None:
        if self.folder and Study.is_in(self.folder):
            self.notify("This is a study. To go on with it, repeat its `autotelic compare` command.", markup=False)
            return None
        return self.folder
