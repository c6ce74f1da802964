"""Paths as users give them, and files that appear whole or not at all."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

import numpy as np
from numpy.lib.npyio import NpzFile

from autotelic.api.errors import InputError

_MOST_UNPACKED = 8_000_000_000
LEASE = ".lease"
"""Begins the name of a file that stands in for a lock."""
_LITTER = (LEASE, "._", ".DS_Store", "Thumbs.db", "desktop.ini")
DRAFT = ".new"
"""Ends the name of a file that is still being written."""


def user_path(text: str | Path) -> Path:
    """With `~` as the home folder. `Path.expanduser` would raise on a name like "~old.toml"."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


@contextmanager
def opened_npz(path: Path, most: int = _MOST_UNPACKED) -> Iterator[NpzFile]:
    """With no pickle, and only if it unpacks to at `most` so many bytes."""
    with np.load(path, allow_pickle=False) as file:
        if sum(entry.file_size for entry in file.zip.infolist()) > most:
            raise InputError(f"{path} unpacks to more than {most:,} bytes, which is the limit.")
        yield file


def names_in(folder: Path) -> set[str]:
    """Of what a folder holds, but for leases and the files that macOS and Windows leave wherever one looks."""
    return {path.name for path in folder.glob("*") if not path.name.startswith(_LITTER)}


def sqlite_uri(path: PurePath, mode: str) -> str:
    """Of an absolute path. `as_uri` makes the server of a Windows share the URI's host, which SQLite refuses."""
    text = path.as_posix()
    return f"file://{'/' * (text[0] != '/')}{quote(os.fsencode(text), '/:')}?mode={mode}"


def sync(descriptor: int) -> None:
    """Wait until a file is on the disk itself. On macOS, `fsync` leaves it in the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # Network drives lack it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_names(folder: Path) -> None:
    """So that the files in it are still there after a power cut. Windows cannot open a folder, and needs not."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write. It takes the place of `path` only if the block ends well."""
    draft = path.with_name(path.name + DRAFT)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft.unlink(missing_ok=True)  # It might be a link that came with someone else's folder.
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
