"""The inverse model of SAGG-RIAC."""

from abc import abstractmethod

import numpy as np
from attrs import define, field

from autotelic import Ability, Array, parameter
from autotelic_plugins.memories.models.neighbourhoods import MOST, NeighbourhoodMemory
from autotelic_plugins.outliers import bulk

_WIDTH, _WEIGHT = 0.03, 0.7
"""In units of the outcomes' extent. On the fishing rod they come to about 0.04 m, and the paper's 0.5 per metre."""


class Localities(Ability):
    """A memory that groups similar actions, from which `sagg-riac` starts its local search."""

    @abstractmethod
    def localities(self, goals: Array) -> tuple[Array, Array, Array]:
        """The best action for each goal, and the actions and outcomes (goals, members, ...) of its locality."""


def unreliability(distances: Array, outcomes: Array, weight: float) -> Array:
    """distance + weight × variance, for localities with `outcomes` (..., members, dimensions)."""
    return np.asarray(distances + weight * outcomes.var(axis=-2).sum(axis=-1))


def gaussian_mean(actions: Array, distances: Array, width: float) -> Array:
    """The mean of `actions` (..., members, dimensions), weighted by exp(−distance² / 2 width²). NaN has no weight."""
    squares = np.fmin(distances**2, np.inf)
    weights = np.exp((squares.min(axis=-1, keepdims=True) - squares) / (2 * width**2))[..., None]
    return np.asarray((weights * actions).sum(axis=-2) / weights.sum(axis=-2))


@define
class Locality(NeighbourhoodMemory, Localities):
    """Answer a goal from the most reliable locality: similar actions that all landed near it."""

    candidates: int = parameter(
        12,
        "How many of the trials that ended nearest the goal are considered, each with its locality.",
        at_least=1,
        at_most=MOST,
    )
    members: int = parameter(
        5, "Size of a locality: a trial, and those whose actions are most like its own.", at_least=1, at_most=MOST
    )
    variance_weight: float | None = parameter(
        None,
        "Weight of a locality's variance against its distance, per unit of the outcome. "
        f"By default, {_WEIGHT} over the extent of the outcomes.",
        at_least=0,
    )
    width: float | None = parameter(
        None,
        f"Width of the Gaussian weights, in the units of the outcome. By default, {_WIDTH} of the outcomes' extent.",
        above=0,
    )
    _measured: tuple[int, float] = field(init=False, default=(0, 1.0))

    def localities(self, goals: Array) -> tuple[Array, Array, Array]:
        return self._localities(goals, goals[:, :0])

    def _localities(self, goals: Array, contexts: Array) -> tuple[Array, Array, Array]:
        distances, _, members = self._neighbourhoods(goals, contexts, self.candidates, self.members)
        outcomes = self._points(members)
        # A miss makes a locality as unreliable as a cast that falls at the resting point.
        weight = _WEIGHT / self._extent() if self.variance_weight is None else self.variance_weight
        scores = unreliability(distances, np.where(np.isnan(outcomes), self._rest, outcomes), weight)
        best = np.arange(len(goals)), scores.argmin(axis=1)
        actions, outcomes = self._actions.array[members[best]], self._outcomes.array[members[best]]
        width = self.width or _WIDTH * self._extent()
        guesses = gaussian_mean(actions, self._space.distance(outcomes, goals[:, None]), width)
        return self._box.clip(guesses), actions, outcomes

    def _extent(self) -> float:
        """The longest side of the bulk of the outcomes, measured each time that their number has doubled."""
        count = 1 << (len(self._landed).bit_length() - 1)
        if count != self._measured[0]:
            outcomes = self._points(self._landed.array[:count])
            sides = bulk(outcomes).span.max(), np.abs(outcomes - self._rest).max(), 1.0
            self._measured = count, float(next(side for side in sides if side > 0))
        return self._measured[1]

    def _answer(self, goals: Array, contexts: Array) -> Array:
        return self._localities(goals, contexts)[0]
