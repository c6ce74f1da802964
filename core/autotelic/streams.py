"""What keeps a run repeatable: named random streams, and fixed arithmetic."""

from contextlib import AbstractContextManager

import numpy as np
from threadpoolctl import threadpool_limits

from autotelic.arrays import Indices, Rng


def stream(seed: int, *names: object) -> Rng:
    """The random stream with these names. No other stream of any seed overlaps it."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=tuple(repr(names).encode())))


def draw_seeds(count: int, rng: Rng) -> Indices:
    """One noise seed for each of `count` trials, as `Body.perform` takes them."""
    return rng.integers(2**62, size=count)


def first_noise_seed(seed: int) -> int:
    """The noise seed of a run's trial 0. That of trial n is n more."""
    return int(draw_seeds(1, stream(seed, "noise"))[0])


def one_blas_thread() -> AbstractContextManager[object]:
    """The number of BLAS threads changes the last bits of a result, and with them the rest of a run."""
    limits: AbstractContextManager[object] = threadpool_limits(1, user_api="blas")
    return limits
