"""What passes between components. Records hold data and nothing else."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np
from attrs import define, evolve, field, fields_dict, frozen
from numpy.typing import NDArray

from autotelic.api.arrays import Array, Indices, Mask, sealed


class Origin(IntEnum):
    """Where a trial comes from."""

    PRACTISED = 0
    WATCHED = 1
    INHERITED = 2
    WITHHELD = 3
    """It would have harmed the model, so the real robot was not asked. It is a miss, and costs no budget."""


@frozen(eq=False)
class Trials:
    """Actions and what came of them: named columns with one row for each trial. All but the first two are optional.

    Args:
        actions: (n, action dimensions)
        outcomes: (n, outcome dimensions). NaN in the columns of a space is a miss: the action had no outcome there.
        diverged: (n,) The misses that come from a simulation blowing up.
        stream: (n, steps, senses + motors) within each action, and NaN after its end.
        states: (n, state size) A stepped body's true state after each action. Learners are never shown it.
        ended_early: (n,) The movements that were cut short, as when a walker falls.
        contexts: (n, context size) What could be seen before each action.
        observations: (n, ...) Anything else that was sensed, such as a picture. It is stored with its own type.
        origin: (n,) Each trial's `Origin`. Without it, all were practised.
        generation: (n,) Of inherited trials: a number that rises wherever they may come from another body.
        intended: (n, action dimensions) What was asked for, where a real robot made another action. Otherwise NaN.

    >>> trials = Trials(np.zeros((2, 3)), np.array([[0.5, 0.1], [np.nan, np.nan]]))
    >>> trials.missed, len(trials[~trials.missed])
    (array([False,  True]), 1)
    """

    actions: Array
    outcomes: Array
    diverged: Mask | None = None
    stream: Array | None = None
    states: Array | None = None
    ended_early: Mask | None = field(default=None, kw_only=True)
    contexts: Array | None = field(default=None, kw_only=True)
    observations: NDArray[Any] | None = field(default=None, kw_only=True)
    origin: NDArray[np.int8] | None = field(default=None, kw_only=True)
    generation: Indices | None = field(default=None, kw_only=True)
    intended: Array | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.actions)

    def __getitem__(self, rows: slice | Indices | Mask) -> "Trials":
        return Trials(**{name: column[rows] for name, column in self.columns().items()})

    def columns(self) -> dict[str, Any]:
        """The columns that it has, by name."""
        return {name: column for name in _COLUMNS if (column := getattr(self, name)) is not None}

    @classmethod
    def join(cls, parts: Sequence["Trials"]) -> "Trials":
        """One after another. Where a part lacks a column that another has, it is NaN, or 0 for flags and counts."""
        if len(parts) == 1:
            return parts[0]
        each = [part.columns() for part in parts]
        joined = {}
        for name, like in {name: column for columns in each for name, column in columns.items()}.items():
            blank = np.nan if like.dtype.kind == "f" else 0
            pieces = [
                columns[name] if name in columns else np.full((len(part), *like.shape[1:]), blank, like.dtype)
                for part, columns in zip(parts, each, strict=True)
            ]
            joined[name] = np.concatenate(pieces)
        return cls(**joined)

    def without_states(self) -> "Trials":
        """As learners are shown them."""
        return self if self.states is None else evolve(self, states=None)

    @property
    def cost(self) -> int:
        """How many actions of the budget they take: all but those that were withheld from a real robot."""
        return len(self) if self.origin is None else int(np.count_nonzero(self.origin != Origin.WITHHELD))

    @property
    def missed(self) -> Mask:
        """(n,) The trials that lack an outcome in any space. `Space.of` gives the misses of one space alone."""
        return np.asarray(np.isnan(self.outcomes).any(axis=1))


_COLUMNS = tuple(fields_dict(Trials))


@frozen(eq=False)
class Neighbours:
    """For each of n goals, the k remembered trials with the nearest outcomes, nearest first."""

    indices: Indices
    """(n, k) Trial numbers."""
    distances: Array
    """(n, k)"""
    actions: Array
    """(n, k, action dimensions)"""
    outcomes: Array
    """(n, k, goal dimensions)"""


@frozen(eq=False)
class Trajectory:
    """Joint positions or commands (samples, joints) at rising times (samples,), in seconds from 0.

    Args:
        joints: Their names, where they are known.
        units: Of each joint, as `Primitive` gives them.
        timed: If not, `times` counts the steps of an environment that does not say how long they take.
    """

    times: Array = field(converter=sealed)
    positions: Array = field(converter=sealed)
    joints: Sequence[str] = ()
    units: Sequence[str] = ()
    timed: bool = True

    def at(self, times: Array) -> Array:
        """The positions (times, joints) on straight lines between the samples. Past either end, they are held."""
        return np.column_stack([np.interp(times, self.times, joint) for joint in self.positions.T])


@frozen(eq=False)
class Demonstration:
    """A movement that a teacher made, and its outcome."""

    trajectory: Trajectory
    outcome: Array = field(converter=sealed)


@define(eq=False)
class Episode:
    """One call of a strategy, with all that happened in it and in the episodes nested in it."""

    number: int
    parent: int | None
    table: str
    strategy: str
    first_trial: int
    goal: Array | None = None
    competence: float | None = None
    spent: int = 0
    trials: list[Trials] = field(factory=list)
    goals: list[Array | None] = field(factory=list)
    """For each batch of `trials`, one goal per trial, or None if it was tried without."""
    demonstrations: list[Demonstration] = field(factory=list)


@frozen
class Score:
    """The `metrics` of one evaluation, after so many `actions` and `demonstrations`."""

    actions: int
    demonstrations: int
    metrics: dict[str, float]


@frozen(eq=False)
class Attempts:
    """The learned skill's answer to each goal, tried on the body."""

    goals: Array
    """(n, dimensions)"""
    actions: Array
    """(n, action dimensions)"""
    outcomes: Array
    """(n, dimensions), NaN for a miss."""
    errors: Array
    """(n,) By the space's distance. A miss counts as if it had ended at rest."""
    contexts: Array | None = None
    """(n, context size), if the body has any."""


@frozen(eq=False)
class Rehearsal:
    """The result of trying one movement on a body's model, without noise."""

    outcome: Array
    """(outcome dimensions,), NaN for a miss."""
    hazard: str | None = None
    """Why no robot may make it, like "hand and table would collide"."""


@frozen(eq=False)
class Prediction:
    """What a forward model expects of some actions."""

    outcomes: Array
    """(n, dimensions), NaN where all the trials around an action missed."""
    deviations: Array
    """(n, dimensions) The standard deviation of a new outcome on each axis: the model's error and the body's noise."""
    miss_chances: Array | None = None
    """(n,) The chance that each action has no outcome at all. `Skill.predict` fills it in if a memory does not."""
