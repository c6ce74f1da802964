"""What the teachers with a fixed stock of demonstrations share."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from autotelic import Array, Demonstration, Request, Rng, Trajectory
from autotelic_plugins.survey.tiles import side_for


class Stock:
    """Shows the best match for a request, or else a demonstration in the tiles where the learner has been least."""

    def __init__(self, shown: Sequence[Demonstration], tiles: int, tolerance: float | None) -> None:
        self._shown, self._tolerance = shown, tolerance or np.inf
        self._outcomes = np.array([one.outcome for one in shown])
        self._side, self._visits = side_for(self._outcomes, tiles), Counter[tuple[float, ...]]()

    def answer(self, request: Request, rng: Rng) -> Demonstration | None:
        if request.goal is not None:
            distances = np.sqrt(np.nansum((self._outcomes - request.goal) ** 2, axis=1))
            return None if distances.min() > self._tolerance else self._shown[distances.argmin()]
        if (movement := request.movement) is not None:
            return min(self._shown, key=lambda shown: _difference(shown.trajectory, movement))
        # Each request repeats the outcomes of the last, so only the new ones need counting.
        self._visits.update(self._tiles(request.explored[self._visits.total() :]))
        visits = np.array([self._visits[tile] for tile in self._tiles(self._outcomes)])
        return self._shown[int(rng.choice(np.flatnonzero(visits == visits.min())))]

    def _tiles(self, outcomes: Array) -> list[tuple[float, ...]]:
        return list(map(tuple, np.floor(outcomes / self._side).tolist()))


def _difference(one: Trajectory, other: Trajectory) -> float:
    """The mean squared difference of positions at equal phases, plus that of the durations."""
    first, second = (path.at(np.linspace(0, 1, 31) * path.times[-1]) for path in (one, other))
    return float(((first - second) ** 2).mean() + (one.times[-1] - other.times[-1]) ** 2)
