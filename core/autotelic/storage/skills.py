"""A skill as one NPZ file: a JSON header and plain arrays, with no pickle."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen

from autotelic.api.arrays import Array
from autotelic.api.errors import InputError
from autotelic.api.records import Trials
from autotelic.storage.files import opened_npz, replacing

_FORMAT = 2
"""Format 1 differs only in that it never holds the body's model."""
_HEADER = "autotelic_skill"


@frozen(eq=False)
class Knowledge:
    """All that a memory is rebuilt from."""

    facts: Mapping[str, Any]
    """The run's name, scenario, plugins and versions, and the description of its body."""
    table: str
    """Of the memory that answers."""
    trials: Trials
    batches: list[int]
    """The trial at which each batch began, and the end."""
    arrays: Mapping[str, Mapping[str, Array]]
    """Of the `Restored` components, by table."""


def write_skill(path: Path, knowledge: Knowledge, inputs: Mapping[str, Path]) -> None:
    """`inputs` are the files that the scenario names, by their place in it."""
    if path.exists() and not is_skill(path):
        raise InputError(f"{path} exists, and is not a saved skill. Choose another name, or delete it first.")
    restored = [(table, name) for table, arrays in knowledge.arrays.items() for name in arrays]
    header = {"format": _FORMAT, "facts": knowledge.facts, "table": knowledge.table}
    header |= {"arrays": restored, "inputs": [*inputs]}
    arrays: dict[str, Any] = {
        _HEADER: np.frombuffer(json.dumps(header).encode(), np.uint8),
        "batches": knowledge.batches,
    }
    arrays |= {f"trials_{name}": rows for name, rows in knowledge.trials.columns().items()}
    arrays |= {f"array_{number}": knowledge.arrays[table][name] for number, (table, name) in enumerate(restored)}
    arrays |= {f"input_{number}": np.fromfile(file, np.uint8) for number, file in enumerate(inputs.values())}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **arrays)


def read_skill(path: Path, folder: Path) -> Knowledge:
    """Its input files are written into `folder`."""
    try:
        if not is_skill(path):
            raise InputError(f"{path} is not a saved skill." if path.exists() else f"There is no file {path}.")
        with opened_npz(path) as file:
            header = json.loads(file[_HEADER].tobytes())
            if header["format"] > _FORMAT:
                raise InputError(f"{path} was saved by a newer version. Upgrade autotelic.")
            for number, place in enumerate(header["inputs"]):
                if not (folder / place).resolve().is_relative_to(folder.resolve()):
                    raise ValueError(f"the input {place} lies outside it")
                (folder / place).parent.mkdir(parents=True, exist_ok=True)
                file[f"input_{number}"].tofile(folder / place)
            arrays: dict[str, dict[str, Array]] = {}
            for number, (table, name) in enumerate(header["arrays"]):
                arrays.setdefault(table, {})[name] = file[f"array_{number}"]
            trials = Trials(**{key.removeprefix("trials_"): file[key] for key in file if key.startswith("trials_")})
            return Knowledge(header["facts"], header["table"], trials, file["batches"].tolist(), arrays)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged: {error}.") from None


def is_skill(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return f"{_HEADER}.npy" in archive.namelist()
