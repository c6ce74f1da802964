"""The six kinds of component. A component is an attrs class, and its fields are its scenario parameters."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from autotelic.api.arrays import Array, Box, Indices, Rng
from autotelic.api.errors import InputError, hint
from autotelic.api.records import Demonstration, Episode, Neighbours, Trajectory, Trials
from autotelic.api.spaces import Columns, Space
from autotelic.api.units import default_weights

WHOLE = "outcome"
"""The name of the space that holds every axis."""


class Anatomy(ABC):
    """A description of a body, which cannot be tried.

    This is all that a strategy, memory or goal space is given for a field `body`. Trials go through the world.
    """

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
        """The columns of each named outcome space. By default there is one, "outcome"."""
        return {WHOLE: slice(None)}

    @property
    def axis_names(self) -> Sequence[str]:
        """A name for each number of an outcome. By default x, y and z if there are at most three."""
        width = len(self.rest)
        return [*"xyz"[:width]] if width <= 3 else [f"outcome_{number}" for number in range(width)]

    @property
    def axis_units(self) -> Sequence[str]:
        """A unit for each number of an outcome, or "" where there is none."""
        return [""] * len(self.rest)

    @property
    def size(self) -> float | None:
        """About how far the body reaches, in metres. It tells what an angle weighs beside a length. By default 1."""
        return 1.0

    @property
    def action_phases(self) -> Array:
        """When in a movement each number of an action takes effect, from 0 to 1. By default, all from the start.

        With it, a learner can vary the end of a movement and keep its beginning.
        """
        return np.zeros(self.actions.dimensions)

    @property
    def context_names(self) -> Sequence[str]:
        """A name for each number that can be seen before an action. By default there are none."""
        return []

    @property
    def stepped(self) -> bool:
        """Whether each action goes on from where the last one ended."""
        return False

    @property
    def hides_outcomes(self) -> bool:
        """Whether only tests see the outcomes. Learners then get NaN, and must learn from `Trials.observations`."""
        return False

    def outcome_space(self, name: str | None = None) -> Space:
        """The space of this name or, by default, the whole outcome. A scenario's `[spaces]` are among them."""
        if name is not None and name not in (*self.spaces, WHOLE):
            raise InputError(f'space: the body has no outcome space "{name}". {hint(name, self.spaces)}')
        return plain_space(self, self.spaces.get(name or WHOLE, slice(None)), name)


class Body(Anatomy):
    """A robot and its surroundings: turns actions into outcomes.

    >>> class Slider(Body):
    ...     actions, rest = Box([0], [1]), np.zeros(1)
    ...
    ...     def perform(self, actions, seeds):
    ...         return Trials(actions, actions**2)
    >>> Slider().perform(np.array([[0.5]]), np.array([0])).outcomes
    array([[0.25]])
    """

    @abstractmethod
    def perform(self, actions: Array, seeds: Indices) -> Trials:
        """Try each row of `actions` (n, action dimensions). All noise in a trial must come from its one of `seeds`."""


@frozen(eq=False)
class Request:
    """What a teacher knows when it is asked."""

    explored: Array
    """The outcomes that the learner has reached or been shown, in order. Later requests only add rows."""
    goal: Array | None = None
    """Show me how to reach this outcome. Columns that do not matter are NaN."""
    movement: Trajectory | None = None
    """Show me a movement like this one."""
    space: Space | None = None
    """Its distance is the one that counts: that of the goal's space or, with no goal, of the whole outcome."""


class Teacher(ABC):
    """Shows movements and their outcomes. A strategy asks it through `world.watch`."""

    @abstractmethod
    def demonstrate(self, request: Request, rng: Rng) -> Demonstration | None:
        """Show a movement, or decline with None. A resumed run skips past requests, so keep no state from them."""


class GoalSpace(ABC):
    """Where goals come from."""

    @property
    @abstractmethod
    def dimensions(self) -> int:
        """How many numbers a goal has."""

    @abstractmethod
    def sample(self, count: int, rng: Rng) -> Array:
        """Goals to pursue next, (count, dimensions)."""

    def distance(self, goals: Array, outcomes: Array) -> Array:
        """The Euclidean distances (n,). If you override this, the built-in strategies judge competence by it.

        Otherwise they use the distance of the outcome space, `world.space(memory)`, as search and tests do.
        """
        return np.asarray(np.linalg.norm(goals - outcomes, axis=-1))

    def update(self, goals: Array, competences: Array) -> None:
        """Learn how well `goals` (n, dimensions) were reached: `competences` (n,) from -1 (not) to 0 (exactly)."""


