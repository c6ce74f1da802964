"""Checks a scenario against the plugins that it uses, and fills in the defaults. Builds nothing."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import evolve, frozen, has

from autotelic.api.abilities import Bundled
from autotelic.api.errors import InputError, hint
from autotelic.api.interfaces import kind_of
from autotelic.api.parameters import REQUIRED, parameter
from autotelic.scenarios.changes import ChangeSettings
from autotelic.scenarios.fields import Parameter, parameters_of
from autotelic.scenarios.reading import CHANGES, SPACES, Origin, Scenario, Table, Typed
from autotelic.scenarios.registry import DECLARE, Registry
from autotelic.scenarios.spaces import SpaceSettings
from autotelic.storage.files import user_path

if TYPE_CHECKING:
    import networkx as nx

ROOTS = ("body", "strategy", "evaluation")


@frozen
class Schedule:
    """The seed, the budget and the evaluations of a run, and what it starts from."""

    seed: int = parameter(0, "Every random stream of the run derives from it.", at_least=0)
    budget: int = parameter(5000, "How many actions the learner may spend.", at_least=1, at_most=100_000_000)
    evaluate_every: int = parameter(
        1000, "Actions between evaluations. With 0 there are none, not even at the end.", at_least=0
    )
    start_from: Path | list[Path] | None = parameter(
        None,
        "A warm start: stored runs, saved skills, or CSV or NPZ files of trials. A study gives its run of the same "
        'seed, and "{seed}" in a path stands for the seed.',
    )
    trust_sources: bool | None = parameter(
        None, "Let a memory that cannot adapt take a warm start's trials as true, though they are of another body."
    )

    @property
    def patterns(self) -> list[str]:
        """The paths of `start_from`, as they were written."""
        return [*map(str, _listed(self.start_from))]

    def sources(self, seed: int) -> list[Path]:
        """The paths of `start_from` for this seed."""
        return [Path(pattern.replace("{seed}", str(seed))) for pattern in self.patterns]


def _listed(paths: Path | list[Path] | None) -> list[Path]:
    return [paths] if isinstance(paths, Path) else paths or []


def schedule_settings(**values: Any) -> dict[str, Any]:
    """The settings of [run] for those of these arguments that were given."""
    return {f"run.{key}": value for key, value in values.items() if value is not None}


@frozen
class Mistake:
    """What is wrong with a table, or with one of its keys."""

    where: str
    table: str
    key: str | None
    text: str
    idle: bool = False
    """Whether the table or key merely has no effect in this scenario."""

    def __str__(self) -> str:
        return f"{self.where}: [{self.table}] {self.text}"


class ScenarioError(InputError):
    """All the mistakes that were found in a scenario."""

    def __init__(self, mistakes: Iterable[Mistake]) -> None:
        self.mistakes = list(mistakes)
        super().__init__(self.mistakes)

    def __str__(self) -> str:
        return "\n".join(map(str, self.mistakes[:20]))


@frozen
class Part:
    """A checked table: its plugin, and a value for each parameter, with table names standing for components."""

    use: str
    component: type
    values: Mapping[str, Any]

    def links(self) -> list[tuple[Parameter, str]]:
        """Each table that this one names, with the parameter that names it."""
        named = [(p, self.values[p.name]) for p in parameters_of(self.component).values() if p.name in self.values]
        return [(p, name) for p, value in named if p.needs for name in ([value] if isinstance(value, str) else value)]


@frozen
class Change:
    """The body from the moment at which `at` actions have been spent."""

    at: int
    body: Part


@frozen
class Plan:
    """A scenario with nothing left to look up. Each part comes after the parts that it names."""

    scenario: Scenario
    schedule: Schedule
    parts: Mapping[str, Part]
    graph: "nx.DiGraph[str]"
    spaces: Mapping[str, SpaceSettings]
    changes: Mapping[str, Change]
    """By their tables, in the order of time."""
    units_count: bool = True
    """Whether distances weigh each axis by its unit. A run from before 0.3 keeps to those that it began with."""

    def at(self, actions: int) -> "Plan":
        """This plan with the body as it is once so many actions have been spent, and for good."""
        past = [change.body for change in self.changes.values() if change.at <= actions]
        return evolve(self, parts={**self.parts, "body": past[-1]} if past else self.parts, changes={})

    def only(self, *tables: str) -> "Plan":
        """This plan with these tables, and those that they lead to."""
        import networkx as nx

        kept = {name for table in tables if table in self.graph for name in (table, *nx.descendants(self.graph, table))}
        return evolve(self, parts={name: part for name, part in self.parts.items() if name in kept})


def make_plan(scenario: Scenario, registry: Registry, roots: Iterable[str] = ROOTS, given: Iterable[str] = ()) -> Plan:
    """Check `roots` and every table that they lead to, but the `given`. Raises one ScenarioError with all mistakes."""
    import networkx as nx  # Slow to import, and `--help` does without it.

    checker = _Checker(scenario, registry, given)
    schedule = checker.values("run", Schedule)
    spaces = {name: checker.values(name, SpaceSettings) for name in scenario.tables if name.startswith(f"{SPACES}.")}
    parts, tables = checker.walk(roots)
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(tables)
    graph.add_edges_from((name, target) for name, part in parts.items() for _, target in part.links())
    if not nx.is_directed_acyclic_graph(graph):
        cycle = [edge[0] for edge in nx.find_cycle(graph)]
        checker.note(cycle[0], None, f"is part of a cycle: {' → '.join([*cycle, cycle[0]])}.")
    unused = [
        name
        for name, table in scenario.tables.items()
        if name not in ("run", *graph, *spaces) and not (table.origin.inherited or name.startswith(f"{CHANGES}."))
    ]
    if unused and roots is ROOTS and not checker.mistakes:
        # A table that a setting has put out of use is dropped like an inherited one, unless a setting also names it.
        unset = scenario.unset or scenario
        _, once_used = _Checker(unset, registry, given).walk(roots)
        for name in unused:
            if name not in once_used or unset.tables.get(name) is not scenario.tables[name]:
                checker.note(name, None, f"is not used by any other table. {hint(name, ['run', *graph])}", idle=True)
    changes = checker.changes(parts["body"]) if "body" in parts and not checker.mistakes else {}
    if checker.mistakes:
        raise ScenarioError(checker.mistakes)
    order = reversed(list(nx.topological_sort(graph)))
    settings = {name.partition(".")[2]: SpaceSettings(**values) for name, values in spaces.items()}
    parts = {name: parts[name] for name in order if name in parts}
    return Plan(scenario, Schedule(**schedule), parts, graph, settings, changes)


def mistake(scenario: Scenario, table: str, key: str | None, text: str, idle: bool = False) -> Mistake:
    """A mistake, placed in the file or setting that wrote the key or, failing that, the table."""
    found = scenario.tables.get(table)
    return Mistake(found.origins.get(key or "", found.origin).label if found else scenario.name, table, key, text, idle)


def _merged(old: Any, new: Any) -> Any:
    """A table's entries join those before, so that a second fault does not repair the first. An empty one clears."""
    before, after = (value.read() if isinstance(value, Typed) else value for value in (old, new))
    return before | after if isinstance(before, dict) and isinstance(after, dict) and after else new


