"""The baseline that ignores outcomes."""

from attrs import define

from autotelic import Strategy, World, parameter


@define
class RandomActions(Strategy):
    """Try uniformly random actions."""

    batch: int = parameter(20, "Actions per episode.", at_least=1, at_most=10_000)

    def episode(self, world: World) -> None:
        world.act(world.actions.sample(self.batch, world.rng))
