"""The tables of a scenario, the form of one, and the file that they make."""

import asyncio
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Input, Static

from autotelic.api.interfaces import kind_of
from autotelic.scenarios import SPACES, Plan, ScenarioError
from autotelic.storage import user_path
from autotelic_plugins.catalogue import installed, summary
from autotelic_plugins.tui.common import Pane, aside, brief, plain
from autotelic_plugins.tui.composing.choices import choices_for, has_choices, scenario_for_model
from autotelic_plugins.tui.composing.draft import Draft
from autotelic_plugins.tui.composing.fields import Field, fields_of
from autotelic_plugins.tui.dialogs import Choice, Confirm, Notice, Prompt
from autotelic_plugins.tui.launcher import Launcher
from autotelic_plugins.tui.listing import Listing


class Compose(Pane):
    TITLE = "Compose"
    HELP = (
        "On the left are the scenario's tables, each with its plugin. A * marks one that you have changed, and a dim "
        "one is used by nothing. Enter goes to a table's fields, and Esc comes back. An empty field keeps the value "
        "that it shows. Mistakes appear under their fields.\n\n"
        "A file of your own is edited in place, and keeps its comments. An installed scenario is saved as a new file "
        "that extends it, and holds only your changes."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "start", "Run", tooltip="Run the scenario as it stands"),
        Binding("s", "save", "Save", tooltip="Save the scenario"),
        Binding("w", "swap", "Swap", tooltip="Swap the table's plugin"),
        Binding("a", "add", "Add", tooltip="Add a teacher, an option or another table"),
        Binding("d", "remove", "Remove", tooltip="Remove the table"),
        Binding("u", "undo", "Undo", tooltip="Undo the last change. In a field, Ctrl+Z"),
        Binding("ctrl+z", "undo", show=False, priority=True),
        Binding("v", "view", "View file", tooltip="See the file that will be saved, and what has changed"),
        Binding("n", "new", "New", tooltip="Begin a scenario from an MJCF or URDF file"),
        Binding("ctrl+l", "choose", "List", tooltip="Choose a field's value from a list: files, outcomes, tables"),
        Binding("escape", "enter", "Tables", tooltip="Go back to the tables"),
        Binding("down", "field(1)", show=False, priority=True),
        Binding("up", "field(-1)", show=False, priority=True),
    ]

    def __init__(self, launcher: Launcher) -> None:
        super().__init__()
        self.launcher, self.registry, self.listing = launcher, launcher.registry, Listing("side")
        self._form = VerticalScroll(classes="panel", can_focus=False)
        self._verdict, self._file = Static(id="verdict"), Static()
        self.draft: Draft | None = None
        self.table = "run"
        self._plan: Plan | None = None

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield self.listing
            yield self._form
            with VerticalScroll(self._file, id="file", classes="panel", can_focus=False) as panel:
                panel.border_title = "what has changed, and the file"
        yield self._verdict

    def enter(self) -> None:
        self.listing.focus()

    action_enter = enter

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("choose", "enter", "field") or isinstance(self.app.focused, Input)

    def open(self, draft: Draft, table: str = "run") -> None:
        self.draft, self._plan, self.listing.wanted = draft, None, ""
        self._list(table)
        self._show_form()

    async def may_close(self) -> bool:
        """Asks, if there are changes to lose."""
        if not (self.draft and self.draft.changed):
            return True
        question = f"Your changes to {self.draft.path.stem} are not saved."
        return bool(await self.app.push_screen_wait(Confirm(question, "Keep them, and stay", "Discard them")))

    def on_option_list_option_highlighted(self) -> None:
        if self.listing.key != self.table:
            self._show_form()

    def on_option_list_option_selected(self) -> None:
        for field in self.query(Field)[:1]:
            field.input.focus()

    def on_input_submitted(self) -> None:
        self.enter()

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input.is_attached and event.value != (field := event.input.query_ancestor(Field)).text:
            field.text = event.value
            field.write(event.value)
            self.check()

    @work(exclusive=True, group="check")
    async def check(self) -> None:
        await asyncio.sleep(0.15)  # Let the typing go on first.
        assert self.draft
        beside, verdict, self._plan = {}, plain("✓ No mistakes.", "green"), None
        try:
            self._plan = await aside(self.draft.check)
            if not self._is_used(self.table):
                verdict = plain(f"✓ No mistakes, but nothing uses [{self.table}], so it is left out.", "yellow")
        except ScenarioError as error:
            beside = {mistake.key: mistake.text for mistake in error.mistakes if mistake.table == self.table}
            verdict = plain("\n".join(f"✗ [{mistake.table}] {mistake.text}" for mistake in error.mistakes[:2]), "red")
            if lacking := self.draft.lacking():
                verdict += plain(f" Press a to add [{lacking[0]}].", "bold")
        except Exception as error:
            verdict = plain(brief(error), "red")
        self._verdict.update(verdict)
        self._file.update(self._changes())
        self._list()
        for field in self.query(Field):
            field.complain(beside.pop(field.spec.name, "") if field.spec else "")

    def action_field(self, step: int) -> None:
        (self.screen.focus_next if step > 0 else self.screen.focus_previous)(Input)

    def action_start(self) -> None:
        if self.draft:
            self.launcher.attempt(self.launcher.run(self.draft.to_run()), "This scenario cannot run", asks=False)

    def action_undo(self) -> None:
        if self.draft and self.draft.undo():
            self.open(self.draft, self.table)
            self.enter()
        else:
            self.launcher.say("There is nothing to undo.")

    def action_view(self) -> None:
        if self.draft:
            self.app.push_screen(Notice("What has changed, and the file that will be saved", self._changes()))

    def action_new(self) -> None:
        self.launcher.attempt(scenario_for_model(self.launcher), "There is no scenario for this model")

    def action_swap(self) -> None:
        self.launcher.attempt(self._swap(), "Not swapped")

    def action_add(self) -> None:
        self.launcher.attempt(self._add(), "Not added")

    def action_remove(self) -> None:
        self.launcher.attempt(self._remove(), "Not removed")

    def action_save(self) -> None:
        self.launcher.attempt(self._save(), "Not saved")

    def action_choose(self) -> None:
        if self.app.focused:
            self.launcher.attempt(self._choose(self.app.focused.query_ancestor(Field)), "There is no list")

    async def _swap(self) -> None:
        if not (draft := self.draft):
            return
        kind = kind_of(draft.component(self.table) or object)
        if not kind and "use" not in draft.tables()[self.table]:
            self.launcher.say("This table has no plugin.")
        elif use := await self._plugin(f"Use which plugin for [{self.table}]?", kind):
            draft.swap(self.table, use)
            self.open(draft, self.table)

    async def _add(self) -> None:
        if not (draft := self.draft):
            return
        lacking, needed = draft.lacking() or ("", None)
        question = f"Add which plugin as [{lacking}]?" if lacking else "Add which plugin?"
        if not (use := await self._plugin(question, needed)):
            return
        kind = kind_of(self.registry.component(use))
        wanted = "goals" if kind == "goal-space" else str(kind)
        naming = Prompt("Name its table:", use if wanted in draft.tables() else wanted)
        named = None if lacking else await self.app.push_screen_wait(naming)
        if table := lacking or named:
            draft.add(table, use)
            self.open(draft, table)

    async def _remove(self) -> None:
        if self.draft:
            self.launcher.say(
                f"Removed {', '.join(f'[{name}]' for name in self.draft.remove(self.table))}. u undoes it."
            )
            self.open(self.draft, "strategy")

    async def _save(self) -> None:
        ask = self.app.push_screen_wait
        if not (draft := self.draft) or not (
            name := await ask(Prompt("Save as:", "my-" * draft.new + str(draft.path)))
        ):
            return
        path = user_path(name.removesuffix(".toml") + ".toml")
        if path.exists():
            own = not draft.new and path.samefile(draft.path)
            question = f"{path} has changed since you opened it." if own else f"{path} exists."
            untouched = own and path.read_text(encoding="utf-8-sig") == draft.saved
            if not untouched and not await ask(Confirm(question, "Keep it", "Overwrite it")):
                return
        await aside(lambda: draft.save(path))
        self.launcher.say(f"Saved {path}")
        self.open(draft, self.table)

    async def _choose(self, field: Field) -> None:
        if not ((draft := self.draft) and (spec := field.spec) and has_choices(spec)):
            self.launcher.say("This value is typed.")
            return
        self._verdict.update("Looking…")
        try:
            choices = await aside(lambda: choices_for(draft, spec))
        finally:
            self.check()
        if value := await self.app.push_screen_wait(Choice(f"Which {spec.name}?", choices, field.text, free=True)):
            field.input.value = value

    async def _plugin(self, question: str, kind: str | None) -> str | None:
        found = (await aside(lambda: installed(self.registry)))["components"]
        found = sorted((one for one in found if kind in (None, one["kind"])), key=lambda one: one["kind"], reverse=True)
        lines = {one["name"]: f"{one['name']} ({one['kind']}): {one['description']}" for one in found}
        return await self.app.push_screen_wait(Choice(question, lines))

    @work(group="form")
    async def _show_form(self) -> None:
        async with self._form.batch():
            if not (draft := self.draft) or (table := self.listing.key) not in draft.tables():
                return
            self.table = str(table)
            await self._form.remove_children()
            if component := draft.component(self.table):
                await self._form.mount(Static(plain(summary(component) + "\n")), *fields_of(draft, self.table))
            self._form.scroll_home(animate=False)
        self.check()

    def _is_used(self, table: str) -> bool:
        plan = self._plan
        return not plan or table in ("run", *plan.parts, *plan.changes) or table.startswith(f"{SPACES}.")

    def _list(self, key: str | None = None) -> None:
        assert self.draft
        before, rows = self.draft.tables(self.draft.saved), {}
        for name, values in self.draft.tables().items():
            text = f"[{name}] {values.get('use', '')}".strip() + " *" * (values != before.get(name))
            rows[name] = plain(text, "" if self._is_used(name) else "dim")
        self.listing.show(rows, key)
        self.listing.border_title = plain("not saved: " * self.draft.changed + self.draft.path.stem)

    def _changes(self) -> Text:
        assert self.draft
        text = self.draft.text_for(self.draft.path, self._plan) if self._plan else self.draft.text
        return plain("\n".join(self.draft.changes() or ["Nothing has changed."]), "bold") + plain(f"\n\n{text}")
