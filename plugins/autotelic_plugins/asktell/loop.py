"""Turns a run inside out, for robots that a program of the user's own must move."""

import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike

from autotelic import Array, Indices, InputError, Plugin, Registry, Rng, Run, Stepped, Trials
from autotelic.tooling import (
    JOURNAL,
    LARGEST,
    STORE,
    Plan,
    Wiring,
    carry_out,
    create_folder,
    load_scenario,
    make_plan,
    readable,
    refuse_unattended,
    schedule_settings,
    user_path,
    wire,
)
from autotelic_plugins.asktell.exchange import Exchange, Question
from autotelic_plugins.asktell.journal import Journal
from autotelic_plugins.asktell.same_run import refuse_if_changed


class AskTell:
    """A run whose body is the caller: `ask` for a movement, make it, and `tell` its outcome."""

    def __init__(
        self,
        scenario: str | Path,
        out: str | Path,
        *,
        seed: int | None = None,
        budget: int | None = None,
        settings: Mapping[str, Any] | None = None,
        tests: bool = True,
        plugins: Iterable[Plugin] = (),
    ) -> None:
        """Start a run in the folder `out` or, if an earlier AskTell with the same scenario left one there, go on."""
        registry, folder = Registry(plugins), user_path(out)
        chosen = schedule_settings(seed=seed, budget=budget, evaluate_every=None if tests else 0)
        loaded = load_scenario(scenario, registry).with_settings({**(settings or {}), **chosen})
        plan, exchange = make_plan(loaded, registry), Exchange()
        if not ((folder / JOURNAL).exists() and (folder / STORE).exists()):
            create_folder(_wire(plan, exchange), registry, folder, real=True)
        self.run = Run(folder)
        refuse_if_changed(self.run, plan)
        wiring = _wire(self.run.plan(registry, budget=plan.schedule.budget), exchange)
        self._width, self._journal = len(wiring.components["body"].rest), Journal(folder / JOURNAL)
        self._exchange, exchange.journal = exchange, self._journal
        self._worker = threading.Thread(target=_work, args=(self.run, wiring, exchange), daemon=True)
        self._worker.start()
        self._stop = weakref.finalize(self, _stop, exchange, self._worker)  # A dropped loop must not hold the folder.
        self._stop.atexit = False
        self._next: Question | BaseException | None = None
        self._open, self._waiting = False, True
        self._upcoming()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Question]:
        return iter(self.ask, None)

    def ask(self) -> Question | None:
        """The next movement, or None when the budget is spent."""
        if self._open:
            raise InputError("The last question has no outcome yet. Call tell before you ask again.")
        if question := self._upcoming():
            self._journal.write(ask=question.key, action=question.action.tolist(), test=question.test)
            self._open = True
        return question

    def tell(self, outcome: ArrayLike | None) -> None:
        """The outcome of the last question, or None if it had none. It is on disk when this returns."""
        if not self._open or not isinstance(self._next, Question):
            raise InputError("No question is open. Call ask, and then tell once.")
        try:
            told: Any = np.ma.array([np.nan] * self._width if outcome is None else outcome, dtype=float, ndmin=1)
        except (TypeError, ValueError, OverflowError):
            told = np.ma.empty(0)
        if told.shape != (self._width,):
            raise InputError(f"An outcome is {self._width} numbers or None, not {outcome!r:.80}. Tell it again.")
        if (np.abs(np.nan_to_num(told.filled(0), posinf=0, neginf=0)) > LARGEST).any():
            raise InputError(
                f"An outcome's numbers are at most {LARGEST:g}, not {outcome!r:.80}. "
                "Tell it again, or tell None if the reading failed."
            )
        numbers = readable(told)
        self._journal.write(tell=self._next.key, outcome=numbers.tolist())
        self._open, self._waiting = False, True
        self._exchange.answers.put(numbers)
        self._upcoming()

    def close(self) -> None:
        """Stop here. A new AskTell on the same folder goes on."""
        self._stop()
        self._next, self._open, self._waiting = InputError("This AskTell is closed."), False, False

    def _upcoming(self) -> Question | None:
        if self._waiting:
            self._next, self._waiting = self._exchange.questions.get(), False
        if isinstance(self._next, BaseException):
            raise self._next
        return self._next


def _stop(exchange: Exchange, worker: threading.Thread) -> None:
    exchange.answers.put(None)
    if worker is not threading.current_thread():  # The garbage collector may run in any thread.
        worker.join()


def _work(run: Run, wiring: Wiring, exchange: Exchange) -> None:
    try:
        carry_out(run, wiring, careful=True)
        exchange.questions.put(None)
    except BaseException as error:
        exchange.questions.put(error)


def _wire(plan: Plan, exchange: Exchange) -> Wiring:
    """The scenario's own body still gives the bounds and fits trajectories. Only its trials are the caller's."""
    model: Any = plan.parts["body"].component
    tester: Any = plan.parts["evaluation"].component

    def perform(body: Any, actions: Array, seeds: Indices) -> Any:
        if not exchange.journal:  # The components are still being built, and a teacher may check its file.
            return model.perform(body, actions, seeds)
        return Trials(actions, np.array([exchange.outcome(*row) for row in zip(actions, seeds.tolist(), strict=True)]))

    def evaluate(evaluation: Any, rng: Rng) -> Any:
        exchange.testing = True
        metrics = tester.evaluate(evaluation, rng)
        exchange.testing = False
        return metrics

    wiring = wire(
        plan.overriding("body", perform=perform, absence=lambda _: None).overriding("evaluation", evaluate=evaluate)
    )
    refuse_unattended(wiring)
    if plan.schedule.evaluate_every:
        if wiring.having(Stepped):
            raise InputError(
                "A test would put the robot back in saved states, which only a simulator can. Pass tests=False."
            )
        if getattr(wiring.components["evaluation"], "surveys", False):
            raise InputError(
                "Making test goals would cost the robot thousands of trials. "
                "Set evaluation.test_goals, or pass tests=False."
            )
    return evolve(wiring, plan=plan)