class Memory(ABC):
    """What was tried, and the inverse model: the best known action for each goal."""

    @property
    def outcome_space(self) -> Space | None:
        """The space of its goals, from `body.outcome_space`. None if it searches `columns` by Euclidean distance."""
        return None

    @property
    def columns(self) -> Columns:
        """The columns of the body's outcomes that this memory's goals refer to."""
        return space.columns if (space := self.outcome_space) else slice(None)

    @property
    def adapts(self) -> bool:
        """Whether it learns how inherited trials differ from the body's. If not, those of another body are refused."""
        return False

    @abstractmethod
    def add(self, trials: Trials) -> None:
        """Take in the next trials, misses included. The world calls this; strategies do not."""

    @abstractmethod
    def nearest(self, goals: Array, k: int) -> Neighbours:
        """The `k` trials whose outcomes lie nearest each of `goals` (n, dimensions), or fewer if there are fewer."""

    @abstractmethod
    def suggest(self, goals: Array) -> Array:
        """An action for each goal, (n, action dimensions), even before any trial. It must change nothing."""

    def nearest_in(self, goals: Array, contexts: Array, k: int) -> Neighbours:
        """Like `nearest`, with each goal in its row of `contexts`. By default, a memory is blind to them."""
        return self.nearest(goals, k)

    def suggest_in(self, goals: Array, contexts: Array) -> Array:
        """Like `suggest`, with each goal in its row of `contexts`. By default, a memory is blind to them."""
        return self.suggest(goals)


class Strategy(ABC):
    """A way to learn.

    >>> class Babbling(Strategy):
    ...     def episode(self, world):
    ...         world.act(world.actions.sample(10, world.rng))
    """

    @abstractmethod
    def episode(self, world: "World") -> None:
        """Learn for one episode, through `world` alone."""


class Evaluation(ABC):
    """A test of what has been learned. No learner sees its goals or trials."""

    def observe(self, trials: Trials) -> None:
        """Take note of practice trials, with the true states that learners are not shown."""

    @abstractmethod
    def evaluate(self, rng: Rng) -> Mapping[str, float]:
        """Run the test and return its metrics by name, changing nothing in the learner."""


class World(Protocol):
    """All that a strategy can touch. It counts the budget, stores trials, feeds the memories and runs the tests.

    `autotelic.testing.world` makes one in memory, for unit tests.
    """

    @property
    def actions(self) -> Box:
        """The actions that the body accepts."""

    @property
    def rest(self) -> Array:
        """The whole outcome of doing nothing."""

    @property
    def rng(self) -> Rng:
        """The current strategy's own random stream. Use no other."""

    @property
    def goal(self) -> Array | None:
        """The goal that a parent strategy has chosen for this episode, (1, dimensions), if it has."""

    @property
    def spent(self) -> int:
        """The actions that this episode has spent so far."""

    @property
    def inherited(self) -> Trials | None:
        """The trials of a warm start. The memories have them already."""

    def news(self) -> Trials | None:
        """The trials that other tables' strategies have made since this one last asked. The memories have them."""

    def contexts(self, count: int) -> Array:
        """What can be seen before each of the next actions, (1 to `count`, context size). A real robot shows one.

        Until an action is tried in it, the same context is shown again. Without contexts, the rows are empty.
        """

    def space(self, memory: Memory) -> Space:
        """The outcome space that a memory's goals lie in."""

    def act(self, actions: ArrayLike, goals: ArrayLike | None = None, space: Space | None = None) -> Trials:
        """Try each row of `actions` (n, action dimensions), for one action of the budget each.

        Learn from the actions in the result. In a resumed run whose replay differs, they are the stored ones.

        Args:
            goals: What they aim at: one row, or one per action. They are stored, and let a chooser measure progress.
            space: Where the goals lie. By default, in the space of the strategy's memory.
        """

    def watch(
        self, teacher: Teacher, goal: Array | None = None, movement: Trajectory | None = None
    ) -> Demonstration | None:
        """Ask for a demonstration: any, one that reaches `goal`, or one like `movement`. None if it is declined."""

    def run(self, strategy: Strategy, goal: Array | None = None) -> Episode:
        """Let another strategy learn for one episode, perhaps toward `goal`, and return the record of it."""

    def judge(self, competence: float) -> None:
        """Record the competence at this episode's goal."""

    def remember(self, actions: ArrayLike, outcomes: ArrayLike) -> None:
        """Give the memories trials that were only watched. They cost budget, and their origin says so."""

    def wait(self, actions: int) -> None:
        """Let the time of this many actions pass."""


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


def space_of(body: Anatomy, memory: Memory) -> Space:
    """The outcome space that a memory's goals lie in, also if it gives only its `columns`."""
    return memory.outcome_space or plain_space(body, memory.columns)


def plain_space(body: Anatomy, columns: Columns, name: str | None = None) -> Space:
    """These columns, weighted by their units. By default, it is named after the body's space that has them."""
    every, names, units = np.arange(len(body.rest)), body.axis_names, body.axis_units
    own = every[columns]
    name = name or next((name for name, other in body.spaces.items() if np.array_equal(every[other], own)), None)
    name = name or (WHOLE if np.array_equal(own, every) else f"columns {' '.join(map(str, own[:20]))}")
    units = [units[axis] for axis in own]
    weights = default_weights(units, body.size)
    return Space(name, columns, np.asarray(body.rest)[own], [names[axis] for axis in own], units, weights)
