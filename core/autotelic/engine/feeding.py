"""Gives trials to the components that learn from them."""

from collections.abc import Iterable

import numpy as np
from attrs import evolve

from autotelic.api.interfaces import Evaluation, Memory
from autotelic.api.records import Trials


def feed(trials: Trials, memories: Iterable[Memory], tests: Iterable[Evaluation] = (), hidden: bool = False) -> Trials:
    """Only the tests see true states, and `hidden` outcomes. Returns the trials as learners see them."""
    for test in tests:
        test.observe(trials)
    trials = trials.without_states()
    if hidden:
        trials = evolve(trials, outcomes=np.full(trials.outcomes.shape, np.nan))
    for memory in memories:
        memory.add(trials if memory.outcome_space else _with_plain_misses(trials, memory))
    return trials


def _with_plain_misses(trials: Trials, memory: Memory) -> Trials:
    """A memory that knows no spaces takes a row of NaN for a miss, and expects numbers in every other row."""
    lacking = np.isnan(trials.outcomes)
    if not lacking.any():
        return trials
    own = lacking[:, memory.columns].any(axis=1, keepdims=True)
    return evolve(trials, outcomes=np.where(own, np.nan, np.nan_to_num(trials.outcomes)))
