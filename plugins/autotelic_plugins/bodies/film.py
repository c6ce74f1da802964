"""A recorded movement, which can be drawn or played."""

from typing import Any, Protocol, runtime_checkable

from attrs import frozen

from autotelic import Array


@frozen(eq=False)
class Film:
    model: Any
    """A `mujoco.MjModel`."""
    poses: Array
    """(frames, nq)"""
    interval: float
    """Seconds between frames."""
    target: Array | None = None
    """The place to mark as the goal: (x, y) on the floor, or (x, y, z)."""
    caption: str = ""


@runtime_checkable
class Filmed(Protocol):
    """A body that can be drawn."""

    def film(self, action: Array, seed: int, goal: Array) -> Film: ...
