"""Synthetic demonstrations for the three teachers of the SGIM experiments."""

from collections.abc import Callable

import numpy as np

from autotelic import Anatomy, Array, Body, Box, Demonstration, Indices, Puppet, Rng, Trajectory, random_stream
from autotelic_plugins.survey.search import Try, outcomes_of, search, try_anew
from autotelic_plugins.survey.tiles import draw_per_tile, side_for, tiles_of

DEMONSTRATIONS = 127
CANDIDATES = 12
REPEATS = 8

Movement = Callable[[Array], Trajectory]


def learners_teachers(
    body: Body, movement: Movement, trials: int, seed: int
) -> tuple[list[Demonstration], list[Demonstration]]:
    """Teacher 1 has any one cast per tile from an exploring learner's memory, and teacher 2 the most repeatable."""
    rng = random_stream(seed, "teachers 1 and 2")
    attempt = outcomes_of(body)
    actions, outcomes, _ = search(attempt, body.actions, body, body.outcome_space(), trials, rng)
    side = side_for(outcomes, DEMONSTRATIONS, 3)
    tiles = draw_per_tile(tiles_of(outcomes, side), 1, rng, 3)
    anything = [Demonstration(movement(actions[index]), outcomes[index]) for index, *_ in tiles]
    return anything, _most_repeatable(attempt, body, actions, outcomes, movement, rng)


def smooth_teacher(body: Puppet, trials: int, seed: int) -> list[Demonstration]:
    """Teacher 3 moves each joint one way only, and always with the same minimum-jerk profile."""
    rng = random_stream(seed, "teacher 3")
    ends = [body.trajectory(corner) for corner in (body.actions.low, body.actions.high)]
    box = Box(*(np.r_[end.positions[0], end.positions[-1], end.times[-1]] for end in ends))
    phases = np.linspace(0, 1, 31)
    profile = 10 * phases**3 - 15 * phases**4 + 6 * phases**5

    def movement(choice: Array) -> Trajectory:
        first, last = np.split(choice[:-1], 2)
        return Trajectory(phases * choice[-1], first + profile[:, None] * (last - first))

    def attempt(choices: Array, seeds: Indices) -> Array:
        return body.follow([movement(choice) for choice in choices], seeds)

    choices, outcomes, _ = search(attempt, box, body, body.outcome_space(), trials, rng)
    return _most_repeatable(attempt, body, choices, outcomes, movement, rng)


def _most_repeatable(
    attempt: Try, body: Anatomy, actions: Array, outcomes: Array, movement: Movement, rng: Rng
) -> list[Demonstration]:
    """Repeat a few actions of each tile. Keep the one per tile with the least spread, with its mean outcome."""
    tiles = draw_per_tile(tiles_of(outcomes, side_for(outcomes, DEMONSTRATIONS, 3)), CANDIDATES, rng)
    candidates = actions[np.concatenate(tiles)]
    repeats = try_anew(attempt, np.repeat(candidates, REPEATS, axis=0), body, rng).reshape(len(candidates), REPEATS, -1)
    sure = ~np.isnan(repeats).any(axis=(1, 2))
    if not sure.any():
        return []
    candidates, means, spreads = candidates[sure], repeats[sure].mean(axis=1), repeats[sure].var(axis=1).sum(axis=1)
    order = np.argsort(spreads, kind="stable")
    _, firsts = np.unique(tiles_of(means, side_for(means, DEMONSTRATIONS))[order], return_index=True)
    best = order[np.sort(firsts)[:DEMONSTRATIONS]]
    return [Demonstration(movement(candidates[index]), means[index]) for index in best]
