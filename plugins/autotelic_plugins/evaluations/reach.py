"""The test of the SGIM paper."""

import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from attrs import define, field

from autotelic import (
    Array,
    Attempts,
    Body,
    ContractError,
    Evaluation,
    InputError,
    Memory,
    Rng,
    Stepped,
    draw_seeds,
    parameter,
)
from autotelic_plugins.bodies.film import Film, Filmed
from autotelic_plugins.files.goals import GoalFile
from autotelic_plugins.files.made_for import differences
from autotelic_plugins.points import whole_goal
from autotelic_plugins.survey.goals import cached_goals
from autotelic_plugins.survey.search import try_all
from autotelic_plugins.survey.tiles import side_for


@define
class Reach(Evaluation):
    """Really attempt each test goal. `error` is the mean distance, and `missed` the share with no outcome."""

    body: Body
    memory: Memory
    test_goals: Path | None = parameter(None, "A CSV file. By default, goals are tiled over what the body can reach.")
    search: int = parameter(
        6000,
        "Trials spent on finding what the body can reach, when goals must be made.",
        at_least=100,
        at_most=1_000_000,
    )
    _goals: Array | None = field(init=False, default=None)
    _tile: float = field(init=False, default=0.0)
    _latest: Attempts | None = field(init=False, default=None)

    def __attrs_post_init__(self) -> None:
        if isinstance(self.body, Stepped):
            raise InputError('body: "reach" needs a body that starts each action afresh, but this one is stepped.')
        if self.test_goals:
            given = GoalFile.read(self.test_goals)
            if not differences(given.sheet.notes, self.body):
                self._adopt(given)

    @property
    def rest(self) -> Array:
        return self.body.rest[self.memory.columns]

    @property
    def dimensions(self) -> int:
        return len(self.rest)

    @property
    def surveys(self) -> bool:
        """Whether it must first search the body's reach, to make its goals."""
        return self._goals is None

    def evaluate(self, rng: Rng) -> Mapping[str, float]:
        goals = self._goals
        if goals is None:
            if self.test_goals:
                logging.getLogger("autotelic").info(
                    f"{self.test_goals.name} was made for another body, so this one gets its own goals."
                )
            goals = self._adopt(cached_goals(self.body, self.memory.columns, self.search))
        self._latest = self.attempt(goals, rng)
        return {"error": self._latest.errors.mean(), "missed": np.isnan(self._latest.outcomes[:, 0]).mean()}

    def attempt(self, goals: Array, rng: Rng) -> Attempts:
        """A miss scores as if it had landed at the resting point."""
        box, actions = self.body.actions, self.memory.suggest(goals.copy())
        if actions.shape != (len(goals), box.dimensions) or not box.contains(actions).all():
            raise ContractError(
                f"{type(self.memory).__name__}.suggest must give one action per goal, finite and within bounds."
            )
        outcomes = try_all(lambda batch, seeds: self.body.perform(batch, seeds).outcomes, actions, rng)[
            :, self.memory.columns
        ]
        return Attempts(
            goals, actions, outcomes, np.linalg.norm(np.where(np.isnan(outcomes), self.rest, outcomes) - goals, axis=1)
        )

    def film(self, goal: Array, rng: Rng) -> Film:
        if not isinstance(self.body, Filmed):
            raise InputError("This body cannot be drawn. `autotelic reach` gives the action and its outcome.")
        whole = whole_goal(goal, self.memory.columns, self.body.rest)
        return self.body.film(self.memory.suggest(goal)[0], int(draw_seeds(1, rng)[0]), whole)

    def snapshot(self) -> Mapping[str, Array]:
        if not (latest := self._latest):
            return {}
        columns = np.arange(len(self.body.rest), dtype=float)[self.memory.columns]
        arrays = {"goals": latest.goals, "outcomes": latest.outcomes, "errors": latest.errors}
        return arrays | {"tile": np.array([self._tile]), "columns": columns}

    def _adopt(self, file: GoalFile) -> Array:
        self._goals = file.goals(len(self.rest))
        self._tile = file.tile or side_for(self._goals, (len(self._goals) + 1) // 2)
        return self._goals
