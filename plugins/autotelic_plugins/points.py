"""Single goals, outcomes, scores and names, as teachers, films and people are given them."""

import math
import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from autotelic import Array, Attempts, Space
from autotelic.api.units import QUATERNION


def slug(name: str) -> str:
    """A short file name that any system accepts."""
    return re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")[:80] or "x"


def listed(items: Sequence[str], most: int = 8) -> str:
    """The first few, and how many more there are."""
    return ", ".join(items[:most]) + f" and {len(items) - most:,} more" * (len(items) > most)


def extent_of(*points: Array) -> float:
    """The longest side of the box around these points or rows of points. Misses are left out."""
    rows = np.vstack(points)
    return float(np.nan_to_num(np.fmax.reduce(rows) - np.fmin.reduce(rows)).max())


def point_text(point: Array, extent: float, digits: int = 3) -> str:
    return point_texts(point[None], extent, digits)[0]


def point_texts(points: Array, extent: float, digits: int = 3) -> list[str]:
    """With enough decimals to show `digits` figures of `extent`, whatever the units and the offset."""
    size = float(np.fmax.reduce(np.abs(points), axis=None, initial=0))
    decimals = digits - 1 - math.floor(math.log10(extent or size or 1))
    form = f"{{:.{digits - 1}e}}" if decimals > 6 and size < 1e-3 else f"{{:.{min(max(decimals, 0), 15)}f}}"
    return [*map(", ".join([form] * points.shape[1]).format, *points.T.tolist())]


def score_text(value: float, sign: str = "") -> str:
    """With four decimals or, where those would hide it or are too many, with an exponent. `sign` may be "+"."""
    size = abs(value)
    return format(value, sign + (".1e" if 0 < size < 0.001 else ".4e" if size >= 1e6 else ".4f"))


def axis_titles(space: Space) -> list[str]:
    """Each axis with its unit and, unless its own name says so, the name of its space: "tip x (m)"."""
    stem = space.name.partition(".")[0]
    return [
        label if stem in axis else f"{stem} {label}".strip()
        for axis, label in zip(space.axes, space.labels, strict=True)
    ]


def views_of(space: Space, points: Array) -> list[tuple[int, ...]]:
    """The axes that a map shows: the last place if there are several, or else each pair of the first three.

    An axis on which these points all but agree is left out, such as the depth of a robot that keeps to a plane.
    """
    places = [axis for axis, name in enumerate(space.axes[:-1]) if name[-1:] + space.axes[axis + 1][-1:] == "xy"]
    places = [axis for axis in places if space.units[axis] != QUATERNION]
    if len(places) > 1:
        return [(places[-1], places[-1] + 1)]
    spreads = np.nan_to_num(np.fmax.reduce(points, initial=np.nan) - np.fmin.reduce(points, initial=np.nan))
    varied = np.flatnonzero(spreads > 1e-9 * spreads.max()).tolist()
    return [*combinations((varied if len(varied) > 1 else range(space.dimensions))[:3], 2)] or [(0,)]


def unit_of(space: Space) -> str:
    """That of its distance, if it has one."""
    units = {*space.units}
    return units.pop() if len(units) == 1 and space.weights is None and QUATERNION not in units else ""


def errors_by_kind(space: Space, tried: Attempts) -> dict[str, Array]:
    """Where a space has several kinds of axes, the errors of each under names like `error_m` and `error_deg`."""
    outcomes = np.where(np.isnan(tried.outcomes), space.rest, tried.outcomes)
    found = space.errors_by_kind(tried.goals, outcomes)
    return {f"error_{slug(unit.replace('/', '_per_')) if unit else 'other'}": own for unit, own in found.items()}


def caption(tried: Attempts, space: Space) -> str:
    """Of the first attempt."""
    if space.dimensions > 4:
        return f"{space.name}: error {score_text(tried.errors[0])}"
    extent = extent_of(tried.goals, tried.outcomes, space.rest)
    goal, outcome = (point_text(points[0], extent) for points in (tried.goals, tried.outcomes))
    ending = "no outcome" if np.isnan(tried.outcomes[0, 0]) else f"outcome ({outcome})"
    return f"goal ({goal}), {ending}, error {score_text(tried.errors[0])}"
