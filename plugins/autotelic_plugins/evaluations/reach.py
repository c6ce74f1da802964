"""The test of the SGIM paper."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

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
from autotelic_plugins.outliers import around, bulk, far_out
from autotelic_plugins.points import whole_goal
from autotelic_plugins.survey.cache import cached_goals
from autotelic_plugins.survey.search import outcomes_of, try_all
from autotelic_plugins.survey.tiles import side_for


@define
class Reach(Evaluation):
    """Really attempt each test goal. `error` is the mean distance, and `missed` the share with no outcome."""

    body: Body
    memory: Memory
    test_goals: Path | None = parameter(None, "A CSV file of goals, which are used as they are.")
    default_goals: Path | None = parameter(
        None,
        "Without test_goals: a CSV file that is used if it was made for this body. "
        "Otherwise, goals are tiled over what the body can reach.",
    )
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
        if not (path := self.test_goals or self.default_goals):
            return
        given = GoalFile.read(path)
        changed = differences(given.notes, self.body)
        if self.test_goals or not changed:
            self._adopt(given.goals(self.dimensions), given.tile)
        if self.test_goals and changed:
            logging.getLogger("autotelic").warning(
                f"{path.name} was made for another body: {'; '.join(changed)}. Its goals are used as they are."
            )

    @classmethod
    def upgraded_values(cls, values: dict[str, Any], version: str) -> dict[str, Any]:
        """In 0.1.0, `test_goals` gave way to made goals on another body, as `default_goals` does now."""
        if version == "0.1.0" and "test_goals" in values:
            values["default_goals"] = values.pop("test_goals")
        return values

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
            if self.default_goals:
                logging.getLogger("autotelic").info(
                    f"{self.default_goals.name} was made for another body, so this one gets its own goals."
                )
            survey = cached_goals(self.body, self.memory.columns, self.search)
            goals = self._adopt(survey.goals(self.memory.columns), survey.side)
        self._latest = self._second_look(self.attempt(goals, rng), rng)
        return {"error": self._latest.errors.mean(), "missed": np.isnan(self._latest.outcomes[:, 0]).mean()}

    def attempt(self, goals: Array, rng: Rng) -> Attempts:
        box, actions = self.body.actions, self.memory.suggest(goals.copy())
        if actions.shape != (len(goals), box.dimensions) or not box.contains(actions).all():
            raise ContractError(
                f"{type(self.memory).__name__}.suggest must give one action per goal, finite and within bounds."
            )
        return self._scored(goals, actions, self._outcomes(actions, rng))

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

    def restore(self, arrays: Mapping[str, Array]) -> None:
        """A run keeps the goals of its first test."""
        if "goals" in arrays:
            self._adopt(arrays["goals"], float(arrays["tile"][0]))
            self._latest = Attempts(arrays["goals"], np.empty(0), arrays["outcomes"], arrays["errors"])

    def _adopt(self, goals: Array, tile: float | None) -> Array:
        self._goals, self._tile = goals, tile or side_for(goals, (len(goals) + 1) // 2)
        return goals

    def _outcomes(self, actions: Array, rng: Rng) -> Array:
        return try_all(outcomes_of(self.body), actions, rng)[:, self.memory.columns]

    def _scored(self, goals: Array, actions: Array, outcomes: Array) -> Attempts:
        """A miss scores as if it had landed at the resting point."""
        errors = np.linalg.norm(np.where(np.isnan(outcomes), self.rest, outcomes) - goals, axis=1)
        return Attempts(goals, actions, outcomes, errors)

    def _second_look(self, tried: Attempts, rng: Rng) -> Attempts:
        """One wrong reading could outweigh all others. So one far beyond goals and outcomes alike is taken again."""
        usual = bulk(np.vstack([tried.outcomes, self.rest]))
        doubted = far_out(tried.outcomes, around(np.vstack([tried.goals, self.rest, usual.low, usual.high])))
        if not doubted.any():
            return tried
        logging.getLogger("autotelic").info(
            f"Readings far beyond all goals and other outcomes were taken again: {doubted.sum()} of {len(doubted)}."
        )
        outcomes = tried.outcomes.copy()
        outcomes[doubted] = self._outcomes(tried.actions[doubted], rng)
        return self._scored(tried.goals, tried.actions, outcomes)
