"""Where `revisit` starts its drives, and when two readings count as alike, on a body that does not say."""

from functools import cached_property

import numpy as np
from attrs import frozen

from autotelic import Array, Film, InputError, Rng, Stateful, Trials, draw_seeds, random_stream
from autotelic_plugins.bodies.rover import Roaming
from autotelic_plugins.instant_replay.babbling import REDRAW, babbling

_STEPS = 2000
_NEAR, _FAR = 1, 3
"""Steps of one random action by which a start is displaced."""


@frozen(slots=False)
class Arena(Roaming):
    """All is taken from babbling of the test's own."""

    body: Stateful

    def unlikeness(self, senses: Array, others: Array) -> Array:
        """The mean absolute difference, with each sense as a share of its range."""
        spans = np.ptp(self._babbled.outcomes, axis=0)
        return np.asarray((np.abs(senses - others)[..., spans > 0] / spans[spans > 0]).mean(axis=-1))

    def displaced(self, states: Array, far: bool, rng: Rng) -> tuple[Array, Array]:
        motors = self.body.actions.sample(len(states), rng)
        for _ in range(_FAR if far else _NEAR):
            trials = self.body.step(states, motors, draw_seeds(len(states), rng))
            states = np.asarray(trials.states)
        return states, np.where(np.isnan(trials.outcomes), self.body.rest, trials.outcomes)

    def scattered(self, count: int, rng: Rng) -> tuple[Array, Array]:
        trials = self._babbled[rng.integers(len(self._babbled), size=count)]
        return np.asarray(trials.states), trials.outcomes

    def film_states(self, states: Array, target: Array | None, caption: str) -> Film:
        raise InputError("This body cannot be drawn. `autotelic reach` tells how near a drive came.")

    @cached_property
    def _babbled(self) -> Trials:
        rng, box = random_stream(0, "arena"), self.body.actions
        motors, seeds = babbling(box.sample(1, rng), _STEPS, box, REDRAW, rng), draw_seeds(_STEPS, rng)
        trials = self.body.drive(self.body.starts(seeds[:1]).states[0], motors, seeds)
        if trials.missed.all():
            raise InputError(f"None of {_STEPS:,} steps had an outcome, so there is nothing to revisit. Check [body].")
        return trials[~trials.missed]
