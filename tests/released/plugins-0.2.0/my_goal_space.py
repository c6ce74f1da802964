import numpy as np
from attrs import define, field

from autotelic import Array, GoalSpace, Rng, parameter


@define
class MyGoalSpace(GoalSpace):
    """Goals in a disc around the origin, which widens while they are reached well."""

    largest: float = parameter(1.1, "The radius at which it stops widening.", above=0)
    _share: float = field(init=False, default=0.5)

    @property
    def dimensions(self) -> int:
        return 2

    def sample(self, count: int, rng: Rng) -> Array:
        angles = rng.uniform(0, 2 * np.pi, count)
        radii = self.largest * self._share * np.sqrt(rng.random(count))
        return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])

    def update(self, goals: Array, competences: Array) -> None:
        self._share = min(1.0, self._share + 0.005 * int((competences > -0.2).sum()))
