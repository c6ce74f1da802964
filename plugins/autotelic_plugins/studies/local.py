"""Carries out jobs in processes on this machine."""

import os
import signal
import sys
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor

from autotelic_plugins.studies.job import Job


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
    return ProcessPoolExecutor(workers, initializer=_serve, initargs=(os.getpid(),), env={"OPENBLAS_NUM_THREADS": "1"})


def _serve(driver: int) -> None:
    """Leave Ctrl-C and standard output to the driver, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent and (parent == driver or os.name == "nt"):
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
