"""Shows, in a terminal, what a wait is for."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TYPE_CHECKING, Any, TextIO

from attrs import define, field, frozen

from autotelic.api.errors import printable
from autotelic.api.progress import listening

if TYPE_CHECKING:
    from rich.live import Live

_PATIENCE, _TICK = 1.0, 0.1
"""Seconds before anything is shown, and between two drawings."""


@contextmanager
def show_progress(title: str = "working") -> Iterator[None]:
    """After a second, shows the time spent and a bar for each long step, as the commands do. It needs a terminal.

    >>> import autotelic
    >>> with show_progress():
    ...     run = autotelic.run("arm-random", budget=20)
    """
    bars = _Bars(title, sys.stderr)
    drawing = threading.Thread(target=bars.draw, daemon=True)
    drawing.start()
    try:
        with listening(bars.note), redirect_stdout(bars.beside(sys.stdout)), redirect_stderr(bars.beside(sys.stderr)):
            yield
    finally:
        bars.over.set()
        drawing.join()


@define
class _Bars:
    title: str
    screen: TextIO
    over: threading.Event = field(factory=threading.Event)
    _steps: dict[str, tuple[int, int]] = field(factory=dict)
    _lock: threading.RLock = field(factory=threading.RLock)
    _live: "Live | None" = None
    _within_line: bool = False

    def note(self, doing: str, done: int, total: int) -> None:
        self._steps[doing] = done, total

    def beside(self, stream: TextIO) -> Any:
        """Rich's own redirection would wrap long lines, be slow for many, and swap the streams from another thread."""
        return _Beside(stream, self) if stream and stream.isatty() else stream

    def write(self, text: str, stream: TextIO) -> int:
        """The bars make way, and come back below the text."""
        with self._lock:
            self._hide()
            self._within_line = not text.endswith("\n") if text else self._within_line
            return stream.write(text)

    def draw(self) -> None:
        if self.over.wait(_PATIENCE):
            return
        from rich import console, live, progress  # Slow to import, and a short wait does without it.

        if not ((screen := console.Console(file=self.screen)).is_terminal or screen.is_jupyter):
            return
        bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(20),
            progress.TextColumn("{task.fields[count]}"),
            progress.TimeElapsedColumn(),
            console=screen,
        )
        tasks: dict[str, Any] = {}
        while not self.over.is_set():
            going = {doing: counts for doing, counts in self._steps.copy().items() if counts[0] < counts[1]}
            for doing in [doing for doing in tasks if doing not in (going or [self.title])]:
                bars.remove_task(tasks.pop(doing))
            for doing in going or [self.title]:
                if doing not in tasks:
                    tasks[doing] = bars.add_task(printable(doing), total=None, count="")
            for doing, (done, total) in going.items():
                bars.update(tasks[doing], completed=done, total=total, count=f"{done:,}/{total:,}")
            with self._lock:
                if not self._within_line:
                    self._live = self._live or live.Live(
                        bars,
                        console=screen,
                        auto_refresh=False,
                        transient=True,
                        redirect_stdout=False,
                        redirect_stderr=False,
                    )
                    self._live.start()
                    self._live.refresh()
            self.over.wait(_TICK)
        with self._lock:
            self._hide()

    def _hide(self) -> None:
        if live := self._live:
            self._live = None
            live.stop()


@frozen
class _Beside:
    """A stream that shares the terminal with the bars."""

    stream: TextIO
    bars: _Bars

    def write(self, text: str) -> int:
        return self.bars.write(text, self.stream)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)
