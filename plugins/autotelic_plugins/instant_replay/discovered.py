"""Goals for a learner that is told no bounds."""

import numpy as np
from attrs import define

from autotelic import Anatomy, Array, Box, GoalSpace, Rng, parameter
from autotelic_plugins.goal_spaces.box import Bounded
from autotelic_plugins.instant_replay.goal_memory import GoalMemory
from autotelic_plugins.outliers import bulk, far_out


@define
class Discovered(GoalSpace, Bounded):
    """Draw goals at and around those that a goal memory has discovered. Until there are some, the resting point."""

    body: Anatomy
    memory: GoalMemory
    spread: float = parameter(
        0.05,
        "Standard deviation of a goal around a discovered one, as a share of their extent.",
        at_least=0,
        at_most=10,
    )

    @property
    def dimensions(self) -> int:
        return len(self._centres()[0])

    @property
    def box(self) -> Box:
        """Around the discovered goals, but for a few that lie far from all others, as wrong readings do."""
        centres = self._centres()
        if (usual := bulk(centres)).span.any():
            centres = centres[~far_out(centres, usual, 2)]
        margin = self.spread * np.ptp(centres, axis=0)
        return Box(centres.min(axis=0) - margin, centres.max(axis=0) + margin)

    def sample(self, count: int, rng: Rng) -> Array:
        box, centres = self.box, rng.choice(self._centres(), count)
        return np.where(box.contains(centres)[:, None], box.perturb(centres, self.spread, rng), centres)

    def _centres(self) -> Array:
        found = self.memory.discovered()
        return found if len(found) else self.body.rest[None, self.memory.columns]
