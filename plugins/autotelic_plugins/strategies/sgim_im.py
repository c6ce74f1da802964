"""SGIM-IM: choose between ways of learning by their progress and cost."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from attrs import define, field

from autotelic import (
    REQUIRED,
    Array,
    Episode,
    GoalSpace,
    Indices,
    InputError,
    Mask,
    Memory,
    Options,
    Strategy,
    Teacher,
    World,
    parameter,
)
from autotelic.tooling import parameters_of
from autotelic_plugins.strategies.competence import competence


def option_odds(progress: Array, costs: Array, floor: float) -> Array:
    """Each option gets `floor`, and the rest goes by progress / cost. With no progress anywhere, by 1 / cost."""
    worth = (progress if progress.any() else 1) * (costs.min() / costs)
    return np.asarray(floor + (1 - floor * len(costs)) * worth / worth.sum())


def check_floor(floor: float, options: Options) -> None:
    if floor * len(options) > 1:
        raise InputError(f"floor must be at most 1/{len(options)}, since there are that many options.")


def within(part: object) -> Iterator[object]:
    """A strategy, its components, and theirs where they are strategies too."""
    if isinstance(part, list | tuple):
        yield from (found for item in part for found in within(item))
        return
    yield part
    if isinstance(part, Strategy):
        yield from within([getattr(part, key, None) for key in parameters_of(type(part))])


def with_teachers(options: Options, cap: int | None) -> Mask:
    """Which options have a teacher, directly or in a strategy of theirs. A cap needs one that has none."""
    social = np.array([any(isinstance(part, Teacher) for part in within(strategy)) for strategy, _ in options])
    if cap is not None and social.all():
        raise InputError("cap needs an option without a teacher, to go on with once it is reached.")
    return social


def goals_of(episode: Episode, columns: slice) -> list[Array]:
    """The demonstrated outcomes if there were any, else the goals that were pursued, else the outcomes."""
    shown = [demonstration.outcome[None, columns] for demonstration in episode.demonstrations]
    pursued = [goals for goals in episode.goals if goals is not None]
    return shown or pursued or [trials.outcomes[~trials.missed][:, columns] for trials in episode.trials]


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
    cap: int | None = parameter(
        None, "After this many demonstrations, use only the options without a teacher.", at_least=0
    )
    _social: Mask = field(init=False)
    _shown: int = field(init=False, default=0)
    _progress: list[deque[float]] = field(init=False)
    _episodes: list[int] = field(init=False)

    def __attrs_post_init__(self) -> None:
        check_floor(self.floor, self.options)
        self._social = with_teachers(self.options, self.cap)
        self._progress = [deque(maxlen=self.window) for _ in self.options]
        self._episodes = [0] * len(self.options)

    def episode(self, world: World) -> None:
        open_ones = np.flatnonzero(~self._social | (self.cap is None or self._shown < self.cap))
        choice = world.rng.choice(open_ones, p=self._odds(open_ones))
        episode = world.run(self.options[choice][0], world.goal)
        self._progress[choice].append(progress_of(episode, self.goals, self.memory, world.rest))
        self._episodes[choice] += 1
        self._shown += len(episode.demonstrations)

    def _odds(self, among: Indices) -> Array | None:
        if min(self._episodes[option] for option in among) < self.warm_up:
            return None
        progress = np.array([sum(self._progress[option]) / len(self._progress[option]) for option in among])
        return option_odds(progress, np.array([self.options[option][1] for option in among]), self.floor)
