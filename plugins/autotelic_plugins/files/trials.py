"""Reads the trials that a warm start or a teacher takes over. docs/how-to/warm-starts.md gives the layouts."""

import re
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve

from autotelic import Array, InputError, Origin, Run, Trials
from autotelic.scenarios import Description
from autotelic.storage import STORE, is_skill, opened_npz, read_skill
from autotelic_plugins.files import meanings
from autotelic_plugins.files.cells import name_of
from autotelic_plugins.files.converting import converted
from autotelic_plugins.files.goals import axes_in
from autotelic_plugins.files.sheet import Sheet
from autotelic_plugins.files.spreadsheet import read_sheet
from autotelic_plugins.studies.stored import Study

_MAX_ROWS, _MAX_CSV_BYTES = 2_000_000, 200_000_000
_NUMBERED = re.compile(r"(action|outcome|context)_\d+")
_EXPORTED = ("trial", "episode", "strategy", "table", "observed", "withheld")


def read_run(folder: Path, body: Description, seed: int) -> Trials:
    """Of a stored run or, for a study or one of its conditions, of the run with this seed."""
    if Study.is_in(folder):
        if len(homes := Study(folder).manifest()["conditions"]) != 1:
            places = ", ".join(str(folder / home) for home in [*homes.values()][:8])
            raise InputError(f"{folder} has several conditions. Name the folder of one: {places}.")
        folder /= next(iter(homes.values()))
    if not (folder / STORE).exists() and any(folder.glob("seed-*")):
        folder /= f"seed-{seed}"
    run = Run(folder)
    return _as_this_body(folder, _tried(run.trials()), meanings.body_facts(run), body)


