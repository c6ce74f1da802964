"""A map in characters, with a cursor. Every layer has its own sign, so it reads without colour."""

from collections.abc import Sequence
from itertools import groupby
from typing import ClassVar

import numpy as np
from attrs import field, frozen
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.timer import Timer
from textual.widget import Widget

from autotelic import Array, Box, Indices
from autotelic_plugins.points import point_text

_BRAILLE = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])
_SHADES = ["", "on #20303a", "on #2c4a5a", "on #3a6a80"]
_NONE = np.empty((0, 2))


@frozen(eq=False)
class Scene:
    """Points are (n, 2). `signs` are drawn in order over the dots, each as (sign, style, points)."""

    bounds: Box = field(factory=lambda: Box.unit(2))
    dots: Array = _NONE
    signs: Sequence[tuple[str, str, Array]] = ()
    regions: Sequence[tuple[Array, Array, float]] = ()
    """Low corner, high corner, and interest from 0 to 1."""


def flat(points: Array) -> Array:
    """The first two axes of the finite rows. One axis alone lies along the middle."""
    points = np.column_stack([points, np.zeros(len(points))])[:, :2]
    return np.nan_to_num(points[np.isfinite(points[:, 0])])


def around(*clouds: Array) -> Box:
    points = np.vstack(clouds)
    margin = np.ptp(points, axis=0) * 0.03
    margin = np.where(margin > 1e-13 * np.abs(points).max(), margin, 1 + 0.01 * np.abs(points).max())
    return Box(points.min(axis=0) - margin, points.max(axis=0) + margin)


def dotted(lines: Array, count: int = 40) -> Array:
    """Points along segments (n, 2 ends, 2)."""
    return np.linspace(lines[:, 0], lines[:, 1], count).reshape(-1, 2)


class Chart(Widget, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "move(-1, 0)", "Aim", key_display="←↑↓→"),
        Binding("right", "move(1, 0)", show=False),
        Binding("up", "move(0, 1)", show=False),
        Binding("down", "move(0, -1)", show=False),
        Binding("enter", "pick", "Try"),
    ]

    class Picked(Message):
        def __init__(self, point: Array) -> None:
            super().__init__()
            self.point = point

    def __init__(self) -> None:
        super().__init__()
        self.scene = Scene()
        self.cursor = np.array([0.5, 0.5])
        """As shares of the bounds."""
        self.action: Scene | None = None
        """A frame of a movement, which is drawn in place of the dots."""
        self._timer: Timer | None = None

    @property
    def point(self) -> Array:
        return np.asarray(self.scene.bounds.low + self.cursor * self.scene.bounds.span)

    def show(self, scene: Scene) -> None:
        self.scene = scene
        self.refresh()

    def play(self, frames: Sequence[Scene]) -> None:
        """Show each frame in turn, and stay on the last. With none, go back to the scene."""
        if self._timer:
            self._timer.stop()
        upcoming, self.action = iter(frames), None

        def advance() -> None:
            self.action = next(upcoming, self.action)
            self.refresh()

        advance()
        self._timer = self.set_interval(0.08, advance, repeat=len(frames) - 1) if len(frames) > 1 else None

    def action_move(self, right: int, up: int) -> None:
        self.cursor = np.clip(self.cursor + np.divide([right, up], self._cells), 0, 1)
        self.border_subtitle = f"aim {point_text(self.point, self.scene.bounds.span.max())}"
        self.play([])

    def action_pick(self) -> None:
        self.post_message(self.Picked(self.point))

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            (columns, rows), margin = self._cells, (self.size.width - self._cells[0]) // 2
            self.cursor = np.array([(offset.x - margin + 0.5) / columns, 1 - (offset.y + 0.5) / rows])
            self.action_move(0, 0)
            self.action_pick()

    @property
    def _cells(self) -> tuple[int, int]:
        """A character is about twice as tall as it is wide, so this is a square."""
        rows = max(min(self.size.height, self.size.width // 2), 1)
        return 2 * rows, rows

    def render(self) -> Text:
        (columns, rows), scene = self._cells, self.action or self.scene

        def cells(points: Array, across: int = 1, down: int = 1) -> tuple[Indices, Indices]:
            shares = (points - self.scene.bounds.low) / self.scene.bounds.span
            shares = shares[((shares >= 0) & (shares <= 1)).all(axis=1)].clip(1e-9, 1 - 1e-9)
            return ((1 - shares[:, 1]) * rows * down).astype(int), (shares[:, 0] * columns * across).astype(int)

        bits, levels = np.zeros((rows, columns), dtype=int), np.zeros((rows, columns), dtype=int)
        y, x = cells(scene.dots, 2, 4)
        np.bitwise_or.at(bits, (y // 4, x // 2), _BRAILLE[y % 4, x % 2])
        for low, high, interest in scene.regions:
            y, x = cells(self.scene.bounds.clip(np.array([low, high])))
            if len(y) == 2:
                levels[y[1] : y[0] + 1, x[0] : x[1] + 1] = round(3 * interest)
        blanks = " ░▒▒" if self.app.no_color else "    "
        signs = [
            [chr(0x2800 + code) if code else blanks[level] for code, level in zip(*pair, strict=True)]
            for pair in zip(bits.tolist(), levels.tolist(), strict=True)
        ]
        styles = [
            [_SHADES[level] + " underline" * (level == 3 and self.app.no_color) for level in row]
            for row in levels.tolist()
        ]
        cursor = [("+", "bold reverse", self.point[None])] if self.has_focus and not self.action else []
        for sign, style, points in [*scene.signs, *cursor]:
            for row, column in zip(*cells(points), strict=True):
                signs[row][column], styles[row][column] = sign, f"{style} {styles[row][column]}"
        text = Text(no_wrap=True)
        for line, looks in zip(signs, styles, strict=True):
            text.append(" " * ((self.size.width - columns) // 2))
            for look, run in groupby(zip(looks, line, strict=True), key=lambda pair: pair[0]):
                text.append("".join(sign for _, sign in run), look.strip() or None)
            text.append("\n")
        return text
