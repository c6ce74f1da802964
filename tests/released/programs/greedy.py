# greedy.py
from attrs import define

from autotelic import GoalSpace, Memory, Strategy, World, parameter


@define
class Greedy(Strategy):
    """Close in on one goal, with ever smaller variations of the best known action."""

    goals: GoalSpace
    memory: Memory
    spread: float = parameter(0.1, "Size of the first variation, as a share of each action's range.", above=0)

    def episode(self, world: World) -> None:
        goal = self.goals.sample(1, world.rng)
        world.act(world.actions.sample(1, world.rng), goal)
        for spread in (self.spread, self.spread / 2, self.spread / 4):
            best = self.memory.suggest(goal).repeat(2, axis=0)
            world.act(world.actions.perturb(best, spread, world.rng), goal)
