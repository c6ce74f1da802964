"""The form that edits a scenario. It is made from the components' attrs fields, so any plugin has one."""

import asyncio
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import Input, Label, OptionList, Static
from textual.widgets.option_list import Option

from autotelic import InputError, Registry
from autotelic.api.errors import printable
from autotelic.api.interfaces import kind_of
from autotelic.scenarios import Parameter, ScenarioError, parameters_of
from autotelic.storage import user_path
from autotelic_plugins.catalogue import default_of, installed, summary
from autotelic_plugins.tui.common import Choice, Notice, Prompt, aside, brief, explain, plain
from autotelic_plugins.tui.draft import Draft
from autotelic_plugins.tui.messages import Start


class Field(Vertical):
    def __init__(self, table: str, spec: Parameter, text: str, inherited: str) -> None:
        super().__init__()
        self.table, self.spec, self.text = table, spec, printable(text)
        self.fallback = printable(inherited or default_of(spec))

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield Label(plain(self.spec.name, "bold"))
            yield Input(self.text, self.fallback, compact=True)
        yield Static(classes="mistake")
        yield Static(plain(f"{self.spec.help} Takes {self.spec.expects}.".strip()), classes="help")

    def complain(self, text: str) -> None:
        line = self.query_one(".mistake", Static)
        line.update(plain(f"✗ {text}"))
        line.display = bool(text)


class Compose(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "start", "Run"),
        Binding("s", "save", "Save"),
        Binding("w", "swap", "Swap plugin"),
        Binding("a", "add", "Add"),
        Binding("escape", "enter", "Tables"),
    ]

    def __init__(self, registry: Registry) -> None:
        super().__init__()
        self.registry = registry
        self.draft: Draft | None = None
        self.table = "run"

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield OptionList(classes="side")
            yield VerticalScroll(classes="panel", id="form", can_focus=False)
        yield Static(id="verdict")

    def enter(self) -> None:
        self.query_one(OptionList).focus()

    action_enter = enter

    def open(self, draft: Draft, table: str = "run") -> None:
        self.draft, listing = draft, self.query_one(OptionList)
        listing.border_title = plain(draft.base.name)
        listing.set_options(Option(plain(f"[{name}] {use}")) for name, use in draft.tables().items())
        listing.highlighted = list(draft.tables()).index(table)

    async def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if not (draft := self.draft) or event.option_index >= len(draft.tables()):
            return
        self.table, form = list(draft.tables())[event.option_index], self.query_one("#form")
        await form.remove_children()
        if component := draft.component(self.table):
            fields = [
                Field(self.table, spec, draft.text(self.table, key), draft.inherited(self.table, key))
                for key, spec in parameters_of(component).items()
            ]
            await form.mount(Static(plain(summary(component) + "\n")), *fields)
        self.check()

    def on_option_list_option_selected(self) -> None:
        self.screen.focus_next()

    def on_input_submitted(self) -> None:
        self.enter()

    def on_input_changed(self, event: Input.Changed) -> None:
        field = event.input.query_ancestor(Field)
        if self.draft and event.value != field.text:
            field.text = event.value
            self.draft.set(field.table, field.spec.name, event.value)
            self.check()

    @work(exclusive=True, group="check")
    async def check(self) -> None:
        await asyncio.sleep(0.15)  # Let the typing go on first.
        assert self.draft
        beside, verdict = {}, plain("✓ No mistakes.", "green")
        try:
            plan = await aside(self.draft.check)
            if self.table not in ("run", *plan.parts, *(f"spaces.{name}" for name in plan.spaces)):
                verdict = plain(f"✓ No mistakes, but nothing uses [{self.table}], so it is left out.", "yellow")
        except ScenarioError as error:
            beside = {(mistake.table, mistake.key): mistake.text for mistake in error.mistakes}
            verdict = plain("\n".join(f"✗ [{mistake.table}] {mistake.text}" for mistake in error.mistakes[:2]), "red")
        except Exception as error:
            verdict = plain(brief(error), "red")
        self.query_one("#verdict", Static).update(verdict)
        for field in self.query(Field):
            if field.query(".mistake"):
                field.complain(beside.get((field.table, field.spec.name), ""))

    def action_start(self) -> None:
        if self.draft:
            self.post_message(Start(self.draft.named()))

    @work
    async def action_swap(self) -> None:
        if self.draft and self.table != "run":
            component = self.draft.component(self.table)
            if use := await self._choose(
                f"Use which plugin for [{self.table}]?", kind_of(component) if component else None
            ):
                self.draft.swap(self.table, use)
                self.open(self.draft, self.table)

    @work
    async def action_add(self) -> None:
        if not (draft := self.draft) or not (use := await self._choose("Add which plugin?", None)):
            return
        kind = kind_of(self.registry.component(use))
        wanted = "goals" if kind == "goal-space" else str(kind)
        if table := await self.app.push_screen_wait(
            Prompt("Name its table:", use if wanted in draft.tables() else wanted)
        ):
            try:
                draft.add(table, use)
                self.open(draft, table)
            except InputError as error:
                self.app.push_screen(Notice("Not added", str(error)))

    @work
    async def action_save(self) -> None:
        if not (draft := self.draft) or not (
            name := await self.app.push_screen_wait(Prompt("Save as:", f"my-{draft.base.name}.toml"))
        ):
            return
        try:
            path = user_path(name if name.endswith(".toml") else f"{name}.toml")
            if draft.rests_on(path):
                raise InputError(f"This scenario extends {path}, so it needs another name.")
            overwrite = 1
            if not path.exists() or overwrite == await self.app.push_screen_wait(
                Choice(f"{path} exists.", ["Keep it", "Overwrite it"])
            ):
                await aside(lambda: draft.save(path))
                self.notify(printable(f"Saved {path}"), markup=False)
        except Exception as error:
            self.app.push_screen(Notice("Not saved", explain(error)))

    async def _choose(self, question: str, kind: str | None) -> str | None:
        found = (await aside(lambda: installed(self.registry)))["components"]
        found = sorted(
            (entry for entry in found if kind in (None, entry["kind"])), key=lambda entry: entry["kind"], reverse=True
        )
        lines = [f"{entry['name']} ({entry['kind']}): {entry['description']}" for entry in found]
        choice = await self.app.push_screen_wait(Choice(question, lines))
        return None if choice is None else str(found[choice]["name"])
