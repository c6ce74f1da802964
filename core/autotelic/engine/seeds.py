"""Each trial's own noise seed."""

from autotelic.api.randomness import draw_seeds, random_stream


def first_noise_seed(seed: int) -> int:
    """The noise seed of a run's trial 0. That of trial n is n more."""
    return int(draw_seeds(1, random_stream(seed, "noise"))[0])
