"""A run as it goes, and its skill on a point of the map."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.widgets import Static

from autotelic import Array, Curve, Errors, InputError, Points, Skill
from autotelic_plugins.points import caption, score_text
from autotelic_plugins.tui.chart import Chart, Scene
from autotelic_plugins.tui.common import Curves, Notice, aside, explain, plain
from autotelic_plugins.tui.follower import Follower, Picture
from autotelic_plugins.tui.queue import RunQueue
from autotelic_plugins.tui.scenes import frames_of, scene_of

_MOST_BARS = 6


def bar(share: float, width: int) -> str:
    filled = round(width * min(np.nan_to_num(share), 1))
    return "█" * filled + "─" * (width - filled)


class Watch(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("p", "pause", "Pause/go on"),
        Binding("x", "stop", "Stop"),
        Binding("r", "resume", "Resume"),
    ]

    def __init__(self, queue: RunQueue, plugins: Sequence[Path]) -> None:
        super().__init__()
        self.queue, self.plugins = queue, plugins
        self.follower: Follower | None = None
        self.picture: Picture | None = None
        self._looking = False
        self._skill: tuple[Picture, Skill] | None = None

    def compose(self) -> ComposeResult:
        yield Static("No run yet. Start one under Scenarios, or choose one under Runs.", id="status")
        with Horizontal():
            yield Chart()
            with Vertical(id="figures"):
                yield Curves(classes="panel")
                yield Static(id="bars", classes="panel")
        yield Static(id="attempt")

    def on_mount(self) -> None:
        self.set_interval(0.5, self.look)

    def enter(self) -> None:
        self.query_one(Chart).focus()

    def follow(self, folder: Path) -> None:
        self.follower, self.picture = Follower(folder), None
        self.query_one(Chart).play([])
        self.query_one("#attempt", Static).update("")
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
            for status in self.query("#status").results(Static):  # There is none while the application closes.
                status.update(plain(f"✗ {explain(error)}", "red"))
        finally:
            self._looking = False

    def action_pause(self) -> None:
        self.queue.toggle_pause()
        self.look()

    def action_stop(self) -> None:
        self.queue.stop()

    def action_resume(self) -> None:
        if self.follower:
            self.queue.add(self.follower.folder)

    @work(exclusive=True, group="try")
    async def on_chart_picked(self, event: Chart.Picked) -> None:
        if not (follower := self.follower) or not (picture := self.picture):
            return
        line = self.query_one("#attempt", Static)
        line.update("Trying…")
        try:
            frames, text = await aside(lambda: self._try(follower.folder, picture, event.point))
            self.query_one(Chart).play(frames)
            line.update(plain(f"X goal, @ outcome: {text}"))
        except Exception as error:
            line.update("")
            self.app.push_screen(Notice("The skill cannot be tried", explain(error)))

    def _try(self, folder: Path, picture: Picture, point: Array) -> tuple[list[Scene], str]:
        """On another plane's map, the nearest mark's goal is meant. Axes that a map lacks come from a test goal."""
        if not self._skill or self._skill[0] is not picture:
            self._skill = picture, Skill(folder, self.plugins)
        skill = self._skill[1]
        if picture.plane != picture.space.name:
            marks = [
                (mark.points, mark.goals) for mark in picture.recorded(Points, picture.plane) if mark.goals is not None
            ]
            if not marks or not len(marks[0][0]):
                raise InputError("No goal is marked on this map yet.")
            nearest = np.linalg.norm(marks[0][0][:, :2] - point, axis=1).argmin()
            drive = skill.film(marks[0][1][nearest])
            return frames_of(drive, drive.target, drive.trail[-1, :2]), f"goal {nearest} {drive.caption}"
        known = next((test.goals for test in picture.recorded(Errors, picture.plane)), skill.space.rest[None])
        point = point[: known.shape[1]]
        goal = np.append(point, known[np.linalg.norm(known[:, :2] - point, axis=1).argmin(), 2:])[None]
        tried = skill.reach(goal)
        try:
            film = skill.film(goal)
        except InputError:
            film = None
        return frames_of(film, goal[0], tried.outcomes[0]), caption(tried, skill.space)

    def _state(self, folder: Path, picture: Picture) -> str:
        if folder == self.queue.current:
            spent = picture.facts["actions"] >= picture.schedule["budget"]
            return "training and testing" if self.queue.state == "running" and spent else self.queue.state
        if picture.facts["finished"]:
            return "finished"
        if folder in self.queue.failures:
            return "failed"
        return "queued" if folder in self.queue.waiting else "not running here"

    def _report(self, folder: Path, picture: Picture) -> None:
        facts, budget, state = picture.facts, picture.schedule["budget"], self._state(folder, picture)
        left = f", {picture.seconds_left:.0f} s left" if picture.seconds_left and state == "running" else ""
        queued = f"; {len(self.queue.waiting)} queued" if self.queue.waiting else ""
        doubts = "; its body does not repeat" * (facts.get("repeats") is False)
        doubts += "; resumed inexactly" * bool(facts["inexact_resumes"])
        text = plain(f"{facts['name']}, seed {picture.schedule['seed']}: {state}{left}{queued}{doubts}\n", "bold")
        counts = f" {facts['actions']:,}/{budget:,} actions, {facts['demonstrations']:,} demonstrations"
        self.query_one("#status", Static).update(
            text + plain(bar(facts["actions"] / budget, max(self.size.width - len(counts) - 3, 5)) + counts, "not bold")
        )
        if failure := self.queue.failures.get(folder):
            self.queue.failures[folder] = ""
            self.app.push_screen(Notice("The run failed. What it stored is kept", failure))

    def _draw(self, picture: Picture) -> None:
        chart, curves, bars = self.query_one(Chart), self.query_one(Curves), self.query_one("#bars", Static)
        scene, key = scene_of(picture)
        chart.border_title = plain(key)
        chart.show(scene)
        latest = picture.scores[-1].metrics if picture.scores else {}
        recorded = picture.recorded(Curve)
        if recorded and len(picture.scores) < 2:  # One evaluation makes no curve.
            own = [curve for curve in recorded if curve.figure == recorded[0].figure]
            curves.border_title = plain(own[0].figure)
            curves.show({curve.label: curve.points for curve in own}, own[0].across)
        else:
            metric = next(iter(latest), "error")
            curves.border_title = plain(f"{metric} {score_text(latest[metric])}" if latest else "no evaluation yet")
            family = [name for space in picture.facts["spaces"] if (name := f"{metric}_{space}") in latest]
            shown = {
                name.removeprefix(f"{metric}_"): [
                    (score.actions, score.metrics.get(name, np.nan)) for score in picture.scores
                ]
                for name in family[:_MOST_BARS] or [metric]
            }
            curves.show({name: np.reshape(points, (-1, 2)) for name, points in shown.items()}, "actions")
        shares, bars.border_title = picture.shares, "share of recent trials"
        if len(shares) == 1 and len(latest) > 2 and not any(value < 0 or value > 1 for value in latest.values()):
            shares, bars.border_title = (
                dict([*latest.items()][:_MOST_BARS]),
                "latest evaluation",
            )  # Many rates, one strategy.
        width = 8 if self.size.width < 120 else 30
        bars.update(plain("\n".join(f"{bar(share, width)} {share:4.0%} {name}" for name, share in shares.items())))
