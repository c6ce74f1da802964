"""What any memory expects of its own answers."""

import numpy as np

from autotelic import Array, Memory
from autotelic_plugins.memories.regression import Forecast, Forecasting


def forecast(memory: Memory, goals: Array, contexts: Array) -> Forecast:
    """A memory that cannot tell is taken to do as well as its nearest trial."""
    judge: object = memory
    if isinstance(judge, Forecasting):
        return judge.forecast(goals, contexts)
    shortfalls = memory.nearest_in(goals, contexts, 1).distances.min(axis=1, initial=np.inf)
    return Forecast(memory.suggest_in(goals, contexts), shortfalls, np.zeros(len(goals)))
