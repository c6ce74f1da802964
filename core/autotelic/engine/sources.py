"""Where new trials and demonstrations come from: the scenario's own body and teachers, or the calling program."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from attrs import frozen

from autotelic.api.abilities import Delegated
from autotelic.api.arrays import Array, Box, Indices
from autotelic.api.errors import ContractError
from autotelic.api.interfaces import Anatomy, Body, Teacher
from autotelic.api.randomness import random_stream
from autotelic.api.records import Demonstration, Request, Trials
from autotelic.engine.outcomes import perform
from autotelic.engine.seeds import first_noise_seed

Move = Callable[[Array, int, bool], Trials]
"""Gives the one trial of an action. It is told the trial's seed, which names it, and whether it belongs to a test."""


@frozen
class Caller:
    """The program that runs a scenario, where it answers in the place of a component.

    Args:
        move: Makes each movement, in the place of the body. `AskTell` gives this.
        teach: Answers each request to a `Delegated` teacher. The terminal UI gives this.
    """

    move: Move | None = None
    teach: Callable[[Request], Demonstration | None] | None = None


@frozen(eq=False)
class CallerBody(Body):
    """A body whose movements the caller makes."""

    model: Anatomy
    move: Move
    testing: bool

    @property
    def actions(self) -> Box:
        return self.model.actions

    @property
    def rest(self) -> Array:
        return self.model.rest

    @property
    def spaces(self) -> Mapping[str, slice]:
        return self.model.spaces

    @property
    def axis_names(self) -> Sequence[str]:
        return self.model.axis_names

    @property
    def axis_units(self) -> Sequence[str]:
        return self.model.axis_units

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        rows = zip(actions, seeds.tolist(), strict=True)
        return Trials.join([self.move(action, seed, self.testing) for action, seed in rows])


class Source:
    """Answers with the noise and random stream of each trial's or request's own number."""

    def __init__(self, body: Body, teachers: Mapping[str, Teacher], seed: int, caller: Caller) -> None:
        self._body = CallerBody(body, caller.move, testing=False) if caller.move else body
        self._teachers, self._seed, self._teach = teachers, seed, caller.teach
        self._noise, self._width = first_noise_seed(seed), len(body.rest)

    def perform(self, first: int, actions: Array) -> Trials:
        """`first` is the number of the first of these trials in the run."""
        return perform(self._body, actions, self._noise + np.arange(first, first + len(actions)), self._width)

    def demonstrate(self, number: int, table: str, request: Request) -> Demonstration | None:
        teacher = self._teachers[table]
        if isinstance(teacher, Delegated) and self._teach:
            shown = self._teach(request)
        else:
            shown = teacher.demonstrate(request, random_stream(self._seed, "teacher", number))
        if shown is not None and not (shown.outcome.shape == (self._width,) and np.isfinite(shown.outcome).all()):
            raise ContractError(f"[{table}] showed the outcome {shown.outcome}. Give {self._width} finite numbers.")
        return shown
