"""SGIM-D: demonstrations at a fixed rate."""

from attrs import define, field

from autotelic import Strategy, World, parameter


@define
class SgimD(Strategy):
    """Learn alone, with one social episode at every `period` actions."""

    explore: Strategy
    copy: Strategy
    period: int = parameter(30, "Actions from one social episode to the next, on average.", at_least=1)
    cap: int | None = parameter(None, "After this many demonstrations, learn alone.", at_least=0)
    _shown: int = field(init=False, default=0)
    _until_social: int = field(init=False, default=0)

    def episode(self, world: World) -> None:
        social = self._until_social <= 0 and (self.cap is None or self._shown < self.cap)
        episode = world.run(self.copy if social else self.explore, world.goal)
        self._shown += len(episode.demonstrations)
        self._until_social += self.period * social - episode.spent
