"""The SQLite file of a run: its schema, and the one writer. docs/runs.md describes the format."""

import json
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from autotelic.arrays import Array
from autotelic.errors import InputError
from autotelic.records import Demonstration, Episode, Score, Trials

STORE = "run.sqlite"
JOURNAL = "asked.jsonl"
"""Lies beside the store of a real robot's run."""
FORMAT = 1
APPLICATION = int.from_bytes(b"Auto")
FLOAT = np.dtype("<f8")

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE trials (
    trial INTEGER PRIMARY KEY, time INTEGER NOT NULL, episode INTEGER NOT NULL, observed INTEGER NOT NULL,
    diverged INTEGER NOT NULL, action BLOB NOT NULL, outcome BLOB NOT NULL, goal BLOB, stream BLOB, state BLOB);
CREATE TABLE episodes (
    episode INTEGER PRIMARY KEY, parent INTEGER, component TEXT NOT NULL, strategy TEXT NOT NULL,
    first_trial INTEGER NOT NULL, goal BLOB, competence REAL);
CREATE TABLE requests (
    request INTEGER PRIMARY KEY, time INTEGER NOT NULL, episode INTEGER NOT NULL, teacher TEXT NOT NULL,
    goal BLOB, times BLOB, positions BLOB, outcome BLOB);
