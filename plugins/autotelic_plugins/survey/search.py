"""Finds what a body can reach. No learner ever sees these trials."""

from collections.abc import Callable

import numpy as np

from autotelic import Array, Box, Indices, InputError, Rng, draw_seeds
from autotelic_plugins.survey.tiles import side_for, tiles_of

Try = Callable[[Array, Indices], Array]
"""Gives the outcomes of actions, with these noise seeds."""

_ROUNDS, _BATCH, _TILES = 25, 200, 400


def try_all(attempt: Try, actions: Array, rng: Rng) -> Array:
    """The outcomes, found in batches small enough to interrupt."""
    batches = np.array_split(actions, -(-len(actions) // _BATCH))
    outcomes = np.vstack([attempt(batch, draw_seeds(len(batch), rng)) for batch in batches])
    return np.where(np.isfinite(outcomes).all(axis=1, keepdims=True), outcomes, np.nan)


def search(attempt: Try, box: Box, trials: int, rng: Rng) -> tuple[Array, Array]:
    """Random actions, and then variations of actions from the emptiest tiles. Returns those that had an outcome."""
    each = max(trials // _ROUNDS, 1)
    actions, side = np.empty((0, box.dimensions)), 0.0
    outcomes: list[Array] = []
    for number in range(_ROUNDS):
        if number < 3 or not len(actions):
            batch = box.sample(each, rng)
        else:
            reached = np.vstack(outcomes)
            side = side_for(reached, _TILES) if number % 6 == 3 or not side else side
            labels = tiles_of(reached, side)
            weights = np.bincount(labels)[labels] ** -2.0
            parents = actions[rng.choice(len(actions), each, p=weights / weights.sum())]
            batch = box.perturb(parents, rng.choice([0.02, 0.05, 0.1], (each, 1)), rng)
        results = try_all(attempt, batch, rng)
        hit = ~np.isnan(results[:, 0])
        actions = np.vstack([actions, batch[hit]])
        outcomes.append(results[hit])
    if not len(actions):
        raise InputError(
            f"None of {each * _ROUNDS:,} actions had an outcome, so there is nothing to reach. Check [body]."
        )
    return actions, np.vstack(outcomes)
