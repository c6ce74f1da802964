"""The one writer of a run's store."""

import json
import sqlite3
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import numpy as np

from autotelic.api.arrays import Array
from autotelic.api.errors import ContractError
from autotelic.api.records import Demonstration, Episode, Score, Trials
from autotelic.api.snapshots import Snapshot
from autotelic.storage import migrations
from autotelic.storage.files import sqlite_uri
from autotelic.storage.schema import (
    APPLICATION,
    FLOAT,
    FORMAT,
    PACKED,
    TABLES,
    Row,
    blob,
    format_of,
    read_columns,
    snapshot_rows,
)

_FLAGS: dict[str, np.dtype[Any]] = {
    "diverged": np.dtype("|b1"),
    "ended_early": np.dtype("|b1"),
    "origin": np.dtype("|i1"),
    "generation": np.dtype("<i4"),
}
"""Columns that are mostly 0, which is also what a trial that lacks them reads as."""
_ROWS_AT_ONCE = 50_000
_VALUES = 500
"""In one statement. Old versions of SQLite take at most 999."""


def create_store(path: Path, facts: Mapping[str, Any], inherited: Trials | None = None) -> None:
    """Write a new store at `path`."""
    with closing(sqlite3.connect(sqlite_uri(path.resolve(), "rwc"), uri=True)) as database, database:
        tables = "".join(f"CREATE TABLE {name} ({columns});" for name, columns in TABLES.items())
        database.executescript(
            f"BEGIN; PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT}; {tables}"
        )
        database.executemany("INSERT INTO facts VALUES (?, ?)", [(k, json.dumps(v)) for k, v in facts.items()])
    if inherited:
        with closing(Writer(path, 1)) as writer:
            for first in range(0, len(inherited), _ROWS_AT_ONCE):
                writer.add_trials(first, None, -1, inherited[first : first + _ROWS_AT_ONCE], None, None)
                writer.commit()


