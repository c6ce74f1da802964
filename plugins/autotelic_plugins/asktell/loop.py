"""Turns a run inside out, for robots that a program of the user's own must move."""

from collections.abc import Container, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from attrs import evolve
from numpy.typing import ArrayLike

from autotelic import Array, Guarded, InputError, Registry, Run, Trajectory
from autotelic.engine import Caller, StartFrom, amend, first_noise_seed, lay_out, plan_of, source_paths, wire_for
from autotelic.scenarios import Plugin, Scenario, load_scenario, make_plan, schedule_settings
from autotelic.storage import JOURNAL, STORE, user_path
from autotelic_plugins.asktell.answers import answer_of, context_of
from autotelic_plugins.asktell.exchange import Exchange, Look, Question, Worker
from autotelic_plugins.asktell.journal import Journal, seed_of
from autotelic_plugins.asktell.same_run import refuse_if_changed

Made = ArrayLike | Trajectory | None


class AskTell:
    """A run whose body is the caller: `ask` for a movement, make it, and `tell` its outcome.

    It starts a run in the folder `out` or, if an earlier AskTell with the same scenario left one there, goes on.

    Args:
        scenario: Its body only describes the robot. This and the other arguments are as for `run`.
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
        start_from: StartFrom = None,
    ) -> None:
        registry, folder = Registry(plugins), user_path(out)
        chosen = schedule_settings(
            seed=seed, budget=budget, evaluate_every=None if tests else 0, start_from=source_paths(start_from)
        )
        loaded = load_scenario(scenario, registry).with_settings({**(settings or {}), **chosen})
        plan, self._journal = make_plan(loaded, registry), Journal(folder / JOURNAL)
        if (folder / STORE).exists() and not (folder / JOURNAL).exists():
            cause = (
                f"has lost its {JOURNAL}. Put that back"
                if Run(folder).is_real
                else "holds a simulated run. Choose another"
            )
            raise InputError(f"{folder} {cause}, or go on in a new folder with start_from={str(folder)!r}.")
        if not (folder / STORE).exists():
            caller = Caller(move=Exchange(self._journal).move)
            wiring = wire_for(plan, caller)
            if isinstance(body := wiring.components["body"], Guarded):  # A model that can check nothing says so here.
                body.rehearse(body.actions.centre, np.zeros(len(body.context_names)))
            lay_out(wiring, registry, folder, caller)
        self.run = Run(folder)
        refuse_if_changed(self.run, plan, registry)
        self._plan = plan_of(self.run, registry, budget=plan.schedule.budget)
        self._first = first_noise_seed(self._plan.schedule.seed)
        self._open: Question | None = None
        self._closed = False
        self._shown: dict[int, Array] = {}
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Question]:
        return iter(self.ask, None)

    def ask(self, context: ArrayLike | None = None) -> Question | None:
        """The next movement, or None when the budget is spent. One that would harm the model is never asked for.

        Args:
            context: What is seen now, if the body has `context_names`.
        """
        self._refuse_if_closed()
        if self._open:
            raise InputError("The last question has no outcome yet. Call tell before you ask again.")
        seen = context_of(self._body, context)
        place = np.array(seen.get("context", []))
        question = self._taken_back(place) or self._waiting(place)
        if not question:
            return None
        if hazard := self._gate.hazard(question.action, place) if len(place) else None:
            raise InputError(f"The waiting movement was chosen for another context. In this one, {hazard}.")
        self._journal.write(ask=question.key, action=question.action.tolist(), test=question.test, **seen)
        self._open = evolve(question, trial=self._trial(question.key), gate=self._gate, context=place)
        return self._open

    def tell(self, outcome: ArrayLike | None, action: Made = None) -> None:
        """The numbers of the last question's outcome, or None if it had none. It is on disk when this returns.

        If this raises, as on a full disk, the question stays open, and can be told again.

        Args:
            action: What the robot really did, if that differed: an action, or the `Trajectory` of its joints.
        """
        if not (asked := self._open):
            raise InputError("No question is open. Call ask, and then tell once.")
        answer = answer_of(self._body, outcome, action)
        if asked.key in self._journal.told:
            self._revise(asked.key, answer)
        else:
            self._answer(asked, answer)
        self._open = None

    def correct(self, outcome: ArrayLike | None, action: Made = None, *, trial: int | None = None) -> None:
        """Replace an earlier answer, by default the latest. The learner forgets the old one, and the journal keeps it.

        Args:
            action: As for `tell`. By default, the one that was told before.
            trial: A question's `trial`.
        """
        key = self._answered(trial)
        made = self._journal.told[key].get("made") if action is None else action
        self._revise(key, answer_of(self._body, outcome, made))

    def take_back(self, trial: int | None = None) -> None:
        """Withdraw an answer, by default the latest. Its movement is asked for again next if it is safe, for free."""
        self._revise(
            self._answered(trial, self._journal.taken_back), answer_of(self._body, None, None) | {"taken_back": True}
        )

    def close(self) -> None:
        """Stop here. A new AskTell on the same folder goes on."""
        self._worker.stop()
        self._open, self._closed = None, True

    def _start(self, stale_score: int | None = None) -> None:
        """The journal is written first, so a correction that a crash kept from the store reaches it here."""
        journal, exchange = self._journal, Exchange(self._journal, self._shown)
        trials = {trial: journal.trial(key) for key in journal.corrected if (trial := self._trial(key)) is not None}
        if trials or stale_score is not None:
            amend(self.run, trials, stale_score)
        wiring = wire_for(self._plan, Caller(move=exchange.move))
        self._body = exchange.body = wiring.components["body"]
        self._gate = exchange.gate
        self._worker = Worker(self.run, wiring, exchange)

    def _waiting(self, context: Array | None = None) -> Question | None:
        """The learner's question. It is shown the `context` for as long as it asks to see one."""
        if self._worker.has_failed:
            self._start()
        question = self._worker.question()
        while isinstance(question, Look) and context is not None:
            self._shown[question.seed] = context
            self._worker.go_on()
            question = self._worker.question()
        return question if isinstance(question, Question) else None

    def _taken_back(self, context: Array) -> Question | None:
        """The first question whose answer was withdrawn. One that is no longer safe to ask stays a miss."""
        for key in self._journal.taken_back:
            action = np.array(self._journal.action(key))
            if not self._gate.hazard(action, context):
                return Question(action, key in self._journal.tests, True, key)
        return None

    def _answer(self, asked: Question, answer: dict[str, Any]) -> None:
        context = self._journal.contexts.get(asked.key)
        waiting = self._waiting(None if context is None else np.array(context))
        if waiting and waiting.key != asked.key and not (waiting.test or asked.test):
            # A correction has changed the learner's mind since it asked. The movement that was made still counts.
            seen = context_of(self._body, context)
            self._journal.write(ask=waiting.key, action=waiting.action.tolist(), test=False, **seen)
            answer, asked = {"made": asked.action.tolist()} | answer, waiting
            self._open = asked
        self._journal.write(tell=asked.key, **answer)
        if waiting and waiting.key == asked.key:
            self._worker.go_on()

    def _revise(self, key: str, answer: dict[str, Any]) -> None:
        waiting = self._waiting()
        scored = key in self._journal.tests and not (waiting and waiting.test)
        self._journal.write(tell=key, **answer)
        self._worker.stop()
        self._start(self.run.evaluations()[-1].actions if scored else None)

    def _answered(self, trial: int | None, passed: Container[str] = ()) -> str:
        self._refuse_if_closed()
        keys = [
            key for key in self._journal.told if (key not in passed if trial is None else self._trial(key) == trial)
        ]
        if not keys and trial is not None and str(self._first + trial) in self._journal.withheld:
            raise InputError(f"Trial {trial} was withheld from the robot, so it has no answer to change.")
        if not keys:
            raise InputError("Nothing has been told yet." if trial is None else f"Trial {trial} has not been told.")
        return keys[-1]

    def _trial(self, key: str) -> int | None:
        return None if key in self._journal.tests else int(seed_of(key)) - self._first

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise InputError("This AskTell is closed.")
