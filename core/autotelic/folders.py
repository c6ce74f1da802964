"""Lays out a new run's folder, without ever writing over another."""

import os
import platform
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Any

import tomli_w
from attrs import asdict

from autotelic import store
from autotelic.abilities import Compound
from autotelic.errors import InputError
from autotelic.registry import Registry
from autotelic.repeats import repeats
from autotelic.same_body import outline
from autotelic.streams import one_blas_thread
from autotelic.wiring import Wiring

SCENARIO = "scenario.toml"
LOCK = ".lock"
_DRAFT = f"{store.STORE}.new"
_held: set[Path] = set()
"""The folders that this process has locked."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the folder's only writer. The system frees the lock if the process dies."""
    from filelock import FileLock, Timeout  # Slow to import, and `--help` does without it.

    if (key := folder.resolve()) in _held:
        raise InputError(
            f"{folder} is still being written by this program, perhaps from a notebook cell that was run before. "
            "If that made an AskTell, call its close()."
        )
    try:
        lock = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder} is being written by another process. Wait for it, or stop it.") from None
    _held.add(key)
    try:
        with lock:
            yield
    finally:
        _held.discard(key)


def new_folder(parent: Path, name: str) -> Path:
    """Make `parent/name`, or `name-2` and so on if that is taken."""
    parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        folder = parent / (name if number == 1 else f"{name}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def resolved(wiring: Wiring) -> tuple[dict[str, Any], dict[str, Path]]:
    """The scenario with every value written out, and its input files by the relative paths that it gives them."""
    plan = wiring.plan
    inputs: dict[str, Path] = {}
    document: dict[str, Any] = {"description": plan.scenario.description, "run": asdict(plan.schedule)}
    for table in plan.graph:
        part, component = plan.parts[table], wiring.components[table]
        files = {key: value for key, value in part.values.items() if isinstance(value, Path)}
        home = Path("inputs", table if re.fullmatch(r"[a-z0-9_-]{1,40}", table) else f"{len(document)}.table")
        if isinstance(component, Compound):  # Its files name each other, so they keep their places.
            every = [*files.values(), *component.companions()]
            root = os.path.commonpath([file.parent for file in every]) if every else ""
            places = {file: (home / file.relative_to(root)).as_posix() for file in every}
        else:
            places = {file: Path(home, key * (len(files) > 1), file.name).as_posix() for key, file in files.items()}
        inputs |= {place: file for file, place in places.items()}
        values = {key: places[value] if isinstance(value, Path) else value for key, value in part.values.items()}
        document[table] = {"use": part.use, **values}
    return document, inputs


def create_folder(wiring: Wiring, registry: Registry, out: Path | None, real: bool = False) -> Path:
    """Store a run that has not begun. The store gets its name last, so a folder that has one is whole.

    Unless it is `real`, the body is tried a few times, so `wiring` must not serve the run itself.
    """
    name, about_body = wiring.plan.scenario.name, outline(wiring)
    if not real:
        with one_blas_thread():
            about_body["repeats"] = repeats(wiring.components["body"])
    folder = out or new_folder(Path("runs"), f"{name}-seed{wiring.plan.schedule.seed}")
    _refuse_if_used(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        _refuse_if_used(folder)
        (folder / _DRAFT).write_bytes(b"")
        (folder / f"{_DRAFT}-journal").unlink(missing_ok=True)
        document, inputs = resolved(wiring)
        for place, file in inputs.items():
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / place)
        plugins = {part.use: registry.components.package(part.use) for part in wiring.plan.parts.values()}
        facts: dict[str, Any] = {"name": name, "scenario": write_scenario(folder, document), "plugins": plugins}
        facts |= {"versions": _versions({"autotelic", *plugins.values()}), "wiring": list(wiring.plan.graph.edges)}
        facts |= about_body
        facts |= dict.fromkeys(("actions", "trials", "demonstrations", "missed", "diverged", "seconds"), 0)
        store.create(folder / _DRAFT, facts | {"finished": False, "inexact_resumes": []})
        if real:
            (folder / store.JOURNAL).touch()
        (folder / _DRAFT).replace(folder / store.STORE)
    return folder


def write_scenario(folder: Path, document: dict[str, Any]) -> str:
    """Write the readable copy of a run's scenario, and return its text."""
    text = tomli_w.dumps(document)
    draft = folder / f"{SCENARIO}.new"
    draft.unlink(missing_ok=True)
    draft.write_text(text, encoding="utf-8")
    draft.replace(folder / SCENARIO)
    return text


def _refuse_if_used(folder: Path) -> None:
    if (folder / store.STORE).exists():
        raise InputError(f"{folder} already holds a run. Choose another --out, or go on with `autotelic resume`.")
    if folder.is_file():
        raise InputError(f"{folder} is a file. --out takes a new or empty folder.")
    if folder.exists() and not (folder / _DRAFT).exists() and any(path.name != LOCK for path in folder.iterdir()):
        raise InputError(f"{folder} is not empty. --out takes a new or empty folder.")


def _versions(packages: set[str]) -> dict[str, str]:
    """Of Python, of these packages, and of the libraries that they need."""
    names = set(packages)
    for package in packages:
        with suppress(metadata.PackageNotFoundError):
            needs = [need for need in metadata.requires(package) or () if "extra == 'test'" not in need]
            names |= {re.split(r"[^\w.-]", need)[0] for need in needs}
    versions = {"python": platform.python_version()}
    for name in sorted(names):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
