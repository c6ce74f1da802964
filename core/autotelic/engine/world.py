"""The world of a run: checks what a strategy asks for, keeps its episodes, and hands the rest to the loop."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike

from autotelic.api.arrays import Array, Box, Rng, sealed
from autotelic.api.errors import ContractError
from autotelic.api.interfaces import Memory, Strategy, Teacher, World, space_of
from autotelic.api.records import Demonstration, Episode, Trajectory, Trials
from autotelic.api.spaces import LearnedSpace, Space
from autotelic.engine.clock import BudgetSpent
from autotelic.engine.loop import Loop
from autotelic.scenarios.description import SealedTeacher

MAX_IDLE_EPISODES = 1000


class RunningWorld(World):
    """`uses` has each table's plugin, and `spaces` the space that its goals lie in."""

    def __init__(
        self, loop: Loop, components: Mapping[str, Any], uses: Mapping[str, str], spaces: Mapping[str, Space]
    ) -> None:
        self._loop, self._uses, self._table_spaces = loop, uses, spaces
        self._tables = {id(component): table for table, component in components.items()}
        self._memory_spaces: dict[int, tuple[Memory, Space]] = {}
        self._open: list[Episode] = []
        self._given: list[tuple[Array | None, int]] = []
        self._made: list[tuple[str, Trials]] = []
        """Each batch, with the table that made it."""
        self._read: dict[str, int] = {}
        """How many of those batches each table has had as news."""
        self._is_shared = sum(isinstance(component, Strategy) for component in components.values()) > 1

    @property
    def actions(self) -> Box:
        return self._loop.body.actions

    @property
    def rest(self) -> Array:
        return self._loop.body.rest

    @property
    def rng(self) -> Rng:
        return self._loop.streams[self._episode.table]

    @property
    def goal(self) -> Array | None:
        return self._given[-1][0]

    @property
    def spent(self) -> int:
        return self._loop.attempts - self._given[-1][1]

    @property
    def inherited(self) -> Trials | None:
        return self._loop.inherited

    def news(self) -> Trials | None:
        table = self._episode.table
        batches = [trials for maker, trials in self._made[self._read.get(table, 0) :] if maker != table]
        self._read[table] = len(self._made)
        return Trials.join(batches) if batches else None

    def contexts(self, count: int) -> Array:
        return self._loop.contexts(count)

    def space(self, memory: Memory) -> Space:
        if id(memory) not in self._memory_spaces:
            self._memory_spaces[id(memory)] = memory, space_of(self._loop.body, memory)
        return self._memory_spaces[id(memory)][1]

    def act(self, actions: ArrayLike, goals: ArrayLike | None = None, space: Space | None = None) -> Trials:
        batch, space = self._checked(actions), space or self._table_spaces.get(self._episode.table)
        # Goals in a learned code are not stored, since they lose their meaning when it changes.
        aims = None if goals is None or isinstance(space, LearnedSpace) else self._aims(goals, len(batch))
        fits = aims is not None and space and space.dimensions == aims.shape[1]
        trials = self._loop.spend(batch, aims, space.name if space and fits else None, self._open)
        self._keep(trials)
        for episode in self._open:
            episode.trials.append(trials)
            episode.goals.append(aims)
        return trials

    def watch(
        self, teacher: Teacher, goal: Array | None = None, movement: Trajectory | None = None
    ) -> Demonstration | None:
        if not (table := teacher.table if isinstance(teacher, SealedTeacher) else self._tables.get(id(teacher))):
            raise ContractError(f"[{self._episode.table}] must take its teacher from a field, like `teacher: Teacher`.")
        shown = self._loop.ask(table, goal, movement, self._space_of_request(goal), self._open)
        if shown is not None:
            for episode in self._open:
                episode.demonstrations.append(shown)
        return shown

    def run(self, strategy: Strategy, goal: Array | None = None) -> Episode:
        parent = self._open[-1] if self._open else None
        # A strategy that its parent built for itself has no table, and counts as the parent's.
        table = self._tables.get(id(strategy), parent.table if parent else "strategy")
        number = next(self._loop.numbers)
        episode = Episode(number, parent.number if parent else None, table, self._uses[table], self._loop.trials)
        self._open.append(episode)
        self._given.append((None if goal is None else sealed(goal), self._loop.attempts))
        try:
            strategy.episode(self)
            episode.spent = self.spent
        finally:
            del self._open[-1], self._given[-1]
        return episode

    def judge(self, competence: float) -> None:
        self._episode.competence = float(competence)
        self._loop.recorder.episodes(self._open)

    def remember(self, actions: ArrayLike, outcomes: ArrayLike) -> None:
        batch, seen = self._checked(actions), sealed(outcomes)
        if seen.shape != (len(batch), len(self.rest)):
            raise ContractError(
                f"[{self._episode.table}] must give one outcome of {len(self.rest)} numbers per action."
            )
        self._keep(self._loop.spend(batch, None, None, self._open, seen))

    def wait(self, actions: int) -> None:
        self._loop.wait(actions)

    def learn(self, strategy: Strategy) -> None:
        """Run the strategy until the budget is spent."""
        clock, idle = self._loop.clock, 0
        while idle < MAX_IDLE_EPISODES:
            before = self._loop.attempts
            try:
                self.run(strategy)
            except BudgetSpent:
                return
            if before == self._loop.attempts and clock.now >= clock.budget:
                return
            idle = idle + 1 if self._loop.attempts == before else 0
        raise ContractError(f"[strategy] spent no action in {idle} episodes in a row. Call world.act in every episode.")

    @property
    def _episode(self) -> Episode:
        if not self._open:
            raise ContractError("No episode is under way. Call world.run(strategy), and not strategy.episode(world).")
        return self._open[-1]

    def _keep(self, trials: Trials) -> None:
        if self._is_shared:
            self._made.append((self._episode.table, trials if trials.stream is None else evolve(trials, stream=None)))

    def _space_of_request(self, goal: Array | None) -> Space:
        """The space whose axes a goal for a teacher gives. With no goal, or no such space, the whole outcome."""
        body = self._loop.body
        given = np.arange(0) if goal is None else np.flatnonzero(~np.isnan(goal))
        own = self._table_spaces.get(self._episode.table)
        for space in chain([own] if own else [], map(body.outcome_space, body.spaces)) if len(given) else ():
            if np.array_equal(np.sort(np.arange(len(body.rest))[space.columns]), given):
                return space
        return body.outcome_space()

    def _aims(self, goals: ArrayLike, count: int) -> Array:
        aims = sealed(goals)
        if aims.ndim != 2 or len(aims) not in (1, count) or not 0 < aims.shape[1] <= len(self.rest):
            raise ContractError(
                f"[{self._episode.table}] gave goals of shape {aims.shape}. Give one row, or one per action."
            )
        for episode in self._open:
            if episode.goal is None:
                episode.goal = aims[0]
        return aims if len(aims) == count else np.repeat(aims, count, axis=0)

    def _checked(self, actions: ArrayLike) -> Array:
        batch, box = sealed(actions), self.actions
        if batch.ndim != 2 or batch.shape[1] != box.dimensions or not len(batch):
            fault = f"of shape {batch.shape}. Give at least one row of {box.dimensions} numbers"
        elif np.count_nonzero((batch >= box.low) & (batch <= box.high)) == batch.size:
            return batch
        elif np.isfinite(batch).all():
            fault = "outside the body's bounds. Pass them through world.actions.clip"
        else:
            fault = "that are not finite. Look for a miss (a NaN outcome) or a division by zero"
        raise ContractError(f"[{self._episode.table}] gave actions {fault}.")
