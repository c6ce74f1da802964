"""Goals from a Gaussian mixture over recent goals and their absolute learning progress (ALP)."""

import warnings

import numpy as np
from attrs import define, field
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from autotelic import Array, GoalSpace, Rng, Rows, parameter
from autotelic_plugins.goal_spaces.box import Bounded
from autotelic_plugins.memories.index import PointIndex


@define
class AlpGmm(GoalSpace):
    """Draw a Gaussian in proportion to its mean ALP, and a goal from that Gaussian."""

    bounds: Bounded
    window: int = parameter(250, "The mixture is fitted anew to each batch of this many goals.", at_least=20)
    most_gaussians: int = parameter(
        10, "From 2 to this many are tried, and the lowest AIC wins.", at_least=2, at_most=20
    )
    random_share: float = parameter(0.2, "Share of goals that are drawn uniformly.", at_least=0, at_most=1)
    _goals: PointIndex = field(init=False)
    _competences: Rows = field(init=False, factory=Rows)
    _recent: list[Array] = field(init=False, factory=list)
    _mixture: GaussianMixture | None = field(init=False, default=None)

    def __attrs_post_init__(self) -> None:
        self._goals = PointIndex(self.dimensions)

    @property
    def dimensions(self) -> int:
        return self.bounds.box.dimensions

    def update(self, goals: Array, competences: Array) -> None:
        """A goal's ALP is |its competence − that of the nearest earlier goal|."""
        for goal, competence in zip(goals, competences, strict=True):
            earlier = self._competences.array[self._goals.query(goal[None], 1)[1][0]]
            self._recent.append(np.append(goal, np.abs(competence - earlier).sum()))
            self._goals.add(goal[None])
            self._competences.extend(np.array([competence]))

    def sample(self, count: int, rng: Rng) -> Array:
        if len(self._recent) >= self.window:
            self._mixture = self._fit(np.array(self._recent[-self.window :]), int(rng.integers(2**31)))
            self._recent.clear()
        goals = self.bounds.sample(count, rng)
        if self._mixture:
            means, covariances = self._mixture.means_, self._mixture.covariances_
            progress = np.maximum(means[:, -1], 1e-12)
            for row in np.flatnonzero(rng.random(count) >= self.random_share):
                chosen = rng.choice(len(means), p=progress / progress.sum())
                goals[row] = rng.multivariate_normal(means[chosen, :-1], covariances[chosen, :-1, :-1])
        return self.bounds.box.clip(goals)

    def _fit(self, points: Array, seed: int) -> GaussianMixture:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            sizes = range(2, self.most_gaussians + 1)
            mixtures = [GaussianMixture(size, init_params="k-means++", random_state=seed).fit(points) for size in sizes]
        return min(mixtures, key=lambda mixture: mixture.aic(points))
