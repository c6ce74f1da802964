"""Intelligent Trial and Error (Cully, Clune, Tarapore and Mouret, 2015), as a baseline."""

import numpy as np
from attrs import define, field
from scipy.spatial.distance import cdist

from autotelic import Array, Origin, Rows, Trials, parameter
from autotelic_plugins.goal_spaces.box import Bounded
from autotelic_plugins.memories.models.elites import Elites, cells_parameter
from autotelic_plugins.memories.nearest import Nearest
from autotelic_plugins.memories.regression import Forecast, Forecasting

_LATEST = 200
"""The trials that the Gaussian process is fitted to."""


def matern(distances: Array) -> Array:
    """(1 + √5 r + 5r²/3) exp(−√5 r)"""
    scaled = 5**0.5 * distances
    return (1 + scaled + scaled**2 / 3) * np.exp(-scaled)


@define
class TrialAndError(Nearest, Forecasting):
    """Choose among the poses of a warm start's map, by a Gaussian process of how far they now end from the goal."""

    bounds: Bounded = field(kw_only=True)
    cells: int = cells_parameter()
    length: float = parameter(0.1, "Of the Matérn 5/2 kernel over the map, in the outcome's units.", above=0)
    noise_variance: float = parameter(0.03, "Of a trial's distance from the goal.", above=0)
    optimism: float = parameter(0.3, "While practising, how much a pose's variance counts for it.", at_least=0)
    _map: Elites = field(init=False)
    _own: Rows = field(init=False, factory=lambda: Rows(dtype=np.int64))

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        self._map = Elites(self.bounds.box, self.cells, self._box)

    @property
    def adapts(self) -> bool:
        return True

    def add(self, trials: Trials) -> None:
        inherited = np.broadcast_to(trials.origin == Origin.INHERITED, len(trials))
        self._map.add(trials.actions[inherited], self._space.of(trials)[inherited])
        self._own.extend(len(self._actions) + np.flatnonzero(~inherited))
        super().add(trials)

    def forecast(self, goals: Array, contexts: Array) -> Forecast:
        if not len(self._map):
            return Forecast(self.suggest(goals), np.full(len(goals), np.inf), np.zeros(len(goals)))
        return self._best(goals, self.optimism)

    def _answer(self, goals: Array, contexts: Array) -> Array:
        """The best of its own trials, as the method ends with. Before any, the best of the map."""
        if not len(self._map):
            return super()._answer(goals, contexts)
        if not len(own := self._own.array[-_LATEST:]):
            return self._best(goals, 0).actions
        return np.asarray(self._actions.array[own[self._errors(goals).argmin(axis=1)]])

    def _errors(self, goals: Array) -> Array:
        """(goals, own trials). A miss counts as having ended at rest."""
        outcomes = self._outcomes.array[self._own.array[-_LATEST:]]
        return self._space.distance(goals[:, None], np.where(np.isnan(outcomes), self._space.rest, outcomes))

    def _best(self, goals: Array, optimism: float) -> Forecast:
        """The pose with the greatest mean + optimism × variance of −distance. The map's distance is the prior mean."""
        places = self._space.embed(self._map.outcomes)
        tried = cdist(self._actions.array[self._own.array[-_LATEST:]], self._map.actions).argmin(axis=1)
        cross = matern(cdist(places, places[tried]) / self.length)
        gains = cross @ np.linalg.inv(cross[tried] + self.noise_variance * np.eye(len(tried)))
        variances, best, means = 1 - (gains * cross).sum(axis=1), [], []
        for goal, errors in zip(self._space.embed(goals), self._errors(goals), strict=True):
            prior = np.linalg.norm(places - goal, axis=1)
            distances = prior + gains @ (errors - prior[tried])
            best.append(np.argmin(distances - optimism * variances))
            means.append(max(distances[best[-1]], 0))
        return Forecast(self._map.actions[best], np.array(means), np.zeros(len(goals)))
