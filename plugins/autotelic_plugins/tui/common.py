"""Small pieces that all screens share."""

import asyncio
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import ClassVar, TypeVar

import numpy as np
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Footer, Input, Label, OptionList, Static
from textual.widgets.option_list import Option
from textual_plotext import PlotextPlot

from autotelic import Array, InputError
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


class Curves(PlotextPlot):
    """Lines that differ in their signs as well as their colours."""

    def show(self, curves: Mapping[str, Array], across: str) -> None:
        """Each curve is (points, 2)."""
        self.plt.clear_figure()
        drawn = {name: points[np.isfinite(points[:, 1])] for name, points in curves.items()}
        drawn = {name: points for name, points in drawn.items() if len(points)}
        for number, (name, points) in enumerate(drawn.items()):
            several = len(drawn) > 1
            marker = "*o+x#%&="[number % 8] if several or len(points) == 1 else "braille"
            self.plt.plot(
                *points.T.tolist(), marker=marker, label=printable(name).replace("\n", " ")[:36] if several else None
            )
        if drawn:
            end = max(points[:, 0].max() for points in drawn.values())
            self.plt.xlim(0, end)
            self.plt.xticks([0, end / 2, end], ["0", f"{end / 2:,.0f}", f"{end:,.0f}"])
            self.plt.xlabel(printable(across))
        self.refresh()


class Notice(ModalScreen[None]):
    """A text to read."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,enter,question_mark", "dismiss", "Close", key_display="esc")
    ]

    def __init__(self, title: str, text: str) -> None:
        super().__init__()
        self.heading, self.text = title, text

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as box:
            box.border_title = plain(self.heading)
            yield Static(plain(self.text.rstrip()))
        yield Footer()


class Prompt(ModalScreen[str | None]):
    """A question that is answered by typing."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)", "Cancel")]

    def __init__(self, question: str, suggestion: str) -> None:
        super().__init__()
        self.question, self.suggestion = question, suggestion

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Label(plain(self.question))
            yield Input(printable(self.suggestion))
        yield Footer()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value.strip() or None)


class Choice(ModalScreen[int | None]):
    """A question that is answered from a list. Gives the answer's position."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)", "Cancel")]

    def __init__(self, question: str, answers: Sequence[str]) -> None:
        super().__init__()
        self.question, self.answers = question, answers

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Label(plain(self.question))
            yield OptionList(*(Option(plain(answer)) for answer in self.answers))
        yield Footer()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option_index)
