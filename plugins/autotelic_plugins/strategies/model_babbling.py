"""Choose among outcome spaces by progress."""

from collections import deque
from typing import cast

import numpy as np
from attrs import define, field

from autotelic import REQUIRED, Array, GoalSpace, Indices, InputError, Memory, Options, Strategy, World, parameter
from autotelic_plugins.strategies.shared.options import check_floor, option_odds, progress_of, within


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
    memory: Memory | None = parameter(None, "Under a parent that gives goals: the memory whose space they lie in.")
    window: int = parameter(20, "An option's progress is measured over this many of its latest episodes.", at_least=1)
    floor: float = parameter(0.05, "The lowest odds that any option has.", at_least=0, at_most=0.5)
    _spaces: list[tuple[GoalSpace, Memory]] = field(init=False, factory=list)
    _records: list[deque[tuple[float, Array]]] = field(init=False)

    def __attrs_post_init__(self) -> None:
        check_floor(self.floor, self.options)
        for strategy, _ in self.options:
            pairs = ((getattr(part, "goals", None), getattr(part, "memory", None)) for part in within(strategy))
            found = [pair for pair in pairs if isinstance(pair[0], GoalSpace) and isinstance(pair[1], Memory)]
            if not found:
                raise InputError(f"options must each have goals and a memory, but {type(strategy).__name__} does not.")
            self._spaces.append(cast(tuple[GoalSpace, Memory], found[0]))
        self._records = [deque(maxlen=self.window) for _ in self.options]

    def episode(self, world: World) -> None:
        progress = np.array([self._progress(records) for records in self._records])
        costs = np.array([cost for _, cost in self.options])
        among = np.arange(len(costs)) if world.goal is None else self._able(world)
        choice = among[world.rng.choice(len(among), p=option_odds(progress[among], costs[among], self.floor))]
        episode, (goals, memory) = world.run(self.options[choice][0], world.goal), self._spaces[choice]
        pairs, space = [np.empty((0, 2 * goals.dimensions))], world.space(memory)
        for trials, aims in zip(episode.trials, episode.goals, strict=True):
            if aims is not None:
                pairs.append(np.hstack([aims, outcomes := space.of(trials)])[~np.isnan(outcomes[:, 0])])
        self._records[choice].append((progress_of(episode, goals, memory, world), np.vstack(pairs)))

    def _able(self, world: World) -> Indices:
        """The options that can pursue a parent's goal: those of its space."""
        spaces = [world.space(memory).name for _, memory in self._spaces]
        wanted = world.space(self.memory).name if self.memory else spaces[0]
        if wanted not in spaces or (not self.memory and len(set(spaces)) > 1):
            raise InputError(
                '"model-babbling" was given a goal, but cannot tell which of its options it is for. '
                "Set its `memory` to a memory of the parent's space, which one of the options must share."
            )
        return np.flatnonzero([space == wanted for space in spaces])

    def _progress(self, records: deque[tuple[float, Array]]) -> float:
        if not records:
            return 0.0
        return float(np.mean([gain for gain, _ in records])) * control(
            *np.hsplit(np.vstack([pairs for _, pairs in records]), 2)
        )
