"""What the networks are trained on."""

import numpy as np
from attrs import frozen

from autotelic import Array, Indices, Rng
from autotelic_plugins.instant_replay.networks.network import Floats

BATCH = 128


@frozen(eq=False)
class Examples:
    """The moments of the replays, one replay after another, and then those of all the babbling if hindsight is used."""

    moments: Floats
    replays: int
    steps: int
    hindsight: float

    @classmethod
    def gather(cls, replays: Array, babbled: Array, hindsight: float) -> "Examples":
        moments = np.vstack([*replays, babbled[~np.isnan(babbled[:, 0])] if hindsight else babbled[:0]])
        # Single precision is twice as fast, but too coarse for senses that vary little around a large value.
        coarse = (np.abs(moments).max(axis=0) > 1000 * np.ptp(moments, axis=0))[np.ptp(moments, axis=0) > 0].any()
        return cls(moments if coarse else moments.astype(np.float32), len(replays), replays.shape[1] - 1, hindsight)

    @property
    def babbled(self) -> Floats:
        return self.moments[self.replays * (self.steps + 1) :]

    def draw(self, rng: Rng) -> tuple[Indices, Indices]:
        """The rows of a batch of moments, and those of their goals."""
        late, first = round(BATCH * self.hindsight), len(self.moments) - len(self.babbled)
        starts = rng.integers(self.replays, size=BATCH - late) * (self.steps + 1)
        anywhere = first + rng.integers(max(len(self.babbled) - self.steps, 1), size=late)
        rows = np.append(starts + rng.integers(self.steps, size=len(starts)), anywhere)
        return rows, np.append(starts + self.steps, anywhere + rng.integers(1, self.steps + 1, size=late))
