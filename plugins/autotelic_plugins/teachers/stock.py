"""What the teachers with a fixed stock of demonstrations share."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from autotelic import Array, Demonstration, Request, Rng, Space, Trajectory
from autotelic_plugins.survey.tiles import side_for


class Stock:
    """Shows the best match for a request, or else a demonstration in the tiles where the learner has been least."""

    def __init__(self, shown: Sequence[Demonstration], tiles: int, tolerance: float | None) -> None:
        self._shown = shown
        self._tiles = tiles
        self._tolerance = tolerance or np.inf
        self._outcomes = np.array([one.outcome for one in shown])
        self._side: float | None = None
        self._visits = Counter[tuple[float, ...]]()

    def answer(self, request: Request, rng: Rng) -> Demonstration | None:
        space = request.space
        if request.goal is not None:
            distances = self._distances(request.goal, space)
            return None if distances.min() > self._tolerance else self._shown[int(distances.argmin())]
        if (movement := request.movement) is not None:
            return min(self._shown, key=lambda shown: _difference(shown.trajectory, movement))
        points = _embedded(self._outcomes, space)
        self._side = self._side or side_for(points, self._tiles)
        # Each request repeats the outcomes of the last, so only the new ones need counting.
        self._visits.update(_tiles(_embedded(request.explored[self._visits.total() :], space), self._side))
        visits = np.array([self._visits[tile] for tile in _tiles(points, self._side)])
        return self._shown[int(rng.choice(np.flatnonzero(visits == visits.min())))]

    def _distances(self, goal: Array, space: Space | None) -> Array:
        """From each shown outcome to the goal, on the axes that it gives."""
        goals = np.where(np.isnan(goal), self._outcomes, goal)
        return np.asarray(np.linalg.norm(_embedded(self._outcomes, space) - _embedded(goals, space), axis=1))


def _embedded(outcomes: Array, space: Space | None) -> Array:
    """Whole outcomes, where the space's distance is Euclidean."""
    return space.embed(outcomes[:, space.columns]) if space else outcomes


def _tiles(points: Array, side: float) -> list[tuple[float, ...]]:
    return list(map(tuple, np.floor(points / side).tolist()))


def _difference(one: Trajectory, other: Trajectory) -> float:
    """The mean squared difference of positions at equal phases, plus that of the durations."""
    first, second = (path.at(np.linspace(0, 1, 31) * path.times[-1]) for path in (one, other))
    return float(((first - second) ** 2).mean() + (one.times[-1] - other.times[-1]) ** 2)
