"""The inverse model of SAGG-RIAC."""

import numpy as np
from attrs import define

from autotelic import Array, parameter
from autotelic_plugins.memories.neighbourhoods import MOST, Neighbourly


def unreliability(distances: Array, outcomes: Array, weight: float) -> Array:
    """distance + weight × variance, for localities with `outcomes` (..., members, dimensions)."""
    return np.asarray(distances + weight * outcomes.var(axis=-2).sum(axis=-1))


def gaussian_mean(actions: Array, distances: Array, width: float) -> Array:
    """The mean of `actions` (..., members, dimensions), weighted by exp(−distance² / 2 width²). NaN has no weight."""
    squares = np.fmin(distances**2, np.inf)
    weights = np.exp((squares.min(axis=-1, keepdims=True) - squares) / (2 * width**2))[..., None]
    return np.asarray((weights * actions).sum(axis=-2) / weights.sum(axis=-2))


@define
class Locality(Neighbourly):
    """Answer a goal from the most reliable locality: similar actions that all landed near it."""

    candidates: int = parameter(12, "How many of the nearest outcomes each offer a locality.", at_least=1, at_most=MOST)
    members: int = parameter(5, "Trials in a locality: the nearest among actions.", at_least=1, at_most=MOST)
    variance_weight: float = parameter(0.5, "Weight of a locality's variance against its distance.", at_least=0)
    width: float = parameter(0.04, "Width of the Gaussian weights, in the units of the outcome.", at_least=1e-9)

    def localities(self, goals: Array) -> tuple[Array, Array, Array]:
        """The best guess for each goal, and the actions and outcomes of the locality that it comes from."""
        distances, _, members = self._neighbourhoods(goals, self.candidates, self.members)
        outcomes = self._outcomes.array[members]
        # A miss makes a locality as unreliable as a cast that falls at the resting point.
        scores = unreliability(distances, np.where(np.isnan(outcomes), self._rest, outcomes), self.variance_weight)
        best = np.arange(len(goals)), scores.argmin(axis=1)
        actions, outcomes = self._actions.array[members[best]], outcomes[best]
        guesses = gaussian_mean(actions, np.linalg.norm(outcomes - goals[:, None], axis=2), self.width)
        return self._box.clip(guesses), actions, outcomes

    def _answer(self, goals: Array) -> Array:
        return self.localities(goals)[0]
