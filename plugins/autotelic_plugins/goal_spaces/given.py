"""Goals that the user names."""

from pathlib import Path

import numpy as np
from attrs import define, field

from autotelic import Anatomy, Array, GoalSpace, InputError, Memory, Rng, parameter, space_of
from autotelic_plugins.files.goals import GoalFile
from autotelic_plugins.files.shipped import data_file


@define
class Given(GoalSpace):
    """Draw among the goals of a list or a file, and more often those that are not reached well yet."""

    body: Anatomy
    memory: Memory
    points: list[list[float]] = parameter([], "The goals, like [[0, 0.5], [0.15, 0.45]].")
    file: Path | None = parameter(None, "A CSV file of further goals.")
    _goals: Array = field(init=False)

    def __attrs_post_init__(self) -> None:
        space = space_of(self.body, self.memory)
        if any(len(point) != space.dimensions or np.abs(point).max() > 1e12 for point in self.points):
            raise InputError(f"points must each have {space.dimensions} numbers, of at most 1e12.")
        if not (self.points or self.file):
            raise InputError("needs points or a file.")
        self._goals = np.reshape(self.points, (-1, space.dimensions))
        if self.file:
            read = GoalFile.read(data_file(self.file)).goals(space.dimensions, space.axes, space.units)
            self._goals = np.vstack([self._goals, read])

    @property
    def dimensions(self) -> int:
        return int(self._goals.shape[1])

    def sample(self, count: int, rng: Rng) -> Array:
        """Each is the worse reached of two."""
        pairs = self._goals[rng.integers(len(self._goals), size=2 * count)]
        gaps = self.memory.nearest(pairs, 1).distances.min(axis=1, initial=np.inf).reshape(count, 2)
        return np.asarray(pairs[2 * np.arange(count) + gaps.argmax(axis=1)])