class Writer:
    """Gathers records and commits them together, so that the file always holds a whole prefix of the run."""

    def __init__(self, store: Path, patience: float) -> None:
        """`patience` is how many seconds a record may wait for others. A kill loses at most that much work."""
        self._database = sqlite3.connect(sqlite_uri(store.resolve(), "rw"), uri=True, timeout=30)
        self._database.execute("PRAGMA journal_mode = WAL")
        self._database.execute(f"PRAGMA synchronous = {'NORMAL' if patience else 'FULL'}")
        self._database.execute(f"PRAGMA fullfsync = {not patience}")  # Only macOS has it, and needs it.
        if format_of(self._database) == 1:
            migrations.migrate(self._database)
        self._columns = read_columns(self._database)
        self._patience, self._committed, self._batched = patience, time.monotonic(), False
        self._rows: dict[str, list[Row]] = defaultdict(list)
        """By what follows "REPLACE INTO"."""
        self._episodes: dict[int, Episode] = {}
        self.facts: dict[str, Any] = {}

    def add_trials(
        self, first: int, at: int | None, episode: int, trials: Trials, goals: Array | None, space: str | None
    ) -> None:
        """`first` is the number of the first trial, and `at` the budget spent before it, if they cost any."""
        columns = {name: rows for name, rows in trials.columns().items() if name not in _FLAGS or rows.any()}
        blobs = [self._blobs(name, rows) for name, rows in columns.items()]
        times = repeat(0) if at is None else range(at, at + len(trials))
        keys = range(first, first + len(trials)), times, repeat(episode)
        aims = repeat(None) if goals is None else _split(goals, FLOAT)
        rows = zip(*keys, aims, repeat(space), *blobs, strict=False)
        self._rows[f"trials (trial, time, episode, goal, space, {', '.join(columns)})"] += rows

    def add_batch(self, first: int) -> None:
        """Note that the memories got a batch from this trial on. These notes replace those of an earlier writer."""
        self._rows["batches"].append((first,))

    def add_episode(self, episode: Episode) -> None:
        self._episodes[episode.number] = episode

    def add_request(
        self, number: int, at: int, episode: int, teacher: str, goal: Array | None, shown: Demonstration | None
    ) -> None:
        arrays = (shown.trajectory.times, shown.trajectory.positions, shown.outcome) if shown else (None,) * 3
        self._rows["requests"].append((number, at, episode, teacher, *map(blob, (goal, *arrays))))

    def add_score(self, score: Score) -> None:
        self._rows["evaluations"].append((score.actions, score.demonstrations, json.dumps(score.metrics)))

    def add_snapshot(self, table: str, snapshot: Mapping[str, Array | Snapshot]) -> None:
        arrays, layouts = snapshot_rows(table, snapshot)
        self._rows["arrays"] += arrays
        self._rows["snapshots"] += layouts

    def amend(self, number: int, trial: Trials) -> None:
        """Replace the action and the outcome of a stored trial. Takes effect with the next commit."""
        given = {name: b"".join(self._blobs(name, rows)) for name, rows in trial.columns().items()}
        values = ({"intended": None} if "intended" in self._columns else {}) | given
        self._add_columns()
        names = ", ".join(f"{name} = ?" for name in values)
        self._database.execute(f"UPDATE trials SET {names} WHERE trial = ?", (*values.values(), number))

    def drop_score(self, actions: int) -> None:
        """Takes effect with the next commit."""
        self._database.execute("DELETE FROM evaluations WHERE actions = ?", (actions,))

    @property
    def due(self) -> bool:
        return time.monotonic() - self._committed >= self._patience

    def commit(self) -> None:
        episodes = [
            (e.number, e.parent, e.table, e.strategy, e.first_trial, blob(e.goal), e.competence)
            for e in self._episodes.values()
        ]
        facts = [(name, json.dumps(value)) for name, value in self.facts.items()]
        # Rows replace themselves, so a commit that an interrupt cut short can simply be made again.
        with self._database:
            if "columns" in self._rows:
                self._add_columns()
            if "batches" in self._rows and not self._batched:
                self._database.execute("DELETE FROM batches")
            for table, rows in {**self._rows, "episodes": episodes, "facts": facts}.items():
                if rows:
                    self._replace(table, rows)
        self._batched |= "batches" in self._rows
        self._rows, self._episodes, self.facts = defaultdict(list), {}, {}
        self._committed = time.monotonic()

    def close(self) -> None:
        """Leave one plain file, which also opens in a read-only folder. While someone is reading, that must wait."""
        with closing(self._database), suppress(sqlite3.OperationalError):
            self._database.execute("PRAGMA busy_timeout = 200")
            self._database.execute("PRAGMA journal_mode = DELETE")

    def _replace(self, table: str, rows: list[Row]) -> None:
        """Many rows in one statement take half the time of one in each."""
        marks, each = f"({', '.join('?' * len(rows[0]))})", _VALUES // len(rows[0])
        whole = len(rows) - len(rows) % each
        groups = ([*chain.from_iterable(rows[first : first + each])] for first in range(0, whole, each))
        if whole:
            self._database.executemany(f"REPLACE INTO {table} VALUES {', '.join([marks] * each)}", groups)
        self._database.executemany(f"REPLACE INTO {table} VALUES {marks}", rows[whole:])

    def _blobs(self, name: str, rows: Array) -> Iterable[bytes]:
        if name not in self._columns:
            kind = _FLAGS.get(name) or (rows.dtype.newbyteorder("<") if name == PACKED else FLOAT)
            self._columns[name] = kind, rows.shape[1:]
            self._rows["columns"].append((name, kind.str, json.dumps(rows.shape[1:])))
        kind, shape = self._columns[name]
        if rows.shape[1:] != shape:
            raise ContractError(f"[body] gave {name} of shape {rows.shape[1:]} for a trial, and earlier of {shape}.")
        return [zlib.compress(row, 1) for row in _split(rows, kind)] if name == PACKED else _split(rows, kind)

    def _add_columns(self) -> None:
        present = {name for _, name, *_ in self._database.execute("PRAGMA table_info(trials)")}
        for name in [name for name in self._columns if name not in present]:
            self._database.execute(f"ALTER TABLE trials ADD COLUMN {name} BLOB")


def _split(rows: Array, kind: np.dtype[Any]) -> list[bytes]:
    data = rows.astype(kind, copy=False).tobytes()
    size = len(data) // len(rows)
    return [*np.frombuffer(data, f"V{size}").tolist()] if size else [b""] * len(rows)
