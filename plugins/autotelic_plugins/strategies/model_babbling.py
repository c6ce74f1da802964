"""Choose among outcome spaces by progress."""

from collections import deque

import numpy as np
from attrs import define, field

from autotelic import REQUIRED, Array, GoalSpace, InputError, Memory, Options, Strategy, World, parameter
from autotelic_plugins.strategies.sgim_im import check_floor, option_odds, progress_of


def control(goals: Array, outcomes: Array) -> float:
    """How far outcomes follow their goals: the mean correlation over axes, less two standard errors, from 0 to 1."""
    if len(goals) < 4:
        return 0.0
    goals, outcomes = goals - goals.mean(axis=0), outcomes - outcomes.mean(axis=0)
    correlations = (goals * outcomes).sum(axis=0) / np.maximum(
        np.sqrt((goals**2).sum(axis=0) * (outcomes**2).sum(axis=0)), 1e-300
    )
    return max(0.0, float(correlations.mean() - 2 / np.sqrt(goals.size)))


@define
class ModelBabbling(Strategy):
    """Choose among strategies that each pursue goals in their own outcome space, by the progress that they control.

    Lucky outcomes make progress even in a space of pure noise. So progress counts only as far as outcomes follow goals.
    """

    options: Options = parameter(REQUIRED, "Strategies that each have their own goals and memory, with their costs.")
    window: int = parameter(20, "How many of an option's latest episodes are looked at.", at_least=1)
    floor: float = parameter(0.05, "The lowest odds that any option has.", at_least=0, at_most=0.5)
    _spaces: list[tuple[GoalSpace, Memory]] = field(init=False, factory=list)
    _records: list[deque[tuple[float, Array]]] = field(init=False)

    def __attrs_post_init__(self) -> None:
        check_floor(self.floor, self.options)
        for strategy, _ in self.options:
            goals, memory = getattr(strategy, "goals", None), getattr(strategy, "memory", None)
            if not (isinstance(goals, GoalSpace) and isinstance(memory, Memory)):
                raise InputError(f"options must each have goals and a memory, but {type(strategy).__name__} does not.")
            self._spaces.append((goals, memory))
        self._records = [deque(maxlen=self.window) for _ in self.options]

    def episode(self, world: World) -> None:
        progress = np.array([self._progress(records) for records in self._records])
        costs = np.array([cost for _, cost in self.options])
        choice = world.rng.choice(len(costs), p=option_odds(progress, costs, self.floor))
        episode, (goals, memory) = world.run(self.options[choice][0]), self._spaces[choice]
        pairs = [np.empty((0, 2 * goals.dimensions))]
        for trials, aims in zip(episode.trials, episode.goals, strict=True):
            if aims is not None:
                pairs.append(np.hstack([aims, trials.outcomes[:, memory.columns]])[~trials.missed])
        self._records[choice].append((progress_of(episode, goals, memory, world.rest), np.vstack(pairs)))

    def _progress(self, records: deque[tuple[float, Array]]) -> float:
        if not records:
            return 0.0
        return float(np.mean([gain for gain, _ in records])) * control(
            *np.hsplit(np.vstack([pairs for _, pairs in records]), 2)
        )
