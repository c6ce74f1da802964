"""The six kinds of component. A component is an attrs class, and its fields are its scenario parameters."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from autotelic.arrays import Array, Box, Indices, Rng
from autotelic.records import Demonstration, Neighbours, Request, Trials

if TYPE_CHECKING:
    from autotelic.world import World


class Body(ABC):
    """A robot and its surroundings: turns actions into outcomes."""

    @property
    @abstractmethod
    def actions(self) -> Box:
        """The actions that the body accepts."""

    @property
    @abstractmethod
    def rest(self) -> Array:
        """The outcome of doing nothing, (outcome dimensions,). A miss in a test is scored as this."""

    @property
    def spaces(self) -> Mapping[str, slice]:
        """The columns of each named outcome space."""
        return {"outcome": slice(None)}

    @abstractmethod
    def perform(self, actions: Array, seeds: Indices) -> Trials:
        """Try each row of `actions`. All noise in a trial must come from that trial's seed."""


class Teacher(ABC):
    """Shows movements and their outcomes."""

    @abstractmethod
    def demonstrate(self, request: Request, rng: Rng) -> Demonstration | None:
        """Show a movement, or decline with None. A resumed run skips past requests, so keep no state from them."""


class GoalSpace(ABC):
    """Where goals come from, and how near an outcome is to one."""

    @property
    @abstractmethod
    def dimensions(self) -> int:
        """How many numbers a goal has."""

    @abstractmethod
    def sample(self, count: int, rng: Rng) -> Array:
        """Goals to pursue next, (count, dimensions)."""

    def distance(self, goals: Array, outcomes: Array) -> Array:
        """How far each outcome lies from its goal, (n,). NaN for a miss."""
        return np.asarray(np.linalg.norm(goals - outcomes, axis=-1))

    def update(self, goals: Array, competences: Array) -> None:
        """Learn how well these goals were reached, from -1 (not at all) to 0 (exactly)."""


class Memory(ABC):
    """What was tried, and the skill: the best known action for each goal."""

    @property
    def columns(self) -> slice:
        """The columns of the body's outcomes that this memory's goals refer to."""
        return slice(None)

    @abstractmethod
    def add(self, trials: Trials) -> None:
        """Take in the next trials, misses included. The world calls this; strategies do not."""

    @abstractmethod
    def nearest(self, goals: Array, k: int) -> Neighbours:
        """The `k` trials whose outcomes lie nearest each goal, or fewer if fewer have an outcome."""

    @abstractmethod
    def suggest(self, goals: Array) -> Array:
        """An action for each goal, even before any trial. Tests call this too, so it must change nothing."""


class Strategy(ABC):
    """A way to learn."""

    @abstractmethod
    def episode(self, world: "World") -> None:
        """Learn for one episode, through `world` alone."""


class Evaluation(ABC):
    """A sealed test of what has been learned."""

    def observe(self, trials: Trials) -> None:
        """Take note of practice trials, with the true states that learners are not shown."""

    @abstractmethod
    def evaluate(self, rng: Rng) -> Mapping[str, float]:
        """Run the test and return its metrics, changing nothing in the learner."""


KINDS: dict[str, type] = {
    "body": Body,
    "strategy": Strategy,
    "teacher": Teacher,
    "goal-space": GoalSpace,
    "memory": Memory,
    "evaluation": Evaluation,
}


def kind_of(component: type) -> str | None:
    """The name of the interface that a class implements."""
    return next((kind for kind, interface in KINDS.items() if issubclass(component, interface)), None)
