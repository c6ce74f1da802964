"""The test of the SGIM paper."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from attrs import define, field

from autotelic import (
    Array,
    Body,
    Errors,
    Evaluation,
    Indices,
    InputError,
    LearnedSpace,
    Memory,
    Restored,
    Rng,
    Snapshot,
    Space,
    Starts,
    Stateful,
    Surveying,
    Upgrading,
    draw_seeds,
    parameter,
    random_stream,
    roll_out,
    space_of,
)
from autotelic_plugins.files.goals import GoalFile
from autotelic_plugins.files.made_for import differences
from autotelic_plugins.files.shipped import data_file
from autotelic_plugins.points import errors_by_kind
from autotelic_plugins.survey.cache import cached_goals
from autotelic_plugins.survey.tiles import side_for


@define
class Reach(Evaluation, Restored, Surveying, Upgrading):
    """Try the skill once on each test goal. `error` is the mean distance, and `missed` the share with no outcome.

    `median` is the median distance. Where axes differ in kind, `error_m`, `error_deg` and so on give each kind's mean.
    """

    body: Body
    memory: Memory
    test_goals: Path | None = parameter(
        None, "A CSV file of goals, which are used as they are. It may give each one's context."
    )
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
    tolerance: float | None = parameter(
        None, "With this, `success` is the share of goals that an attempt ends within this distance of.", above=0
    )
    _goals: Array | None = field(init=False, default=None)
    _starts: Starts | None = field(init=False, default=None)
    _tile: float = field(init=False, default=0.0)
    _latest: Errors | None = field(init=False, default=None)
    space: Space = field(init=False)

    def __attrs_post_init__(self) -> None:
        if self.body.stepped:
            raise InputError('body: "reach" needs a body that starts each action afresh, but this one is stepped.')
        self.space = space_of(self.body, self.memory)
        if isinstance(self.space, LearnedSpace):
            raise InputError('memory: "reach" needs fixed goals, and this memory learns its own space. Use "coverage".')
        if not (named := self.test_goals or self.default_goals):
            return
        given = GoalFile.read(path := data_file(named), self.body.context_names)
        changed = differences(given.notes, self.body)
        if self.test_goals or not changed:
            goals = given.goals(
                self.space.dimensions, self.space.axes, self.space.units, self.space.dimensions < len(self.body.rest)
            )
            self._adopt(goals, given.tile if self.space.weights is None else None)
            self._starts = self._starts_in(given.contexts(), len(goals))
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
    def surveys(self) -> bool:
        return self._goals is None

    def evaluate(self, rng: Rng) -> Mapping[str, float]:
        goals = self._goals
        if goals is None:
            if self.default_goals:
                logging.getLogger("autotelic").info(
                    f"{Path(self.default_goals).name} was made for another body, so this one gets its own goals."
                )
            survey = cached_goals(self.body, self.space, self.search)
            if cause := survey.flaw(self.space):
                return self._no_score(cause)
            goals = self._adopt(survey.goals(self.space), survey.side)
            self._starts = self._starts_of(survey.seeds[survey.chosen])
        tried = roll_out(self.body, self.memory, goals, rng, self._starts)
        self._latest = Errors(goals, tried.outcomes, tried.errors, np.array([self._tile]))
        missed = np.isnan(tried.outcomes[:, 0])
        metrics = {"error": tried.errors.mean(), "missed": missed.mean(), "median": np.median(tried.errors)}
        if self.tolerance is not None:
            metrics["success"] = np.mean(~missed & (tried.errors <= self.tolerance))
        return metrics | {name: errors.mean() for name, errors in errors_by_kind(self.space, tried).items()}

    def snapshot(self) -> Mapping[str, Array | Snapshot]:
        if not self._latest:
            return {}
        starts = {"states": self._starts.states, "contexts": self._starts.contexts} if self._starts else {}
        return {"": self._latest, **starts}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        """A run keeps the goals of its first test."""
        if "goals" in arrays and (self.test_goals or len(np.unique(arrays["goals"], axis=0)) > 1):
            self._adopt(arrays["goals"], float(arrays["tile"][0]))
            self._starts = Starts(arrays["states"], arrays["contexts"]) if "states" in arrays else None
            self._latest = Errors(*(arrays[name] for name in ("goals", "outcomes", "errors", "tile")))  # type: ignore[arg-type]

    def _no_score(self, cause: str) -> Mapping[str, float]:
        logging.getLogger("autotelic").warning(
            f"There is no score in the space {self.space.name}, since no test could tell learners apart: {cause}. "
            "Name goals in evaluation.test_goals, or search for longer with evaluation.search."
        )
        return dict.fromkeys(("error", "missed", "median"), np.nan)

    def _adopt(self, goals: Array, tile: float | None) -> Array:
        self._goals, self._tile = goals, tile or side_for(self.space.embed(goals), (len(goals) + 1) // 2)
        return goals

    def _starts_of(self, seeds: Indices) -> Starts | None:
        return self.body.starts(seeds) if isinstance(self.body, Stateful) and self.body.context_names else None

    def _starts_in(self, contexts: Array | None, count: int) -> Starts | None:
        if contexts is None or not isinstance(self.body, Stateful):
            return self._starts_of(draw_seeds(count, random_stream(0, "test contexts")))
        if (states := self.body.states_in(contexts)) is None:
            raise InputError("test_goals: this body draws its own starts. Take the columns of the contexts out.")
        return Starts(states, contexts)
