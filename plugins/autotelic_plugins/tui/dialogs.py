"""Screens that interrupt: a text to read, and questions."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Footer, Input, Label, Static

from autotelic import InputError
from autotelic.api.errors import printable
from autotelic_plugins.tui.common import plain
from autotelic_plugins.tui.listing import Listing


class Notice(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,enter,question_mark", "dismiss", "Close", key_display="esc")
    ]

    def __init__(self, title: str, text: str | Text) -> None:
        super().__init__()
        self.heading, self.text = title, text if isinstance(text, Text) else plain(text.rstrip())

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as box:
            box.border_title = plain(self.heading)
            yield Static(self.text)
        yield Footer(show_command_palette=False)


class _Question(ModalScreen[str | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)", "Cancel")]

    def __init__(self, question: str, answer: Input | Listing) -> None:
        super().__init__()
        self.question, self.answer = question, answer

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Label(plain(self.question))
            yield self.answer
        yield Footer(show_command_palette=False)

    def give(self, answer: str | None) -> None:
        if self.is_active:  # Otherwise Textual would close the screen that has come up over this one.
            self.dismiss(answer)


class Prompt(_Question):
    """A question that is answered by typing. It stays open for as long as `check` raises an InputError."""

    def __init__(self, question: str, suggestion: str, check: Callable[[str], object] = str) -> None:
        super().__init__(question, Input(printable(suggestion)))
        self._check = check

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            if text := event.value.strip():
                self._check(text)
            self.give(text or None)
        except InputError as error:
            self.query_one(Label).update(plain(self.question) + plain(f"\n{error}", "red"))


class Choice(_Question):
    """A question that is answered from a list, which typing filters. `answers` has a line for each key.

    If it is `free`, what was typed is the answer when it matches none.
    """

    def __init__(self, question: str, answers: Mapping[str, str], first: str | None = None, free: bool = False) -> None:
        self.listing, self.answers, self.first, self.free = Listing(eager=True), answers, first, free
        super().__init__(question, self.listing)

    def on_mount(self) -> None:
        self.listing.show({key: plain(line) for key, line in self.answers.items()}, self.first)

    def on_option_list_option_selected(self) -> None:
        self.give(self.listing.key)

    def key_enter(self) -> None:
        if self.free and self.listing.key is None:
            self.give(self.listing.wanted.strip() or None)


class Confirm(Choice):
    """Gives None, which is where the cursor begins, or the text of the one other answer."""

    def __init__(self, question: str, no: str, yes: str) -> None:
        super().__init__(question, {"": no, yes: yes})
        self.listing.compact = True