CREATE TABLE evaluations (actions INTEGER PRIMARY KEY, demonstrations INTEGER NOT NULL, metrics TEXT NOT NULL);
CREATE TABLE arrays (component TEXT, name TEXT, shape TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (component, name));
"""
_BATCHES = "CREATE TABLE IF NOT EXISTS batches (trial INTEGER PRIMARY KEY)"


def create(path: Path, facts: Mapping[str, Any]) -> None:
    """Write a new, empty store at `path`."""
    connection = sqlite3.connect(path)
    try:
        connection.executescript(f"BEGIN; {_SCHEMA}")
        connection.executemany("INSERT INTO facts VALUES (?, ?)", [(k, json.dumps(v)) for k, v in facts.items()])
        connection.commit()
    finally:
        connection.close()


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """One consistent, read-only view of a run, even while another process writes it."""
    path = folder / STORE
    if not path.is_file():
        raise InputError(
            f"{folder} is not a stored run: it has no {STORE}." if folder.exists() else f"There is no run {folder}."
        )
    store = path if os.access(folder, os.W_OK) else _readable(path)
    # A kill while the journal's mode changes leaves a rollback journal, which only a writer may roll back.
    mode = "rw" if store.with_name(f"{STORE}-journal").exists() else "ro"
    connection = sqlite3.connect(f"{store.resolve().as_uri()}?mode={mode}", uri=True, timeout=30)
    try:
        connection.execute("BEGIN")
        application, version = (
            connection.execute(f"PRAGMA {n}").fetchone()[0] for n in ("application_id", "user_version")
        )
        if application != APPLICATION:
            raise InputError(f"{path} is damaged, or is not a run's store. It is left untouched.")
        if version > FORMAT:
            raise InputError(
                f"{path} has format {version}, newer than this version reads ({FORMAT}). Upgrade autotelic."
            )
        yield connection
    except InputError:
        raise
    except (sqlite3.DatabaseError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{path} is damaged or cannot be read: {error}. It is left untouched.") from None
    finally:
        connection.close()


def _readable(path: Path) -> Path:
    """SQLite must write beside a store that a kill left with a log. In a read-only folder, a copy is read instead."""
    with path.open("rb") as file:
        logged = file.read(20)[18:] == b"\2\2"  # The header's mark of write-ahead logging.
    if path.with_name(f"{STORE}-shm").exists() and path.with_name(f"{STORE}-wal").exists():
        return path  # SQLite reads these as they are, also while another user's process writes them.
    files = [part for suffix in ("", "-wal", "-journal") if (part := path.with_name(STORE + suffix)).exists()]
    if not logged and len(files) == 1:
        return path
    return Path(_copy(*((part.resolve(), part.stat().st_mtime_ns) for part in files)).name, STORE)


@lru_cache(4)
def _copy(*versions: tuple[Path, int]) -> "tempfile.TemporaryDirectory[str]":
    """The folder is removed when it leaves the cache."""
    folder = tempfile.TemporaryDirectory()
    for file, _ in versions:
        shutil.copyfile(file, Path(folder.name, file.name))
    return folder


def _blob(values: Array | None) -> bytes | None:
    return None if values is None else values.astype(FLOAT, copy=False).tobytes()


def _blobs(rows: Array | None) -> Iterable[bytes | None]:
    if rows is None:
        return repeat(None)
    data = rows.astype(FLOAT, copy=False).tobytes()
    size = len(data) // len(rows)
    return [data[start : start + size] for start in range(0, len(data), size)]


class Writer:
    """Gathers records and commits them together, so that the file always holds a whole prefix of the run."""

    def __init__(self, folder: Path, patience: float) -> None:
        """`patience` is how many seconds a record may wait for others. A kill loses at most that much work."""
        self._connection = sqlite3.connect(folder / STORE, timeout=30)
        self._connection.execute("PRAGMA journal_mode = WAL")
        self._connection.execute(f"PRAGMA synchronous = {'NORMAL' if patience else 'FULL'}")
        self._connection.execute(_BATCHES)
        self._batched = False
        self._patience, self._committed = patience, time.monotonic()
        self._rows: dict[str, list[tuple[Any, ...]]] = {
            name: [] for name in ("trials", "requests", "evaluations", "arrays", "batches")
        }
        self._episodes: dict[int, Episode] = {}
        self.facts: dict[str, Any] = {}

    def add_trials(
        self, first: int, at: int, episode: int, trials: Trials, goals: Array | None, observed: bool
    ) -> None:
        diverged = repeat(False) if trials.diverged is None else trials.diverged.tolist()
        blobs = map(_blobs, (trials.actions, trials.outcomes, goals, trials.stream, trials.states))
        numbers = range(first, first + len(trials)), range(at, at + len(trials))
        self._rows["trials"] += list(zip(*numbers, repeat(episode), repeat(observed), diverged, *blobs, strict=False))
        if trials.stream is not None:
            self.facts["stream_shape"] = trials.stream.shape[1:]

    def add_batch(self, first: int) -> None:
        """Note that the memories got a batch from this trial on. These notes replace those of an earlier writer."""
        self._rows["batches"].append((first,))

    def add_episode(self, episode: Episode) -> None:
        self._episodes[episode.number] = episode

    def add_request(
        self, number: int, at: int, episode: int, teacher: str, goal: Array | None, shown: Demonstration | None
    ) -> None:
        arrays = (shown.trajectory.times, shown.trajectory.positions, shown.outcome) if shown else (None,) * 3
        self._rows["requests"].append((number, at, episode, teacher, *map(_blob, (goal, *arrays))))

    def add_score(self, score: Score) -> None:
        self._rows["evaluations"].append((score.actions, score.demonstrations, json.dumps(score.metrics)))

    def add_arrays(self, table: str, arrays: Mapping[str, Array]) -> None:
        self._rows["arrays"] += [(table, name, json.dumps(a.shape), _blob(a)) for name, a in arrays.items()]

    def drop_score(self, actions: int) -> None:
        """Takes effect with the next commit."""
        self._connection.execute("DELETE FROM evaluations WHERE actions = ?", (actions,))

    @property
    def due(self) -> bool:
        return time.monotonic() - self._committed >= self._patience

    def commit(self) -> None:
        episodes = [
            (e.number, e.parent, e.table, e.strategy, e.first_trial, _blob(e.goal), e.competence)
            for e in self._episodes.values()
        ]
        facts = [(name, json.dumps(value)) for name, value in self.facts.items()]
        # Rows replace themselves, so a commit that an interrupt cut short can simply be made again.
        with self._connection:
            if self._rows["batches"] and not self._batched:
                self._connection.execute("DELETE FROM batches")
            for table, rows in {**self._rows, "episodes": episodes, "facts": facts}.items():
                if rows:
                    self._connection.executemany(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
        self._batched |= bool(self._rows["batches"])
        self._rows, self._episodes, self.facts = {table: [] for table in self._rows}, {}, {}
        self._committed = time.monotonic()

    def close(self) -> None:
        """Leave one plain file, which also opens in a read-only folder. While someone is reading, that must wait."""
        try:
            self._connection.execute("PRAGMA busy_timeout = 200")
            self._connection.execute("PRAGMA journal_mode = DELETE")
        except sqlite3.OperationalError:
            pass
        finally:
            self._connection.close()
