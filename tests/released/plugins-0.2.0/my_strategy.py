from attrs import define

from autotelic import GoalSpace, Memory, Strategy, World, parameter


@define
class MyStrategy(Strategy):
    """Pick some goals, and try a variation of the best action known for each."""

    goals: GoalSpace
    memory: Memory
    spread: float = parameter(0.05, "Size of the variation, as a share of each action's range.", above=0)
    batch: int = parameter(10, "Goals per episode.", at_least=1)

    def episode(self, world: World) -> None:
        goals = self.goals.sample(self.batch, world.rng)
        if self.memory.nearest(goals, 1).indices.size:
            actions = world.actions.perturb(self.memory.suggest(goals), self.spread, world.rng)
        else:
            actions = world.actions.sample(self.batch, world.rng)
        world.act(actions, goals)
