"""Whether a scenario is the one that a real robot's run began with."""

import logging
from pathlib import Path
from typing import Any

from attrs import asdict

from autotelic import InputError, Run
from autotelic.scenarios import SPACES, Plan
from autotelic_plugins.catalogue import as_toml


def refuse_if_changed(run: Run, plan: Plan) -> None:
    """The run goes on with its stored values. So each value that the user gives, but the budget, must be that one.

    Defaults and installed scenarios may change with an upgrade, which must not lock a robot's run.
    """
    stored, same_name = run.scenario(), run.facts()["name"] == plan.scenario.name
    asked = {"run": asdict(plan.schedule)} | {
        name: {"use": part.use, **part.values} for name, part in plan.parts.items()
    }
    if asked["run"].pop("start_from") and not run.facts().get("inherited"):
        raise InputError(f"{run.folder} holds a run that began without a warm start. Choose another folder.")
    for name, space in plan.spaces.items():
        asked[f"{SPACES}.{name}"] = asdict(space, filter=lambda _, value: value is not None)
        stored[f"{SPACES}.{name}"] = stored.get(SPACES, {}).get(name, {})
    for table, values in asked.items():
        origins = plan.scenario.tables[table].origins if table in plan.scenario.tables else {}
        for key, value in values.items():
            old = stored.get(table, {}).get(key)
            if (table, key) == ("run", "budget") or _same(value, old, run.folder):
                continue
            given = key in origins and not (origins[key].shipped and (same_name or old is None))
            if given and isinstance(value, Path) and old:
                raise InputError(f"{value} has changed since the run in {run.folder} began. Choose another folder.")
            was = "not set" if old is None else as_toml(old)
            if given:
                raise InputError(
                    f"{run.folder} holds a run whose [{table}] differs from this scenario's: its {key} is {was}. "
                    "Give the scenario and settings that it began with, or choose another folder."
                )
            if old is not None:
                logging.getLogger("autotelic").warning(
                    f"{run.folder} goes on with its stored [{table}] {key} = {was}, not with {as_toml(value)}."
                )


def _same(value: Any, stored: Any, folder: Path) -> bool:
    if stored is None:
        return False
    if isinstance(value, Path):
        copy = Path(folder, stored)  # A folder's copy holds only the files that are read.
        pairs = [(file, value / file.relative_to(copy)) for file in [copy, *copy.rglob("[!.]*")] if not file.is_dir()]
        return all(own.is_file() and other.is_file() and own.read_bytes() == other.read_bytes() for own, other in pairs)
    return as_toml(value) == as_toml(stored)
