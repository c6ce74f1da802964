"""Test goals, tiled over what a body can reach."""

import numpy as np
from attrs import frozen

from autotelic import Array, Body, Indices, Space, Trials, draw_seeds, random_stream
from autotelic.api.units import QUATERNION
from autotelic_plugins.survey.search import apart_by_context, outcomes_of, points_of, search, try_anew
from autotelic_plugins.survey.tiles import draw_per_tile, side_for, tiles_of

GOALS = 350
CONTEXTS = 50
VISITS = 3
"""A tile counts as reachable after this many outcomes, so that one freak does not make a goal."""
_SETTLING = 1e-5
"""In m or rad. A simulated thing that nothing has touched still creeps by about this much."""
_NOISE = 1.25
"""Goals that are pure noise lie about as far from their middle as two tries do from each other."""


@frozen(eq=False)
class Survey:
    """The trials of a search, and those of them whose outcomes are the goals."""

    trials: Trials
    seeds: Indices
    chosen: Indices
    side: float
    """Of the tiles."""
    scatter: float = 0.0
    """The mean distance between two tries of a goal's action."""

    def goals(self, space: Space) -> Array:
        return space.of(self.trials[self.chosen])

    def flaw(self, space: Space) -> str | None:
        """Why these goals could not tell a good learner from a bad one, if they could not."""
        goals = space.embed(self.goals(space))
        if (
            len(np.unique(self.seeds)) <= CONTEXTS < len(self.seeds)
        ):  # Only what an action adds to its context is the learner's doing.
            contexts = np.unique(self.seeds[self.chosen], return_inverse=True)[1]
            goals = goals - np.array([goals[contexts == number].mean(axis=0) for number in contexts])
        spread = np.linalg.norm(goals - np.median(goals, axis=0), axis=1).mean()
        settling = _SETTLING if {*space.units} <= {"m", "rad", QUATERNION} else 0
        if spread <= settling + 1e-9 * np.abs(goals).max():
            return f"in {len(self.trials):,} trials, the search found only one outcome that it could reach again"
        if spread <= _NOISE * self.scatter:
            return f"in {len(self.trials):,} trials, the outcomes differed no more than those of one repeated action"
        return None


def tile_goals(body: Body, space: Space, trials: int, seed: int = 0) -> Survey:
    """One reached outcome from each of about 350 tiles. A body with contexts has some in each of 50."""
    rng = random_stream(seed, "test goals")
    pool = draw_seeds(min(CONTEXTS, trials // 50), rng) if body.context_names else None
    found = search(outcomes_of(body), body.actions, body, space, trials, rng, pool)
    outcomes = points_of(found.outcomes, space)
    outcomes = outcomes if pool is None else apart_by_context(outcomes, found.seeds)
    visits = min(VISITS, len(outcomes))
    side = side_for(outcomes, GOALS, visits)
    tiles = draw_per_tile(tiles_of(outcomes, side), 1, rng, visits) or draw_per_tile(tiles_of(outcomes, side), 1, rng)
    chosen = np.concatenate(tiles)
    if pool is not None:
        return Survey(Trials(found.actions, found.outcomes), found.seeds, chosen, side)
    # A wrong reading is no goal: its action, tried again, strays ten times as far as nearly all others do.
    again = points_of(try_anew(outcomes_of(body), found.actions[chosen], body, rng), space)
    gaps = np.nan_to_num(np.linalg.norm(again - outcomes[chosen], axis=1))
    kept = gaps <= side + 10 * np.quantile(gaps, 0.9)
    return Survey(Trials(found.actions, found.outcomes), found.seeds, chosen[kept], side, float(gaps[kept].mean()))
