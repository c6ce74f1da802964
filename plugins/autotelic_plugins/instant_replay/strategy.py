"""Instant-replay learning: babble, and train."""

from attrs import define, field

from autotelic import Strategy, World, parameter
from autotelic_plugins.instant_replay.replay_networks import ReplayNetworks


@define
class InstantReplay(Strategy):
    """Babble to fill the goal memory, and at set points train the networks on its replays."""

    babble: Strategy
    networks: ReplayNetworks
    train_at: list[int] = parameter(
        [2000, 10_000], "Numbers of its own steps after which the networks are trained afresh.", at_least=1
    )
    _steps: int = field(init=False, default=0)

    def episode(self, world: World) -> None:
        if not self._steps and world.inherited:
            self._steps = len(world.inherited)
            self.networks.train(world.rng)
        before = self._steps
        self._steps += world.run(self.babble).spent
        inherited = len(world.inherited or ())
        if any(before < inherited + point <= self._steps for point in self.train_at):
            self.networks.train(world.rng)
