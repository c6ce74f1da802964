"""What a component can do beyond its interface. It declares an ability by subclassing it: `class Arm(Body, Mimic)`.

A field of such a type asks for a component that has the ability. The first line of each docstring completes the
sentence "This parameter needs ...".
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from autotelic.api.arrays import Array, Indices, Rng
from autotelic.api.errors import InputError
from autotelic.api.films import Film
from autotelic.api.interfaces import Anatomy, Memory
from autotelic.api.primitives import Primitive
from autotelic.api.records import Attempts, Prediction, Rehearsal, Trajectory
from autotelic.api.snapshots import Snapshot
from autotelic.api.spaces import Space


class Ability(ABC):  # noqa: B024
    """The base of all abilities. Subclass it to define one of your own."""


class Mimic(Anatomy, Ability):
    """A body that can turn a joint trajectory into an action."""

    @property
    @abstractmethod
    def joint_count(self) -> int:
        """How many joints a trajectory has."""

    @abstractmethod
    def fit(self, trajectory: Trajectory) -> Array:
        """The action (action dimensions,) whose movement is most like `trajectory`."""

    @abstractmethod
    def trajectory(self, action: Array) -> Trajectory:
        """The movement that one action commands."""


class Puppet(Mimic):
    """A body that a teacher can lead through any joint trajectory."""

    @abstractmethod
    def follow(self, trajectories: Sequence[Trajectory], seeds: Indices) -> Array:
        """The outcome of each trajectory, (n, outcome dimensions). Learners cannot call this."""


class Articulated(Anatomy, Ability):
    """A body whose actions are those of a movement primitive, with named joints."""

    @property
    @abstractmethod
    def primitive(self) -> Primitive | None:
        """It is stored with each run and skill, which can then give trajectories without the body."""

    @property
    def action_phases(self) -> Array:
        """By its knots."""
        if not (primitive := self.primitive):
            return np.zeros(self.actions.dimensions)
        phases = np.tile(np.linspace(0, 1, primitive.knots), primitive.ranges.dimensions)
        return np.append(phases, 0)[: self.actions.dimensions]  # A duration stretches the whole movement.


class Guarded(Anatomy, Ability):
    """A body with a model, on which each movement is tried before it may go to a robot."""

    @abstractmethod
    def rehearse(self, action: Array, context: Array, samples: Trajectory | None = None) -> Rehearsal:
        """Try one action in its context or, if they are given, its `samples` as a controller would play them."""


class Stepped(Anatomy, Ability):
    """A body that is stepped in closed loop, and can be put back in a saved state.

    It holds its own state. One whose steps are pure subclasses `Stateful` instead, which `revisit` needs.
    """

    @property
    def stepped(self) -> bool:
        """It is."""
        return True

    @abstractmethod
    def place(self, state: Array) -> None:
        """Go on from a row of `Trials.states` at the next action. Learners cannot call this."""


class Streaming(Anatomy, Ability):
    """A body that can report its senses and motors during an action."""

    @property
    @abstractmethod
    def sense_count(self) -> int:
        """How many columns of `Trials.stream` are senses. The motors follow them."""

    @abstractmethod
    def start_streaming(self) -> None:
        """Give the stream with all later trials. It is called if some component is `Listening`."""


class Listening(Ability):
    """A component that reads `Trials.stream`, so that a `Streaming` body must give it."""


class Filmed(Anatomy, Ability):
    """A body that `show` and the terminal UI can draw."""

    @abstractmethod
    def film(self, action: Array, seed: int, goal: Array) -> Film:
        """The movement that `perform` makes of this action and seed. `goal` is a whole outcome, NaN where free."""

    def film_from(self, state: Array, action: Array, seed: int, goal: Array) -> Film:
        """For a body with contexts: the movement that `step` makes from this state."""
        raise InputError("This body cannot be drawn in a context. `autotelic reach` gives the action and its outcome.")


class Threaded(Ability):
    """A component that can use several threads, with the same results."""

    @abstractmethod
    def use_threads(self, count: int) -> None:
        """Use up to this many from now on."""


class Delegated(Ability):
    """A body or teacher for which the program that runs the scenario answers, such as a real robot or a person."""

    @property
    @abstractmethod
    def without_caller(self) -> str:
        """The message for a run in which nobody answers for it."""


class Bundled(Ability):
    """A component whose input is a folder, or a file that names other files, which must be stored with it."""

    @abstractmethod
    def companions(self) -> Sequence[Path]:
        """Those files."""

    def places(self) -> Mapping[Path, Path]:
        """Each of those files, by the path at which the stored input must find it. By default, that is its own."""
        return {file: file for file in self.companions()}


class Checked(Ability):
    """A component that shows, in `autotelic check`, what it has made of its input."""

    @abstractmethod
    def findings(self) -> Sequence[Mapping[str, str]]:
        """The rows of a table, each with its cells by their headings."""


class Wrapping(Ability):
    """A component that runs someone else's code, such as an environment."""

    @abstractmethod
    def wrapped_objects(self) -> Iterable[object]:
        """The objects whose classes hold that code. An edit to them counts as an edit to the component."""


class Upgrading(Ability):
    """A component whose parameters meant something else in an earlier version of its package."""

    @classmethod
    @abstractmethod
    def upgraded_values(cls, values: dict[str, Any], version: str) -> dict[str, Any]:
        """Today's values for a table that this `version` stored, such that the run keeps its meaning."""


class Recorded(Ability):
    """A component with something to store beside the trials, such as regions or weights."""

    @abstractmethod
    def snapshot(self) -> Mapping[str, Array | Snapshot]:
        """Its present state, by name. A plain array is only stored. `Points` and the like are drawn too."""


class Restored(Recorded):
    """A component whose skill lies in its stored arrays, and cannot be rebuilt from the trials alone."""

    @abstractmethod
    def restore(self, arrays: Mapping[str, Array]) -> None:
        """Take up the arrays of its latest snapshot, as `Run.arrays` gives them."""


class Predicting(Ability):
    """A memory that is a forward model too."""

    @abstractmethod
    def predict(self, actions: Array, contexts: Array | None = None) -> Prediction:
        """What each of `actions` (n, action dimensions) will bring about in the memory's space, in its context."""


class Divided(Ability):
    """A memory that holds one for each of several outcome spaces, among which a skill's `space` chooses."""

    @property
    @abstractmethod
    def part_spaces(self) -> Mapping[str, Space]:
        """Those spaces, by name."""

    @abstractmethod
    def part(self, name: str) -> Memory:
        """The memory of one of them, with all trials so far."""


class Driving(Ability):
    """An evaluation that pursues a goal in its own way, such as in closed loop, and not by one action."""

    @abstractmethod
    def attempt(self, goals: Array, rng: Rng) -> Attempts:
        """Pursue each of `goals` (n, dimensions). `reach` gives the result."""

    @abstractmethod
    def film(self, goal: Array, rng: Rng) -> Film:
        """The pursuit of one goal (1, dimensions), as `attempt` makes it with the same `rng`."""


class Surveying(Ability):
    """An evaluation that may spend many trials on making its goals, which a real robot cannot afford."""

    @property
    @abstractmethod
    def surveys(self) -> bool:
        """Whether it will."""
