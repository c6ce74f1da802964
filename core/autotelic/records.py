"""What passes between components. Records hold data and nothing else."""

from collections.abc import Sequence

import numpy as np
from attrs import astuple, define, field, frozen

from autotelic.arrays import Array, Indices, Mask, sealed


@frozen(eq=False)
class Trials:
    """Actions and what came of them, one row each."""

    actions: Array
    """(n, action dimensions)"""
    outcomes: Array
    """(n, outcome dimensions). A row of NaN is a miss: the action had no outcome."""
    diverged: Mask | None = None
    """(n,) The misses that come from a simulation blowing up."""
    stream: Array | None = None
    """(n, steps, senses + motors) within each action, and NaN after its end."""
    states: Array | None = None
    """(n, state size) A stepped body's true state after each action. Learners are never shown it."""
    ended_early: Mask | None = None
    """(n,) The movements that were cut short, as when a walker falls. A run counts them, and stores only the count."""

    def __len__(self) -> int:
        return len(self.actions)

    def __getitem__(self, rows: slice | Indices | Mask) -> "Trials":
        others = self.diverged, self.stream, self.states, self.ended_early
        columns = [None if column is None else column[rows] for column in others]
        return Trials(self.actions[rows], self.outcomes[rows], *columns)  # type: ignore[arg-type]

    @classmethod
    def join(cls, parts: Sequence["Trials"]) -> "Trials":
        if len(parts) == 1:
            return parts[0]
        columns = zip(*(astuple(part, recurse=False) for part in parts), strict=True)
        joined = [None if any(piece is None for piece in pieces) else np.concatenate(pieces) for pieces in columns]
        return cls(*joined)  # type: ignore[arg-type]

    def without_states(self) -> "Trials":
        return self if self.states is None else Trials(self.actions, self.outcomes, self.diverged, self.stream)

    @property
    def missed(self) -> Mask:
        return np.isnan(self.outcomes[:, 0])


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
    """Joint positions (samples, joints) at rising times (samples,), in seconds from 0."""

    times: Array = field(converter=sealed)
    positions: Array = field(converter=sealed)


@frozen(eq=False)
class Demonstration:
    """A movement that a teacher made, and its outcome."""

    trajectory: Trajectory
    outcome: Array = field(converter=sealed)


@frozen(eq=False)
class Request:
    """What a teacher knows when it is asked."""

    explored: Array
    """The outcomes that the learner has reached or been shown, in order. Later requests only add rows."""
    goal: Array | None = None
    """Show me how to reach this outcome. Columns that do not matter are NaN."""
    movement: Trajectory | None = None
    """Show me a movement like this one."""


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
    """The result of one evaluation."""

    actions: int
    demonstrations: int
    metrics: dict[str, float]


@frozen(eq=False)
class Attempts:
    """The learned skill's answer to each goal, tried on the body."""

    goals: Array
    actions: Array
    outcomes: Array
    errors: Array
