"""Test goals, tiled over what a body can reach."""

import hashlib
import logging
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from autotelic import Array, Body, InputError, draw_seeds, stream
from autotelic_plugins.files.goals import GoalFile, write_goals
from autotelic_plugins.files.made_for import made_for
from autotelic_plugins.survey.search import search
from autotelic_plugins.survey.tiles import draw_per_tile, side_for, tiles_of

GOALS = 350
VISITS = 3
"""A tile counts as reachable after this many outcomes, so that one freak does not make a goal."""


def tile_goals(body: Body, columns: slice, trials: int, seed: int = 0) -> tuple[Array, float]:
    """One reached outcome from each of about 350 tiles, and the tiles' side."""
    rng = stream(seed, "test goals")
    _, outcomes = search(
        lambda actions, seeds: body.perform(actions, seeds).outcomes[:, columns], body.actions, trials, rng
    )
    visits = min(VISITS, len(outcomes))
    side = side_for(outcomes, GOALS, visits)
    chosen = draw_per_tile(tiles_of(outcomes, side), 1, rng, visits) or draw_per_tile(tiles_of(outcomes, side), 1, rng)
    return outcomes[[members[0] for members in chosen]], side


def cached_goals(body: Body, columns: slice, trials: int) -> GoalFile:
    """`tile_goals` from the user's cache. Its key holds a few outcomes, so it notices a change in the body's code."""
    rng = stream(0, "probe")
    probe = body.perform(body.actions.sample(16, rng), draw_seeds(16, rng)).outcomes
    key = hashlib.sha256(f"{made_for(body)} {columns} {trials} {probe.tolist()}".encode()).hexdigest()[:24]
    cached = user_cache_path("autotelic") / f"goals-{key}.csv"
    with suppress(InputError):
        return GoalFile.read(cached)
    logging.getLogger("autotelic").info(
        f"Making test goals for this body, from {trials:,} trials that no learner sees."
    )
    goals, side = tile_goals(body, columns, trials)
    with tempfile.TemporaryDirectory() as folder:
        fresh = Path(folder, "goals.csv")
        write_goals(fresh, goals, side, made_for(body))
        with suppress(OSError):  # Without a cache, the next run makes the same goals again.
            cached.parent.mkdir(parents=True, exist_ok=True)
            draft = cached.with_suffix(f".{fresh.parent.name}")
            draft.write_bytes(fresh.read_bytes())
            draft.replace(cached)
        return GoalFile.read(fresh)
