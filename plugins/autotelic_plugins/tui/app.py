"""The terminal UI. It holds no learning logic: runs go through the same loader, loop and store as the commands."""

import gc
import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from rich.text import Text
from textual import work
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.markup import escape
from textual.screen import Screen
from textual.widgets import Footer, Static, TabbedContent, TabPane

from autotelic import InputError, Registry, Study
from autotelic.api.errors import printable
from autotelic.scenarios import Schedule, parameters_of
from autotelic_plugins.files.model_scenarios import path_from
from autotelic_plugins.studies.comparison import is_stored
from autotelic_plugins.tui.browse import Browse
from autotelic_plugins.tui.common import Edit, Follow, Pane, aside, explain, plain
from autotelic_plugins.tui.comparing import Compare
from autotelic_plugins.tui.composing.compose import Compose
from autotelic_plugins.tui.composing.draft import Draft
from autotelic_plugins.tui.dialogs import Notice
from autotelic_plugins.tui.drawing.plots import Map
from autotelic_plugins.tui.launcher import Launcher
from autotelic_plugins.tui.listing import Listing
from autotelic_plugins.tui.queue import RunQueue
from autotelic_plugins.tui.runs import Runs
from autotelic_plugins.tui.teaching.joints import Joints
from autotelic_plugins.tui.teaching.lesson import Lesson
from autotelic_plugins.tui.teaching.teach import STOP, Teach
from autotelic_plugins.tui.watch import Watch

