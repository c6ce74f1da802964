"""Further processes that share a batch with this one, for a simulator that holds Python's lock."""

import logging
import pickle
import signal
import sys
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from multiprocessing import Pipe
from typing import Any, Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")
_WORTH = 0.5
"""Seconds of work before helpers are started, which takes each about as long."""
_MOST = 8


class Helpers(Generic[T, R]):
    """Applies `work` to items, for results of plain numbers. `make` builds the same work in another process.

    A helper is used once it has given this process's own result for one item, to the last bit. If one fails in any
    way, its share is done here, so the results are those of one process.
    """

    def __init__(self, work: Callable[[T], R], make: Callable[[], Callable[[T], R]]) -> None:
        self._work, self._make, self._spent = work, make, 0.0
        self.wanted = 0
        self._starting: list[Any] = []
        self._ready: list[Any] = []
        self._expected: str | None = None

    def map(self, items: Sequence[T]) -> list[R]:
        for line in [line for line in self._starting if _has_news(line)]:
            self._starting.remove(line)
            self._ready += [line] if repr(_answer(line)) == self._expected else []
        started, lines, self._ready = time.monotonic(), self._ready, []  # An error here leaves answers on their way.
        count = min(len(lines) + 1, len(items) or 1)
        *others, own = [
            items[start:stop] for start, stop in pairwise(len(items) * n // count for n in range(count + 1))
        ]
        for line, share in zip(lines, others, strict=False):
            with suppress(OSError):
                line.send(share)
        last, found = [*map(self._work, own)], list[R]()
        for line, share in zip([*lines], others, strict=False):
            if (answer := _answer(line)) is None:
                lines.remove(line)
            found += answer or map(self._work, share)
        self._ready, self._spent = lines, self._spent + time.monotonic() - started
        if self.wanted and self._expected is None and self._spent > _WORTH and len(items) > 1:
            self._start(items[-1], last[-1])
        return found + last

    def _start(self, item: T, result: R) -> None:
        from loky.backend import get_context

        self._expected = repr([result])
        try:
            for _ in range(min(self.wanted, _MOST)):
                line, theirs = Pipe()
                process = get_context("loky").Process(target=_serve, args=(theirs, _pickled(self._make)), daemon=True)
                process.start()
                weakref.finalize(self, process.terminate)
                theirs.close()
                line.send([item])
                self._starting.append(line)
        except Exception as error:  # Not every environment can be pickled, nor may every process start others.
            logging.getLogger("autotelic").debug(f"The body keeps to one core: {error!r}")


def _pickled(thing: object) -> bytes:
    """It is unpickled by `_serve`, so that a module which is missing there ends the helper quietly."""
    from loky.backend.reduction import dumps

    return bytes(dumps(thing))


def _has_news(line: Any) -> bool:
    with suppress(OSError):
        return bool(line.poll())
    return True


def _answer(line: Any) -> Any:
    with suppress(EOFError, OSError):
        return line.recv()
    return None


def _serve(line: Any, make: bytes) -> None:
    """It ends when the pipe does. Any error is met again, and reported, by the process that takes its share back."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    with suppress(Exception):
        work = pickle.loads(make)()
        while True:
            line.send([*map(work, line.recv())])
