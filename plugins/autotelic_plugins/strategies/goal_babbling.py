"""The simplest learner that has goals."""

from attrs import define, field

from autotelic import GoalSpace, Memory, Strategy, World, parameter
from autotelic_plugins.strategies.shared.competence import update_competence


@define
class GoalBabbling(Strategy):
    """Pick a goal, and try a variation of the best action known for it."""

    goals: GoalSpace
    memory: Memory
    spread: float = parameter(0.07, "Size of the variation, as a share of each action's range.", above=0, at_most=10)
    random_share: float = parameter(0.05, "Share of actions that are wholly random.", at_least=0, at_most=1)
    batch: int = parameter(10, "Goals per episode, with one action each.", at_least=1, at_most=10_000)
    _knows: bool = field(init=False, default=False)

    def episode(self, world: World) -> None:
        count = len(contexts := world.contexts(self.batch))
        goals = self.goals.sample(count, world.rng) if world.goal is None else world.goal.repeat(count, axis=0)
        actions = world.actions.perturb(self.memory.suggest_in(goals, contexts), self.spread, world.rng)
        self._knows = self._knows or bool(self.memory.nearest(goals[:1], 1).indices.size)
        random = (not self._knows) | (world.rng.random(count) < self.random_share)
        actions[random] = world.actions.sample(random.sum(), world.rng)
        world.act(actions, goals)
        update_competence(goals, self.goals, self.memory, world)
