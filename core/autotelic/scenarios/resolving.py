"""A scenario with every value written out, as a run stores it, and the way back to a plan."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import asdict, evolve

from autotelic.api.abilities import Bundled, Upgrading
from autotelic.api.errors import InputError
from autotelic.scenarios.fingerprints import fingerprint
from autotelic.scenarios.plan import ROOTS, Part, Plan, ScenarioError, make_plan, schedule_settings
from autotelic.scenarios.reading import CHANGES, SPACES, Origin, Table, parse_scenario
from autotelic.scenarios.registry import Registry
from autotelic.scenarios.wiring import Wiring


def resolved(wiring: Wiring) -> tuple[dict[str, Any], dict[str, Path]]:
    """The scenario with every value written out but `start_from`, and its input files by the paths that it gives."""
    plan = wiring.plan
    inputs: dict[str, Path] = {}
    schedule = asdict(plan.schedule, filter=lambda field, value: field.name != "start_from" and value is not None)
    document: dict[str, Any] = {"description": plan.scenario.description, "run": schedule}
    for table in (table for table in plan.graph if table in plan.parts):
        home = Path("inputs", table if re.fullmatch(r"[a-z0-9_-]{1,40}", table) else f"{len(document)}.table")
        part = plan.parts[table]
        document[table] = {"use": part.use, **_placed(part, wiring.components[table], home, inputs)}
    before = plan.parts.get("body")
    for number, (name, change) in enumerate(plan.changes.items()):
        new = {key: value for key, value in change.body.values.items() if before and before.values.get(key) != value}
        body, home = wiring.at(change.at).components["body"], Path("inputs", f"{number}.change")
        values = _placed(evolve(change.body, values=new), body, home, inputs)
        document.setdefault(CHANGES, {})[name.partition(".")[2]], before = {"at": change.at, **values}, change.body
    if plan.spaces:
        given = {name: asdict(space, filter=lambda _, value: value is not None) for name, space in plan.spaces.items()}
        document[SPACES] = given
    return document, inputs


def condition_of(wiring: Wiring, sources: Iterable[str]) -> str:
    """A hash of all that decides the trials but the seed and the budget: values, input files, code and warm start."""
    document, inputs = resolved(wiring)
    decisive = document | {"description": "", "run": document["run"] | {"seed": 0, "budget": 0}}
    code = fingerprint(*(component for _, component in sorted(wiring.components.items())))
    digest = hashlib.sha256(json.dumps([decisive, code, [*map(os.path.normpath, sources)]]).encode())
    for file in inputs.values():
        digest.update(file.read_bytes())
    return digest.hexdigest()[:10]


def _placed(part: Part, component: object, home: Path, inputs: dict[str, Path]) -> dict[str, Any]:
    """A table's values, with each file at its place under `home`. Those places are added to `inputs`."""
    files = {key: value for key, value in part.values.items() if isinstance(value, Path)}
    every = {file: file for file in files.values()}
    if isinstance(component, Bundled) and (files or home.suffix != ".change"):
        every |= component.places()
        places = _mirrored([*every], home)  # Its files name each other, so they keep their places.
    else:
        places = {file: Path(home, key * (len(files) > 1), file.name).as_posix() for key, file in files.items()}
    inputs |= {places[path]: file for path, file in every.items() if not file.is_dir()}
    return {key: places[value] if isinstance(value, Path) else value for key, value in part.values.items()}


def _mirrored(paths: list[Path], home: Path) -> dict[Path, str]:
    """Places under `home` that lie to each other as the paths do, with room for every step up that one takes."""
    passed = [folder for path in paths for folder in path.parents if folder == path.parent or folder.name == ".."]
    root = os.path.commonpath([*map(os.path.normpath, passed)]) if paths else ""
    return {path: (home / os.path.relpath(path, root)).as_posix() for path in paths}


def stored_plan(
    facts: Mapping[str, Any],
    folder: Path,
    registry: Registry,
    roots: Iterable[str] = ROOTS,
    *,
    budget: int | None = None,
    given: Iterable[str] = (),
) -> Plan:
    """The scenario in a stored run's `facts`, checked against the plugins of today. Its inputs lie in `folder`."""
    scenario = parse_scenario(facts["name"], facts["scenario"], Origin(str(folder), folder, inherited=True))
    scenario = evolve(
        scenario, tables={name: _upgraded(table, facts, registry) for name, table in scenario.tables.items()}
    )
    try:
        plan = make_plan(scenario.with_settings(schedule_settings(budget=budget)), registry, roots, given)
    except ScenarioError as error:
        for fault in error.mistakes:
            use = scenario.tables[fault.table].values.get("use", "") if fault.table in scenario.tables else ""
            if use in facts["plugins"] and use not in registry.components:
                raise InputError(
                    f'{folder} used the plugin "{use}" from {facts["plugins"][use]}. '
                    "Install it, or give its file with --plugin FILE.py (in Python: plugins=[...])."
                ) from None
        raise
    return evolve(plan, units_count=facts.get("size") is not None)


def _upgraded(table: Table, facts: Mapping[str, Any], registry: Registry) -> Table:
    use = table.values.get("use", "")
    package = facts["plugins"].get(use)
    version = facts["versions"].get(package, "")
    with suppress(InputError):  # Making the plan says what is wrong with the plugin.
        if version != registry.version(package) and issubclass(component := registry.component(use), Upgrading):
            return evolve(table, values=component.upgraded_values(dict(table.values), version))
    return table
