"""A person steers where a movement lands, and gives it."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Footer, Static

from autotelic import Array
from autotelic_plugins.points import point_text, unit_of
from autotelic_plugins.tui.common import aside, brief, plain
from autotelic_plugins.tui.drawing.canvas import Scene, flat
from autotelic_plugins.tui.drawing.plots import Map, Plot
from autotelic_plugins.tui.drawing.scenes import View, attempt_in
from autotelic_plugins.tui.teaching.joints import Joints
from autotelic_plugins.tui.teaching.lesson import Lesson
from autotelic_plugins.tui.teaching.rehearsal import Preview

STOP = "stop"


class Teach(ModalScreen[Any]):
    """Gives a Preview, None to decline, or STOP."""

    TITLE = "Teaching"
    HELP = (
        "The learner asks to be shown a movement. If it has a goal, that is X, and you begin with its own best "
        "movement for it. If not, show it something that it has not done yet. The movement lands at @. Move the aim +, "
        "with the arrows or a click, and a movement that lands there is found for you. Then give it.\n\n"
        "The dots are where the learner's own actions have ended. A noisy body lands a little differently each time. "
        "Previews are your own: the learner sees only what you give."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("g", "give", "Give", tooltip="Give the movement as a demonstration"),
        Binding("u,ctrl+z", "undo", "Undo", key_display="u", tooltip="Go back to the movement before"),
        Binding("p", "again", "Again", tooltip="Preview the same movement again"),
        Binding("m", "view", "Axes", tooltip="Map the next two axes. The aim stays as it was on the others"),
        Binding("j", "joints", "Joints", tooltip="Show the joints' values, or go back to the map"),
        Binding("n", "random", "Random", tooltip="Draw a random movement"),
        Binding("d", "dismiss(None)", "Decline", tooltip="Show nothing this time"),
        Binding("x", f"dismiss('{STOP}')", "Stop", tooltip="Stop the run. It asks again when it is resumed"),
        Binding("question_mark", "app.help", "Help", key_display="?"),
        Binding("q", "app.quit", show=False),
    ]

    def __init__(self, lesson: Lesson) -> None:
        super().__init__()
        self.lesson, self.space, self._turns = lesson, lesson.rehearsal.space, 0
        self.goal = None if lesson.goal is None else lesson.goal[self.space.columns]
        self._aim = np.full(self.space.dimensions, np.nan) if self.goal is None else self.goal.copy()
        """NaN on the axes that are free."""
        self.map, self.side, self.joints, self._line = Map(), Plot("side"), Joints(lesson.body), Static(classes="line")
        self.previews: list[Preview] = []
        self.busy = False
        self._next: tuple[Callable[[], Array], bool] | None = None
        """What gives the action to preview next, and whether the aim is to follow where it lands."""

    @property
    def view(self) -> View:
        return self.lesson.maps[self._turns][0]

    @property
    def scene(self) -> Scene:
        return self.lesson.maps[self._turns][1]

    def compose(self) -> ComposeResult:
        wish = "any movement" if self.goal is None else f"how to reach X at {self._text(self.goal)}"
        yield Static(plain(f"Show {wish}. Given so far: {self.lesson.given}.", "bold"), classes="line")
        with Horizontal():
            yield self.map
            yield Vertical(self.side, self.joints, id="figures")
        yield self._line
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.map.border_subtitle = "X goal  " * (self.goal is not None) + "+ aim  @ lands"
        self._show_map()
        self.map.focus()
        self._want(lambda: self.lesson.first)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "view" or len(self.lesson.maps) > 1

    def on_map_aimed(self) -> None:
        self._aim[[*self.view.axes]] = self.map.point[: len(self.view.axes)]
        aim = self._aim.copy()
        self._want(lambda: self.lesson.rehearsal.steer(aim, self.joints.action), follow=False)

    def action_view(self) -> None:
        self._turns = (self._turns + 1) % len(self.lesson.maps)
        self._show_map()
        if self.previews:
            self._show(follow=True)

    def on_joints_changed(self, event: Joints.Changed) -> None:
        self._want(lambda: event.action)

    def action_again(self) -> None:
        if not self.busy:
            self._want(lambda: self.joints.action, follow=False)

    def action_random(self) -> None:
        self._want(lambda: self.lesson.body.actions.sample(1, self.lesson.rehearsal.rng)[0])

    def action_undo(self) -> None:
        if len(self.previews) > 1 and not self.busy:
            self.previews.pop()
            self._show(follow=True)

    def action_joints(self) -> None:
        self.toggle_class("editing")
        (self.joints if self.has_class("editing") else self.map).focus()

    def action_give(self) -> None:
        if self.busy:
            self._line.update("Wait for the preview, and then give it.")
        elif self.previews and np.isfinite(self.previews[-1].outcome).all():
            self.dismiss(self.previews[-1])

    def _want(self, action: Callable[[], Array], follow: bool = True) -> None:
        """Keys may come faster than previews. Only the latest wish counts."""
        self._next = action, follow
        self._line.update("Trying…")
        if not self.busy:
            self.busy = True
            self._rehearse()

    @work
    async def _rehearse(self) -> None:
        try:
            while wanted := self._next:
                self._next = None
                self.previews.append(await aside(lambda: self.lesson.rehearsal.preview(wanted[0](), self.lesson.goal)))
                self._show(follow=wanted[1])
        except Exception as error:
            self._line.update(plain(brief(error), "red"))
        finally:
            self.busy = False

    def _show_map(self) -> None:
        self.map.border_title = plain(self.view.title)
        self.map.show(self.scene)

    def _show(self, follow: bool) -> None:
        preview = self.previews[-1]
        point = preview.outcome[self.space.columns]
        attempt = attempt_in(self.scene, self.view, preview.film, self.goal, point)
        self.map.play(attempt.on_map[-1:])  # At once, since the person steers by where it lands.
        self.side.play(attempt.aside)
        self.side.border_title = attempt.title
        self.set_class(bool(attempt.aside), "filming")
        if self._next:
            return
        if follow:
            self.map.aim = flat(np.where(np.isnan(point), self.space.rest, point)[None], self.view.axes)[0]
        self.joints.show(preview.action)
        if not np.isfinite(preview.outcome).all():
            self._line.update("It has no outcome, so it cannot be given. Move the aim.")
        elif self.goal is None:
            self._line.update(plain(f"It lands at {self._text(point)}."))
        else:
            distance = self.space.distance(np.where(np.isnan(self.goal), point, self.goal), point)
            gap = f"{distance:.2g} {unit_of(self.space)}".rstrip()
            self._line.update(plain(f"It lands at {self._text(point)}, {gap} from the goal."))

    def _text(self, point: Array) -> str:
        shown = point if len(point) <= 3 else point[[*self.view.axes]]
        return f"({point_text(shown, self.scene.bounds.span.max())})"
