"""What passes between the caller's thread and the thread that runs the learner."""

import hashlib
import threading
import weakref
from queue import SimpleQueue

import numpy as np
from attrs import define, field, frozen

from autotelic import Array, Run, Trajectory, Trials
from autotelic.engine import RATE, Caller, execute, one_blas_thread, own_blas_threads, trajectory_of
from autotelic.scenarios import Wiring
from autotelic_plugins.asktell.journal import Journal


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
    _body: object = field(default=None, repr=False)

    def trajectory(self, rate: float = RATE) -> Trajectory:
        """The commands for each named joint, in the robot's own units, with `rate` samples per second."""
        return trajectory_of(self._body, self.action, rate)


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
    questions: SimpleQueue[Question | Look | BaseException | None] = field(factory=SimpleQueue)
    answers: SimpleQueue[bool] = field(factory=SimpleQueue)

    def look(self, seed: int) -> Array:
        """The context of a trial that has been told, or else the one that the caller sees now."""
        if told := [key for key in self.journal.asked.get(str(seed), ()) if key in self.journal.told]:
            return np.array(self.journal.contexts[told[-1]])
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
            self._wait(Question(action.copy(), test, bool(alike), key))
        return self.journal.trial(key)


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
