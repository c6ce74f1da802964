"""Outcome spaces: the parts of an outcome that goals are set in."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import field, frozen
from attrs.converters import optional
from numpy.typing import NDArray

from autotelic.api.arrays import Array, Indices, sealed
from autotelic.api.records import Trials
from autotelic.api.units import QUATERNION, kind_of_unit, radians_in

Columns = slice | Indices
"""Picks a space's numbers out of an outcome."""


@frozen(eq=False)
class Space:
    """Some axes of the outcome, with the one distance that search, competence and tests all use.

    The distance is Euclidean after `embed`: each axis is multiplied by its weight, and an angle becomes a point on a
    circle, so that a whole turn makes no difference. Four axes in a row with the unit "quaternion" are an
    orientation: q and −q coincide, and two lie 2 sin(θ/2) apart, which is about the angle θ between them.

    Args:
        name: As scenarios and reports call it.
        columns: Where its axes lie in the body's outcome.
        rest: The outcome of doing nothing, (dimensions,).
        axes: A name for each axis.
        units: A unit for each axis, or "" where it is unknown.
        weights: What one unit of each axis counts for in the distance, (dimensions,). By default 1.
        angles: The numbers of the axes that are angles which wrap around, each in its own unit.

    >>> tip = Space("tip", slice(0, 2), [0, 0], ["x", "y"], ["m", "cm"], weights=[1, 0.01])
    >>> tip.distance(np.array([[0.0, 0.0]]), np.array([[0.3, 40.0]]))
    array([0.5])
    """

    name: str
    columns: Columns
    rest: Array = field(converter=sealed)
    axes: Sequence[str]
    units: Sequence[str]
    weights: Array | None = field(default=None, converter=optional(sealed))
    angles: Sequence[int] = ()

    @property
    def dimensions(self) -> int:
        """How many numbers a goal has."""
        return len(self.rest)

    @property
    def labels(self) -> list[str]:
        """Each axis with its unit, like "x (m)"."""
        return [f"{axis} ({unit})" if unit else axis for axis, unit in zip(self.axes, self.units, strict=True)]

    def of(self, trials: Trials) -> Array:
        """The trials' outcomes in this space, (n, dimensions). A miss here is a row of NaN, whatever others had."""
        points = trials.outcomes[:, self.columns]
        if np.count_nonzero(lacking := np.isnan(points)):
            return np.where(lacking.any(axis=1, keepdims=True), np.nan, points)
        return points

    def weighted(self, vectors: Array) -> Array:
        """Points, steps or sides of a box (..., dimensions), in the units of the distance."""
        return vectors if self.weights is None else vectors * self.weights

    def embed(self, points: Array) -> Array:
        """Points (..., dimensions) where the distance is Euclidean, as search trees and models need them."""
        if not (self.angles or self.quaternions):
            return self.weighted(points)
        angles, plain, sines = list(self.angles), np.array(points, dtype=float), np.zeros(np.shape(points))
        radians = points[..., angles] * self._radians
        plain[..., angles] = np.cos(radians) / self._radians
        sines[..., angles] = np.sin(radians) / self._radians
        weights, turns = self.weighted(np.ones(self.dimensions)), []
        for axes in self.quaternions:
            turns.append(weights[axes].mean() * _outer(points[..., axes]))
        kept = np.delete(self.weighted(plain), [axis for axes in self.quaternions for axis in axes], axis=-1)
        return np.concatenate([kept, self.weighted(sines)[..., angles], *turns], axis=-1)

    def distance(self, goals: Array, outcomes: Array) -> Array:
        """How far each outcome lies from its goal, (n,). NaN for a miss."""
        steps = self.embed(goals) - self.embed(outcomes)
        return np.asarray(np.sqrt(np.add.reduce(steps * steps, axis=-1)))

    def difference(self, points: Array, origins: Array) -> Array:
        """`points` − `origins`, with angles and orientations taken the short way round."""
        steps = points - origins
        for axes in self.quaternions:
            opposed = (points[..., axes] * origins[..., axes]).sum(axis=-1, keepdims=True) < 0
            steps[..., axes] -= 2 * opposed * points[..., axes]
        if angles := list(self.angles):
            half_turns = np.pi / self._radians
            steps[..., angles] = (steps[..., angles] + half_turns) % (2 * half_turns) - half_turns
        return steps

    def errors_by_kind(self, goals: Array, outcomes: Array) -> dict[str, Array]:
        """The unweighted errors (n,) of each kind of axis, by unit, like "deg". Empty if there is only one kind."""
        kinds, factors = map(np.array, zip(*map(kind_of_unit, self.units), strict=True))
        if len({*kinds}) < 2:
            return {}
        steps = self.difference(outcomes, goals)
        for axes in self.quaternions:
            chords = np.linalg.norm(_outer(goals[:, axes]) - _outer(outcomes[:, axes]), axis=1)
            steps[:, axes] = 0
            steps[:, axes[0]] = 2 * np.arcsin(np.minimum(chords / 2, 1))
        steps *= factors
        return {kind: np.linalg.norm(steps[:, kinds == kind], axis=1) for kind in dict.fromkeys(kinds.tolist())}

    def whole(self, goal: Array, width: int) -> Array:
        """A goal (1, dimensions) as a whole outcome (width,), with NaN on the other axes, as teachers are asked."""
        whole = np.full(width, np.nan)
        whole[self.columns] = goal[0]
        return whole

    def as_plain(self, width: int) -> dict[str, Any]:
        """As lists and text, which `from_plain` reads. `width` is that of the whole outcome."""
        plain = {"name": self.name, "columns": np.arange(width)[self.columns].tolist(), "rest": self.rest.tolist()}
        weights = None if self.weights is None else self.weights.tolist()
        return plain | {"axes": [*self.axes], "units": [*self.units], "weights": weights, "angles": [*self.angles]}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Space":
        """The space that `as_plain` described."""
        values: dict[str, Any] = plain | {"columns": as_columns(plain["columns"])}
        return cls(**values)

    @cached_property
    def _radians(self) -> Array:
        """How many radians one unit of each of the `angles` is."""
        return np.array([radians_in(self.units[axis]) or 1 for axis in self.angles])

    @cached_property
    def quaternions(self) -> list[list[int]]:
        """The four axes of each orientation."""
        axes = [axis for axis, unit in enumerate(self.units) if unit == QUATERNION]
        return [axes[first : first + 4] for first in range(0, len(axes) - 3, 4)]


