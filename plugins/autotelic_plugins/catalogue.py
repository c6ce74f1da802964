"""Describes what is installed, for the commands, the terminal UI and the manual."""

import inspect
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import asdict

from autotelic import REQUIRED, InputError, Registry
from autotelic.api.errors import printable
from autotelic.api.interfaces import kind_of
from autotelic.scenarios import Parameter, Plan, parameters_of, read_toml

if TYPE_CHECKING:
    from rich.tree import Tree


def summary(component: type) -> str:
    """The first paragraph of a component's own docstring."""
    return " ".join(inspect.cleandoc(component.__doc__ or "").partition("\n\n")[0].split())


def as_toml(value: Any) -> str:
    """A value as it would be written on one line of a scenario."""
    import tomlkit  # Slow to import, and `--help` does without it.

    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table.as_string()
    return tomlkit.item(str(value) if isinstance(value, Path) else value).as_string()


def default_of(spec: Parameter) -> str:
    if spec.needs and spec.type is spec.needs:
        return f"[{spec.name}]" + (" if there is one" if spec.optional else "")
    return "required" if spec.default is REQUIRED else "none" if spec.default is None else as_toml(spec.default)


def parameter_rows(component: type) -> list[tuple[str, str, str, str]]:
    """Name, default, accepted values and help."""
    return [
        (spec.name, default_of(spec), spec.expects, spec.help or (summary(spec.needs) if spec.needs else ""))
        for spec in parameters_of(component).values()
    ]


def installed(registry: Registry) -> dict[str, Any]:
    """Every component and scenario, and a line for each that cannot be used."""
    components, problems = [], []
    files: dict[str, list[dict[str, str]]] = {"scenarios": [], "studies": []}
    for name in registry.components:
        try:
            component, package = registry.component(name), registry.components.package(name)
            components.append(
                {"name": name, "kind": kind_of(component), "package": package, "description": summary(component)}
            )
        except InputError as error:
            problems.append(str(error))
    for sort, catalogue in {"scenarios": registry.scenarios, "studies": registry.studies}.items():
        for name in catalogue:
            try:
                description = str(read_toml(catalogue[name]).get("description", "")).partition("\n\n")[0]
                files[sort].append({"name": name, "package": catalogue.package(name), "description": description})
            except InputError as error:
                problems.append(str(error))
    return {"components": components, **files, "problems": [*registry.problems, *problems]}


def wiring_tree(plan: Plan) -> "Tree":
    """Each table under the first that names it, with the values that the scenario sets."""
    from rich.text import Text  # Slow to import, and `--help` does without it.
    from rich.tree import Tree

    schedule, seen = plan.schedule, {"body", "strategy", "evaluation"}
    root = Tree(Text(printable(f"{plan.scenario.name}: {schedule.budget:,} actions, seed {schedule.seed}")))
    waiting = [(root, name) for name in ("body", "strategy", "evaluation")]
    for parent, name in waiting:
        part, written = plan.parts[name], plan.scenario.tables[name].values
        values = [
            f"{key} = {as_toml(getattr(value, 'name', value))}" for key, value in part.values.items() if key in written
        ]
        shared = [f"[{target}]" for target in plan.graph.successors(name) if target in seen]
        notes = "; ".join(filter(None, [", ".join(values), f"uses {', '.join(shared)}" if shared else ""]))
        node = parent.add(
            Text.assemble((printable(f"[{name}] {part.use}"), "bold"), (printable(f"  {notes}".rstrip()), "dim"))
        )
        waiting += [(node, target) for target in plan.graph.successors(name) if target not in seen]
        seen.update(plan.graph.successors(name))
    for name, space in plan.spaces.items():
        values = [f"{key} = {as_toml(value)}" for key, value in asdict(space).items() if value is not None]
        root.add(Text.assemble((printable(f"[spaces.{name}]"), "bold"), (printable(f"  {', '.join(values)}"), "dim")))
    for name in plan.changes:
        written = plan.scenario.tables[name].values
        values = [f"{key} = {as_toml(value)}" for key, value in written.items()]
        root.add(Text.assemble((printable(f"[{name}]"), "bold"), (printable(f"  {', '.join(values)}"), "dim")))
    if sources := schedule.sources(schedule.seed):
        root.add(Text(printable(f"starts from {', '.join(map(str, sources))}")))
    return root
