"""What the choosers share: an option's progress, and the odds that follow from it."""

from collections.abc import Iterator

import numpy as np

from autotelic import Array, Episode, GoalSpace, InputError, Mask, Memory, Options, Space, Strategy, Teacher, World
from autotelic.scenarios import parameters_of
from autotelic_plugins.strategies.shared.competence import competence, distance_of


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


def goals_of(episode: Episode, space: Space) -> Array:
    """The demonstrated outcomes if there were any, else the goals that were pursued, else the outcomes."""
    shown = [demonstration.outcome[None, space.columns] for demonstration in episode.demonstrations]
    pursued = [goals for goals in episode.goals if goals is not None]
    goals = np.vstack([np.empty((0, space.dimensions)), *(shown or pursued or map(space.of, episode.trials))])
    return np.unique(goals[~np.isnan(goals[:, 0])], axis=0)


def progress_of(episode: Episode, space: GoalSpace, memory: Memory, world: World) -> float:
    """Competence after the episode minus before, averaged over its goals."""
    goals, distance = goals_of(episode, world.space(memory))[:100], distance_of(space, memory, world)
    if not len(goals):
        return 0.0
    # Among one more neighbour than the episode has trials, at least one is older than the episode, if any is.
    near = memory.nearest(goals, episode.spent + 1)
    count, k, width = near.outcomes.shape
    distances = distance(goals.repeat(k, axis=0), near.outcomes.reshape(count * k, width)).reshape(count, k)
    before = distances.min(axis=1, initial=np.inf, where=near.indices < episode.first_trial)
    from_rest = distance(goals, world.space(memory).rest[None])
    return float((competence(distances.min(axis=1, initial=np.inf), from_rest) - competence(before, from_rest)).mean())
