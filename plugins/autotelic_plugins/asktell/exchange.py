"""What passes between the caller's thread and the thread that runs the learner."""

import hashlib
import threading
import weakref
from queue import SimpleQueue

import numpy as np
from attrs import define, field, frozen

from autotelic import Anatomy, Array, Guarded, InputError, Origin, Run, Trajectory, Trials
from autotelic.engine import RATE, Caller, Gate, execute, one_blas_thread, own_blas_threads
from autotelic.scenarios import Wiring
from autotelic_plugins.asktell.journal import Journal

_MOST_WITHHELD = 1000
"""In a row. A learner that finds no safe movement among so many will not find one."""


@frozen(eq=False)
class Question:
    """A movement to make."""

    action: Array
    test: bool
    """Whether it belongs to an evaluation. Its outcome is then scored, and not learned from."""
    repeated: bool
    """Whether it was asked for before, and is still unanswered or was taken back. The robot may have made it."""
    key: str
    trial: int | None = None
    """Its number among the run's trials, from 0. A test has none."""
    _gate: Gate = field(default=Gate(None), repr=False)
    _context: Array = field(factory=lambda: np.empty(0), repr=False)

    def trajectory(self, rate: float = RATE) -> Trajectory:
        """The commands for each named joint, in the robot's own units, with `rate` samples per second."""
        return self._gate.release(self.action, self._context, rate)[0]


@frozen
class Look:
    """The learner wants to see the context of the trial with this seed, before it has a question."""

    seed: int


class _Closed(BaseException):
    pass


@define
class Exchange:
    """Questions end with None or an error. The answer True says that the journal has the outcome, and False closes."""

    journal: Journal
    shown: dict[int, Array] = field(factory=dict)
    """The contexts that the caller has given since it began, by their trials' seeds."""
    body: Anatomy = field(init=False)
    _withheld_in_a_row: int = field(init=False, default=0)
    questions: SimpleQueue[Question | Look | BaseException | None] = field(factory=SimpleQueue)
    answers: SimpleQueue[bool] = field(factory=SimpleQueue)

    @property
    def gate(self) -> Gate:
        return Gate(self.body, self.body if isinstance(self.body, Guarded) else None)

    def look(self, seed: int) -> Array:
        """The context of a trial that has been told, or else the one that the caller sees now."""
        if told := [key for key in self.journal.asked.get(str(seed), ()) if key in self.journal.told]:
            return np.array(self.journal.contexts[told[-1]])
        if withheld := self.journal.withheld.get(str(seed)):
            self.shown.setdefault(seed, np.array(withheld["context"]))
        if seed not in self.shown:
            self._wait(Look(seed))
        return self.shown[seed]

    def _wait(self, question: Question | Look) -> None:
        with own_blas_threads():
            self.questions.put(question)
            if not self.answers.get():
                raise _Closed

    def move(self, action: Array, seed: int, test: bool) -> Trials:
        """Waits for the caller. A trial's seed is its own, so with the action it names the question in every replay."""
        # On another computer, the replay asks for the same movement with other last bits.
        earlier = self.journal.asked.get(str(seed), {})
        alike = [key for key, asked in earlier.items() if np.allclose(asked, action, 0, 1e-6 * np.abs(action).max())]
        key = alike[0] if alike else f"{seed}-{hashlib.sha256(action.tobytes()).hexdigest()[:12]}"
        if key not in self.journal.told:
            context = self.look(seed) if self.body.context_names else np.empty(0)
            if hazard := self.gate.hazard(action, context):
                return self._withhold(key, action, context, hazard)
            self._wait(Question(action.copy(), test, bool(alike), key))
        self._withheld_in_a_row = 0
        return self.journal.trial(key)

    def _withhold(self, key: str, action: Array, context: Array, hazard: str) -> Trials:
        """A miss in the place of a question that would harm the robot."""
        self._withheld_in_a_row += 1
        if self._withheld_in_a_row > _MOST_WITHHELD:
            raise InputError(
                f"None of the last {_MOST_WITHHELD:,} movements was safe to ask for. In the last, {hazard}. "
                "Check the body's start and ranges, and name the contacts that do no harm in allowed_contacts."
            )
        self.journal.write(withhold=key, action=action.tolist(), context=context.tolist(), hazard=hazard)
        miss = np.full((1, len(self.body.rest)), np.nan)
        contexts = context[None] if len(context) else None
        return Trials(action[None], miss, contexts=contexts, origin=np.full(1, Origin.WITHHELD, np.int8))


class Worker:
    """Runs the learner in a thread, until it is stopped or dropped.

    BLAS is limited from the caller's thread, while that waits, since threadpoolctl lets only one thread set it.
    """

    def __init__(self, run: Run, wiring: Wiring, exchange: Exchange) -> None:
        self._exchange = exchange
        thread = threading.Thread(target=_work, args=(run, wiring, exchange), daemon=True)
        self.stop = weakref.finalize(self, _stop, exchange, thread)  # A dropped loop must not hold the folder.
        self.stop.atexit = False
        self._next: Question | Look | BaseException | None = None
        self._waiting = True
        with one_blas_thread():
            thread.start()
            self.question()

    def question(self) -> Question | Look | None:
        """The one that the learner waits on, or None when the budget is spent."""
        if self._waiting:
            self._next, self._waiting = self._exchange.questions.get(), False
        if isinstance(self._next, BaseException):
            raise self._next
        return self._next

    @property
    def has_failed(self) -> bool:
        """Whether the learner has stopped at an error, such as a full disk."""
        return isinstance(self._next, BaseException)

    def go_on(self) -> None:
        """Its question has been answered. Returns once the trial is stored."""
        self._waiting = True
        with one_blas_thread():
            self._exchange.answers.put(True)
            self.question()


def _stop(exchange: Exchange, thread: threading.Thread) -> None:
    exchange.answers.put(False)
    if thread is not threading.current_thread():  # The garbage collector may run in any thread.
        thread.join()


def _work(run: Run, wiring: Wiring, exchange: Exchange) -> None:
    try:
        execute(run, wiring, caller=Caller(move=exchange.move, look=exchange.look))
        exchange.questions.put(None)
    except BaseException as error:
        exchange.questions.put(error)
