"""An action as a grid of values: a row for each joint, from the start of the movement to its end."""

from typing import Any, ClassVar

import numpy as np
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.containers import ScrollableContainer
from textual.geometry import Region
from textual.message import Message
from textual.widgets import Static

from autotelic import Array, Articulated
from autotelic_plugins.tui.common import plain

_NAME, _CELL = 9, 7


class Joints(ScrollableContainer):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "choose(0, -1)", "Value", key_display="←↑↓→", tooltip="Choose one of a joint's values"),
        Binding("right", "choose(0, 1)", show=False),
        Binding("up", "choose(-1, 0)", show=False),
        Binding("down", "choose(1, 0)", show=False),
        Binding("plus,equals_sign", "change(1)", "Change", key_display="+-", tooltip="Change the value"),
        Binding("minus", "change(-1)", show=False),
    ]

    class Changed(Message):
        def __init__(self, action: Array) -> None:
            super().__init__()
            self.action = action

    def __init__(self, body: Any) -> None:
        self._grid, self._box, self.action, self._chosen = Static(), body.actions, body.actions.centre, 0
        super().__init__(self._grid, classes="panel")
        primitive, count = body.primitive if isinstance(body, Articulated) else None, body.joint_count
        names = [*body.trajectory(self.action).joints] or [f"joint_{number}" for number in range(count)]
        self._each = primitive.knots if primitive else 1
        if not primitive and self._box.dimensions != count:  # Which value belongs to which joint is not known.
            names = [f"action_{number}" for number in range(self._box.dimensions)]
        self._names = [*names, "duration"]
        self.border_title = "each joint, from start to end"

    def show(self, action: Array) -> None:
        self.action, text = action, Text(no_wrap=True)
        width = max(_NAME - 1, *(len(name) for name in self._names))
        for index, value in enumerate(action):
            row, column = divmod(index, self._each)
            if not column:
                text.append(plain("\n" * bool(row) + self._names[row].ljust(width)))
            text.append(*((f"[{value:+.2f}]", "bold reverse") if index == self._chosen else (f" {value:+.2f} ", "")))
        self._grid.update(text)
        self.border_subtitle = f"this one: {self._box.low[self._chosen]:+.3g} to {self._box.high[self._chosen]:+.3g}"
        row, column = divmod(self._chosen, self._each)
        self.scroll_to_region(Region(bool(column) * (width + column * _CELL), row, _CELL, 1), animate=False)

    def action_choose(self, down: int, right: int) -> None:
        self._chosen = int(np.clip(self._chosen + down * self._each + right, 0, len(self.action) - 1))
        self.show(self.action)

    def action_change(self, steps: int) -> None:
        step = steps * self._box.span / 20 * (np.arange(len(self.action)) == self._chosen)
        self.show(self._box.clip(self.action + step))
        self.post_message(self.Changed(self.action))
