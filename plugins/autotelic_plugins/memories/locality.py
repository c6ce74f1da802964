"""The inverse model of SAGG-RIAC."""

import numpy as np
from attrs import define, field

from autotelic import Array, Indices, parameter
from autotelic_plugins.memories.nearest import Nearest
from autotelic_plugins.memories.neighbourhoods import EXACT_UP_TO, POOL, ActionSearch


def unreliability(distances: Array, outcomes: Array, weight: float) -> Array:
    """distance + weight × variance, for localities with `outcomes` (localities, members, dimensions)."""
    return np.asarray(distances + weight * outcomes.var(axis=1).sum(axis=1))


def gaussian_mean(actions: Array, distances: Array, width: float) -> Array:
    """The mean of `actions`, each weighted by exp(−distance² / 2 width²)."""
    weights = np.exp((distances.min() ** 2 - distances**2) / (2 * width**2))
    return np.asarray(weights @ actions / weights.sum())


@define
class Locality(Nearest):
    """Answer a goal from the most reliable locality: similar actions that all landed near it."""

    candidates: int = parameter(12, "How many of the nearest outcomes each offer a locality.", at_least=1, at_most=POOL)
    members: int = parameter(5, "Trials in a locality: the nearest among actions.", at_least=1, at_most=POOL)
    variance_weight: float = parameter(0.5, "Weight of a locality's variance against its distance.", at_least=0)
    width: float = parameter(0.04, "Width of the Gaussian weights, in the units of the outcome.", at_least=1e-9)
    _search: ActionSearch = field(init=False)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        self._search = ActionSearch(self._box)

    def locality(self, goal: Array) -> tuple[Array, Array, Array]:
        """The best guess for one goal, and the actions and outcomes of the locality that it comes from."""
        centre, rows = self._most_reliable(goal)
        rows = np.union1d(rows[~np.isnan(self._outcomes.array[rows, 0])], centre)
        actions, outcomes = self._actions.array[rows], self._outcomes.array[rows]
        guess = gaussian_mean(actions, np.linalg.norm(outcomes - goal, axis=1), self.width)
        return self._box.clip(guess), actions, outcomes

    def _answer(self, goals: Array) -> Array:
        return np.array([self.locality(goal)[0] for goal in goals])

    def _most_reliable(self, goal: Array) -> tuple[int, Indices]:
        exact = len(self._actions) <= EXACT_UP_TO
        distances, rows = self._index.query(goal[None], self.candidates if exact else POOL)
        near = self._landed.array[rows[0]]
        centres = near[: self.candidates]
        localities = self._search.around(self._actions.array, centres, self.members, None if exact else near)
        outcomes = self._outcomes.array[localities]
        # A miss makes a locality as unreliable as a cast that falls at the resting point.
        outcomes = np.where(np.isnan(outcomes), self.body.rest[self._columns], outcomes)
        best = unreliability(distances[0, : self.candidates], outcomes, self.variance_weight).argmin()
        return centres[best], localities[best]
