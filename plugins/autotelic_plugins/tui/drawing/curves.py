"""Curves with their intervals, and the key to them."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from attrs import field, frozen
from rich.columns import Columns
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static

from autotelic import Array, Box, Errors, Run
from autotelic_plugins.studies.curves import mean_curve, spans_decades
from autotelic_plugins.tui.common import plain
from autotelic_plugins.tui.drawing.canvas import Layer, Scene, around, traced
from autotelic_plugins.tui.drawing.plots import Plot

_SIGNS = "●■▲◆▼*o#%&x"
_COLOURS = ["#56B4E9", "#E69F00", "#2EC99B", "#CC79A7", "#F0E442", "#E8743B", "#BBBBBB", "#8C7BEA"]


@frozen(eq=False)
class Lines:
    """Each is (points, 2) or, with the half-width of its interval, (points, 3). `end` is the least that is shown."""

    title: str
    lines: Mapping[str, Array] = field(factory=dict)
    across: str = "actions"
    end: float = 0


def learning_line(runs: Sequence[Run], metric: str) -> Array:
    """No test comes before the first action, so the line begins with what doing nothing scores, where that is known."""
    curve = mean_curve(runs, metric)
    line = np.column_stack([curve.actions, curve.mean, curve.margin])
    return np.vstack([[0, _idle_score(runs[0], metric), 0], line]) if len(line) and line[0, 0] else line


def _idle_score(run: Run, metric: str) -> float:
    if metric.partition("_")[0] == "coverage":
        return 0.0
    spaces, snapshots = run.spaces(), [found for own in run.snapshots().values() for found in own.values()]
    tests = {test.space: test for test in snapshots if isinstance(test, Errors) and test.space in spaces}
    errors = [
        spaces[name].distance(test.goals, spaces[name].rest).mean()
        for name, test in tests.items()
        if metric in ("error", f"error_{name}")
    ]
    return float(np.mean(errors)) if errors else np.nan


class Curves(Vertical):
    def __init__(self) -> None:
        super().__init__()
        self.plot, self._key, self._lines = Plot(), Static(classes="key"), Lines("")
        self._chosen: bool | None = None

    def compose(self) -> ComposeResult:
        yield self.plot
        yield self._key

    def toggle_scale(self) -> None:
        self._chosen = not (self.plot.scene and self.plot.scene.logarithmic)
        self.show(self._lines)

    def show(self, lines: Lines) -> None:
        self._lines, every = lines, {name: line[np.isfinite(line[:, 1])] for name, line in lines.lines.items()}
        looks = dict(zip(every, zip(cycle(_SIGNS), cycle(_COLOURS)), strict=False))
        drawn = [(line, *looks[name]) for name, line in every.items() if len(line)]
        scene = self._scene(drawn, lines.end) if drawn else None
        self.plot.show(scene)
        self.plot.border_title = plain(lines.title + ", logarithmic" * bool(scene and scene.logarithmic))
        self.plot.border_subtitle = plain(f"→ {lines.across}" * bool(scene))
        key = (plain(f"{sign} {name}", colour) for name, (sign, colour) in looks.items())
        self._key.update(Columns(key, padding=(0, 2)))
        self._key.display = len(looks) > 1

    def _scene(self, drawn: Sequence[tuple[Array, str, str]], end: float) -> Scene:
        values = np.concatenate([line[:, 1] for line, *_ in drawn])
        start, last = drawn[0][0][[0, -1], 1]  # A high start that several curves share would press their ends together.
        steep = spans_decades(values) or (len(drawn) > 1 and start > 5 * last)
        log = bool(values.min() > 0 and (steep if self._chosen is None else self._chosen))

        def up(heights: Array) -> Array:
            return np.log10(heights.clip(values.min() / 10)) if log else heights

        paths, marks, bands = [], [], []
        for line, sign, colour in drawn:
            points = np.column_stack([line[:, 0], up(line[:, 1])])
            paths.append(Layer(np.vstack([points, traced(points[None])]), style=colour))
            if len(drawn) > 1 or len(points) == 1:
                marks.append(Layer(points[:: -(len(points) // 6 + 1)], sign, colour))
            if line.shape[1] == 3:
                margin = np.nan_to_num(line[:, 2])
                bands.append((line[:, 0], up(line[:, 1] - margin), up(line[:, 1] + margin), f"dim {colour}"))
        box = around(*(path.points for path in paths))
        bottom = box.low[1] if log or values.min() < 0 else 0
        right = max(end, *(line[-1, 0] for line, *_ in drawn)) or 1
        return Scene(Box([0, bottom], [right, box.high[1]]), [*paths, *marks], bands=bands, logarithmic=log)