class _Checker:
    def __init__(self, scenario: Scenario, registry: Registry, given: Iterable[str]) -> None:
        self.scenario, self.registry, self.given = scenario, registry, {*given}
        self.tables = {**{name: Table(Origin(name, Path())) for name in self.given}, **scenario.tables}
        self.mistakes: list[Mistake] = []

    def note(self, table: str, key: str | None, text: str, idle: bool = False) -> None:
        self.mistakes.append(mistake(self.scenario, table, key, text, idle))

    def walk(self, roots: Iterable[str]) -> tuple[dict[str, Part], list[str]]:
        """The sound parts that `roots` lead to, and the names of all the tables on the way."""
        parts, tables = {}, list(roots)
        for name in tables:
            if name not in self.given and (part := self.part(name)):
                parts[name] = part
                tables += [
                    target for target in dict.fromkeys(target for _, target in part.links()) if target not in tables
                ]
        return parts, tables

    def part(self, name: str) -> Part | None:
        if name not in self.tables:
            self.note(name, None, f"is missing. Every scenario needs {', '.join(f'[{root}]' for root in ROOTS)}.")
        elif not isinstance(use := self.tables[name].values.get("use"), str):
            self.note(name, "use", 'needs a plugin\'s name, as use = "NAME". `autotelic list` shows them.')
        else:
            try:
                component = self.registry.component(use)
            except InputError as error:
                self.note(name, "use", " ".join([f"use: {error}", *self.registry.problems]))
                return None
            if name not in ROOTS or kind_of(component) == name:
                return Part(use, component, self.values(name, component))
            self.note(name, "use", f'use: "{use}" is a plugin of the kind {kind_of(component)}, not {name}.')
        return None

    def changes(self, body: Part) -> dict[str, Change]:
        """Each builds on those before it."""
        written = {name: table for name, table in self.scenario.tables.items() if name.startswith(f"{CHANGES}.")}
        times, found, latest = {}, {}, self.tables["body"]
        for name, table in written.items():
            self.tables[name] = evolve(table, values={key: table.values[key] for key in table.values.keys() & {"at"}})
            times[name] = self.values(name, ChangeSettings).get("at", 0)
        for name in sorted(written, key=times.__getitem__):
            table, faults = written[name], len(self.mistakes)
            values = {key: value for key, value in {**latest.values, **table.values}.items() if key != "at"}
            values |= {key: _merged(latest.values.get(key), table.values[key]) for key in values.keys() & table.values}
            self.tables[name] = latest = Table(table.origin, values, {**latest.origins, **table.origins})
            if values["use"] != body.use:
                self.note(
                    name, "use", "use: a change sets parameters of the body, and cannot put another in its place."
                )
            elif (part := Part(body.use, body.component, self.values(name, body.component))).links() != body.links():
                self.note(name, None, "cannot give the body other components.")
            else:
                found[name] = Change(times[name], part)
            if len(self.mistakes) > faults:
                break
        return found

    def values(self, name: str, component: type) -> dict[str, Any]:
        parameters = parameters_of(component)
        written = self.tables[name].values if name in self.tables else {}
        for key in written:
            if key not in parameters and (key != "use" or not kind_of(component)):
                advice = hint(key, parameters) if has(component) else DECLARE
                self.note(name, key, f'has no parameter "{key}". {advice}', idle=True)
        values = {}
        for key, spec in parameters.items():
            try:
                if (value := self.value(name, spec, written)) is not None:
                    values[key] = value
            except InputError as error:
                self.note(name, key, str(error))
        return values

    def value(self, name: str, spec: Parameter, written: Mapping[str, Any]) -> Any:
        value = written.get(spec.name, spec.default)
        if spec.type is spec.needs and spec.name not in written:
            if spec.name not in self.tables and not spec.optional:
                raise InputError(f"needs a [{spec.name}] table, or {spec.name} set to another table's name.")
            value = spec.name if spec.name in self.tables else None
        if value is None and (spec.optional or spec.name not in written):
            return None
        if value is REQUIRED:
            raise InputError(f"needs {spec.name}: {spec.expects}. {spec.help}")
        if isinstance(value, Typed):
            value = value.read(spec.takes_text)
        value = spec.read(value)
        for target in ([value] if isinstance(value, str) else value) if spec.needs else ():
            if target not in self.tables or target == "run":
                raise InputError(f'{spec.name}: there is no table "{target}". {hint(target, {*self.tables} - {"run"})}')
        if name == "run" and spec.name == "start_from":  # It is read only once, and may be gone when the run goes on.
            table = self.tables[name]
            return [table.origins.get(spec.name, table.origin).folder / user_path(path) for path in _listed(value)]
        return self.file(name, spec.name, value) if isinstance(value, Path) else value

    def file(self, name: str, key: str, path: Path) -> Path:
        if str(path) in self.registry.data:
            return Path(self.registry.data[str(path)])
        table = self.tables[name]
        found = table.origins.get(key, table.origin).folder / user_path(path)
        try:
            if found.is_file() or (
                found.is_dir() and issubclass(self.registry.component(table.values["use"]), Bundled)
            ):
                return found.resolve()
        except OSError as error:
            raise InputError(f"{key}: {found!s:.200} cannot be read: {error.strerror}.") from None
        raise InputError(f"{key}: there is no file {found}.")
