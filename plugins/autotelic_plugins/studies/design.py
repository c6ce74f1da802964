"""What a study asks for: its conditions and seeds, from arguments or from a TOML file."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from attrs import evolve, field, frozen

from autotelic import REQUIRED, InputError, Registry, hint, parameter
from autotelic.scenarios import (
    Origin,
    Plan,
    Scenario,
    ScenarioError,
    load_scenario,
    make_plan,
    parameters_of,
    read_toml,
    schedule_settings,
)
from autotelic_plugins.catalogue import as_toml
from autotelic_plugins.points import slug
from autotelic_plugins.studies.seeds import MAX_RUNS, read_seeds

MAX_CONDITIONS = 1000
T = TypeVar("T")


@frozen
class _File:
    """The keys of a study's file."""

    description: str = ""
    scenarios: list[str] = field(factory=list)
    conditions: dict[str, Any] = field(factory=dict)
    seeds: Any = "0-9"
    budget: int | None = None
    set: dict[str, Any] = field(factory=dict)
    vary: dict[str, Any] = field(factory=dict)


@frozen
class _Condition:
    """The keys of [conditions.NAME]."""

    scenario: str = parameter(REQUIRED, "")
    set: dict[str, Any] = field(factory=dict)


@frozen
class Design:
    """Scenarios by name, the settings laid over each one that they affect, and the values to sweep."""

    name: str
    description: str
    scenarios: Mapping[str, Scenario]
    seeds: Sequence[int]
    settings: Mapping[str, Any] = field(factory=dict)
    sweeps: Mapping[str, Sequence[Any]] = field(factory=dict)
    origins: Mapping[str, Origin] = field(factory=dict)
    """Where each setting or sweep was written, if in a file."""
    own: Mapping[str, Iterable[str]] = field(factory=dict)
    """What each of a file's conditions sets for itself, which the rest of the file does not override."""

    @property
    def folder(self) -> Path:
        """Where the study is stored by default."""
        return Path("studies", slug(self.name))

    def conditions(self, registry: Registry) -> dict[str, Plan]:
        """Each scenario with each combination of swept values. One that a sweep does not affect runs once."""
        count = len(self.scenarios) * math.prod(map(len, self.sweeps.values()))
        if count > MAX_CONDITIONS or count * len(self.seeds) > MAX_RUNS:
            raise InputError(f"A study is limited to {MAX_CONDITIONS:,} conditions and {MAX_RUNS:,} runs.")
        if "run.seed" in {*self.settings, *self.sweeps}:
            raise InputError("run.seed: a study takes its seeds from --seeds.")
        if both := sorted({*self.settings} & {*self.sweeps}):
            raise InputError(f"{both[0]} is both set and varied. Keep one.")
        plans, used = {}, set()
        complaints: dict[str, str] = {}
        for (name, scenario), values in product(self.scenarios.items(), product(*self.sweeps.values())):
            swept = dict(zip(self.sweeps, values, strict=True))
            kept = {address for address in self.own.get(name, ()) if address in self.origins}
            laid = {address: value for address, value in {**self.settings, **swept}.items() if address not in kept}
            plan, idle = self._plan(scenario, laid, registry)
            used |= {*laid} - {*idle}
            complaints |= idle
            labels = [
                f"{address}={value if isinstance(value, str) else as_toml(value)}"
                for address, value in swept.items()
                if address not in {*idle, *kept}
            ]
            plans[" ".join([name, *labels])] = plan
        if unused := [text for address, text in complaints.items() if address not in used]:
            raise InputError(f"{unused[0]} It affects no scenario of the study.")
        return plans

    def _plan(self, scenario: Scenario, settings: Mapping[str, Any], registry: Registry) -> tuple[Plan, dict[str, str]]:
        """The plan under those settings that affect it, and why each of the others does not."""
        idle: dict[str, str] = {}
        while True:
            kept = {address: value for address, value in settings.items() if address not in idle}
            try:
                return make_plan(scenario.with_settings(kept, self.origins), registry), idle
            except ScenarioError as error:
                found = {
                    address: str(mistake)
                    for mistake, address in product(error.mistakes, kept)
                    if mistake.idle
                    and address.split(".")[0] == mistake.table
                    and mistake.key in (None, address.split(".")[1])
                }
                if not found:
                    raise
                idle |= found


