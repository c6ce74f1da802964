"""The explorers of the suite. Each spends a budget on a body, and gives its trials.

All but ours are told the box around the goals.
"""

from functools import partial

import numpy as np

from autotelic import Trials, draw_seeds, testing
from autotelic.scenarios import Description
from autotelic_plugins.goal_spaces import BoxGoals, Regions
from autotelic_plugins.memories import Nearest, Regression
from autotelic_plugins.strategies import EdgeBabbling, GoalBabbling, SaggRiac

REPEATS = 6
"""A peer spends this many actions on repeating earlier ones, from which `regression` can tell if there is noise."""


def practise(body, strategy, budget, seed):
    world, parts = testing.world(body, strategy, seed=seed), []
    while sum(map(len, parts)) < budget:
        parts += world.run(strategy).trials
    return Trials.join(parts)[:budget]


def ours(body, box, budget, seed, **values):
    known = Description.of(body)
    return practise(body, EdgeBabbling(Regression(known), body=known, **values), budget, seed)


def goal_babbling(body, box, budget, seed, **values):
    return practise(body, GoalBabbling(_goals(box), Nearest(body), **values), budget, seed)


def sagg_riac(body, box, budget, seed, **values):
    return practise(body, SaggRiac(Regions(_goals(box)), Nearest(body), **values), budget, seed)


def map_elites(body, box, budget, seed, cells, sigma, line):
    """With Iso+LineDD variation. All outcomes are equally good, so the first in each cell stays."""
    from ribs.emitters import IsoLineEmitter

    archive, first = _archive(body, box, cells, seed), body.actions.sample(100, np.random.default_rng(seed))
    emitter = IsoLineEmitter(
        archive, iso_sigma=sigma, line_sigma=line, initial_solutions=first, batch_size=20, seed=seed
    )
    return _ribs(body, archive, [emitter], budget, seed)


def cma_mae(body, box, budget, seed, cells, sigma, rate, emitters):
    """With a constant objective, the rising thresholds drive it to the cells that it has visited least."""
    from ribs.emitters import EvolutionStrategyEmitter

    archive = _archive(body, box, cells, seed, learning_rate=rate, threshold_min=0.0)
    starts = body.actions.sample(emitters, np.random.default_rng(seed)) / 2
    options = {"sigma0": sigma, "ranker": "imp", "selection_rule": "mu", "restart_rule": "basic", "batch_size": 16}
    own = [EvolutionStrategyEmitter(archive, x0=x0, seed=100 * seed + n, **options) for n, x0 in enumerate(starts)]
    return _ribs(body, archive, own, budget, seed)


def with_repeats(body, trials, seed):
    """The last few actions make way for repeats of some that were spread over the run."""
    kept, rng = trials[:-REPEATS], np.random.default_rng([seed, 1])
    landed = kept[~kept.missed]
    farthest = np.linalg.norm(landed.outcomes - body.rest, axis=1).argsort()[len(landed) // 2 :]
    again = body.perform(landed.actions[rng.choice(farthest, REPEATS)], draw_seeds(REPEATS, rng))
    return Trials.join([kept, again])


def _goals(box):
    return BoxGoals(low=box.low.tolist(), high=box.high.tolist())


def _archive(body, box, cells, seed, **options):
    """About `cells` cubic cells, over the box and a tenth beyond it."""
    from ribs.archives import GridArchive

    wide = box.span > box.span.max() / 50
    side = (np.prod(box.span[wide]) / cells) ** (1 / wide.sum())
    dims, ranges = (
        np.maximum(1.2 * box.span / side, 1).round(),
        np.c_[box.low - box.span / 10, box.high + box.span / 10],
    )
    return GridArchive(solution_dim=body.actions.dimensions, dims=dims.astype(int), ranges=ranges, seed=seed, **options)


def _ribs(body, archive, emitters, budget, seed):
    from ribs.schedulers import Scheduler

    scheduler, rng, parts = Scheduler(archive, emitters, result_archive=None), np.random.default_rng(seed), []
    while sum(map(len, parts)) < budget:
        actions = body.actions.clip(scheduler.ask())
        parts.append(trials := body.perform(actions, draw_seeds(len(actions), rng)))
        scheduler.tell(1.0 * ~trials.missed, np.where(np.isnan(trials.outcomes), body.rest, trials.outcomes))
    return Trials.join(parts)[:budget]


def _tried(name, explorer, keys, *rows):
    return {f"{name} {row}": partial(explorer, **dict(zip(keys.split(), row, strict=True))) for row in rows}


TRIED = [
    _tried("goal babbling", goal_babbling, "spread", (0.22,), (0.14,), (0.03,)),
    _tried(
        "SAGG-RIAC", sagg_riac, "spread length exploration", (0.2, 2, 0.3), (0.12, 3, 0.5), (0.07, 4, 1), (0.03, 5, 1)
    ),
    _tried(
        "MAP-Elites",
        map_elites,
        "cells sigma line",
        (400, 0.45, 0.4),
        (400, 0.25, 0.4),
        (1200, 0.25, 0.4),
        (100, 0.2, 0.2),
        (400, 0.1, 0.2),
    ),
    _tried(
        "CMA-MAE",
        cma_mae,
        "cells sigma rate emitters",
        (400, 0.9, 0.1, 3),
        (400, 0.5, 0.1, 2),
        (400, 0.3, 0.3, 4),
        (100, 0.5, 0.02, 1),
    ),
]
"""Each peer's settings, with first the one that did best on the tuning goals of the eight bodies."""
_TITLES = "tuned goal babbling", "SAGG-RIAC", "MAP-Elites", "CMA-MAE"
CHOSEN = {"ours": ours, "goal babbling": goal_babbling}
CHOSEN |= {title: next(iter(tried.values())) for title, tried in zip(_TITLES, TRIED, strict=True)}
ALL = CHOSEN | {name: explorer for tried in TRIED for name, explorer in tried.items()}
