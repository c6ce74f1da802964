"""SGIM-IM: choose between ways of learning by their progress and cost."""

from collections import deque

import numpy as np
from attrs import define, field

from autotelic import REQUIRED, Array, Episode, GoalSpace, InputError, Memory, Options, Strategy, World, parameter
from autotelic_plugins.strategies.competence import competence


def option_odds(progress: Array, costs: Array, floor: float) -> Array:
    """Each option gets `floor`, and the rest goes by progress / cost. With no progress anywhere, by 1 / cost."""
    worth = (progress if progress.any() else 1) * (costs.min() / costs)
    return np.asarray(floor + (1 - floor * len(costs)) * worth / worth.sum())


def goals_of(episode: Episode, columns: slice) -> list[Array]:
    """The demonstrated outcomes if there were any, else the goals that were pursued, else the outcomes."""
    shown = [demonstration.outcome[None, columns] for demonstration in episode.demonstrations]
    return shown or episode.goals or [trials.outcomes[~trials.missed][:, columns] for trials in episode.trials]


def progress_of(episode: Episode, space: GoalSpace, memory: Memory, rest: Array) -> float:
    """Competence after the episode minus before, averaged over its goals."""
    goals = np.unique(np.vstack([np.empty((0, space.dimensions)), *goals_of(episode, memory.columns)]), axis=0)[:100]
    if not len(goals):
        return 0.0
    # Among one more neighbour than the episode has trials, at least one is older than the episode, if any is.
    near = memory.nearest(goals, episode.spent + 1)
    count, k, width = near.outcomes.shape
    distances = space.distance(goals.repeat(k, axis=0), near.outcomes.reshape(count * k, width)).reshape(count, k)
    before = distances.min(axis=1, initial=np.inf, where=near.indices < episode.first_trial)
    from_rest = space.distance(goals, rest[None, memory.columns])
    return float((competence(distances.min(axis=1, initial=np.inf), from_rest) - competence(before, from_rest)).mean())


@define
class SgimIm(Strategy):
    """Before each episode, draw one of several strategies in proportion to its recent progress over its cost."""

    goals: GoalSpace
    memory: Memory
    options: Options = parameter(REQUIRED, "The strategies to choose from, each with its cost.")
    window: int = parameter(20, "How many of an option's latest episodes its progress is the mean of.", at_least=1)
    warm_up: int = parameter(5, "Odds are equal until every option has had this many episodes.", at_least=1)
    floor: float = parameter(0.05, "The lowest odds that any option has.", at_least=0, at_most=0.5)
    _progress: list[deque[float]] = field(init=False)
    _episodes: list[int] = field(init=False)

    def __attrs_post_init__(self) -> None:
        if self.floor * len(self.options) > 1:
            raise InputError(f"floor must be at most 1/{len(self.options)}, since there are that many options.")
        self._progress = [deque(maxlen=self.window) for _ in self.options]
        self._episodes = [0] * len(self.options)

    def episode(self, world: World) -> None:
        choice = world.rng.choice(len(self.options), p=self._odds())
        episode = world.run(self.options[choice][0])
        self._progress[choice].append(progress_of(episode, self.goals, self.memory, world.rest))
        self._episodes[choice] += 1

    def _odds(self) -> Array | None:
        if min(self._episodes) < self.warm_up:
            return None
        progress = np.array([sum(recent) / len(recent) for recent in self._progress])
        return option_odds(progress, np.array([cost for _, cost in self.options]), self.floor)