@frozen(eq=False)
class LearnedSpace(Space):
    """A code of `Trials.observations`, such as pictures, which a memory learns. It has no columns in the outcome.

    Args:
        encode: Gives the present codes (n, dimensions) of some observations.
        version: Gives a number that rises whenever the code changes, which must be at fixed counts of trials.
    """

    encode: Callable[[NDArray[Any]], Array] = field(kw_only=True)
    version: Callable[[], int] = field(kw_only=True)

    @classmethod
    def of_size(
        cls, dimensions: int, encode: Callable[[NDArray[Any]], Array], version: Callable[[], int]
    ) -> "LearnedSpace":
        """One that is called "code"."""
        axes = [f"code_{number}" for number in range(dimensions)]
        return cls("code", slice(0, 0), np.zeros(dimensions), axes, [""] * dimensions, encode=encode, version=version)

    def of(self, trials: Trials) -> Array:
        """A trial without an observation is a miss."""
        if trials.observations is None:
            return np.full((len(trials), self.dimensions), np.nan)
        return self.encode(trials.observations)

    def whole(self, goal: Array, width: int) -> Array:
        """No outcome is known to belong to a code."""
        return np.full(width, np.nan)


def _outer(quaternions: Array) -> Array:
    """√2 · qqᵀ for the unit quaternion q, as its ten distinct entries. It is the same for −q."""
    rows, columns = np.triu_indices(4)
    squares = np.maximum((quaternions * quaternions).sum(axis=-1, keepdims=True), 1e-300)
    return np.asarray(
        quaternions[..., rows] * quaternions[..., columns] * np.where(rows == columns, 2**0.5, 2) / squares
    )


def as_columns(numbers: Sequence[int]) -> Columns:
    """A slice where they follow each other, since that copies nothing."""
    first, last = (numbers[0], numbers[-1]) if numbers else (0, -1)
    return slice(first, last + 1) if [*numbers] == [*range(first, last + 1)] else np.array(numbers)
