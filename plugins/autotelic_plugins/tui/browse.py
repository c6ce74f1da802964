"""The list of scenarios."""

from pathlib import Path
from typing import ClassVar

from rich.console import Group
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from autotelic import Registry
from autotelic.scenarios import load_scenario, make_plan
from autotelic_plugins.catalogue import wiring_tree
from autotelic_plugins.tui.common import Notice, aside, explain, plain
from autotelic_plugins.tui.messages import Edit, Start

FIRST = "fishing-sgim-im"


class Browse(Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "start(False)", "Run"),
        Binding("s", "start(True)", "Run seeds"),
        Binding("e", "edit", "Edit"),
    ]

    def __init__(self, registry: Registry) -> None:
        super().__init__()
        self.registry = registry
        self.sources: list[str] = []

    def compose(self) -> ComposeResult:
        yield OptionList(classes="side")
        with VerticalScroll(classes="panel"):
            yield Static(id="details")

    @property
    def source(self) -> str:
        return self.sources[self.query_one(OptionList).highlighted or 0]

    def enter(self) -> None:
        """Local files come first, and are looked for anew each time."""
        listing, chosen = self.query_one(OptionList), self.source if self.sources else FIRST
        local = [*Path().glob("*.toml"), *Path("scenarios").glob("*.toml")]
        self.sources = [*sorted(str(path) for path in local if path.name != "pyproject.toml"), *self.registry.scenarios]
        listing.set_options(Option(plain(source)) for source in self.sources)
        listing.highlighted = self.sources.index(chosen) if chosen in self.sources else 0
        listing.focus()

    @work(exclusive=True)
    async def on_option_list_option_highlighted(self) -> None:
        source, details = self.source, self.query_one("#details", Static)
        try:
            plan = await aside(lambda: make_plan(load_scenario(source, self.registry), self.registry))
            details.update(Group(plain(plan.scenario.description + "\n", "bold"), wiring_tree(plan)))
        except Exception as error:
            details.update(plain(f"✗ {explain(error)}", "red"))

    def on_option_list_option_selected(self) -> None:
        self.action_edit()

    def action_start(self, ask_seeds: bool) -> None:
        try:
            self.post_message(Start(load_scenario(self.source, self.registry), ask_seeds))
        except Exception as error:
            self.app.push_screen(Notice("This scenario cannot run", explain(error)))

    def action_edit(self) -> None:
        self.post_message(Edit(self.source))
