"""Carries out a run or study for the terminal UI, in a process of its own, so that neither can stall the other.

It reads orders from standard input and writes news to standard output, one JSON value per line.
"""

import _thread
import json
import os
import signal
import sys
import threading
import time
import traceback
from queue import Empty, SimpleQueue
from typing import Any

import autotelic
from autotelic import Demonstration, InputError, Request, Status, Trajectory
from autotelic.api.progress import listening
from autotelic.engine import Caller

GRACE = 1.5
"""Seconds that a run has to stop by itself. Its store stays whole even if it does not."""


def main(folder: str, arguments: str, *plugins: str) -> None:
    news, orders = os.fdopen(os.dup(1), "w", buffering=1), os.fdopen(os.dup(0))
    os.dup2(2, 1)  # What plugins print must not be taken for news.
    # On Windows, loading a library such as SciPy's hangs while a thread waits on standard input (NumPy's issue 24290).
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    going, told, latest = threading.Event(), 0.0, [""]
    answers: SimpleQueue[Any] = SimpleQueue()
    going.set()

    def tell(**message: object) -> None:
        print(json.dumps(message), file=news)

    def listen() -> None:
        """The input ends when the UI stops the run, quits or dies."""
        for order in map(json.loads, orders):
            if "answer" in order:
                answers.put(order["answer"])
            else:
                (going.clear if order["pause"] else going.set)()
        _thread.interrupt_main()
        time.sleep(GRACE)
        os._exit(130)

    def observe(status: Status) -> None:
        nonlocal told
        if time.monotonic() - told > 0.2 or not going.is_set():
            told = time.monotonic()
            tell(replaying=status.replaying)
        while not going.wait(0.1):
            pass

    def progress(doing: str, done: int, total: int) -> None:
        if doing in ("actions", "replaying", "runs"):  # The screen has these from the store.
            return
        if (text := f"{doing} {done / total:.0%}" if done < total else "") != latest[0]:
            latest[0] = text
            tell(doing=text)

    def teach(request: Request) -> Demonstration | None:
        tell(ask=None if request.goal is None else request.goal.tolist())
        while True:
            try:
                answer = answers.get(timeout=0.1)
            except Empty:
                continue
            return Demonstration(Trajectory(answer[0], answer[1]), answer[2]) if answer else None

    threading.Thread(target=listen, daemon=True).start()
    try:
        with listening(progress):
            if "scenarios" not in (given := json.loads(arguments)):
                autotelic.resume(folder, plugins=plugins, observer=observe, caller=Caller(teach=teach), **given)
            elif failures := autotelic.compare(*given.pop("scenarios"), out=folder, plugins=plugins, **given).failures:
                (name, seed), text = next(iter(failures.items()))
                tell(error=f"{len(failures)} of its runs failed. The first was {name}, seed {seed}:\n{text}")
    except KeyboardInterrupt:
        sys.exit(130)
    except InputError as error:
        tell(error=str(error))
    except Exception:
        tell(error=traceback.format_exc())


if __name__ == "__main__":
    main(*sys.argv[1:])
