"""How well a goal is reached."""

from collections.abc import Callable

import numpy as np

from autotelic import Array, GoalSpace, Memory, World

_TINY = np.finfo(float).tiny


def competence(distances: Array, from_rest: Array) -> Array:
    """−min(1, |outcome − goal| / |goal − rest|): 0 at the goal, and −1 when no better than doing nothing."""
    return -np.minimum(distances, from_rest + _TINY) / (from_rest + _TINY)


def distance_of(space: GoalSpace, memory: Memory, world: World) -> Callable[[Array, Array], Array]:
    """That of the memory's outcome space, unless the goal space defines its own."""
    return world.space(memory).distance if type(space).distance is GoalSpace.distance else space.distance


def competence_at(goals: Array, space: GoalSpace, memory: Memory, world: World) -> Array:
    """The competence at each goal, for the best outcome in the whole memory."""
    best, distance = memory.nearest(goals, 1).outcomes, distance_of(space, memory, world)
    if not best.shape[1]:
        return np.full(len(goals), -1.0)
    return competence(distance(goals, best[:, 0]), distance(goals, world.space(memory).rest[None]))


def update_competence(goals: Array, space: GoalSpace, memory: Memory, world: World) -> None:
    """End an episode: tell the goal space and the record how well its goals are now reached."""
    if type(space).update is GoalSpace.update:  # The space would not listen, and the record keeps only the first.
        goals = goals[:1]
    competences = competence_at(goals, space, memory, world)
    space.update(goals, competences)
    world.judge(competences[0])
