"""Carries out jobs in processes on this machine."""

import os
import signal
import sys
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import cache
from multiprocessing import Pipe
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor

from autotelic.api.progress import LISTENERS, tell
from autotelic_plugins.studies.job import Job
from autotelic_plugins.survey.search import SURVEYING


def run_locally(jobs: Sequence[Job], workers: int) -> Generator[tuple[Job, str | None], None, None]:
    """Yield each job as it ends, with its failure if any. Each worker is a pool of one, so a crash costs one run."""
    waiting, free = list(reversed(jobs)), [worker_pool() for _ in range(min(workers, len(jobs)))]
    busy: dict[Future[str | None], tuple[Job, Any]] = {}
    try:
        while waiting or busy:
            while waiting and free:
                job = waiting.pop()
                future = free[-1].submit(job.execute)
                busy[future] = job, free.pop()
            for future in wait(busy, timeout=0.5, return_when=FIRST_COMPLETED).done:
                job, pool = busy.pop(future)
                try:
                    failure = future.result()
                except BrokenProcessPool:
                    failure, pool = (
                        "Its process died: it crashed, or was killed, perhaps for lack of memory.",
                        worker_pool(),
                    )
                free.append(pool)
                yield job, failure
    finally:
        for pool in [*free, *(pool for _, pool in busy.values())]:
            pool.shutdown(wait=True, kill_workers=True)


def worker_pool(workers: int = 1) -> Any:
    return ProcessPoolExecutor(workers, initializer=_serve, initargs=(_line(),), env={"OPENBLAS_NUM_THREADS": "1"})


@cache
def _line() -> Any:
    """The workers' end of a pipe. It brings their progress here, and on any system it closes when this process dies."""
    own, theirs = Pipe()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                tell(*own.recv())

    threading.Thread(target=listen, daemon=True).start()
    return theirs


def _serve(line: Any) -> None:
    """Leave Ctrl-C and standard output to the driver, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr

    def watch() -> None:
        with suppress(EOFError, OSError):
            line.recv()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    LISTENERS.append(lambda doing, done, total: line.send((doing, done, total)) if doing == SURVEYING else None)