def design(
    sources: Sequence[str | Path | Scenario],
    registry: Registry,
    seeds: str | Iterable[int] | None,
    settings: Mapping[str, Any],
    sweeps: Mapping[str, Any],
) -> Design:
    """From scenarios, or from one study file. Arguments win over what the file says."""
    if not sources:
        raise InputError("Name at least one scenario.")
    files = [
        path for source in sources if not isinstance(source, Scenario) and (path := study_file(str(source), registry))
    ]
    if files and len(sources) > 1:
        raise InputError(f"{files[0].stem} is a study, so it cannot be compared with anything else. Give it alone.")
    if files:
        base = _read(files[0], registry)
    else:
        scenarios = _named(
            [(_label(number, source), load_scenario(source, registry)) for number, source in enumerate(sources, 1)]
        )
        base = Design("_".join(scenario.name for scenario in scenarios.values()), "", scenarios, range(10))
    given = {*settings, *sweeps}
    result = evolve(
        base,
        seeds=base.seeds if seeds is None else read_seeds(seeds),
        settings={key: value for key, value in base.settings.items() if key not in given} | dict(settings),
        sweeps={key: value for key, value in base.sweeps.items() if key not in given} | dict(sweeps),
        origins={key: value for key, value in base.origins.items() if key not in given},
    )
    for address, values in result.sweeps.items():
        if not isinstance(values, list | tuple) or not values:
            raise InputError(f'vary {address}: give a list of values, like [1, 2, 4] or ["a", "b"].')
    return result


def study_file(source: str, registry: Registry) -> Path | None:
    if source in registry.studies:
        return Path(registry.studies[source])
    path = Path(source)
    is_file = source not in registry.scenarios and path.suffix == ".toml" and path.is_file()
    return path if is_file and {"scenarios", "conditions", "seeds"} & {key.lower() for key in read_toml(path)} else None


def _label(number: int, source: str | Path | Scenario) -> str:
    return f"{source.name}-{number}" if isinstance(source, Scenario) else str(source)


def _named(loaded: Sequence[tuple[str, Scenario]]) -> dict[str, Scenario]:
    """By name or, where two share a name, by path."""
    names = [scenario.name for scenario in dict(loaded).values()]
    return {source if names.count(scenario.name) > 1 else scenario.name: scenario for source, scenario in loaded}


def flat(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads `body.noise = 1` as nested tables, and `"body.noise" = 1` as one key. Both mean the same."""
    found: dict[str, Any] = {}
    for key, value in table.items():
        found |= flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return found


def _structured(kind: type[T], table: object, where: str) -> T:
    """A TOML table as an attrs class, whose fields are read as a scenario's parameters are."""
    if not isinstance(table, dict):
        raise InputError(f"{where} must be a table.")
    known = parameters_of(kind)
    if unknown := [key for key in table if key not in known]:
        raise InputError(f'{where} has no key "{unknown[0]}". {hint(unknown[0], known)}')
    if missing := [key for key, spec in known.items() if spec.default is REQUIRED and key not in table]:
        raise InputError(f"{where} needs {missing[0]}.")
    try:
        return kind(**{key: known[key].read(value) for key, value in table.items()})
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _read(path: Path, registry: Registry) -> Design:
    file, origin = _structured(_File, read_toml(path), str(path)), Origin(str(path), path.absolute().parent)
    if len(file.scenarios) + len(file.conditions) > MAX_CONDITIONS:
        raise InputError(f"A study is limited to {MAX_CONDITIONS:,} conditions.")
    scenarios = _named([(source, load_scenario(source, registry, path.parent)) for source in file.scenarios])
    owns = {}
    for name, table in file.conditions.items():
        condition = _structured(_Condition, table, f"{path}: [conditions.{name}]")
        if name in scenarios:
            raise InputError(f'{path}: "{name}" names both a scenario and a condition. Rename the condition.')
        own = owns[name] = flat(condition.set)
        scenarios[name] = load_scenario(condition.scenario, registry, path.parent).with_settings(
            own, dict.fromkeys(own, origin)
        )
    if not scenarios:
        raise InputError(f'{path} names no scenario. Write scenarios = ["NAME", ...].')
    settings, sweeps = flat(file.set) | schedule_settings(budget=file.budget), flat(file.vary)
    origins = dict.fromkeys([*settings, *sweeps], origin)
    return Design(path.stem, file.description, scenarios, read_seeds(file.seeds), settings, sweeps, origins, owns)
