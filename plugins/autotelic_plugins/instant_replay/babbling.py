"""Motor babbling, as the poster has it."""

import numpy as np
from attrs import define, field

from autotelic import Array, Box, Rng, Strategy, World, parameter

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
