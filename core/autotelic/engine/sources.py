"""Where new trials and demonstrations come from: the scenario's own body and teachers, or the calling program."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from attrs import frozen

from autotelic.api.abilities import Delegated, Stepped
from autotelic.api.arrays import Array, Box, Indices
from autotelic.api.errors import ContractError
from autotelic.api.interfaces import Anatomy, Body, Request, Teacher
from autotelic.api.records import Demonstration, Trials
from autotelic.api.states import Stateful
from autotelic.engine.outcomes import held, perform
from autotelic.engine.seeds import Streams, first_noise_seed

Move = Callable[[Array, int, bool], Trials]
"""Gives the one trial of an action. It is told the trial's seed, which names it, and whether it belongs to a test."""


@frozen
class Caller:
    """The program that runs a scenario, where it answers in the place of a component.

    Args:
        move: Makes each movement, in the place of the body. `AskTell` gives this.
        teach: Answers each request to a `Delegated` teacher. The terminal UI gives this.
        look: Gives the context of the trial with a seed. `AskTell` gives this.
    """

    move: Move | None = None
    teach: Callable[[Request], Demonstration | None] | None = None
    look: Callable[[int], Array] | None = None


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

    @property
    def size(self) -> float | None:
        return self.model.size

    @property
    def context_names(self) -> Sequence[str]:
        return self.model.context_names

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        rows = zip(actions, seeds.tolist(), strict=True)
        return Trials.join([self.move(action, seed, self.testing) for action, seed in rows])


class Source:
    """Answers with the noise and random stream of each trial's or request's own number."""

    def __init__(
        self, bodies: Sequence[Body], teachers: Mapping[str, Teacher], streams: Streams, caller: Caller
    ) -> None:
        """`bodies` has one for each stage."""
        self._bodies = [CallerBody(body, caller.move, testing=False) if caller.move else held(body) for body in bodies]
        self._teachers, self._streams, self._teach, self._look = teachers, streams, caller.teach, caller.look
        self._noise, self._width = first_noise_seed(streams.seed), len(bodies[0].rest)
        self.state: Array | None = None
        """Of a stepped body, after the latest trial."""
        self._placed: int | None = None
        self.teaches = bool(teachers)

    def contexts(self, first: int, stages: Sequence[int]) -> Array:
        """Of the trials from number `first` on, each in its stage. The caller shows one at a time."""
        if self._look:
            return self._look(self._noise + first)[None]
        seeds, parts = self._noise + first + np.arange(len(stages)), []
        for stage in dict.fromkeys(stages):
            if not isinstance(body := self._bodies[stage], Stateful):
                raise ContractError("[body] has context_names, so it must subclass autotelic.Stateful.")
            parts.append(body.starts(seeds[np.equal(stages, stage)]).contexts)
        return np.vstack(parts).astype(float)

    def perform(self, first: int, actions: Array, stage: int) -> Trials:
        """`first` is the number of the first of these trials in the run."""
        body: object = self._bodies[stage]
        if stage != self._placed and isinstance(body, Stepped) and self.state is not None:
            body.place(self.state)
        trials = perform(self._bodies[stage], actions, self._noise + first + np.arange(len(actions)), self._width)
        self._placed, self.state = stage, None if trials.states is None else trials.states[-1]
        return trials

    def demonstrate(self, number: int, table: str, request: Request) -> Demonstration | None:
        teacher = self._teachers[table]
        if isinstance(teacher, Delegated) and self._teach:
            shown = self._teach(request)
        else:
            shown = teacher.demonstrate(request, self._streams.for_learning("teacher", number))
        if shown is not None and not (shown.outcome.shape == (self._width,) and np.isfinite(shown.outcome).all()):
            raise ContractError(f"[{table}] showed the outcome {shown.outcome}. Give {self._width} finite numbers.")
        return shown
