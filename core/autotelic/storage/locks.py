"""Keeps a second program from writing a folder."""

import errno
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from autotelic.api.errors import InputError
from autotelic.storage.files import LEASE

LOCK = ".lock"
_LEASE_SECONDS = 10.0
"""On a file system without locks, a writer that has not renewed its lease for this long is taken to be dead."""
_UNSUPPORTED = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_held: set[Path] = set()
"""The folders that this process has locked."""


def acquired(path: Path, patience: float) -> AbstractContextManager[object]:
    """Take the lock, or raise a TimeoutError after `patience` seconds. It does not outlast a process that dies."""
    from filelock import FileLock, SoftFileLease  # Slow to import, and `--help` does without it.

    try:
        return FileLock(path, fallback_to_soft=False).acquire(timeout=patience)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
    lease = SoftFileLease(_lease_of(path), lease_duration=_LEASE_SECONDS)
    return lease.acquire(timeout=patience + 1.5 * _LEASE_SECONDS)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the folder's only writer."""
    if (key := folder.resolve()) in _held:
        raise InputError(
            f"{folder} is still being written by this program, perhaps from a notebook cell that was run before. "
            "If that made an AskTell, call its close()."
        )
    try:
        lock = acquired(folder / LOCK, 0.2)  # `is_locked` holds it for a moment.
    except TimeoutError:
        raise InputError(f"{folder} is being written by another process. Wait for it, or stop it.") from None
    _held.add(key)
    try:
        with lock:
            yield
    finally:
        _held.discard(key)


def is_locked(folder: Path) -> bool:
    """Whether some program is writing the folder."""
    try:
        if (lease := _lease_of(folder / LOCK)).exists():
            return time.time() - lease.stat().st_mtime < 2 * _LEASE_SECONDS
        if (folder / LOCK).exists():
            with acquired(folder / LOCK, 0):
                return False
    except OSError as error:
        return isinstance(error, TimeoutError)
    return False


def _lease_of(lock: Path) -> Path:
    return lock.with_name(LEASE + lock.name)
