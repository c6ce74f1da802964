"""The terminal UI. It holds no learning logic: runs go through the same loader, loop and store as the commands."""

import gc
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from textual import work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Footer, TabbedContent, TabPane

import autotelic
from autotelic import Array, InputError, Registry, Run
from autotelic.api.errors import printable
from autotelic.engine import Caller, plan_of
from autotelic.scenarios import wire
from autotelic_plugins.studies.seeds import read_seeds
from autotelic_plugins.tui.browse import Browse
from autotelic_plugins.tui.common import Notice, Prompt, aside, explain
from autotelic_plugins.tui.compose import Compose
from autotelic_plugins.tui.draft import Draft
from autotelic_plugins.tui.follower import Follower
from autotelic_plugins.tui.messages import Edit, Follow, Start
from autotelic_plugins.tui.queue import RunQueue
from autotelic_plugins.tui.scenes import scene_of
from autotelic_plugins.tui.stored import Stored
from autotelic_plugins.tui.teach import STOP, Teach
from autotelic_plugins.tui.watch import Watch

MAX_QUEUED = 100
HELP = """\
1 2 3 4 go to a tab.  Tab moves the focus.  q quits: every run can be resumed.

Scenarios  r run   s run several seeds   e or Enter edit
Compose    Enter or Tab to the fields, Esc back to the tables.
           An empty field keeps the value that it shows.
           w swap the table's plugin   a add a teacher, option or other table
           s save as a file   r run
Watch      p pause or go on   x stop   r resume
           Aim with the arrows and press Enter, or click, to try the skill.
           Regions are shaded by interest, the keenest most.
Runs       Enter watch, even if another process is writing it   r resume
           Space overlay its curve   w write the report   l reload
Teaching   Arrows choose a value   + and - change it   n random movement
           p preview   g give   d decline   x stop the run"""


class _Toasts(logging.Handler):
    """Shows each of the notices that the commands would print, once."""

    def __init__(self, app: App[None]) -> None:
        super().__init__(logging.WARNING)
        self._app, self._shown = app, set[str]()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := printable(record.getMessage())) not in self._shown:
            self._shown.add(text)
            self._app.notify(text, severity="warning", markup=False, timeout=15)


class Autotelic(App[None]):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(str(n), f"go('{tab}')", show=False)
            for n, tab in enumerate(("browse", "compose", "watch", "stored"), 1)
        ),
        Binding("question_mark,f1", "help", "Help", key_display="?"),
        Binding("q", "quit", "Quit"),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(self, plugins: Sequence[Path] = ()) -> None:
        super().__init__()
        self.plugins, self.registry = plugins, Registry(plugins)
        self.queue = RunQueue(plugins, self._started, self._ask)
        self._browse, self._form = Browse(self.registry), Compose(self.registry)
        self._watcher, self._stored = Watch(self.queue, plugins), Stored(self.queue)
        self._tabs = TabbedContent()
        self._toasts = _Toasts(self)
        self._taught: dict[Path, Array] = {}

    def compose(self) -> ComposeResult:
        with self._tabs:
            yield TabPane("1 Scenarios", self._browse, id="browse")
            yield TabPane("2 Compose", self._form, id="compose")
            yield TabPane("3 Watch", self._watcher, id="watch")
            yield TabPane("4 Runs", self._stored, id="stored")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        gc.freeze()  # Otherwise each full collection walks all the imported libraries, and holds up a key.
        logging.getLogger("autotelic").addHandler(self._toasts)
        self.run_worker(self.queue.serve())
        if self.registry.problems:
            self.push_screen(Notice("Some plugins are left out", "\n".join(self.registry.problems)))

    async def on_unmount(self) -> None:
        logging.getLogger("autotelic").removeHandler(self._toasts)
        await self.queue.close()

    def on_tabbed_content_tab_activated(self) -> None:
        if self._tabs.active == "compose" and not self._form.draft:
            self.post_message(Edit(self._browse.source))
        panes: dict[str, Browse | Compose | Watch | Stored] = {
            "browse": self._browse,
            "compose": self._form,
            "watch": self._watcher,
            "stored": self._stored,
        }
        panes[self._tabs.active].enter()

    def action_go(self, tab: str) -> None:
        if tab != self._tabs.active:
            self._tabs.screen.set_focus(None)  # A pane that keeps the focus would bring its tab back.
            self._tabs.active = tab

    def action_help(self) -> None:
        self.push_screen(Notice("Keys", HELP))

    def on_edit(self, event: Edit) -> None:
        try:
            self._form.open(Draft(event.source, self.registry))
            self.action_go("compose")
        except InputError as error:
            self.push_screen(Notice("This scenario cannot be opened", str(error)))

    def on_follow(self, event: Follow) -> None:
        self._watcher.follow(event.folder)
        self.action_go("watch")

    @work
    async def on_start(self, event: Start) -> None:
        def create(seed: int | None) -> Path:
            caller = Caller(teach=lambda _: None)  # Someone is here to teach, once the run goes.
            return autotelic.create(event.scenario, seed=seed, plugins=self.plugins, caller=caller).folder

        text = await self.push_screen_wait(Prompt("Which seeds? Like 0-4 or 1,7.", "0-4")) if event.ask_seeds else ""
        if text is None:
            return
        try:
            seeds: Sequence[int | None] = read_seeds(text) if text else [None]
            if len(seeds) > MAX_QUEUED:
                raise InputError(f"The queue takes {MAX_QUEUED} seeds at once. For more, use `autotelic compare`.")
            if not self.queue.current:
                self.action_go("watch")
            for seed in seeds:
                self.queue.add(await aside(partial(create, seed)))
            if self._tabs.active != "watch":
                self.notify(f"{len(self.queue.waiting)} queued.")
        except Exception as error:
            self.push_screen(Notice("This scenario cannot run", explain(error)))

    def _started(self, folder: Path) -> None:
        self._watcher.follow(folder)

    async def _ask(self, folder: Path, goal: list[float] | None) -> Any:
        def prepare() -> tuple[Any, Any]:
            return wire(plan_of(Run(folder), self.registry, ["body"])).components["body"], scene_of(
                Follower(folder).look()
            )[0]

        body, scene = await aside(prepare)
        answer = await self.push_screen_wait(
            Teach(body, None if goal is None else np.array(goal), scene, self._taught.get(folder))
        )
        if answer == STOP:
            self.queue.stop()
        elif answer:
            self._taught[folder] = np.array(answer[0])
            movement = body.trajectory(self._taught[folder])
            return [movement.times.tolist(), movement.positions.tolist(), answer[1]]
        return answer