def read_npz(path: Path, body: Description, seed: int) -> Trials:
    """Of a saved skill, or of arrays called `actions`, `outcomes` and perhaps `contexts`."""
    if is_skill(path):
        with tempfile.TemporaryDirectory() as scratch:
            knowledge = read_skill(path, Path(scratch))
        return _as_this_body(path, _tried(knowledge.trials), knowledge.facts, body)
    if not zipfile.is_zipfile(path):
        raise InputError(f"{path} is not an NPZ file. Save it with numpy.savez(path, actions=..., outcomes=...).")
    try:
        with opened_npz(path) as file:
            keys = {key.lower().removesuffix("s"): key for key in file}
            if not {"action", "outcome"} <= {*keys}:
                raise InputError(f"{path} needs the arrays actions and outcomes. It has: {', '.join([*file][:10])}.")
            names = {"action": "actions", "outcome": "outcomes", "context": "contexts", "stream": "stream"}
            columns: dict[str, Any] = {
                name: _rows(file[keys[key]]) for key, name in (names | {"state": "states"}).items() if key in keys
            }
            columns |= {"observations": file["observations"]} if "observations" in file else {}
            marks = file["generation"] if "generation" in file else file["episode"] >= 0 if "episode" in file else None
            columns |= {} if marks is None else {"generation": np.ravel(marks).astype(np.int64)}
            watched = np.ravel(file["observed"]) != 0 if "observed" in file else False
            meaning = meanings.read_meaning(str(file[meanings.ARRAY]), path) if meanings.ARRAY in file else None
            if meaning and "trial" in file:
                columns["generation"] = np.searchsorted(meaning["sources_begin_at"], file["trial"], side="right")
    except InputError:
        raise
    except (ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged, or holds something other than numbers: {error}.") from None
    if len(counts := {len(rows) for rows in columns.values()} | ({np.size(watched)} - {1})) > 1:
        raise InputError(f"{path}: its arrays have {' and '.join(map(str, counts))} rows. Give one for each trial.")
    trials = Trials(**columns)
    return _as_this_body(path, trials[np.flatnonzero(~np.broadcast_to(watched, len(trials)))], meaning, body)


def read_csv(path: Path, body: Description, seed: int) -> Trials:
    """With the columns of `export`. Outcomes and contexts may also be headed by their own names."""
    own = {*map(name_of, (*body.axis_names, *body.context_names))}
    sheet = read_sheet(
        path,
        lambda names: sum(name in own or bool(_NUMBERED.fullmatch(name)) for name in names),
        _MAX_ROWS,
        _MAX_CSV_BYTES,
    )
    note = meanings.beside(path)
    meaning = meanings.read_meaning(note.read_bytes(), note) if note.exists() else None
    actions, outcomes, contexts = (
        _columns(sheet, stem, names, width)
        for stem, names, width in (
            ("action", (), body.actions.dimensions),
            ("outcome", body.axis_names, len(body.rest)),
            ("context", body.context_names, len(body.context_names)),
        )
    )
    units = (meaning or {}).get("axis_units", body.axis_units)
    if len(units) != len(outcomes):
        raise InputError(f"{note} is of another export: it has {len(units)} outcomes, and {path.name} {len(outcomes)}.")
    trials = Trials(
        sheet.numbers(actions, [""] * len(actions)),
        sheet.numbers(outcomes, units, gaps=True),
        contexts=sheet.numbers(contexts, [""] * len(contexts)) if contexts else None,
    )
    for column in sheet.named("episode"):  # An export gives inherited trials the episode −1.
        trials = evolve(trials, generation=np.array([cell.startswith("-") for cell in sheet.cells(column)], np.int64))
    if meaning and sheet.named("trial"):
        numbers = sheet.numbers(sheet.named("trial"), [""])[:, 0]
        trials = evolve(trials, generation=np.searchsorted(meaning["sources_begin_at"], numbers, side="right"))
    sheet.tell_what_is_left_out([*actions, *outcomes, *contexts, *sheet.named(*_EXPORTED)])
    for column in sheet.named("observed"):
        watched = [cell.lower() in ("1", "1.0", "1,0", "true") for cell in sheet.cells(column)]
        trials = trials[np.flatnonzero(np.logical_not(watched))]
    return _as_this_body(path, trials, meaning, body)


def _columns(sheet: Sheet, stem: str, names: Any, width: int) -> list[int]:
    lettered = [column for _, column in axes_in(sheet.header).get((stem, "x"), ())]
    named = sheet.named(*map(name_of, names))
    found = sheet.numbered(stem) or sheet.named(stem) or (named if len(named) == width else lettered or named)
    if len(found) != width:
        headings = f"{stem}_0" + f" to {stem}_{width - 1}" * (width > 1)
        advice = f"Head them {headings}." if width else "Take them out."
        raise InputError(
            f"{sheet.path} does not fit: it has {len(found)} {stem} columns, and the body {width}. {advice}"
        )
    return found


def _rows(array: Any) -> Array:
    if array.dtype.kind not in "fiub" or not array.ndim:
        raise TypeError(f"an array of the type {array.dtype} and the shape {array.shape}")
    return np.asarray(array[:, None] if array.ndim == 1 else array, dtype=float)


def _tried(trials: Trials) -> Trials:
    """A run's trials with their generations. What was only watched stays behind, since nobody has tried it."""
    if trials.origin is None:
        return trials
    return evolve(trials, generation=meanings.generations_of(trials))[np.flatnonzero(trials.origin != Origin.WATCHED)]


def _as_this_body(path: Path, trials: Trials, facts: Mapping[str, Any] | None, body: Description) -> Trials:
    """`facts` tell what the numbers mean. Without them, they are taken as they are."""
    try:
        if facts is None:
            return _for_body(trials, body)
        same_senses = facts.get("sense_count", body.sense_count) == body.sense_count
        return converted(_for_body(trials if same_senses else evolve(trials, stream=None), body), facts, body)
    except InputError as error:
        raise InputError(f"{path} does not fit: {error}") from None
    except (KeyError, TypeError, IndexError, ValueError) as error:
        raise InputError(f"{path} does not fit what is said of its numbers: {error!r}.") from None


def _for_body(trials: Trials, body: Description) -> Trials:
    stream, states = trials.stream if body.sense_count else None, trials.states if body.stepped else None
    seen = trials.observations if body.hides_outcomes else None
    if body.hides_outcomes and seen is None:
        raise InputError(
            "the learner sees only pictures, and these trials have none. Start from a run or its NPZ export."
        )
    return evolve(
        trials, stream=stream, states=states, observations=seen, diverged=None, ended_early=None, intended=None
    )
