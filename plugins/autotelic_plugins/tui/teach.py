"""The screen on which a person shapes a demonstration."""

from typing import Any, ClassVar

import numpy as np
from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.geometry import Region
from textual.screen import ModalScreen
from textual.widgets import Footer, Static

from autotelic import Array, Box, Filmed
from autotelic_plugins.points import point_text
from autotelic_plugins.tui.chart import Chart, Scene, around, flat
from autotelic_plugins.tui.common import aside, brief, plain
from autotelic_plugins.tui.scenes import frames_of

STOP = "stop"


class Teach(ModalScreen[Any]):
    """Gives [action, outcome], None to decline, or STOP."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "choose(0, -1)", "Value", key_display="←↑↓→"),
        Binding("right", "choose(0, 1)", show=False),
        Binding("up", "choose(-1, 0)", show=False),
        Binding("down", "choose(1, 0)", show=False),
        Binding("plus,equals_sign", "change(1)", "Edit", key_display="+-"),
        Binding("minus", "change(-1)", show=False),
        Binding("n", "random", "Random"),
        Binding("p", "preview", "Preview"),
        Binding("g", "give", "Give"),
        Binding("d", "dismiss(None)", "Decline"),
        Binding("x", f"dismiss('{STOP}')", "Stop"),
        Binding("question_mark", "app.help", "Help", key_display="?"),
    ]

    def __init__(self, body: Any, goal: Array | None, scene: Scene, action: Array | None) -> None:
        """`action` is where to begin, such as the last demonstration."""
        super().__init__()
        self.body, self.goal, self.scene = body, goal, scene
        self.box: Box = body.actions
        self.action = self.box.centre if action is None else action.copy()
        self.each = max(self.box.dimensions // body.joint_count, 1)
        self.chosen, self.rng = 0, np.random.default_rng()
        self.outcome: Array | None = None

    def compose(self) -> ComposeResult:
        wish = "any movement" if self.goal is None else f"how to reach X at {self._text(self.goal)}"
        yield Static(plain(f"The learner asks you to show {wish}.", "bold"))
        with Horizontal():
            with VerticalScroll(classes="panel", id="values", can_focus=False) as panel:
                panel.border_title = "positions, from start to end"
                yield Static()
            yield Chart()
        yield Static("Shape a movement, and preview it.", id="attempt")
        yield Footer()

    def on_mount(self) -> None:
        chart, aim = self.query_one(Chart), flat(np.empty((0, 2)) if self.goal is None else self.goal[None])
        chart.can_focus, chart.border_title = False, "from above: X goal, @ outcome"
        bounds = around(
            np.array([self.scene.bounds.low, self.scene.bounds.high]), aim, flat(self.body.rest[None]) * [[-2], [2]]
        )
        chart.show(Scene(bounds, self.scene.dots, [("X", "bold yellow", aim)]))
        self._list()

    def action_choose(self, down: int, right: int) -> None:
        self.chosen = int(np.clip(self.chosen + down * self.each + right, 0, len(self.action) - 1))
        self._list()

    def action_change(self, steps: int) -> None:
        self._set(
            self.box.clip(self.action + steps * self.box.span / 20 * (np.arange(len(self.action)) == self.chosen))
        )

    def action_random(self) -> None:
        self._set(self.box.sample(1, self.rng)[0])

    @work(exclusive=True)
    async def action_preview(self) -> None:
        action, seed, line = self.action, int(self.rng.integers(2**62)), self.query_one("#attempt", Static)

        def rehearse() -> tuple[Array, list[Scene]]:
            outcome = self.body.perform(action[None], np.array([seed])).outcomes[0]
            film = self.body.film(action, seed, outcome) if isinstance(self.body, Filmed) else None
            return outcome, frames_of(film, self.goal, outcome)

        try:
            outcome, frames = await aside(rehearse)
        except Exception as error:
            line.update(plain(brief(error), "red"))
            return
        if action is self.action:
            self.outcome = outcome if np.isfinite(outcome).all() else None
            self.query_one(Chart).play(frames)
            line.update(
                "No outcome. Change the movement."
                if self.outcome is None
                else f"Outcome {self._text(outcome)}. Give it, or change it."
            )

    def action_give(self) -> None:
        if self.outcome is None:
            self.query_one("#attempt", Static).update("Preview it first: only a movement with an outcome can be given.")
        else:
            self.dismiss([self.action.tolist(), self.outcome.tolist()])

    def _text(self, point: Array) -> str:
        return f"({point_text(point, self.scene.bounds.span.max())})"

    def _set(self, action: Array) -> None:
        self.action, self.outcome = action, None
        self._list()

    def _list(self) -> None:
        text = Text(no_wrap=True)
        for index, value in enumerate(self.action):
            row = index // self.each
            if index % self.each == 0:
                text.append("\n" * bool(row) + (f"joint {row:<2}" if row < self.body.joint_count else "duration"))
            text.append(*((f"[{value:+.2f}]", "bold reverse") if index == self.chosen else (f" {value:+.2f} ", "")))
        panel = self.query_one("#values", VerticalScroll)
        panel.query_one(Static).update(text)
        panel.scroll_to_region(Region(0, self.chosen // self.each, 1, 1), animate=False)
