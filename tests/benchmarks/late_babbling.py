"""A plugin for speed.py, which fills a memory quickly and then uses it."""

from attrs import define, field

from autotelic import parameter
from autotelic_plugins.strategies.goal_babbling import GoalBabbling


@define
class LateBabbling(GoalBabbling):
    """Act at random, and then babble."""

    after: int = parameter(0, "Random actions, in hundreds of which the memory is filled.", at_least=0)
    _spent: int = field(init=False, default=0)

    def episode(self, world):
        if self._spent < self.after:
            self._spent += len(world.act(world.actions.sample(100, world.rng)))
        else:
            super().episode(world)
