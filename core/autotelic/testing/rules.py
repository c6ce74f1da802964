"""The rules of the contract, and the checks of meaning that need no run."""

import time
from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from attrs import evolve

from autotelic.api.arrays import Array
from autotelic.api.errors import ContractError
from autotelic.api.interfaces import Body, Memory, space_of
from autotelic.api.randomness import draw_seeds, random_stream
from autotelic.api.records import Trials
from autotelic.engine.evidence import Evidence
from autotelic.engine.feeding import feed
from autotelic.engine.outcomes import held, perform

_MEMORY_TRIALS, _SECONDS = 2500, 0.5
"""A memory is tried on this many trials, or on as many as the body gives in that time."""
_FAR_AHEAD, _LONG_LIST = 10**9, 100_000
"""How many times over a body's counts are wound on, and how long its growing lists are made."""
RULES = {
    "shape": "Return arrays of the shapes that the interface documents, with one row per action or goal.",
    "bounds": "Clip actions to the body's bounds, with Box.clip.",
    "finite": "Return finite numbers. Look for misses, which are NaN outcomes, and for divisions by zero.",
    "seed": "Take all randomness from world.rng, from the rng that is passed in or, in a body, from each trial's seed.",
    "global": "Leave `random` and `numpy.random` alone, and draw from the generator that you are given.",
    "idle": "Call world.act, or run another strategy, in every episode.",
    "changed": "Copy an array that you were given before you change it.",
    "aliased": "Return a new array, such as a .copy(), and not one that you keep.",
    "sealed": "Change nothing while answering, since tests ask too.",
    "resume": "Let no answer of a body or teacher depend on earlier calls or on its batch: resuming changes both.",
    "counting": "Let an outcome depend on its action and seed alone. Tests and resumes call a body too.",
    "nearest": "Give the k trials whose outcomes lie nearest, nearest first, numbered as they came, misses included.",
    "batches": "Let what a memory knows depend on its trials alone: refit at fixed counts, on just that many trials.",
    "learns": "Check that actions, outcomes and goals are not mixed up or thrown away.",
}


def require(kept: object, name: str, rule: str, fault: str) -> None:
    if not kept:
        raise ContractError(f'"{name}" breaks the rule "{rule}": {fault}. {RULES[rule]}')


def check_body(name: str, body: Body, budget: int) -> None:
    """That its outcomes depend on actions and seeds alone, also after as many trials as a run of `budget` makes."""
    box, rng, tried = body.actions, random_stream(0, "check"), held(body)
    require(np.isfinite([*box.low, *box.high, *body.rest]).all(), name, "finite", "its bounds or resting point are not")
    seeds = draw_seeds(24, rng)
    evidence = Evidence(body, perform(tried, box.sample(24, rng), seeds, len(body.rest)), seeds)
    require(evidence.repeats(), name, "seed", "an outcome depends on the other trials of its batch, or on earlier ones")
    before, started, done = _tallies(body), time.monotonic(), 0
    while done < 2 * budget and time.monotonic() - started < _SECONDS:  # Twice, since tests call it too.
        done += len(tried.perform(box.sample(100, rng), draw_seeds(100, rng)))
    require(evidence.repeats(), name, "counting", f"it gives other outcomes after {done:,} trials")
    # A count may take effect later than any test could wait, so whatever keeps moving one way is wound far on.
    middle = _tallies(body)
    evidence.repeats()
    for key, tally in _tallies(body).items():
        if key in before and key in middle and (middle[key] - before[key]) * (step := tally - middle[key]) > 0:
            value = getattr(body, key)
            listed = isinstance(value, list | deque)
            ahead = value * (_LONG_LIST // len(value) + 2) if listed else tally + step * _FAR_AHEAD
            object.__setattr__(body, key, ahead)
            require(evidence.repeats(), name, "counting", f"its outcomes depend on {key}, which counts its calls")
            object.__setattr__(body, key, value)


def check_memory(name: str, body: Body, whole: Sequence[Memory], piecemeal: Sequence[Memory]) -> None:
    """Gives two copies the same trials, some of them misses: one all at once, and the other a few at a time.

    Each copy is the last of its list. The others are the memories that it builds on.
    """
    rng, started = random_stream(0, "check"), time.monotonic()
    parts: list[Trials] = []
    while len(parts) < 3 or (len(parts) < _MEMORY_TRIALS // 100 and time.monotonic() - started < _SECONDS):
        parts.append(perform(held(body), body.actions.sample(100, rng), draw_seeds(100, rng), len(body.rest)))
    trials = Trials.join(parts)
    trials = evolve(trials, outcomes=np.where(rng.random((len(trials), 1)) < 0.05, np.nan, trials.outcomes))
    feed(trials, whole)
    for start, stop in pairwise(np.unique([0, *rng.integers(len(trials), size=len(trials) // 7), len(trials)])):
        feed(trials[start:stop], piecemeal)
    outcomes = space_of(body, whole[-1]).of(trials)
    if not len(reached := outcomes[~np.isnan(outcomes[:, 0])]):
        return
    goals = rng.choice(reached, (2, 100)).mean(axis=0)
    for memory in (whole[-1], piecemeal[-1]):
        for k in (1, min(5, len(reached))):
            _check_nearest(name, body, memory, trials, goals, k)
    apart = (np.abs(whole[-1].suggest(goals) - piecemeal[-1].suggest(goals)) > 1e-6 * body.actions.span).any(axis=1)
    fault = f"{apart.sum()} of {len(goals)} answers differ when the same trials come in other batches"
    require(not apart.any(), name, "batches", fault)


def _check_nearest(name: str, body: Body, memory: Memory, trials: Trials, goals: Array, k: int) -> None:
    space, near = space_of(body, memory), memory.nearest(goals, k)
    outcomes = space.of(trials)
    landed = np.flatnonzero(~np.isnan(outcomes[:, 0]))
    require(near.indices.shape[1] == k, name, "nearest", f"nearest gives {near.indices.shape[1]} trials for k = {k}")
    numbered = (
        np.isin(near.indices, landed).all()
        and np.allclose(near.actions, trials.actions[near.indices], 1e-6, 1e-6 * body.actions.span.max())
        and np.allclose(near.outcomes, outcomes[near.indices], 1e-6, 0)
    )
    require(numbered, name, "nearest", "the indices that nearest gives are not those of its actions and outcomes")
    true = np.array([np.sort(space.distance(goal, outcomes[landed]))[:k] for goal in goals])
    found, slack = (
        space.distance(goals[:, None], outcomes[near.indices]),
        1e-5 * np.ptp(space.embed(outcomes[landed]), axis=0).max(),
    )
    require(np.allclose(found, true, 0, slack), name, "nearest", "nearest leaves out trials that lie nearer")
    require(np.allclose(near.distances, true, 0, slack), name, "nearest", "nearest gives wrong distances")


def _tallies(body: object) -> dict[str, Any]:
    """The body's own attributes that are plain numbers, and the lengths of its lists."""
    slots = [key for kind in type(body).__mro__ for key in vars(kind).get("__slots__", ())]
    values = {key: getattr(body, key, None) for key in (*getattr(body, "__dict__", ()), *slots)}
    lengths = {key: len(value) for key, value in values.items() if isinstance(value, list | deque)}
    values = {key: value.item() if isinstance(value, np.number) else value for key, value in values.items()}
    return lengths | {key: value for key, value in values.items() if isinstance(value, int | float)}
