"""What keeps a run repeatable: each trial's own noise seed, and fixed arithmetic."""

from contextlib import AbstractContextManager

from threadpoolctl import threadpool_limits

from autotelic.api.randomness import draw_seeds, random_stream


def first_noise_seed(seed: int) -> int:
    """The noise seed of a run's trial 0. That of trial n is n more."""
    return int(draw_seeds(1, random_stream(seed, "noise"))[0])


def one_blas_thread() -> AbstractContextManager[object]:
    """The number of BLAS threads changes the last bits of a result, and with them the rest of a run."""
    limits: AbstractContextManager[object] = threadpool_limits(1, user_api="blas")
    return limits
