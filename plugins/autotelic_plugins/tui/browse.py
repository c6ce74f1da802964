"""The list of scenarios and studies."""

from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from rich.console import Group, RenderableType
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Static

from autotelic import InputError, Registry
from autotelic.scenarios import load_scenario, make_plan
from autotelic_plugins.catalogue import summary, wiring_tree
from autotelic_plugins.studies.design import design, study_file
from autotelic_plugins.studies.seeds import seeds_text
from autotelic_plugins.tui.common import Edit, Pane, aside, explain, plain
from autotelic_plugins.tui.composing.choices import scenario_for_model
from autotelic_plugins.tui.launcher import Launcher
from autotelic_plugins.tui.listing import Listing

FIRST = "fishing-sgim-im"


def sources(registry: Registry) -> tuple[list[str], list[str]]:
    """The scenarios and the studies, each with the local files first."""
    local = [*Path().glob("[!.]*.toml"), *Path("scenarios").glob("[!.]*.toml"), *Path("studies").glob("[!.]*.toml")]
    files, studies = sorted(str(path) for path in local if path.name != "pyproject.toml"), []
    for file in files:
        with suppress(InputError):
            studies += [file] if study_file(file, registry) else []
    return [*(file for file in files if file not in studies), *registry.scenarios], [*studies, *registry.studies]


class Browse(Pane):
    TITLE = "Scenarios"
    HELP = (
        "A scenario is a body, a way to learn and a test. A study runs several scenarios over many seeds, and says "
        "which does better. Files in this folder come first, and studies last.\n\n"
        "The tree is the wiring: each [table] names a plugin, and stands under the table that uses it."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "start(False)", "Run", tooltip="Run the scenario or study"),
        Binding("s", "start(True)", "Seeds", tooltip="Queue several seeds of the scenario"),
        Binding("space", "mark", "Mark", tooltip="Mark the scenario, to compare it"),
        Binding("c", "compare", "Compare", tooltip="Run the marked scenarios as a study, on all cores"),
        Binding("e", "edit", "Edit", tooltip="Open the scenario under Compose. Enter does so too"),
        Binding("n", "new", "New from a model", tooltip="Begin a scenario from an MJCF or URDF file"),
    ]

    def __init__(self, launcher: Launcher) -> None:
        super().__init__()
        self.launcher, self.registry = launcher, launcher.registry
        self.listing, self._studies = Listing("side", marking=True), list[str]()

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield self.listing
            with VerticalScroll(classes="panel"):
                yield Static(id="details")

    @property
    def scenario(self) -> str:
        """The one under the cursor, if that is on one."""
        return FIRST if (key := self.listing.key) is None or key in self._studies else key

    def enter(self) -> None:
        scenarios, self._studies = sources(self.registry)
        rows = {name: plain(name) for name in scenarios} | {name: plain(f"study: {name}") for name in self._studies}
        self.listing.marked = [key for key in self.listing.marked if key in rows]
        self.listing.show(rows, self.listing.key or FIRST)
        self.listing.focus()

    @work(exclusive=True)
    async def on_option_list_option_highlighted(self) -> None:
        if (source := self.listing.key) is not None:
            details = self.query_one("#details", Static)
            try:
                details.update(await aside(lambda: self._details(source)))
            except Exception as error:
                details.update(plain(f"✗ {explain(error)}", "red"))

    def on_option_list_option_selected(self) -> None:
        self.action_edit()

    def action_start(self, ask_seeds: bool) -> None:
        if (source := self.listing.key) in self._studies:
            self.launcher.attempt(self.launcher.study([str(source)]), "This study cannot run")
        elif source:
            self.launcher.attempt(self.launcher.run(source, ask_seeds), "This scenario cannot run", asks=ask_seeds)

    def action_mark(self) -> None:
        if self.listing.key in self._studies:
            self.launcher.say("A study has its scenarios already. Press r to run it.")
        else:
            self.listing.toggle_mark()
        self.listing.border_title = f"{count} marked" if (count := len(self.listing.marked)) else ""

    def action_compare(self) -> None:
        if chosen := self.listing.chosen:
            self.launcher.attempt(self.launcher.study(chosen), "This study cannot run")

    def action_edit(self) -> None:
        if self.listing.key in self._studies:
            self.launcher.say("A study is edited as a file. Press r to run it.")
        elif self.listing.key:
            self.post_message(Edit(self.listing.key))

    def action_new(self) -> None:
        self.launcher.attempt(scenario_for_model(self.launcher), "There is no scenario for this model")

    def _details(self, source: str) -> RenderableType:
        if source in self._studies:
            asked = design([source], self.registry, None, {}, {})
            lines = [
                f"  {name}: {plan.schedule.budget:,} actions" for name, plan in asked.conditions(self.registry).items()
            ]
            text = "\n".join([f"Seeds {seeds_text(asked.seeds)} of each condition:", *lines])
            return Group(plain(asked.description + "\n", "bold"), plain(text))
        plan = make_plan(load_scenario(source, self.registry), self.registry)
        title, _, paragraph = plan.scenario.description.partition("\n\n")
        parts = [f"The {table}: {summary(plan.parts[table].component)}" for table in ("body", "strategy", "evaluation")]
        text = " ".join(paragraph.split()) or "\n".join(parts)
        return Group(plain(f"{title or source}\n", "bold"), plain(f"{text}\n"), wiring_tree(plan))
