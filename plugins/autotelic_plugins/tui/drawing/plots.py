"""The widgets that show a scene: one to look at, and one to aim in."""

import time
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from attrs import evolve
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.timer import Timer
from textual.widget import Widget

from autotelic import Array
from autotelic_plugins.tui.drawing.canvas import Canvas, Layer, Scene

_STEPS = 24
"""Presses of an arrow from one side of a map to the other, whatever the size of the terminal."""
_FRAME_SECONDS = 0.06


class Plot(Widget):
    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id, classes="panel")
        self.scene: Scene | None = None
        self.frame: Scene | None = None
        """Of a movement. It is drawn in place of the scene. Its last two layers are the goal and the outcome."""
        self._timer: Timer | None = None

    def show(self, scene: Scene | None) -> None:
        self.scene = scene
        self.refresh()

    def play(self, frames: Sequence[Scene]) -> None:
        """Show the frames in turn, and stay on the last. With none, go back to the scene.

        The clock chooses the frame, since a busy machine skips ticks of the timer.
        """
        if self._timer:
            self._timer.stop()
        self.frame = frames[0] if frames else None
        self.refresh()
        started = time.monotonic()

        def advance() -> None:
            number = int((time.monotonic() - started) / _FRAME_SECONDS)
            self.frame = frames[min(number, len(frames) - 1)]
            self.refresh()
            if self.frame is frames[-1] and self._timer:
                self._timer.stop()

        self._timer = self.set_interval(_FRAME_SECONDS, advance) if len(frames) > 1 else None

    def canvas(self) -> Canvas | None:
        scene = self.frame or self.scene
        return Canvas(scene, *self.size) if scene else None

    def render(self) -> Text:
        return canvas.text(not self.app.no_color) if (canvas := self.canvas()) else Text()


class Map(Plot, can_focus=True):
    """`aim` is None until it is moved or set, and then lies in the middle."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "move(-1, 0)", "Aim", key_display="←↑↓→", tooltip="Move the aim, or click. Finer with Shift"),
        Binding("right", "move(1, 0)", show=False),
        Binding("up", "move(0, 1)", show=False),
        Binding("down", "move(0, -1)", show=False),
        Binding("shift+left", "move(-0.25, 0)", show=False),
        Binding("shift+right", "move(0.25, 0)", show=False),
        Binding("shift+up", "move(0, 0.25)", show=False),
        Binding("shift+down", "move(0, -0.25)", show=False),
    ]

    class Aimed(Message):
        def __init__(self, clicked: bool) -> None:
            super().__init__()
            self.clicked = clicked

    aim: Array | None = None

    @property
    def point(self) -> Array:
        return (self.scene or Scene()).bounds.centre if self.aim is None else self.aim

    def action_move(self, right: float, up: float) -> None:
        if self.scene and (canvas := self.canvas()):
            span = self.scene.bounds.span
            step = (span.max() if self.scene.to_scale else span) / _STEPS
            self._aim_at(canvas.bounds.clip(self.point + step * np.array([right, up])), clicked=False)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None and (canvas := self.canvas()):
            self._aim_at(canvas.point_at(*offset), clicked=True)

    def canvas(self) -> Canvas | None:
        if not (scene := self.frame or self.scene):
            return None
        cursor = Layer(self.point[None], "+", "bold reverse")
        layers = [*scene.layers[:-2], cursor, *scene.layers[-2:]] if self.frame else [*scene.layers, cursor]
        return Canvas(evolve(scene, layers=layers), *self.size)

    def _aim_at(self, point: Array, clicked: bool) -> None:
        self.aim = point
        self.refresh()
        self.post_message(self.Aimed(clicked))
