"""Turns a run inside out, for robots that a program of the user's own must move."""

import hashlib
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

import numpy as np
import tomli_w
from attrs import evolve, frozen
from numpy.typing import ArrayLike

from autotelic import Array, Indices, InputError, Plugin, Registry, Rng, Run, Stepped, Trials
from autotelic.tooling import (
    JOURNAL,
    STORE,
    Plan,
    Wiring,
    carry_out,
    create_folder,
    load_scenario,
    make_plan,
    refuse_unattended,
    resolved,
    schedule_settings,
    user_path,
    wire,
)
from autotelic_plugins.asktell.journal import Journal


@frozen(eq=False)
class Question:
    """A movement to make."""

    action: Array
    test: bool
    """Whether it belongs to an evaluation. Its outcome is then scored, and not learned from."""
    repeated: bool
    """Whether it was asked for before a crash or a close, and never answered. The robot may have made it already."""
    key: str


class _Closed(BaseException):
    pass


def _refuse_if_changed(run: Run, wiring: Wiring) -> None:
    """Only the budget and the description may differ from those that the run began with."""
    (asked, inputs), stored = resolved(wiring), run.scenario()
    stored["run"]["budget"] = asked["run"]["budget"]
    for name in {**asked, **stored}:
        if name != "description" and tomli_w.dumps(asked.get(name, {})) != tomli_w.dumps(stored.get(name, {})):
            raise InputError(
                f"{run.folder} holds a run whose [{name}] differs from this scenario's. Choose another folder."
            )
    for place, file in inputs.items():
        if not (run.folder / place).is_file() or (run.folder / place).read_bytes() != file.read_bytes():
            raise InputError(f"{file} has changed since the run in {run.folder} began. Choose another folder.")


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
        wiring = self._wire(make_plan(loaded, registry))
        if not ((folder / JOURNAL).exists() and (folder / STORE).exists()):
            create_folder(wiring, registry, folder, real=True)
        self.run = Run(folder)
        _refuse_if_changed(self.run, wiring)
        wiring = self._wire(self.run.plan(registry, budget=wiring.plan.schedule.budget))
        self._width, self._journal = len(wiring.components["body"].rest), Journal(folder / JOURNAL)
        self._questions: SimpleQueue[Question | BaseException | None] = SimpleQueue()
        self._answers: SimpleQueue[Array | None] = SimpleQueue()
        self._testing = self._open = False
        self._worker = threading.Thread(target=self._work, args=(wiring,), daemon=True)
        self._worker.start()
        self._next: Question | BaseException | None = None
        self._waiting = True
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
            numbers = np.full(self._width, np.nan) if outcome is None else np.array(outcome, dtype=float, ndmin=1)
        except (TypeError, ValueError):
            numbers = np.empty(0)
        if numbers.shape != (self._width,):
            raise InputError(f"An outcome is {self._width} numbers or None, not {outcome!r:.80}. Tell it again.")
        self._journal.write(tell=self._next.key, outcome=numbers.tolist())
        self._open, self._waiting = False, True
        self._answers.put(numbers)
        self._upcoming()

    def close(self) -> None:
        """Stop here. A new AskTell on the same folder goes on."""
        self._answers.put(None)
        self._worker.join()
        self._next, self._open, self._waiting = InputError("This AskTell is closed."), False, False

    def _upcoming(self) -> Question | None:
        if self._waiting:
            self._next, self._waiting = self._questions.get(), False
        if isinstance(self._next, BaseException):
            raise self._next
        return self._next

    def _work(self, wiring: Wiring) -> None:
        try:
            carry_out(self.run, wiring, careful=True)
            self._questions.put(None)
        except BaseException as error:
            self._questions.put(error)

    def _outcome(self, action: Array, seed: int) -> Array:
        """Runs in the worker. A trial's seed is its own, so with the action it names the question in every replay."""
        key = f"{seed}-{hashlib.sha256(action.tobytes()).hexdigest()[:12]}"
        if key in self._journal.told:
            return np.array(self._journal.told[key])
        self._questions.put(Question(action.copy(), self._testing, key in self._journal.asked, key))
        if (answer := self._answers.get()) is None:
            raise _Closed
        return answer

    def _wire(self, plan: Plan) -> Wiring:
        """The scenario's own body still gives the bounds and fits trajectories. Only its trials are the caller's."""

        tester: Any = plan.parts["evaluation"].component

        def perform(_: object, actions: Array, seeds: Indices) -> Trials:
            return Trials(actions, np.array([self._outcome(*row) for row in zip(actions, seeds.tolist(), strict=True)]))

        def evaluate(evaluation: Any, rng: Rng) -> Any:
            self._testing = True
            metrics = tester.evaluate(evaluation, rng)
            self._testing = False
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
