"""`list`, `describe` and `check`."""

from typing import Annotated

from typer import Argument

import autotelic
from autotelic import Checked, InputError, Registry, hint
from autotelic.api.interfaces import KINDS, kind_of
from autotelic.scenarios import Schedule
from autotelic_plugins.catalogue import installed, parameter_rows, summary, wiring_tree
from autotelic_plugins.commands.options import Json, Plugins, ScenarioName, Settings, read_settings
from autotelic_plugins.commands.terminal import console, only_json, say, say_json, say_table


def list_all(plugins: Plugins = None, as_json: Json = False) -> None:
    """List the installed components and scenarios."""
    with only_json(as_json):
        registry = Registry(plugins or ())
        found = installed(registry)
    if as_json:
        say_json(found)
        return
    components = sorted(found["components"], key=lambda entry: list(KINDS).index(entry["kind"]))
    say_table(
        ["kind", "plugin", "package", ""],
        [[entry[key] for key in ("kind", "name", "package", "description")] for entry in components],
    )
    for title, sort in {"scenario": "scenarios", "study": "studies"}.items():
        say()
        say_table([title, "package", ""], [list(entry.values()) for entry in found[sort]])
    for problem in found["problems"][len(registry.problems) :]:
        say(problem, stderr=True)


def describe(
    name: Annotated[str, Argument(help='A plugin, a built-in scenario or study, or "run" for the [run] table.')],
    plugins: Plugins = None,
) -> None:
    """Show a plugin's parameters, or the text of a built-in scenario or study."""
    registry = Registry(plugins or ())
    known = ["run", *registry.components, *registry.scenarios, *registry.studies]
    if name not in known:
        raise InputError(f'There is no plugin, scenario or study "{name}". {hint(name, known)}')
    if name in registry.components or name == "run":
        component = Schedule if name == "run" else registry.component(name)
        origin = "" if name == "run" else f" ({kind_of(component)}, from {registry.components.package(name)})"
        say(f"{name}{origin}\n{summary(component)}\n")
        say_table(["parameter", "default", "takes", ""], parameter_rows(component))
    for sort, files in {"scenario": registry.scenarios, "study": registry.studies}.items():
        if name in files:
            say("\n" * (name in registry.components) + f"# The {sort} {name}, from {files.package(name)}")
            say(files[name].read_text(encoding="utf-8-sig").rstrip())


def check(scenario: ScenarioName, settings: Settings = None, plugins: Plugins = None) -> None:
    """Check a scenario without running it, and print its wiring and what it has made of its files."""
    wiring = autotelic.check(scenario, settings=read_settings(settings), plugins=plugins or ())
    plan = wiring.plan
    if plan.scenario.description:
        say(plan.scenario.description)
    console().print(wiring_tree(plan))
    for table, component in wiring.having(Checked).items():
        if rows := component.findings():
            say(f"\n[{table}]")
            say_table([*rows[0]], [[*row.values()] for row in rows])
    say("No mistakes found.")
