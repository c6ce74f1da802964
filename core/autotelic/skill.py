"""What a stored run has learned, rebuilt from its trials without replaying its strategy."""

import logging
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike

from autotelic.abilities import Reaching, Restored
from autotelic.arrays import LARGEST, Array
from autotelic.errors import InputError
from autotelic.interfaces import Memory
from autotelic.records import Attempts
from autotelic.registry import Plugin, Registry
from autotelic.repeats import readable
from autotelic.runs import Run
from autotelic.same_body import BodyCheck, outline
from autotelic.streams import one_blas_thread, stream
from autotelic.wiring import wire


class Skill:
    """Answers goals as a run's learner would. The run is not changed."""

    def __init__(self, run: Run | str | Path, plugins: Iterable[Plugin] = ()) -> None:
        self._run = run if isinstance(run, Run) else Run(run)
        self.wiring = wiring = wire(self._run.plan(Registry(plugins), ("body", "evaluation")))
        """The body, the evaluation and the memories that it tests."""
        if "evaluation" not in wiring.having(Reaching):
            raise InputError(f'The evaluation "{wiring.plan.parts["evaluation"].use}" cannot try chosen goals.')
        self.dimensions: int = wiring.components["evaluation"].dimensions
        """How many numbers a goal has."""
        history, arrays, memories = self._run.history(), self._run.arrays(), wiring.having(Memory).values()
        history = evolve(history, trials=evolve(history.trials, outcomes=readable(history.trials.outcomes)))
        with one_blas_thread():
            for start, stop in pairwise(self._run.batches(history)):
                trials = history.batch(start, stop)
                wiring.components["evaluation"].observe(trials)
                for memory in memories:
                    memory.add(trials.without_states())
            for table, component in wiring.having(Restored).items():
                component.restore(arrays.get(table, {}))

    def suggest(self, goals: ArrayLike) -> Array:
        """The action for each row of `goals`, without trying it."""
        memories = self.wiring.having(Memory)
        memory: Memory = next(memories[table] for table in self.wiring.plan.graph if table in memories)
        with one_blas_thread():
            return memory.suggest(self._checked(goals))

    def reach(self, goals: ArrayLike) -> Attempts:
        """Try each row of `goals` on the body."""
        if self._run.is_real:
            raise InputError(
                f"{self._run.folder} is a real robot's run, so nothing here can try a goal. "
                "autotelic.Skill(run).suggest gives its actions."
            )
        if self._change:
            logging.getLogger("autotelic").warning(
                f"The body has changed since {self._run.folder} was learned: {self._change}. "
                "These attempts are made on today's body."
            )
        evaluation: Reaching = self.wiring.components["evaluation"]
        with one_blas_thread():
            return evaluation.attempt(self._checked(goals), stream(self.wiring.plan.schedule.seed, "reach"))

    @cached_property
    def _change(self) -> str | None:
        facts = self._run.facts()
        if outline(self.wiring)["body_code"] == facts.get("body_code"):
            return None
        with one_blas_thread():
            return BodyCheck(self.wiring.plan, facts, self._run.history()).change(thorough=False)

    def _checked(self, goals: ArrayLike) -> Array:
        try:
            rows = np.array(goals, dtype=float, ndmin=2)
        except (ValueError, TypeError):
            raise InputError(f"Give goals as rows of {self.dimensions} numbers each.") from None
        if rows.ndim != 2 or rows.shape[1] != self.dimensions or not len(rows):
            raise InputError(f"A goal of this run has {self.dimensions} numbers, not {rows.shape[-1]}.")
        if not (np.abs(rows) <= LARGEST).all():
            raise InputError("A goal must be finite numbers, of at most 1e12.")
        return rows
