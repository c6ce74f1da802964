"""The goals that `edge-babbling` sets itself."""

import numpy as np

from autotelic import Array, Box, GoalSpace, Memory, Neighbours, Rng, Space
from autotelic_plugins.goal_spaces.box import Bounded

_CANDIDATES = 6
"""Goals that are drawn for each one that is pursued."""


def around_known(
    count: int, band: tuple[float, float], near: Box, source: GoalSpace | None, memory: Memory, rng: Rng
) -> Array:
    """Uniform goals whose distance from the nearest known outcome lies within `band`, or else as near to it as may be.

    They come from `source` where that lies within `near`, so a box that is far too wide does no harm.
    """
    bounded: object = source
    goals = (source or near).sample(_CANDIDATES * count, rng)
    if isinstance(bounded, Bounded):
        both = Box(near.clip(bounded.box.low), near.clip(bounded.box.high))
        goals = np.where(near.contains(goals)[:, None], goals, both.sample(len(goals), rng))
    goals = near.clip(goals)
    gaps = memory.nearest(goals, 1).distances.min(axis=1, initial=np.inf)
    return goals[np.lexsort((gaps < band[0], np.maximum(gaps, band[1])))[:count]]


def in_gaps(near: Neighbours, space: Space, memory: Memory, rng: Rng) -> Array:
    """Around each outcome, the emptiest of some points up to twice its radius away.

    They lie in the span of its neighbours, and so stay on a body whose outcomes form a thin sheet.
    """
    (count, k, _), centres = near.outcomes.shape, near.outcomes[:, :1]
    steps = rng.standard_normal((count, _CANDIDATES, k)) @ space.difference(near.outcomes, centres)
    lengths = np.linalg.norm(space.weighted(steps), axis=2, keepdims=True)
    reaches = near.distances[:, -1] * rng.uniform(0.5, 2, count)
    points = centres + steps / (lengths + 1e-300) * reaches[:, None, None]
    gaps = memory.nearest(np.concatenate(points), 1).distances.reshape(count, _CANDIDATES)
    return np.asarray(points[np.arange(count), gaps.argmax(axis=1)])
