"""The one kind of list. `/` filters it, and its cursor and marks stay on their rows when the rows change."""

from collections.abc import Mapping
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from autotelic_plugins.tui.common import plain


class Listing(OptionList):
    """`rows` are by a key, which the filter searches too. An `eager` list is filtered by whatever is typed."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("slash", "filter", "Filter the list. Esc shows all", show=False)]

    class Filtered(Message):
        pass

    def __init__(self, classes: str = "", eager: bool = False, marking: bool = False) -> None:
        super().__init__(classes=classes)
        self.rows: Mapping[str, Text] = {}
        self.marked: list[str] = []
        self.wanted, self._typing, self._eager, self._marking = "", eager, eager, marking
        self._shown: dict[str, Text] = {}

    @property
    def key(self) -> str | None:
        return None if self.highlighted is None else [*self._shown][self.highlighted]

    @property
    def chosen(self) -> list[str]:
        """The marked rows or, with none, the one under the cursor."""
        return [*self.marked] or ([] if self.key is None else [self.key])

    def show(self, rows: Mapping[str, Text], key: str | None = None) -> None:
        """Puts the cursor on `key`, if that is given."""
        before, key, place, words = self._shown, key or self.key, self.highlighted or 0, self.wanted.lower().split()
        self.rows = rows
        self._shown = {
            name: Text.assemble(("● " if name in self.marked else "  ") * self._marking, text)
            for name, text in rows.items()
            if all(word in f"{name} {text}".lower() for word in words)
        }
        if [*before] != [*self._shown]:
            self.set_options(map(Option, self._shown.values()))
        else:
            for index, (name, text) in enumerate(self._shown.items()):
                if text != before[name]:
                    self.replace_option_prompt_at_index(index, text)
        if self._shown:
            self.highlighted = [*self._shown].index(key) if key in self._shown else min(place, len(self._shown) - 1)
        found = f"/{self.wanted}{'▏' * self._typing} {len(self._shown):,} of {len(rows):,}"
        self.border_subtitle = plain(found if self.wanted or self._typing else "/ filter")

    def toggle_mark(self) -> None:
        if (key := self.key) is not None:
            self.marked = [other for other in self.marked if other != key] + [key] * (key not in self.marked)
            self.show(self.rows)

    def action_filter(self) -> None:
        self._typing = True
        self.show(self.rows)

    def on_blur(self) -> None:
        self._typing = self._eager

    def on_key(self, event: events.Key) -> None:
        before = self.wanted
        if event.key == "escape" and not self._eager and (self._typing or self.wanted):
            self.wanted, self._typing = "", False
        elif event.key == "enter" and self._typing and not self._eager:
            self._typing = False
        elif event.key == "backspace" and self._typing:
            self.wanted = self.wanted[:-1]
        elif event.is_printable and self._typing:
            self.wanted += event.character or ""
        else:
            return
        event.stop().prevent_default()
        self.show(self.rows)
        if self.wanted != before and self.wanted and self._shown:
            self.highlighted = 0
        self.post_message(self.Filtered())