_EVERYWHERE = "1 to 5 go to a tab, and : lists every command. q quits, and whatever is running can be resumed."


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
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(number + 1), f"go({number})", show=False) for number in range(5)),
        Binding("question_mark,f1", "help", show=False),
        Binding("colon", "command_palette", show=False),
        Binding("q", "quit", show=False),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(self, plugins: Sequence[Path] = ()) -> None:
        super().__init__()
        self.HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (130, "wide")]
        self.VERTICAL_BREAKPOINTS = [(0, "low"), (36, "tall")]
        self.registry, self.queue = Registry(plugins), RunQueue(plugins, self._started, self._failed, self._ask)
        self.launcher = launcher = Launcher(self, self.registry, self.queue)
        self.browse, self.form, self.watcher = Browse(launcher), Compose(launcher), Watch(launcher)
        self.runs, self.comparer = Runs(launcher), Compare(launcher)
        self._panes: list[Pane] = [self.browse, self.form, self.watcher, self.runs, self.comparer]
        self._tabs, self._toasts = TabbedContent(), _Toasts(self)

    def compose(self) -> ComposeResult:
        with self._tabs:
            for number, pane in enumerate(self._panes, 1):
                yield TabPane(f"{number} {pane.TITLE}", pane, id=pane.TITLE)
        yield Static("? help  : commands  q quit", id="hints")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        gc.freeze()  # Otherwise each full collection walks all the imported libraries, and holds up a key.
        logging.getLogger("autotelic").addHandler(self._toasts)
        self.run_worker(self.queue.serve())
        if self.registry.problems:
            self.push_screen(Notice("Some plugins are left out", "\n".join(self.registry.problems)))

    async def on_unmount(self) -> None:
        logging.getLogger("autotelic").removeHandler(self._toasts)
        await self.queue.close()

    @property
    def pane(self) -> Pane:
        return next(pane for pane in self._panes if self._tabs.active == pane.TITLE)

    def on_tabbed_content_tab_activated(self) -> None:
        if self.pane is self.form and not self.form.draft:
            self.post_message(Edit(self.browse.scenario))
        self.pane.enter()

    async def run_action(self, action: Any, default_namespace: Any = None, namespaces: Any = None) -> bool:
        if self.launcher.asking and isinstance(default_namespace, Pane):
            return True
        return await super().run_action(action, default_namespace, namespaces)

    def action_go(self, number: int) -> None:
        self._go(self._panes[number])

    def action_help(self) -> None:
        owner = self.screen if isinstance(self.screen, Teach) else self.pane
        text = plain(f"{owner.HELP}\n\n")
        inner = self.focused.BINDINGS if isinstance(self.focused, Listing | Map | Joints) else ()
        for binding in _described([*inner, *owner.BINDINGS]):
            text += Text.assemble((f"{self.get_key_display(binding):>6}  ", "bold"), _about(binding), "\n")
        self.push_screen(Notice(f"How to read {owner.TITLE}", text + "\n" + _EVERYWHERE * (owner is self.pane)))

    async def action_quit(self) -> None:
        self._quit()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if screen is not self._tabs.screen:
            return
        for number, pane in enumerate(self._panes, 1):
            yield SystemCommand(f"Go to {pane.TITLE}", f"Key {number}", partial(self._go, pane))
            for binding in _described(pane.BINDINGS):
                if pane is self.pane or (binding.action == "new" and pane is self.browse):
                    act = partial(pane.run_action, binding.action)
                    yield SystemCommand(_about(binding), f"Key {self.get_key_display(binding)} in {pane.TITLE}", act)
        for name in self.registry.scenarios:
            yield SystemCommand(
                f"Run {escape(printable(name))}", "A scenario", partial(self._run, name), discover=False
            )
        for name in self.registry.studies:
            yield SystemCommand(
                f"Run the study {escape(printable(name))}", "", partial(self._run, name), discover=False
            )
        yield SystemCommand("Help: how to read this screen", "Key ?", self.action_help)
        yield SystemCommand("Quit", "Key q", self.action_quit)

    @work
    async def on_edit(self, event: Edit) -> None:
        try:
            draft = Draft.of(event.source, self.registry)
        except InputError as error:
            self.push_screen(Notice("This scenario cannot be opened", str(error)))
            return
        if event.start_from:
            draft.set("run", parameters_of(Schedule)["start_from"], path_from(draft.path.parent, event.start_from))
        same = self.form.draft and self.form.draft.changed and self.form.draft.path == draft.path and not draft.changed
        if not same and await self.form.may_close():
            self.form.open(draft)
        self._go(self.form)

    def on_follow(self, event: Follow) -> None:
        [first, *others] = event.folders
        if others or Study.is_in(first) or not is_stored(first):  # A queued study has no folder yet.
            self.comparer.follow(event.folders)
            pane: Pane = self.comparer
        else:
            self.watcher.follow(first)
            pane = self.watcher
        if event.go:
            self._go(pane)

    @work
    async def _quit(self) -> None:
        if await self.form.may_close():
            self.exit()
        else:
            self._go(self.form)

    def _go(self, pane: Pane) -> None:
        if pane is not self.pane:
            self._tabs.screen.set_focus(None)  # A pane that keeps the focus would bring its tab back.
            self._tabs.active = pane.TITLE

    def _run(self, name: str) -> None:
        flow = self.launcher.run(name) if name in self.registry.scenarios else self.launcher.study([name])
        self.launcher.attempt(flow, "It cannot run")

    def _started(self, folder: Path) -> None:
        self.post_message(Follow([folder], go=False))

    def _failed(self, folder: Path, cause: str) -> None:
        self.push_screen(Notice(f"{folder.name} failed. What it stored is kept", cause))

    async def _ask(self, folder: Path, goal: list[float] | None) -> Any:
        try:
            lesson = await aside(
                lambda: Lesson.of(folder, None if goal is None else np.array(goal), [*self.queue.plugins])
            )
        except Exception as error:
            self._failed(folder, explain(error))
            self.queue.cancel(folder)
            return None
        if (answer := await self.push_screen_wait(Teach(lesson))) == STOP:
            self.queue.cancel(folder)
        elif answer:
            movement = lesson.body.trajectory(answer.action)
            return [movement.times.tolist(), movement.positions.tolist(), answer.outcome.tolist()]
        return None


def _described(bindings: Iterable[BindingType]) -> Iterator[Binding]:
    return (binding for binding in bindings if isinstance(binding, Binding) and _about(binding))


def _about(binding: Binding) -> str:
    return binding.tooltip or binding.description
