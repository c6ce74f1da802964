"""A run as it goes, and its skill on a point of the map."""

from pathlib import Path
from typing import ClassVar

import numpy as np
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widgets import Static

from autotelic import Array, Errors, InputError, Points, Skill
from autotelic.storage import is_locked
from autotelic_plugins.points import caption, point_text
from autotelic_plugins.tui.common import Pane, aside, bar, explain, plain
from autotelic_plugins.tui.dialogs import Notice
from autotelic_plugins.tui.drawing.curves import Curves, Lines
from autotelic_plugins.tui.drawing.plots import Map, Plot
from autotelic_plugins.tui.drawing.scenes import Attempt, View, attempt_in, scene_of, views_in
from autotelic_plugins.tui.follower import Follower, Picture
from autotelic_plugins.tui.launcher import Launcher

_MOST_BARS = 6


class Watch(Pane):
    TITLE = "Watch"
    HELP = (
        "The map shows one outcome space. Each dot is where one of the latest 3,000 actions ended, x is a goal that "
        "the learner has set itself, and D a demonstration. A lighter region is one in which it has been improving, "
        "and so is interested. Good exploration spreads the dots over all that the body can reach.\n\n"
        "The curve is the test, on goals that the learner never sees. The error is the mean distance from them, and "
        "begins at that of doing nothing. The bars tell which strategies made the latest trials.\n\n"
        "Aim and press Enter to try what has been learned: X is your goal, and @ the outcome. The run is not changed."
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "try", "Try", tooltip="Try the skill at the aim"),
        Binding("m", "view", "Space", tooltip="Map the next outcome space, or its next two axes"),
        Binding("l", "scale", "Log", tooltip="Switch between a linear and a logarithmic curve"),
        Binding("p", "pause", "Pause", tooltip="Pause the run, or go on"),
        Binding("x", "stop", "Stop", tooltip="Stop the run. It can be resumed"),
        Binding("r", "resume(False)", "Resume", tooltip="Resume the run"),
        Binding("e", "resume(True)", "Extend", tooltip="Extend the run to a larger budget"),
    ]

    def __init__(self, launcher: Launcher) -> None:
        super().__init__()
        self.launcher, self.queue = launcher, launcher.queue
        self.map, self.side, self.curves = Map(), Plot("side"), Curves()
        self._status = Static("No run yet. Start one under Scenarios, or choose one under Runs.", classes="status")
        self._bars, self._line = Static(), Static(classes="line")
        self.follower: Follower | None = None
        self.picture: Picture | None = None
        self._looking, self._turns = False, 0
        self._skill: tuple[Picture, str, Skill] | None = None

    def compose(self) -> ComposeResult:
        yield self._status
        with Horizontal():
            yield self.map
            with Vertical(id="figures"):
                yield self.curves
                yield VerticalScroll(self._bars, id="bars", classes="panel", can_focus=False)
                yield self.side
        yield self._line

    def on_mount(self) -> None:
        self.set_interval(0.5, self.look)

    def enter(self) -> None:
        self.map.focus()

    def follow(self, folder: Path) -> None:
        self.follower, self.picture, self._turns = Follower(folder), None, 0
        self._forget_aim()
        self.map.show(None)
        self.map.border_title = self.map.border_subtitle = ""
        self.curves.show(Lines(""))
        self._bars.update("")
        self._status.update("")
        self.look()

    @work
    async def look(self) -> None:
        if not (follower := self.follower) or self._looking:
            return
        self._looking = True
        try:
            picture = await aside(follower.look)
            if follower is self.follower:
                if picture is not self.picture:
                    self._draw(picture)
                self.picture = picture
                self._report(follower.folder, picture)
        except Exception as error:
            if self.is_attached:  # It is not while the application closes.
                self._status.update(plain(f"✗ {explain(error)}", "red"))
        finally:
            self._looking = False

    def action_view(self) -> None:
        if self.picture:
            if len(views_in(self.picture)) == 1:
                self.launcher.say("This body has only this one outcome space.")
            self._turns += 1
            self._forget_aim()
            self._draw(self.picture)

    def action_scale(self) -> None:
        self.curves.toggle_scale()

    def action_pause(self) -> None:
        if self.follower and self.follower.folder == self.queue.current:
            self.queue.toggle_pause()
            self.look()
        else:
            self.launcher.say("It is not running here.")

    def action_stop(self) -> None:
        if not (self.follower and self.queue.cancel(self.follower.folder)):
            self.launcher.say("It is not running here.")

    def action_resume(self, extend: bool) -> None:
        if self.follower:
            self.launcher.attempt(self.launcher.resume([self.follower.folder], extend), "It cannot go on", asks=extend)

    def on_map_aimed(self, event: Map.Aimed) -> None:
        if self.map.frame:
            self._play(Attempt([], []))
        if self.picture and self.map.scene:
            point = self.map.point[: len(self._view(self.picture).axes)]
            text = f"Aim ({point_text(point, self.map.scene.bounds.span.max())}). Enter tries the skill."
            self._line.update(text, layout=self._line.size.height > 1)  # Laying out would draw every panel anew.
        if event.clicked:
            self.action_try()

    @work(exclusive=True, group="try")
    async def action_try(self) -> None:
        if not (follower := self.follower) or not (picture := self.picture):
            return
        self._line.update("Trying…")
        try:
            attempt, text = await aside(lambda: self._try(follower.folder, picture, self.map.point))
            self._play(attempt)
            self._line.update(plain(f"X goal, @ outcome: {text}"))
        except Exception as error:
            self._line.update("")
            self.app.push_screen(Notice("The skill cannot be tried", explain(error)))

    def _view(self, picture: Picture) -> View:
        views = views_in(picture)
        return views[self._turns % len(views)]

    def _forget_aim(self) -> None:
        self.workers.cancel_group(self, "try")
        self.map.aim = None
        self._play(Attempt([], []))
        self._line.update("")

    def _play(self, attempt: Attempt) -> None:
        self.map.play(attempt.on_map)
        self.side.play(attempt.aside)
        self.side.border_title = attempt.title
        self.set_class(bool(attempt.aside), "filming")

    def _try(self, folder: Path, picture: Picture, point: Array) -> tuple[Attempt, str]:
        """On another plane's map, the nearest mark's goal is meant. Axes that a map lacks come from a known point."""
        view = self._view(picture)
        scene, space = scene_of(picture, view)[0], view.space
        if not self._skill or self._skill[:2] != (picture, view.plane):
            named = view.plane if space and "memories" in picture.facts else None
            self._skill = picture, view.plane, Skill(folder, self.queue.plugins, space=named)
        skill = self._skill[2]
        if not space:
            marks = [(one.points, one.goals) for one in picture.recorded(Points, view.plane) if one.goals is not None]
            if not marks or not len(marks[0][0]):
                raise InputError("No goal is marked on this map yet.")
            nearest = np.linalg.norm(marks[0][0][:, :2] - point, axis=1).argmin()
            drive = skill.film(marks[0][1][nearest])
            return attempt_in(scene, view, drive, drive.target, drive.trail[-1]), f"goal {nearest} {drive.caption}"
        known = next((test.goals for test in picture.recorded(Errors, view.plane)), picture.outcomes[:, space.columns])
        known, axes = np.vstack([known[np.isfinite(known).all(axis=1)], space.rest]), [*view.axes]
        goal = known[np.linalg.norm(known[:, axes] - point[: len(axes)], axis=1).argmin()]
        goal[axes] = point[: len(axes)]
        tried = skill.reach(goal)
        try:
            film = skill.film(goal)
        except InputError:
            film = None
        return attempt_in(scene, view, film, goal, tried.outcomes[0]), caption(tried, skill.space)

    def _state(self, folder: Path, picture: Picture) -> str:
        if (state := self.queue.state_of(folder)) == "running":
            if self.queue.doing or picture.facts["actions"] >= picture.schedule["budget"]:
                return self.queue.doing or "training and testing"
            return state + (f", {picture.seconds_left:.0f} s left" if picture.seconds_left else "")
        if state or picture.facts["finished"]:
            return state or "finished"
        return "running elsewhere" if is_locked(folder) else "stopped"

    def _report(self, folder: Path, picture: Picture) -> None:
        facts, budget = picture.facts, picture.schedule["budget"]
        queued = f"; {len(self.queue.waiting)} queued" if self.queue.waiting else ""
        doubts = "; its body does not repeat" * (facts.get("repeats") is False)
        doubts += "; resumed inexactly" * bool(facts["inexact_resumes"])
        head = f"{facts['name']}, seed {picture.schedule['seed']}: {self._state(folder, picture)}{queued}{doubts}\n"
        counts = f" {facts['actions']:,}/{budget:,} actions, {facts['demonstrations']:,} demonstration"
        counts += "s" * (facts["demonstrations"] != 1)
        progress = bar(facts["actions"] / budget, max(self.app.size.width - len(counts) - 3, 5))
        self._status.update(plain(head, "bold") + plain(progress + counts, "not bold"))
        self._draw_bars(picture)

    def _draw(self, picture: Picture) -> None:
        scene, key = scene_of(picture, view := self._view(picture))
        fits = len(key) <= self.app.size.width // 2 - 6
        self.map.border_title, self.map.border_subtitle = plain(view.title), plain(key * fits)
        if self.map.aim is None and not self.map.frame:
            self._line.update(plain(key * (not fits)))
        self.map.show(scene)
        self.curves.show(picture.lines)

    def _draw_bars(self, picture: Picture) -> None:
        shares, title, metrics = picture.shares, "share of recent trials", picture.metrics
        are_rates = "error" not in metrics and all(0 <= value <= 1 for value in metrics.values())
        if len(shares) == 1 and len(metrics) > 2 and are_rates:
            shares, title = metrics, "latest evaluation"  # Many rates, and one strategy.
        elif len(shares) > _MOST_BARS:
            shares = dict(sorted(shares.items(), key=lambda item: -item[1]))
        shares = dict([*shares.items()][:_MOST_BARS])
        width = int(np.clip(self.app.size.width // 2 - 12 - max(map(len, shares), default=0), 0, 30))
        self._bars.update(
            plain("\n".join(f"{bar(share, width)} {share:6.1%} {name}" for name, share in shares.items()))
        )
        self.query_one("#bars").border_title = title
