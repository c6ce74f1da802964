"""Goal babbling that needs no bounds."""

import numpy as np
from attrs import define, field

from autotelic import Array, Box, GoalSpace, InputError, Memory, Mimic, Rng, Space, Strategy, Teacher, World, parameter
from autotelic_plugins.goal_spaces.box import Bounded
from autotelic_plugins.memories.regression import Forecasting
from autotelic_plugins.strategies.shared.competence import update_competence
from autotelic_plugins.strategies.shared.frontier import Frontier

_CANDIDATES = 6
"""Goals that are drawn for each one that is pursued, so that enough of them lie near known outcomes."""


@define
class EdgeBabbling(Strategy):
    """Pursue goals among and just beyond known outcomes. Vary an action boldly only where it will fall short.

    Distances are shares of the extent of what has been reached, and variations are shares of an action's range.
    """

    memory: Memory
    goals: GoalSpace | None = None
    body: Mimic | None = None
    teacher: Teacher | None = None
    margin: float = parameter(
        0.2, "How far from a known outcome a goal may lie, as a share of the extent reached.", above=0, at_most=1e6
    )
    edge: float = parameter(
        0.5,
        "The largest share of goals that lie at the frontier: beyond a quarter of the margin.",
        at_least=0,
        at_most=1,
    )
    tolerance: float = parameter(
        0.02, "An action that is expected to end farther than this share from its goal is varied boldly.", at_least=0
    )
    spread: float = parameter(
        0.003, "Standard deviation of a fine variation, as a share of an action's range.", at_least=0, at_most=10
    )
    bold_spread: float = parameter(0.05, "Standard deviation of a bold variation.", at_least=0, at_most=10)
    opening: int = parameter(
        50,
        "Number of random actions at the start. Afterwards, action n is random with probability opening / n.",
        at_least=0,
    )
    batch: int = parameter(5, "Goals per episode, with one action each.", at_least=1, at_most=10_000)
    _frontier: Frontier | None = field(init=False, default=None)
    """Of the outcomes times their weights."""
    _spent: int = field(init=False, default=0)

    def __attrs_post_init__(self) -> None:
        if self.teacher and not self.body:
            raise InputError("teacher: this body cannot turn a trajectory into an action, so it cannot be taught.")

    def episode(self, world: World) -> None:
        rng, box, space = world.rng, world.actions, world.space(self.memory)
        frontier = self._frontier = self._frontier or Frontier(space.dimensions, self.margin)
        self._spent += self.batch
        actions, goals = box.sample(self.batch, rng), None
        if reached := frontier.box:
            goals = self._choose(reached, space, rng) if world.goal is None else world.goal.repeat(self.batch, axis=0)
            if (aimed := rng.random(self.batch) >= self.opening / self._spent).any():
                answers, shortfalls = self._forecast(goals[aimed])
                short = shortfalls[:, None] > self.tolerance * reached.span.mean()
                actions[aimed] = box.perturb(answers, np.where(short, self.bold_spread, self.spread), rng)
        if self.teacher and self.body and self._spent <= 2 * self.opening and (shown := world.watch(self.teacher)):
            actions[0] = self.body.fit(shown.trajectory)
        trials = world.act(actions, goals)
        frontier.add(trials.actions, space.weighted(space.of(trials)), self._spent)
        while doubt := frontier.next_doubt(self._spent):
            self._spent += 1
            frontier.settle(doubt, space.weighted(space.of(world.act(doubt.action[None])))[0], self._spent)
        if self.goals and goals is not None:
            update_competence(goals, self.goals, self.memory, world)

    def _choose(self, reached: Box, space: Space, rng: Rng) -> Array:
        """From the goal space where that is within reach, so a box that is far too wide does no harm."""
        weights, margins = space.weighted(np.ones(space.dimensions)), self.margin * reached.span
        near = Box((reached.low - margins) / weights, (reached.high + margins) / weights)
        source: object = self.goals
        goals = (self.goals or near).sample(_CANDIDATES * self.batch, rng)
        if isinstance(source, Bounded):
            both = Box(near.clip(source.box.low), near.clip(source.box.high))
            goals = np.where(near.contains(goals)[:, None], goals, both.sample(len(goals), rng))
        goals = near.clip(goals)
        gaps = self.memory.nearest(goals, 1).distances[:, 0] / (margins.mean() or 1)
        beyond = (gaps > 0.25) & (gaps <= 1)
        surplus = beyond & (beyond.cumsum() > rng.binomial(self.batch, self.edge))
        # They are taken in their random order, but the surplus comes after those, and what is too far comes last.
        return goals[np.lexsort((surplus, np.maximum(gaps, 1)))[: self.batch]]

    def _forecast(self, goals: Array) -> tuple[Array, Array]:
        memory: object = self.memory
        if isinstance(memory, Forecasting):
            return memory.forecast(goals)
        return self.memory.suggest(goals), self.memory.nearest(goals, 1).distances[:, 0]
