"""A movement as `show` and the terminal UI draw it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from attrs import frozen

from autotelic.api.arrays import Array


class Stroke(NamedTuple):
    """A line with round ends, each (x, y) or (x, y, z). Its colour is red, green and blue from 0 to 1."""

    start: Array
    end: Array
    radius: float = 0.0
    colour: Sequence[float] = (0.3, 0.3, 0.3)


@frozen(eq=False)
class Film:
    """The frames of one movement.

    Args:
        frames: The strokes of each frame.
        trail: The point that leaves a trail, (frames, 2 or 3).
        interval: Seconds between frames.
        target: The place to mark as the goal.
        caption: By default, the goal, outcome and error.
        floor: The colour of the ground.
        mujoco: A `mujoco.MjModel` with its `qpos` in each frame, which `show` draws in the place of the strokes.

    >>> import numpy as np
    >>> tips = np.array([[1.0, 0], [0, 1]])
    >>> len(Film([[Stroke(np.zeros(2), tip, 0.02)] for tip in tips], tips, 0.5).frames)
    2
    """

    frames: Sequence[Sequence[Stroke]]
    trail: Array
    interval: float
    target: Array | None = None
    caption: str = ""
    floor: Sequence[float] = (0.94, 0.94, 0.94)
    mujoco: tuple[Any, Array] | None = None
