"""Test goals, tiled over what a body can reach."""

import numpy as np
from attrs import frozen

from autotelic import Array, Body, Indices, Trials, stream
from autotelic_plugins.survey.search import Found, outcomes_of, search, try_all
from autotelic_plugins.survey.tiles import draw_per_tile, side_for, tiles_of

GOALS = 350
VISITS = 3
"""A tile counts as reachable after this many outcomes, so that one freak does not make a goal."""


@frozen(eq=False)
class Survey:
    """The trials of a search, and those of them whose outcomes are the goals."""

    trials: Trials
    seeds: Indices
    chosen: Indices
    side: float
    """Of the tiles."""

    def goals(self, columns: slice) -> Array:
        return self.trials.outcomes[self.chosen, columns]


def tile_goals(body: Body, columns: slice, trials: int, seed: int = 0) -> Survey:
    """One reached outcome from each of about 350 tiles."""
    rng = stream(seed, "test goals")
    found = search(outcomes_of(body), body.actions, trials, rng, columns)
    outcomes = found.outcomes[:, columns]
    visits = min(VISITS, len(outcomes))
    side = side_for(outcomes, GOALS, visits)
    tiles = draw_per_tile(tiles_of(outcomes, side), 1, rng, visits) or draw_per_tile(tiles_of(outcomes, side), 1, rng)
    chosen = np.concatenate(tiles)
    again = try_all(outcomes_of(body), found.actions[chosen], rng)
    return Survey(Trials(found.actions, found.outcomes), found.seeds, _real(found, chosen, again, columns, side), side)


def _real(found: Found, chosen: Indices, again: Array, columns: slice, side: float) -> Indices:
    """Leaves out wrong readings: goals whose action, tried `again`, strays ten times as far as nearly all others do."""
    gaps = np.nan_to_num(np.linalg.norm((again - found.outcomes[chosen])[:, columns], axis=1))
    return chosen[np.flatnonzero(gaps <= side + 10 * np.quantile(gaps, 0.9))]
