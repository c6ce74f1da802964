"""Refuses a warm start from another body, where a memory would take its trials as true."""

from pathlib import Path

import numpy as np

from autotelic.api.abilities import Delegated
from autotelic.api.arrays import Array, sealed
from autotelic.api.errors import InputError
from autotelic.api.interfaces import Body, Memory
from autotelic.api.randomness import draw_seeds, random_stream
from autotelic.api.records import Trials
from autotelic.api.spaces import Space
from autotelic.api.states import Stateful
from autotelic.engine.outcomes import try_from
from autotelic.scenarios.resolving import resolved
from autotelic.scenarios.wiring import Wiring
from autotelic.storage.reader import Run
from autotelic.storage.schema import STORE

_SAMPLE = 200
"""Inherited trials that are performed again. An obstacle in the way of one in fifty then shows in 98 % of cases."""
_SLIGHT = 0.01
"""A difference of this share of the outcomes' extent does not count, as when a file has rounded its numbers."""


def refuse_if_misleading(source: Path, trials: Trials, wiring: Wiring, real: bool) -> None:
    """`trials` are those of `source`. No learner sees the trials that are made here."""
    credulous = [table for table, memory in wiring.having(Memory).items() if not memory.adapts]
    if wiring.plan.schedule.trust_sources or not credulous:
        return
    if cause := _difference(source, trials, wiring, real):
        raise InputError(
            f'{source} is of another body: {cause}. [{credulous[0]}] is "{wiring.plan.parts[credulous[0]].use}", which '
            'would take its trials as true. Use a memory that adapts, like "regression", or set '
            "run.trust_sources = true."
        )


def _difference(source: Path, trials: Trials, wiring: Wiring, real: bool) -> str | None:
    """Tell how the source's body differs: by trying its trials if possible, or else by its stored values."""
    body: Body = wiring.components["body"]
    run = Run(source) if (source / STORE).exists() else None
    if real or isinstance(body, Delegated):
        return None if run and run.is_real else "it is not a run of this real robot"
    states = body.states_in(trials.contexts) if isinstance(body, Stateful) and trials.contexts is not None else None
    if not body.stepped and (states is not None or not body.context_names):
        return _strays(body, wiring.description.outcome_space(), trials, states)
    theirs = run.scenario()["body"] if run else {}
    ours = resolved(wiring)[0]["body"]
    unlike = [key for key in theirs if key in ours and not np.array_equal(theirs[key], ours[key])]
    return f"its {unlike[0]} is {theirs[unlike[0]]}, and not {ours[unlike[0]]}" if unlike else None


def _strays(body: Body, space: Space, trials: Trials, states: Array | None) -> str | None:
    """Try some actions twice. On the same body, each of an action's three outcomes is the odd one equally often."""
    rng = random_stream(0, "inherited")
    rows = rng.permutation(len(trials))[:_SAMPLE]
    actions = sealed(trials.actions[rows])
    starts = None if states is None else states[rows]

    def again() -> Array:
        return space.embed(try_from(body, space, starts, actions, draw_seeds(len(rows), rng)))

    told = space.embed(space.of(trials[rows]))
    first = again()
    points = np.vstack([told, first, space.embed(space.rest)])
    slight = _SLIGHT * np.ptp(np.nanquantile(points, [0.05, 0.95], axis=0), axis=0).max() + 1e-9
    if (_gaps(told, first) <= slight).all():
        return None
    second = again()
    odd = _count_odd(told, first, second, slight)
    by_chance = (_count_odd(first, second, told, slight) + _count_odd(second, told, first, slight)) / 2
    is_noisy = _gaps(first, second).any()
    if odd > by_chance + 4 * np.sqrt(1.5 * by_chance + is_noisy):
        return f"{odd} of {len(rows)} actions that were tried again ended elsewhere"
    return None


def _count_odd(points: Array, one: Array, other: Array, slight: float) -> int:
    """How many of `points` lie far from both of their twins, while those agree."""
    nearer = np.minimum(_gaps(points, one), _gaps(points, other))
    return int(np.count_nonzero(nearer > 2 * _gaps(one, other) + slight))


def _gaps(one: Array, other: Array) -> Array:
    """The distances between rows: 0 between two misses, and infinite between a miss and an outcome."""
    gaps = np.nan_to_num(np.linalg.norm(one - other, axis=1))
    return np.where(np.isnan(one[:, 0]) == np.isnan(other[:, 0]), gaps, np.inf)
