"""Turns a scene into characters, with axes. A character holds 2 × 4 Braille dots, and is twice as tall as wide."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from attrs import field, frozen
from rich.text import Text

from autotelic import Array, Box, Indices

_BRAILLE = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])
_SHADES = ["", "on #20303a", "on #2c4a5a", "on #3a6a80"]


@frozen(eq=False)
class Layer:
    """Points (n, 2), each drawn as `sign` or else as a fine dot. Where it is `solid`, its dots replace those below."""

    points: Array
    sign: str = ""
    style: str = ""
    solid: bool = False


@frozen(eq=False)
class Scene:
    """Later layers lie over earlier ones."""

    bounds: Box = field(factory=lambda: Box.unit(2))
    layers: Sequence[Layer] = ()
    regions: Sequence[tuple[Array, Array, float]] = ()
    """Low corner, high corner, and interest from 0 to 1."""
    bands: Sequence[tuple[Array, Array, Array, str]] = ()
    """Rising places across, the lowest and highest value at each, and a style."""
    to_scale: bool = False
    """Whether a step across is as long as a step up."""
    logarithmic: bool = False
    """Whether the upright coordinates are powers of ten."""


def flat(points: Array, axes: Sequence[int] = (0, 1)) -> Array:
    """These axes of the rows that have them. One axis alone lies along the middle."""
    own = [axis for axis in axes if axis < points.shape[1]]
    points = np.column_stack([points[:, own], np.zeros((len(points), 2))])[:, :2]
    return np.asarray(points[np.isfinite(points).all(axis=1)])


def around(*clouds: Array) -> Box:
    if not len(points := np.vstack([np.empty((0, 2)), *clouds])):
        return Box.unit(2)
    margin = np.ptp(points, axis=0) * 0.03
    margin = np.where(margin > 1e-13 * np.abs(points).max(axis=0), margin, 0.1 * np.abs(points).max(axis=0))
    margin = np.where(margin, margin, 1)
    return Box(points.min(axis=0) - margin, points.max(axis=0) + margin)


def traced(lines: Array, most: int = 20_000) -> Array:
    """Up to about `most` points along lines (n, corners, 2)."""
    starts, ends = lines[:, :-1].reshape(-1, 2), lines[:, 1:].reshape(-1, 2)
    return np.linspace(starts, ends, int(np.clip(most // max(len(starts), 1), 2, 200))).reshape(-1, 2)


def round_ticks(low: float, high: float, most: int) -> dict[float, str]:
    """At most so many multiples of 1, 2 or 5 times a power of ten, with their labels."""
    power = math.floor(math.log10((high - low) / most))
    step = next(factor * 10.0**power for factor in (1, 2, 5, 10) if high - low <= most * factor * 10.0**power)
    ticks = (np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1) * step + 0.0).tolist()
    decimals = max(-math.floor(math.log10(step) + 1e-9), 0)
    plain = decimals <= 5 and max(abs(low), abs(high)) < 1e9
    return {tick: f"{tick:,.{decimals}f}" if plain else f"{tick:.4g}" for tick in ticks}


def _powers(low: float, high: float, most: int) -> dict[float, str]:
    """Round ticks between 10^low and 10^high."""
    powers = range(math.floor(low), math.ceil(high) + 1)
    for factors in (range(1, 10), (1, 2, 5), (1,)):
        ticks = [
            place for power in powers for factor in factors if low <= (place := power + math.log10(factor)) <= high
        ]
        if len(ticks) <= most:
            break
    if len(ticks) < 2:
        return {math.log10(tick): label for tick, label in round_ticks(10**low, 10**high, most).items() if tick > 0}
    return {tick: f"{10**tick:.1g}" if tick < 0 else f"{10**tick:,.0f}" for tick in ticks[:: -(-len(ticks) // most)]}


class Canvas:
    """A scene laid out on so many characters. The labels of the ticks take the left columns and the last row."""

    def __init__(self, scene: Scene, width: int, height: int) -> None:
        self.scene, self.rows, self.margin = scene, max(height - 1, 1), 5
        for _ in range(2):  # The labels decide the room, and the room may decide the bounds.
            self.columns, span = max(width - self.margin, 1), scene.bounds.span
            cells = np.array([self.columns, 2 * self.rows])
            span = (span / cells).max() * cells if scene.to_scale else span
            self.bounds = Box(scene.bounds.centre - span / 2, scene.bounds.centre + span / 2)
            ticks = _powers if scene.logarithmic else round_ticks
            self._upright = ticks(self.bounds.low[1], self.bounds.high[1], int(np.clip(self.rows // 2, 3, 8)))
            self.margin = max(map(len, self._upright.values()), default=0) + 1
        self.columns = max(width - self.margin, 1)

    def point_at(self, column: int, row: int) -> Array:
        shares = np.array([(column - self.margin + 0.5) / self.columns, 1 - (row + 0.5) / self.rows])
        return self.bounds.clip(self.bounds.low + shares * self.bounds.span)

    def text(self, colour: bool) -> Text:
        shape = self.rows, self.columns
        signs, styles = np.full(shape, " ", object), np.full(shape, "", object)
        bits, levels = np.zeros(shape, int), np.zeros(shape, int)
        for low, high, interest in self.scene.regions:
            y, x = self._cells(self.bounds.clip(np.array([low, high])))
            if len(y) == 2:
                levels[y[1] : y[0] + 1, x[0] : x[1] + 1] = round(3 * interest)
        if not colour:
            signs = np.array([*" ░▒▓"], object)[levels]
        for across, low, high, style in self.scene.bands:
            places = np.linspace(self.bounds.low[0], self.bounds.high[0], 2 * self.columns + 1)[1::2]
            heights = np.linspace(self.bounds.high[1], self.bounds.low[1], 2 * self.rows + 1)[1::2, None]
            below, above = (np.interp(places, across, side, np.nan, np.nan) for side in (low, high))
            inside = (below <= heights) & (heights <= above)
            signs[inside], styles[inside] = "░", style
        for layer in self.scene.layers:
            y, x = self._cells(layer.points, 2, 4)
            cells = y // 4, x // 2
            if layer.solid:
                bits[cells] = 0
            if not layer.sign:
                np.bitwise_or.at(bits, cells, _BRAILLE[y % 4, x % 2])
            signs[cells], styles[cells] = layer.sign or (0x2800 + bits[cells]).astype("<u4").view("<U1"), layer.style
        return self._written(signs, styles + " " + np.array(_SHADES, object)[levels])

    def _written(self, signs: Array, styles: Array) -> Text:
        text, places = Text(no_wrap=True), np.array([(self.bounds.centre[0], tick) for tick in self._upright])
        rows = self._cells(self.bounds.clip(places.reshape(-1, 2)))[0].tolist()
        labels = dict(zip(rows, self._upright.values(), strict=True))
        for row, (line, looks) in enumerate(zip(signs.tolist(), styles.tolist(), strict=True)):
            text.append(f"{labels.get(row, ''):>{self.margin - 1}}{'┤' if row in labels else '│'}", "dim")
            for look, run in groupby(zip(looks, line, strict=True), key=lambda pair: pair[0]):
                text.append("".join(sign for _, sign in run), look.strip() or None)
            text.append("\n")
        line, every = "", (round_ticks(self.bounds.low[0], self.bounds.high[0], most) for most in range(10, 1, -1))
        for tick, label in next(
            (own for own in every if sum(len(label) + 3 for label in own.values()) < self.columns), {}
        ).items():
            column = self.margin + int((tick - self.bounds.low[0]) / self.bounds.span[0] * self.columns)
            start = min(column - len(label) // 2, self.margin + self.columns - len(label))
            line = line.ljust(start) + label if start > len(line) else line
        return text.append(line, "dim")

    def _cells(self, points: Array, across: int = 1, down: int = 1) -> tuple[Indices, Indices]:
        shares = (points - self.bounds.low) / self.bounds.span
        shares = shares[(np.abs(shares - 0.5) <= 0.5 + 1e-9).all(axis=1)].clip(1e-9, 1 - 1e-9)
        return ((1 - shares[:, 1]) * self.rows * down).astype(int), (shares[:, 0] * self.columns * across).astype(int)
