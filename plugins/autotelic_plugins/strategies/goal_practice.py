"""Practice for given goals alone."""

import numpy as np
from attrs import define, field

from autotelic import GoalSpace, Memory, Strategy, World, parameter
from autotelic_plugins.strategies.shared.competence import update_competence
from autotelic_plugins.strategies.shared.forecasts import forecast

_GROWTH, _LEAST = 1.5, 0.003
"""Of the variation after each try that brought nothing, and its size after the first of them."""


@define
class GoalPractice(Strategy):
    """Try the memory's best action for a goal, one at a time. Vary it ever more while that brings no progress."""

    goals: GoalSpace
    memory: Memory
    spread: float = parameter(0.2, "The largest variation, as a share of each action's range.", at_least=0, at_most=10)
    opening: int = parameter(20, "Number of random actions at the start, unless it is a warm start.", at_least=0)
    _spent: int = field(init=False, default=0)
    _records: dict[bytes, tuple[float, int]] = field(init=False, factory=dict)
    """For each goal: the least error so far, and the tries since."""

    def episode(self, world: World) -> None:
        context = world.contexts(1)
        goal = self.goals.sample(1, world.rng) if world.goal is None else world.goal
        least, idle = self._records.get(goal.tobytes(), (np.inf, 0))
        actions, shortfalls, _ = forecast(self.memory, goal, context)
        if (self._spent < self.opening and not world.inherited) or np.isinf(shortfalls[0]):
            actions, idle = world.actions.sample(1, world.rng), 0
        elif idle:
            largest = min(_LEAST * _GROWTH ** min(idle - 1, 50), self.spread)
            actions = world.actions.perturb(actions, largest * world.rng.random(), world.rng)
        space = world.space(self.memory)
        error = space.distance(goal, space.of(world.act(actions, goal)))[0]
        self._records[goal.tobytes()] = (error, 0) if error < 0.9 * least else (least, idle + 1)
        self._spent += 1
        update_competence(goal, self.goals, self.memory, world)
