"""Named random streams, from which all of a run's randomness comes."""

import numpy as np

from autotelic.api.arrays import Indices, Rng


def random_stream(seed: int, *names: object) -> Rng:
    """The generator with these names. No other stream of any seed overlaps it.

    >>> random_stream(0, "goals").random() == random_stream(0, "goals").random()
    True
    """
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=tuple(repr(names).encode())))


def draw_seeds(count: int, rng: Rng) -> Indices:
    """One noise seed for each of `count` trials, (count,), as `Body.perform` takes them."""
    return rng.integers(2**62, size=count)
