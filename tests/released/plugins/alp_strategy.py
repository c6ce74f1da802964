"""A strategy that tells its goal space how each single attempt went, as ALP-GMM expects."""

import numpy as np
from attrs import define

from autotelic import GoalSpace, Memory, Strategy, World, parameter


@define
class AlpBabbling(Strategy):
    """Try a variation of the best known action for each goal, and report how near that very attempt came."""

    goals: GoalSpace
    memory: Memory
    spread: float = parameter(0.07, "Size of the variation, as a share of each action's range.", above=0)
    batch: int = parameter(10, "Goals per episode.", at_least=1)

    def episode(self, world: World) -> None:
        goals = self.goals.sample(self.batch, world.rng)
        if self.memory.nearest(goals, 1).indices.size:
            actions = world.actions.perturb(self.memory.suggest(goals), self.spread, world.rng)
        else:
            actions = world.actions.sample(self.batch, world.rng)
        outcomes = world.act(actions, goals).outcomes[:, self.memory.columns]
        from_rest = np.maximum(self.goals.distance(goals, world.rest[None, self.memory.columns]), 1e-12)
        self.goals.update(goals, -np.fmin(1, self.goals.distance(goals, outcomes) / from_rest))
