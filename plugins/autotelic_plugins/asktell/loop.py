"""Turns a run inside out, for robots that a program of the user's own must move."""

import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from autotelic import InputError, Registry, Run
from autotelic.api.arrays import LARGEST
from autotelic.engine import Caller, execute, lay_out, plan_of, readable, wire_for
from autotelic.scenarios import Plugin, Scenario, Wiring, load_scenario, make_plan, schedule_settings
from autotelic.storage import JOURNAL, STORE, user_path
from autotelic_plugins.asktell.exchange import Exchange, Question
from autotelic_plugins.asktell.journal import Journal
from autotelic_plugins.asktell.same_run import refuse_if_changed


class AskTell:
    """A run whose body is the caller: `ask` for a movement, make it, and `tell` its outcome.

    It starts a run in the folder `out` or, if an earlier AskTell with the same scenario left one there, goes on.

    Args:
        scenario: Its body gives only the bounds. This and the other arguments are as for `run`.
        tests: Whether to ask for the movements of evaluations too.

    >>> with AskTell("arm-best", "real", budget=10, tests=False) as loop:
    ...     for question in loop:
    ...         loop.tell(question.action[:2])
    >>> len(loop.run.trials())
    10
    """

    def __init__(
        self,
        scenario: str | Path | Scenario,
        out: str | Path,
        *,
        seed: int | None = None,
        budget: int | None = None,
        settings: Mapping[str, Any] | None = None,
        tests: bool = True,
        plugins: Iterable[Plugin] = (),
    ) -> None:
        registry, folder = Registry(plugins), user_path(out)
        chosen = schedule_settings(seed=seed, budget=budget, evaluate_every=None if tests else 0)
        loaded = load_scenario(scenario, registry).with_settings({**(settings or {}), **chosen})
        plan, exchange = make_plan(loaded, registry), Exchange(Journal(folder / JOURNAL))
        caller = Caller(move=exchange.outcome)
        if not ((folder / JOURNAL).exists() and (folder / STORE).exists()):
            lay_out(wire_for(plan, caller), registry, folder, caller)
        self.run = Run(folder)
        refuse_if_changed(self.run, plan)
        wiring = wire_for(plan_of(self.run, registry, budget=plan.schedule.budget), caller)
        self._body, self._exchange, self._journal = wiring.description, exchange, exchange.journal
        self._width = len(self._body.rest)
        self._worker = threading.Thread(target=_work, args=(self.run, wiring, caller, exchange), daemon=True)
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
        """The numbers of the last question's outcome, or None if it had none. It is on disk when this returns."""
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
        numbers = readable(told[None], self._body)[0]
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


def _work(run: Run, wiring: Wiring, caller: Caller, exchange: Exchange) -> None:
    try:
        execute(run, wiring, caller=caller)
        exchange.questions.put(None)
    except BaseException as error:
        exchange.questions.put(error)
