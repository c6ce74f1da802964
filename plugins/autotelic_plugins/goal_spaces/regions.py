"""The region tree of SAGG-RIAC."""

from collections.abc import Mapping, Sequence

import numpy as np
from attrs import define, field

from autotelic import Array, Box, Boxes, GoalSpace, InputError, Recorded, Rng, Rows, parameter
from autotelic_plugins.goal_spaces.box import Bounded

_CUTS = np.linspace(0.2, 0.8, 7)
"""Where a cut is tried on each axis, as shares of the region's goals."""


def interest(competences: Sequence[float], window: int) -> float:
    """How fast competence is changing: |Σ older half − Σ newer half| / window.

    The absolute value draws the learner back to a region where it is getting worse.
    """
    half = min(len(competences), window) // 2
    return abs(sum(competences[-2 * half : -half]) - sum(competences[-half:])) / window if half else 0.0


def region_odds(interests: Array) -> Array:
    """In proportion to interest minus the lowest interest, and uniform when all are equal."""
    excess = interests - interests.min()
    return excess / total if (total := excess.sum()) > 0 else np.full(len(interests), 1 / len(interests))


def best_cut(goals: Array, competences: Array, window: int) -> tuple[int, float] | None:
    """The axis and value with the highest n₁·n₂·|interest₁ − interest₂|; in a tie, the most even on the widest axis."""
    scored = []
    ordered = np.sort(goals, axis=0)
    places = np.unique((_CUTS * (len(goals) - 1)).astype(int))
    for axis, cuts in enumerate(((ordered[places] + ordered[places + 1]) / 2).T):
        for cut in cuts:
            below = goals[:, axis] < cut
            one, other = competences[below].tolist(), competences[~below].tolist()
            if pairs := len(one) * len(other):
                difference = abs(interest(one, window) - interest(other, window))
                scored.append((pairs * difference, pairs, ordered[-1, axis] - ordered[0, axis], axis, float(cut)))
    return max(scored)[-2:] if scored else None


@define(eq=False)
class _Region:
    """A leaf until it has a cut. The outer regions reach to infinity, so the bounds may grow."""

    number: int
    low: Array
    high: Array
    goals: list[Array] = field(factory=list)
    competences: list[float] = field(factory=list)
    cut: "tuple[int, float, _Region, _Region] | None" = None


@define
class Regions(GoalSpace, Recorded):
    """Split the goals into regions, and draw most goals where competence is changing fastest."""

    bounds: Bounded
    window: int = parameter(24, "How many of a region's latest goals its interest is computed from (ζ).", at_least=2)
    capacity: int = parameter(50, "A region is split when it has more goals than this (g_max).", at_least=2)
    modes: tuple[float, float, float] = parameter(
        (0.7, 0.2, 0.1),
        "Relative odds of a goal in an interesting region, anywhere, and near such a region's worst goal.",
        at_least=0,
        at_most=100,
    )
    nearness: float = parameter(
        0.1,
        "Standard deviation of a goal around a region's worst one, as a share of the region's sides.",
        at_least=0,
        at_most=1,
    )
    _root: _Region = field(init=False)
    _leaves: list[_Region] = field(init=False)
    _interests: Rows = field(init=False, factory=Rows)

    def __attrs_post_init__(self) -> None:
        if not sum(self.modes):
            raise InputError("modes must not all be 0.")
        endless = np.full(self.dimensions, np.inf)
        self._root = _Region(0, -endless, endless)
        self._leaves = [self._root]
        self._interests.extend(np.zeros(1))

    @property
    def dimensions(self) -> int:
        return self.bounds.box.dimensions

    def sample(self, count: int, rng: Rng) -> Array:
        odds = region_odds(self._interests.array).cumsum()
        goals = self.bounds.sample(count, rng)
        inside, anywhere, _ = self.modes
        for row, (mode, draw) in enumerate(rng.random((count, 2)) * (sum(self.modes), odds[-1])):
            if inside <= mode < inside + anywhere:
                continue
            region = self._leaves[min(odds.searchsorted(draw, side="right"), len(odds) - 1)]
            box = self._box_of(region)
            if mode < inside or not region.goals:
                goals[row] = box.sample(1, rng)[0]
            else:
                goals[row] = box.perturb(region.goals[np.argmin(region.competences)], self.nearness, rng)
        return goals

    def update(self, goals: Array, competences: Array) -> None:
        for goal, competence in zip(self.bounds.box.clip(goals), competences.tolist(), strict=True):
            region = self._root
            while region.cut:
                axis, value, below, above = region.cut
                region = below if goal[axis] < value else above
            region.goals.append(goal)
            region.competences.append(competence)
            self._interests.array[region.number] = interest(region.competences, self.window)
            if len(region.goals) > self.capacity:
                self._split(region)

    def snapshot(self) -> Mapping[str, Boxes]:
        box = self.bounds.box
        low, high = (
            box.clip(np.array(corners)) for corners in zip(*((r.low, r.high) for r in self._leaves), strict=True)
        )
        return {"region": Boxes(low, high, self._interests.array.copy())}

    def _box_of(self, region: _Region) -> Box:
        box = self.bounds.box
        return Box(box.clip(region.low), box.clip(region.high))

    def _split(self, region: _Region) -> None:
        goals = np.array(region.goals)
        if not (cut := best_cut(goals, np.array(region.competences), self.window)):
            del region.goals[0], region.competences[0]  # The goals are all alike, so nothing can part them.
            return
        axis, value = cut
        below = _Region(region.number, region.low, region.high.copy())
        above = _Region(len(self._leaves), region.low.copy(), region.high)
        below.high[axis] = above.low[axis] = value
        for goal, competence in zip(region.goals, region.competences, strict=True):
            child = below if goal[axis] < value else above
            child.goals.append(goal)
            child.competences.append(competence)
        region.cut, region.goals, region.competences = (axis, value, below, above), [], []
        self._leaves[below.number] = below
        self._leaves.append(above)
        self._interests.array[below.number] = interest(below.competences, self.window)
        self._interests.extend(np.array([interest(above.competences, self.window)]))
