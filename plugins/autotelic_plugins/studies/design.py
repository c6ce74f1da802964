"""What a study asks for: its conditions and seeds, from arguments or from a TOML file."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from autotelic import InputError, Registry, hint
from autotelic.tooling import Origin, Plan, Scenario, ScenarioError, load_scenario, make_plan, read_toml
from autotelic_plugins.catalogue import as_toml

MAX_RUNS = 100_000
MAX_CONDITIONS = 1000
_KEYS = {
    "description": str,
    "scenarios": list,
    "conditions": dict,
    "seeds": object,
    "budget": int,
    "set": dict,
    "vary": dict,
}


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


def read_seeds(seeds: str | int | Iterable[int]) -> list[int]:
    """From numbers, or from text like "0-9" or "1,4,10-12"."""
    if isinstance(seeds, str | int):
        numbers: list[Any] = []
        for piece in str(seeds).replace("–", "-").split(","):
            match = re.fullmatch(r"\s*(\d{1,18})\s*(?:-\s*(\d{1,18})\s*)?", piece)
            span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
            if not span:
                raise InputError(f'seeds: "{seeds}" is not a list of rising ranges and numbers, like 0-9 or 1,4,10-12.')
            if len(numbers) + len(span) > MAX_RUNS:
                raise InputError(f"A study is limited to {MAX_RUNS:,} runs.")
            numbers += span
    else:
        numbers = (
            [seed.item() if isinstance(seed, np.generic) else seed for seed in seeds]
            if isinstance(seeds, Iterable)
            else []
        )
    if not numbers or any(type(seed) is not int or not 0 <= seed < 2**63 for seed in numbers):
        raise InputError('seeds must be whole numbers from 0 up, like [0, 1, 2] or "0-9".')
    return sorted(set(numbers))


def design(
    sources: Sequence[str | Path],
    registry: Registry,
    seeds: str | Iterable[int] | None,
    settings: Mapping[str, Any],
    sweeps: Mapping[str, Any],
) -> Design:
    """From scenarios, or from one study file. Arguments win over what the file says."""
    if not sources:
        raise InputError("Name at least one scenario.")
    files = [path for source in sources if (path := _study_file(str(source), registry))]
    if files and len(sources) > 1:
        raise InputError(f"{files[0].stem} is a study, so it cannot be compared with anything else. Give it alone.")
    if files:
        base = _read(files[0], registry)
    else:
        scenarios = _named([(str(source), load_scenario(source, registry)) for source in sources])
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


def _study_file(source: str, registry: Registry) -> Path | None:
    if source in registry.studies:
        return Path(registry.studies[source])
    path = Path(source)
    is_file = source not in registry.scenarios and path.suffix == ".toml" and path.is_file()
    return path if is_file and {"scenarios", "conditions", "seeds"} & {key.lower() for key in read_toml(path)} else None


def _named(loaded: Sequence[tuple[str, Scenario]]) -> dict[str, Scenario]:
    """By name or, where two share a name, by path."""
    names = [scenario.name for scenario in dict(loaded).values()]
    return {source if names.count(scenario.name) > 1 else scenario.name: scenario for source, scenario in loaded}


def _flat(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads `body.noise = 1` as nested tables, and `"body.noise" = 1` as one key. Both mean the same."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _read(path: Path, registry: Registry) -> Design:
    document, origin = read_toml(path), Origin(str(path), path.absolute().parent)
    for key, value in document.items():
        if key not in _KEYS:
            raise InputError(f'{path}: a study has no key "{key}". {hint(key, _KEYS)}')
        if not isinstance(value, _KEYS[key]):
            kind = {str: "text", list: "a list", dict: "a table", int: "a whole number"}[_KEYS[key]]
            raise InputError(f"{path}: {key} must be {kind}.")

    def load(source: object) -> Scenario:
        if not isinstance(source, str):
            raise InputError(f"{path}: each scenario is a name or a path, in quotes.")
        return load_scenario(source, registry, path.parent)

    if len(document.get("scenarios", ())) + len(document.get("conditions", ())) > MAX_CONDITIONS:
        raise InputError(f"A study is limited to {MAX_CONDITIONS:,} conditions.")
    scenarios = _named([(str(source), load(source)) for source in document.get("scenarios", ())])
    owns = {}
    for name, table in document.get("conditions", {}).items():
        if not isinstance(table, dict) or {*table} - {"scenario", "set"} or not isinstance(table.get("set", {}), dict):
            raise InputError(f'{path}: [conditions.{name}] takes scenario = "NAME" and, if needed, a table "set".')
        if name in scenarios:
            raise InputError(f'{path}: "{name}" names both a scenario and a condition. Rename the condition.')
        own = owns[name] = _flat(table.get("set", {}))
        scenarios[name] = load(table.get("scenario")).with_settings(own, dict.fromkeys(own, origin))
    if not scenarios:
        raise InputError(f'{path} names no scenario. Write scenarios = ["NAME", ...].')
    settings = _flat(document.get("set", {})) | ({"run.budget": document["budget"]} if "budget" in document else {})
    sweeps, seeds = _flat(document.get("vary", {})), read_seeds(document.get("seeds", "0-9"))
    return Design(
        path.stem,
        document.get("description", ""),
        scenarios,
        seeds,
        settings,
        sweeps,
        dict.fromkeys([*settings, *sweeps], origin),
        owns,
    )
