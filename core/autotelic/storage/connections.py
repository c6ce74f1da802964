"""Opens a run's store for reading."""

import os
import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path

from autotelic.api.errors import InputError
from autotelic.storage import migrations
from autotelic.storage.files import sqlite_uri
from autotelic.storage.schema import APPLICATION, FORMAT, STORE, format_of


@contextmanager
def reading(folder: Path) -> Iterator[sqlite3.Connection]:
    """One consistent, read-only view of a run in today's format, even while another process writes it."""
    path = folder / STORE
    if not path.is_file():
        raise InputError(
            f"{folder} is not a stored run: it has no {STORE}." if folder.exists() else f"There is no run {folder}."
        )
    store = path if os.access(folder, os.W_OK) else _readable(path)
    # A kill while the journal's mode changes leaves a rollback journal, which only a writer may roll back.
    mode = "rw" if store.with_name(f"{STORE}-journal").exists() else "ro"
    with closing(sqlite3.connect(sqlite_uri(store.resolve(), mode), uri=True, timeout=30)) as database:
        try:
            database.execute("PRAGMA temp_store = MEMORY")
            database.execute("BEGIN")
            if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
                raise InputError(f"{path} is damaged, or is not a run's store. It is left untouched.")
            if (version := format_of(database)) > FORMAT:
                raise InputError(
                    f"{path} has format {version}, newer than this version reads ({FORMAT}). Upgrade autotelic."
                )
            if version == 1:
                migrations.present(database)
            yield database
        except InputError:
            raise
        except (sqlite3.DatabaseError, ValueError, TypeError, KeyError, zlib.error) as error:
            raise InputError(f"{path} is damaged or cannot be read: {error}. It is left untouched.") from None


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
