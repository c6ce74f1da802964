"""Lays out a new run's folder, without ever writing over another."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import tomli_w

from autotelic.api.errors import InputError
from autotelic.api.records import Trials
from autotelic.storage.files import DRAFT, names_in, replacing, sync, sync_names
from autotelic.storage.locks import LOCK, locked
from autotelic.storage.schema import STORE
from autotelic.storage.writer import create_store

SCENARIO = "scenario.toml"
JOURNAL = "asked.jsonl"
"""Lies beside the store of a real robot's run."""
_UNFINISHED = STORE + DRAFT
"""Marks a folder whose laying out was cut short, and which may be used again."""


def new_folder(parent: Path, name: str) -> Path:
    """Make `parent/name`, or `name-2` and so on if that is taken."""
    parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        folder = parent / (name if number == 1 else f"{name}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def create_folder(
    folder: Path,
    document: dict[str, Any],
    inputs: Mapping[str, Path],
    facts: dict[str, Any],
    real: bool,
    inherited: Trials | None,
) -> None:
    """Store a run that has not begun. The store gets its name last, so a folder that has one is whole."""
    _refuse_if_used(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        _refuse_if_used(folder)
        (folder / _UNFINISHED).write_bytes(b"")
        (folder / f"{_UNFINISHED}-journal").unlink(missing_ok=True)
        copy_inputs(inputs, folder)
        counts = dict.fromkeys(("actions", "trials", "demonstrations", "missed", "diverged", "seconds"), 0)
        counts["trials"] = counts["inherited"] = len(inherited or ())
        start = {"scenario": write_scenario(folder, document), "finished": False, "inexact_resumes": []}
        create_store(folder / _UNFINISHED, facts | counts | start, inherited)
        if real:
            (folder / JOURNAL).touch()
        (folder / _UNFINISHED).replace(folder / STORE)
        if real:  # Its trials cannot be made again, so they must outlast a power cut.
            _sync_all(folder)


def discard(folder: Path) -> None:
    """Take back what `create_folder` has just laid out."""
    shutil.rmtree(folder / "inputs")
    for name in (STORE, SCENARIO, JOURNAL, LOCK):
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):  # It may be the working folder.
        folder.rmdir()


def copy_inputs(inputs: Mapping[str, Path], folder: Path) -> None:
    """Copy each file to its place under `folder`."""
    for place, file in inputs.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / place)


def write_scenario(folder: Path, document: dict[str, Any]) -> str:
    """Write the readable copy of a run's scenario, and return its text."""
    text = tomli_w.dumps(document)
    with replacing(folder / SCENARIO) as draft:
        draft.write_text(text, encoding="utf-8")
    return text


def _sync_all(folder: Path) -> None:
    for path in [*folder.rglob("*"), folder, folder.resolve().parent]:
        if path.is_dir():
            sync_names(path)
        elif not path.name.endswith(LOCK):
            with path.open("ab") as file:
                sync(file.fileno())


def _refuse_if_used(folder: Path) -> None:
    if (folder / STORE).exists():
        raise InputError(f"{folder} already holds a run. Choose another --out, or go on with `autotelic resume`.")
    if folder.is_file():
        raise InputError(f"{folder} is a file. --out takes a new or empty folder.")
    if not (folder / _UNFINISHED).exists() and names_in(folder) - {LOCK}:
        raise InputError(f"{folder} is not empty. --out takes a new or empty folder.")
