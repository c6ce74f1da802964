"""The random streams of a run, and each trial's own noise seed."""

from attrs import frozen

from autotelic.api.arrays import Rng
from autotelic.api.randomness import draw_seeds, random_stream


@frozen
class Streams:
    """A run's seed, with the hash of the trials that it inherited, if it did."""

    seed: int
    inheritance: str | None = None

    def for_learning(self, *names: object) -> Rng:
        """The stream of a strategy or a teacher. A warm start has its own, or it would repeat its source's actions."""
        return random_stream(self.seed, *names, *filter(None, [self.inheritance]))


def first_noise_seed(seed: int) -> int:
    """The noise seed of a run's trial 0. That of trial n is n more."""
    return int(draw_seeds(1, random_stream(seed, "noise"))[0])
