"""Small pieces that all screens share."""

import asyncio
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import ClassVar, TypeVar

import numpy as np
from attrs import define
from rich.text import Text
from textual.containers import Vertical
from textual.message import Message

from autotelic import InputError
from autotelic.api.errors import printable

T = TypeVar("T")


def plain(text: object, style: str = "") -> Text:
    """Text whose brackets and escape codes stay text."""
    return Text(printable(text), style)


def explain(error: BaseException) -> str:
    """A mistake by its message, and a fault in someone's code by its traceback."""
    return (
        str(error) if isinstance(error, InputError | OSError) else "".join(traceback.format_exception(error, limit=-4))
    )


def brief(error: BaseException) -> str:
    """The last line of `explain`, for a place that has room for one."""
    return f"✗ {explain(error).splitlines()[-1]}"


async def aside(work: Callable[[], T]) -> T:
    """Do slow work without holding up the keys or, since the thread is a daemon, quitting."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except (Exception, SystemExit) as error:
            future.set_exception(RuntimeError(repr(error)) if isinstance(error, SystemExit) else error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def bar(share: float, width: int) -> str:
    filled = round(width * min(np.nan_to_num(share), 1))
    return "█" * filled + "─" * (width - filled)


class Pane(Vertical):
    """A tab. Its bindings are also the commands of the palette, and the keys that `?` lists."""

    TITLE: ClassVar[str]
    HELP: ClassVar[str]
    """How to read it."""

    @property
    def is_shown(self) -> bool:
        return bool(self.region)

    def enter(self) -> None:
        """Its tab has been chosen."""


@define(slots=False, eq=False)
class _Request(Message):
    def __attrs_pre_init__(self) -> None:
        super().__init__()


@define(slots=False, eq=False)
class Edit(_Request):
    """Open a scenario under Compose, perhaps with a warm start."""

    source: str
    start_from: Path | None = None


@define(slots=False, eq=False)
class Follow(_Request):
    """Watch one run, or compare a study or several runs. Without `go`, the tab is not brought up."""

    folders: list[Path]
    go: bool = True
