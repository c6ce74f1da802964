"""The tables of a run's SQLite file, and how arrays lie in them."""

import json
import sqlite3
from collections.abc import Mapping
from typing import Any

import numpy as np

from autotelic.api.arrays import Array
from autotelic.api.snapshots import Snapshot, taken_apart

STORE = "run.sqlite"
FORMAT = 2
APPLICATION = int.from_bytes(b"Auto")
FLOAT = np.dtype("<f8")
PACKED = "observations"
"""The column whose values are compressed by zlib, one by one."""

TRIAL_KEYS = "trial INTEGER PRIMARY KEY, time INTEGER NOT NULL, episode INTEGER NOT NULL, goal BLOB, space TEXT"
"""`trials` also has a BLOB for each row of `columns`, which is NULL where a trial lacks it."""
TABLES = {
    "facts": "name TEXT PRIMARY KEY, value TEXT NOT NULL",
    "columns": "name TEXT PRIMARY KEY, type TEXT NOT NULL, shape TEXT NOT NULL",
    "trials": TRIAL_KEYS,
    "batches": "trial INTEGER PRIMARY KEY",
    "episodes": "episode INTEGER PRIMARY KEY, parent INTEGER, component TEXT NOT NULL, strategy TEXT NOT NULL, "
    "first_trial INTEGER NOT NULL, goal BLOB, competence REAL",
    "requests": "request INTEGER PRIMARY KEY, time INTEGER NOT NULL, episode INTEGER NOT NULL, teacher TEXT NOT NULL, "
    "goal BLOB, times BLOB, positions BLOB, outcome BLOB",
    "evaluations": "actions INTEGER PRIMARY KEY, demonstrations INTEGER NOT NULL, metrics TEXT NOT NULL",
    "arrays": "component TEXT, name TEXT, shape TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (component, name)",
    "snapshots": "component TEXT, name TEXT, layout TEXT NOT NULL, PRIMARY KEY (component, name)",
}

Row = tuple[Any, ...]


def blob(values: Array | None) -> bytes | None:
    return None if values is None else np.asarray(values, FLOAT).tobytes()


def unblob(data: bytes | None) -> Array | None:
    return None if data is None else np.frombuffer(data, FLOAT)


def flattened(snapshot: Mapping[str, Array | Snapshot]) -> tuple[dict[str, Array], dict[str, Any]]:
    """All the arrays of what a component recorded, and the layout of each typed snapshot among it."""
    arrays, layouts = {}, {}
    for name, value in snapshot.items():
        if isinstance(value, Snapshot):
            parts, layouts[name] = taken_apart(name, value)
            arrays.update(parts)
        else:
            arrays[name] = value
    return arrays, layouts


def snapshot_rows(table: str, snapshot: Mapping[str, Array | Snapshot]) -> tuple[list[Row], list[Row]]:
    """The rows of `arrays` and of `snapshots`."""
    arrays, layouts = flattened(snapshot)
    return (
        [(table, name, json.dumps(np.shape(array)), blob(array)) for name, array in arrays.items()],
        [(table, name, json.dumps(layout)) for name, layout in layouts.items()],
    )


def format_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def read_facts(database: sqlite3.Connection) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in database.execute("SELECT * FROM facts")}


def read_arrays(database: sqlite3.Connection) -> dict[str, dict[str, Array]]:
    found: dict[str, dict[str, Array]] = {}
    for table, name, shape, data in database.execute("SELECT * FROM arrays"):
        found.setdefault(table, {})[name] = np.frombuffer(data, FLOAT).reshape(json.loads(shape))
    return found


def read_columns(database: sqlite3.Connection) -> dict[str, tuple[np.dtype[Any], tuple[int, ...]]]:
    """The type and shape of one trial's value in each declared column."""
    rows = database.execute("SELECT * FROM columns")
    return {name: (np.dtype(kind), tuple(json.loads(shape))) for name, kind, shape in rows}
