"""All that a strategy can touch."""

import numpy as np
from numpy.typing import ArrayLike

from autotelic.arrays import Array, Box, Rng, sealed
from autotelic.errors import ContractError
from autotelic.interfaces import Strategy, Teacher
from autotelic.ledger import BudgetSpent, Ledger
from autotelic.records import Demonstration, Episode, Trajectory, Trials
from autotelic.wiring import Wiring

MAX_IDLE_EPISODES = 1000


class World:
    """Counts the budget, stores each result, feeds the memories and runs the evaluations, so strategies need not."""

    def __init__(self, wiring: Wiring, ledger: Ledger) -> None:
        self.actions: Box = wiring.components["body"].actions
        """The actions that the body accepts."""
        self.rest: Array = sealed(wiring.components["body"].rest)
        """The outcome of doing nothing."""
        self._wiring, self._ledger = wiring, ledger
        self._tables = {id(component): table for table, component in wiring.components.items()}
        self._open: list[Episode] = []
        self._given: list[tuple[Array | None, int]] = []

    @property
    def rng(self) -> Rng:
        """The current strategy's own random stream. Use no other."""
        return self._ledger.streams[self._open[-1].table]

    @property
    def goal(self) -> Array | None:
        """The goal that a parent strategy has chosen for this episode, (1, dimensions), if it has."""
        return self._given[-1][0]

    @property
    def spent(self) -> int:
        """The actions that this episode has spent so far."""
        return self._ledger.status.actions - self._given[-1][1]

    def act(self, actions: ArrayLike, goals: ArrayLike | None = None) -> Trials:
        """Try each row of `actions`, for one action of the budget each. `goals` has one row, or one per action.

        Learn from the actions in the result. In a resumed run whose replay differs, they are the stored ones.
        """
        batch = self._checked(actions)
        aims = None if goals is None else self._aims(goals, len(batch))
        trials = self._ledger.spend(batch, aims, self._open)
        for episode in self._open:
            episode.trials.append(trials)
            episode.goals.append(aims)
        return trials

    def watch(
        self, teacher: Teacher, goal: Array | None = None, movement: Trajectory | None = None
    ) -> Demonstration | None:
        """Ask for a demonstration: any, one that reaches `goal`, or one like `movement`. None if it is declined."""
        if id(teacher) not in self._tables:
            raise ContractError(
                f"[{self._open[-1].table}] must take its teacher from a field, like `teacher: Teacher`."
            )
        shown = self._ledger.ask(teacher, self._tables[id(teacher)], goal, movement, self._open)
        if shown is not None:
            for episode in self._open:
                episode.demonstrations.append(shown)
        return shown

    def run(self, strategy: Strategy, goal: Array | None = None) -> Episode:
        """Let another strategy learn for one episode, perhaps toward `goal`, and return the record of it."""
        parent = self._open[-1] if self._open else None
        # A strategy that its parent built for itself has no table, and counts as the parent's.
        table = self._tables.get(id(strategy), parent.table if parent else "strategy")
        use = self._wiring.plan.parts[table].use
        number = next(self._ledger.numbers)
        episode = Episode(number, parent.number if parent else None, table, use, self._ledger.trials)
        self._open.append(episode)
        self._given.append((None if goal is None else sealed(goal), self._ledger.status.actions))
        try:
            strategy.episode(self)
            episode.spent = self.spent
        finally:
            del self._open[-1], self._given[-1]
        return episode

    def judge(self, competence: float) -> None:
        """Record the competence at this episode's goal."""
        self._open[-1].competence = float(competence)
        self._ledger.keep(self._open)

    def remember(self, actions: ArrayLike, outcomes: ArrayLike) -> None:
        """Give the memories trials that were only watched. They cost budget, and are marked as observed."""
        batch, seen = self._checked(actions), sealed(outcomes)
        if seen.shape != (len(batch), len(self.rest)):
            raise ContractError(
                f"[{self._open[-1].table}] must give one outcome of {len(self.rest)} numbers per action."
            )
        self._ledger.spend(batch, None, self._open, seen)

    def wait(self, actions: int) -> None:
        """Let the time of this many actions pass."""
        self._ledger.wait(actions)

    def _aims(self, goals: ArrayLike, count: int) -> Array:
        aims = sealed(goals)
        if aims.ndim != 2 or len(aims) not in (1, count) or not 0 < aims.shape[1] <= len(self.rest):
            raise ContractError(
                f"[{self._open[-1].table}] gave goals of shape {aims.shape}. Give one row, or one per action."
            )
        for episode in self._open:
            if episode.goal is None:
                episode.goal = aims[0]
        return aims if len(aims) == count else np.repeat(aims, count, axis=0)

    def _checked(self, actions: ArrayLike) -> Array:
        batch, box = sealed(actions), self.actions
        if batch.ndim != 2 or batch.shape[1] != box.dimensions or not len(batch):
            fault = f"of shape {batch.shape}. Give at least one row of {box.dimensions} numbers"
        elif ((batch >= box.low) & (batch <= box.high)).all():
            return batch
        elif np.isfinite(batch).all():
            fault = "outside the body's bounds. Pass them through world.actions.clip"
        else:
            fault = "that are not finite. Look for a miss (a NaN outcome) or a division by zero"
        raise ContractError(f"[{self._open[-1].table}] gave actions {fault}.")


def learn(wiring: Wiring, ledger: Ledger) -> None:
    """Run the scenario's strategy until the budget is spent."""
    world, idle = World(wiring, ledger), 0
    while idle < MAX_IDLE_EPISODES:
        before = ledger.status.actions
        try:
            world.run(wiring.components["strategy"])
        except BudgetSpent:
            return ledger.finish()
        if ledger.status.actions >= ledger.status.budget and ledger.status.actions == before:
            return ledger.finish()
        idle = idle + 1 if ledger.status.actions == before else 0
    raise ContractError(f"[strategy] spent no action in {idle} episodes in a row. Call world.act in every episode.")
