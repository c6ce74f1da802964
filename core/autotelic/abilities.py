"""Optional abilities. A field of such a type accepts only a component that has it.

The first line of each docstring completes the sentence "This parameter needs ...".
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from autotelic.arrays import Array, Box, Indices, Rng
from autotelic.records import Attempts, Trajectory


@runtime_checkable
class Anatomy(Protocol):
    """A body.

    This is all that a learner may know of it: trying an action goes through the world.
    """

    @property
    def actions(self) -> Box: ...

    @property
    def rest(self) -> Array: ...

    @property
    def spaces(self) -> Mapping[str, slice]: ...


@runtime_checkable
class Mimic(Anatomy, Protocol):
    """A body that can turn a joint trajectory into an action."""

    @property
    def joint_count(self) -> int: ...

    def fit(self, trajectory: Trajectory) -> Array:
        """The action whose movement is most like `trajectory`."""

    def trajectory(self, action: Array) -> Trajectory:
        """The movement that `action` commands."""


@runtime_checkable
class Puppet(Mimic, Protocol):
    """A body that a teacher can lead through any joint trajectory."""

    def follow(self, trajectories: Sequence[Trajectory], seeds: Indices) -> Array:
        """The outcome of each trajectory."""


@runtime_checkable
class Stepped(Anatomy, Protocol):
    """A body that is stepped in closed loop, and can be put back in a saved state."""

    def place(self, state: Array) -> None:
        """Go on from `state` at the next action."""


@runtime_checkable
class Threaded(Protocol):
    """A component that can use several threads, with the same results."""

    def use_threads(self, count: int) -> None: ...


@runtime_checkable
class Attended(Protocol):
    """A component that needs a person or a program to answer for it."""

    def absence(self) -> str | None:
        """Why it cannot run, if nobody is there."""


@runtime_checkable
class Compound(Protocol):
    """A component whose input file names other files, which must be stored with it."""

    def companions(self) -> Sequence[Path]: ...


@runtime_checkable
class Wrapping(Protocol):
    """A component that runs someone else's code, such as an environment."""

    def wrapped_objects(self) -> Iterable[object]:
        """The objects whose classes hold that code. An edit to them counts as an edit to the component."""


@runtime_checkable
class Upgrading(Protocol):
    """A component whose parameters meant something else in an earlier version of its package."""

    @classmethod
    def upgraded_values(cls, values: dict[str, Any], version: str) -> dict[str, Any]:
        """Today's values for a table that this `version` stored, such that the run keeps its meaning."""


@runtime_checkable
class Recorded(Protocol):
    """A component with named arrays to store beside the trials, such as regions or weights."""

    def snapshot(self) -> Mapping[str, Array]: ...


@runtime_checkable
class Restored(Recorded, Protocol):
    """A component whose skill lies in its stored arrays, and cannot be rebuilt from the trials alone."""

    def restore(self, arrays: Mapping[str, Array]) -> None: ...


@runtime_checkable
class Reaching(Protocol):
    """An evaluation that can try the learned skill on any goal."""

    @property
    def dimensions(self) -> int: ...

    def attempt(self, goals: Array, rng: Rng) -> Attempts: ...
