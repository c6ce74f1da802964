"""Whether a scenario is the one that a real robot's run began with."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import asdict

from autotelic import InputError, Registry, Run
from autotelic.engine import digest_of, inherited, source_places
from autotelic.scenarios import SPACES, Plan, SpaceSettings, parameters_of, wire
from autotelic_plugins.catalogue import as_toml


def refuse_if_changed(run: Run, plan: Plan, registry: Registry) -> None:
    """The run goes on with its stored values. So each value that the user gives, but the budget, must be that one.

    A learner's defaults may change with an upgrade, which must not lock a robot's run. The body decides how the robot
    moves, so each of its values must be the stored one, also where it is left out.
    """
    _refuse_other_sources(run, plan, registry)
    stored = run.scenario()
    stored |= {f"{SPACES}.{name}": values for name, values in stored.get(SPACES, {}).items()}
    asked = {"run": asdict(plan.schedule, filter=lambda field, _: field.name not in ("budget", "start_from"))}
    for name, part in plan.parts.items():
        asked[name] = {"use": part.use} | dict.fromkeys(parameters_of(part.component)) | {**part.values}
    for name in {*plan.spaces, *stored.get(SPACES, ())}:
        asked[f"{SPACES}.{name}"] = asdict(plan.spaces.get(name, SpaceSettings()))
    same_name = run.facts()["name"] == plan.scenario.name
    for table, values in asked.items():
        origins = plan.scenario.tables[table].origins if table in plan.scenario.tables else {}
        for key, value in values.items():
            old = stored.get(table, {}).get(key)
            if _same(value, old, run.folder):
                continue
            given = key in origins and not (origins[key].shipped and (same_name or old is None))
            if given and isinstance(value, Path) and old:
                raise InputError(f"{value} has changed since the run in {run.folder} began. Choose another folder.")
            if given or (table == "body" and old is not None):
                raise InputError(
                    f"{run.folder} holds a run whose [{table}] differs from this scenario's: its {key} is "
                    f"{_text(old)}. Give the scenario and settings that it began with, or go on in a new folder with "
                    f"start_from={str(run.folder)!r}."
                )
            if old is not None:
                logging.getLogger("autotelic").warning(
                    f"{run.folder} goes on with its stored [{table}] {key} = {_text(old)}. Today's is {_text(value)}."
                )


def _refuse_other_sources(run: Run, plan: Plan, registry: Registry) -> None:
    """The sources must be those that the run began with: at the same place, or with the same trials."""
    facts = run.facts()
    if not plan.schedule.start_from or source_places(plan.schedule) == facts.get("sources"):
        return
    if not facts.get("inherited"):
        raise InputError(f"{run.folder} holds a run that began without a warm start. Choose another folder.")
    history = run.history()
    with suppress(InputError):
        given = inherited(wire(plan.only("body")), registry)
        if given and given.digest == digest_of(history.trials[history.inherited]):
            return
    if "sources" not in facts:  # Before 0.3 they were not noted, and the source may well have moved on since.
        logging.getLogger("autotelic").warning(f"{run.folder} goes on with the trials that it began from.")
        return
    raise InputError(
        f"{run.folder} holds a run that began from other trials than those of start_from. "
        "To go on with it, leave start_from out. To start from these, choose another folder."
    )


def _text(value: Any) -> str:
    return "not set" if value is None else as_toml(value)


def _same(value: Any, stored: Any, folder: Path) -> bool:
    if stored is None or value is None:
        return stored is value
    if isinstance(value, Path):
        copy = Path(folder, stored)  # A folder's copy holds only the files that are read.
        pairs = [(file, value / file.relative_to(copy)) for file in [copy, *copy.rglob("[!.]*")] if not file.is_dir()]
        return all(own.is_file() and other.is_file() and own.read_bytes() == other.read_bytes() for own, other in pairs)
    return as_toml(value) == as_toml(stored)
