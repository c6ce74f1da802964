"""Shows, in a terminal, what a wait is for."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from autotelic.api.errors import printable
from autotelic.api.progress import listening

_PATIENCE, _TICK = 1.0, 0.1
"""Seconds before anything is shown, and between two drawings."""


@contextmanager
def show_progress(title: str = "working") -> Iterator[None]:
    """After a second, shows the time spent and a bar for each long step, as the commands do. It needs a terminal.

    >>> import autotelic
    >>> with show_progress():
    ...     run = autotelic.run("arm-random", budget=20)
    """
    steps, over = dict[str, tuple[int, int]](), threading.Event()

    def note(doing: str, done: int, total: int) -> None:
        steps[doing] = done, total

    drawing = threading.Thread(target=_draw, args=(title, steps, over), daemon=True)
    drawing.start()
    try:
        with listening(note):
            yield
    finally:
        over.set()
        drawing.join()


def _draw(title: str, steps: dict[str, tuple[int, int]], over: threading.Event) -> None:
    if over.wait(_PATIENCE):
        return
    from rich import progress  # Slow to import, and a short wait does without it.
    from rich.console import Console

    if not ((screen := Console(stderr=True)).is_terminal or screen.is_jupyter):
        return
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[count]}"),
    )
    clock = progress.TimeElapsedColumn()
    with progress.Progress(
        *columns, clock, console=screen, transient=True, auto_refresh=False, redirect_stdout=sys.stdout.isatty()
    ) as bars:
        tasks: dict[str, Any] = {}
        while not over.is_set():
            going = {doing: counts for doing, counts in steps.copy().items() if counts[0] < counts[1]}
            for doing in [doing for doing in tasks if doing not in (going or [title])]:
                bars.remove_task(tasks.pop(doing))
            for doing in going or [title]:
                if doing not in tasks:
                    tasks[doing] = bars.add_task(printable(doing), total=None, count="")
            for doing, (done, total) in going.items():
                bars.update(tasks[doing], completed=done, total=total, count=f"{done:,}/{total:,}")
            bars.refresh()
            over.wait(_TICK)
