"""Writes a run's trials, or a study's results, for other programs."""

import csv
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autotelic import InputError, Run, tracked
from autotelic.storage import Table, replacing, user_path
from autotelic_plugins.files import meanings
from autotelic_plugins.studies.stored import Study

_STARTS = (["trial", "episode", "strategy"], ["condition", "seed", "actions"])
"""The first columns of each kind of export."""


def cell(text: str) -> str:
    """`text` for a CSV cell. A leading apostrophe keeps a spreadsheet from running it as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def export(run: Run | Study | str | Path, to: str | Path) -> None:
    """Write a run's trials, or a study's `table()`, over nothing but an earlier export.

    Args:
        run: A run or study, or its folder.
        to: A name that ends in .csv or .npz. A run's CSV file gets a JSON file beside it, with its ranges and units.

    >>> import autotelic
    >>> export(autotelic.run("arm-random", budget=20), "trials.npz")
    >>> np.load("trials.npz")["outcomes"].shape
    (20, 2)
    """
    path, source = user_path(to), run if isinstance(run, Run | Study) else _opened(user_path(run))
    if path.suffix.lower() not in (".csv", ".npz"):
        raise InputError(f"{path}: the name must end in .csv or .npz.")
    if path.resolve().is_relative_to((source.folder / "inputs").resolve()):
        raise InputError(f"{path} is among the run's own input files. Export to another place.")
    if path.exists() and not _is_export(path):
        raise InputError(f"{path} exists, and is not an earlier export. Choose another name, or delete it first.")
    table = source.table() if isinstance(source, Study) else source.trial_table()
    if path.suffix.lower() == ".npz":
        extras = _extras(source, len(table["trial"])) if isinstance(source, Run) else {}
        save = np.savez_compressed if "observations" in extras else np.savez
        with replacing(path) as draft, draft.open("wb") as file:
            save(file, **_arrays(table, isinstance(source, Run)), **extras)
        return
    if isinstance(source, Run) and (note := meanings.beside(path)).exists():
        meanings.read_meaning(note.read_bytes(), note)  # Anything else is not ours to write over.
    with replacing(path) as draft:
        _write_csv(draft, table)
        if isinstance(source, Run):
            with replacing(meanings.beside(path)) as note:
                note.write_text(meanings.meaning_of(source, source.trials()), encoding="utf-8")


def _extras(run: Run, count: int) -> dict[str, Any]:
    """What an NPZ file holds of the first `count` trials beyond their table: their meaning, and any pictures."""
    trials = run.trials()[:count]
    pictures = {} if trials.observations is None else {"observations": trials.observations}
    return {meanings.ARRAY: meanings.meaning_of(run, trials), **pictures}


def _opened(folder: Path) -> Run | Study:
    return Study(folder) if Study.is_in(folder) else Run(folder)


def _is_export(path: Path) -> bool:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return any({f"{name}.npy" for name in start} <= set(archive.namelist()) for start in _STARTS)
    with path.open("rb") as file:
        first = file.read(30)
    return not first or any(first.startswith(f"{','.join(start)},".encode()) for start in _STARTS)


def _arrays(table: Table, trials: bool) -> dict[str, Any]:
    """Text needs no pickle as an array of strings. A trial's numbered columns go together, as `actions` and so on."""
    arrays = {name: np.array([text or "" for text in c], str) if c.dtype == object else c for name, c in table.items()}
    for stem in ("action", "outcome", "goal", "context") if trials else ():
        if names := [name for name in table if name.removeprefix(f"{stem}_").isdigit()]:
            arrays[f"{stem}s"] = np.column_stack([arrays.pop(name) for name in names])
    return arrays


def _write_csv(path: Path, table: Table) -> None:
    """A run's file ends with `observed` and any contexts. `Run.trial_table` has the times and goals too."""
    names = [*table][: [*table].index("time")] if "trial" in table and "observed" in table else [*table]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(map(cell, names))
        for start in tracked(range(0, len(table[names[0]]), 10_000), "writing"):
            writer.writerows(zip(*(_cells(table[name][start : start + 10_000]) for name in names), strict=True))


def _cells(column: NDArray[Any]) -> list[Any]:
    if column.dtype == object:
        texts = {text: cell(text or "") for text in set(column)}
        return [texts[text] for text in column]
    if column.dtype.kind == "f" and np.isnan(column).any():
        return list(np.where(np.isnan(column), "", column.astype(object)))
    return list(column.astype(int if column.dtype == bool else column.dtype).tolist())
