"""Finds what a body can reach. No learner ever sees these trials."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from autotelic import Anatomy, Array, Body, Box, Indices, InputError, Rng, Space, Trials, draw_seeds, tracked
from autotelic.engine import try_all
from autotelic_plugins.outliers import bulk, far_out
from autotelic_plugins.survey.tiles import side_for, tiles_of

Try = Callable[[Array, Indices], Array]
"""Gives the outcomes of actions, with these noise seeds."""

SURVEYING = "finding what the body can reach"
_ROUNDS = 25
_TILES = 400
_MOVED = 0.3
"""The share of variations that are tried in another context than their parent."""


class Found(NamedTuple):
    """Trials, with the noise seed of each."""

    actions: Array
    outcomes: Array
    seeds: Indices


def outcomes_of(body: Body) -> Try:
    return lambda actions, seeds: body.perform(actions, seeds).outcomes


def try_anew(attempt: Try, actions: Array, body: Anatomy, rng: Rng) -> Array:
    """The outcomes, with fresh noise."""
    return try_all(attempt, actions, draw_seeds(len(actions), rng), body)


def points_of(outcomes: Array, space: Space) -> Array:
    """Whole outcomes, where the space's distance is Euclidean."""
    return space.embed(space.of(Trials(outcomes, outcomes)))


def apart_by_context(points: Array, seeds: Indices) -> Array:
    """With one more axis, on which those of different seeds lie far from each other."""
    places = np.unique(seeds, return_inverse=True)[1] * 2.0 * (np.ptp(points, axis=0).max() or 1)
    return np.column_stack([points, places])


def search(
    attempt: Try, box: Box, body: Anatomy, space: Space, trials: int, rng: Rng, pool: Indices | None = None
) -> Found:
    """Random actions, and then variations of actions from the emptiest tiles. Returns those that had an outcome.

    A seed decides a trial's context. With a `pool` of seeds, it uses only those, and each has tiles of its own.
    An outcome far from all others may be a wrong reading, so its action is tried again, and the second counts.
    """
    each, side = max(trials // _ROUNDS, 1), 0.0
    rounds: list[Found] = []
    for number in tracked(range(_ROUNDS), SURVEYING):
        known = _joined(rounds) if rounds else None
        if number < 3 or not known:
            batch, kept = box.sample(each, rng), None
        else:
            reached = points_of(known.outcomes, space)
            reached = reached if pool is None else apart_by_context(reached, known.seeds)
            side = side_for(reached, _TILES) if number % 6 == 3 or not side else side
            labels = tiles_of(reached, side)
            weights = np.bincount(labels)[labels] ** -2.0
            parents = rng.choice(len(reached), each, p=weights / weights.sum())
            batch = box.perturb(known.actions[parents], rng.choice([0.02, 0.05, 0.1], (each, 1)), rng)
            kept = known.seeds[parents]
        seeds = draw_seeds(each, rng) if pool is None else rng.choice(pool, each)
        if pool is not None and kept is not None:
            seeds = np.where(rng.random(each) < _MOVED, seeds, kept)
        results = try_all(attempt, batch, seeds, body)
        if np.isnan(points_of(results, space)).all():
            continue
        usual = bulk(points_of(np.vstack([results, *(found.outcomes for found in rounds)]), space))
        if pool is None and (doubted := far_out(points_of(results, space), usual)).any():
            seeds[doubted] = draw_seeds(int(doubted.sum()), rng)
            results[doubted] = try_all(attempt, batch[doubted], seeds[doubted], body)
        if (hit := ~np.isnan(points_of(results, space)[:, 0])).any():
            rounds.append(Found(batch[hit], results[hit], seeds[hit]))
    if not rounds:
        raise InputError(
            f"None of {each * _ROUNDS:,} actions had an outcome, so there is nothing to reach. Check [body]."
        )
    return _joined(rounds)


def _joined(rounds: list[Found]) -> Found:
    return Found(*map(np.concatenate, zip(*rounds, strict=True)))
