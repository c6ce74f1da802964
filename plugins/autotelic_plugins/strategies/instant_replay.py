"""Motor babbling, and instant-replay learning on top of it."""

import numpy as np
from attrs import define, field

from autotelic import Array, Box, Rng, Strategy, World, parameter
from autotelic_plugins.memories.replay_networks import ReplayNetworks

REDRAW = 1 / 6


def babble(held: Array, box: Box, odds: float, rng: Rng) -> Array:
    """The next motors: each row of `held` is kept, or with these odds drawn anew."""
    return np.where(rng.random((len(held), 1)) < odds, box.sample(len(held), rng), held)


def babbling(first: Array, steps: int, box: Box, odds: float, rng: Rng) -> Array:
    """A sequence of such motors, after `first`."""
    drawn = np.vstack([first, box.sample(steps, rng)])
    return np.asarray(drawn[np.maximum.accumulate(np.arange(1, steps + 1) * (rng.random(steps) < odds))])


@define
class MotorBabbling(Strategy):
    """Keep the motors as they are, and now and then draw new ones. Redrawing at every step would go nowhere."""

    redraw: float = parameter(REDRAW, "Odds of new motors at each step.", above=0, at_most=1)
    batch: int = parameter(100, "Steps per episode.", at_least=1, at_most=10_000)
    _held: Array | None = field(init=False, default=None)

    def episode(self, world: World) -> None:
        first = world.actions.sample(1, world.rng) if self._held is None else self._held
        motors = babbling(first, self.batch, world.actions, self.redraw, world.rng)
        self._held = motors[-1:]
        world.act(motors)


@define
class InstantReplay(Strategy):
    """Babble to fill the goal memory, and at set points train the networks on its replays."""

    babble: Strategy
    networks: ReplayNetworks
    train_at: list[int] = parameter(
        [2000, 10_000], "Train at the end of the episodes that reach these steps.", at_least=1
    )
    _steps: int = field(init=False, default=0)

    def episode(self, world: World) -> None:
        before = self._steps
        self._steps += world.run(self.babble).spent
        if any(before < point <= self._steps for point in self.train_at):
            self.networks.train(world.rng)
