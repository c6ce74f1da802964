"""What passes between the caller's thread and the thread that runs the learner."""

import hashlib
from queue import SimpleQueue

import numpy as np
from attrs import define, field, frozen

from autotelic import Array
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


@define
class Exchange:
    """Questions end with None or an error, and the answer None closes the run."""

    journal: Journal
    questions: SimpleQueue[Question | BaseException | None] = field(factory=SimpleQueue)
    answers: SimpleQueue[Array | None] = field(factory=SimpleQueue)

    def outcome(self, action: Array, seed: int, test: bool) -> Array:
        """Waits for the caller. A trial's seed is its own, so with the action it names the question in every replay."""
        # On another computer, the replay asks for the same movement with other last bits.
        earlier = self.journal.asked.get(str(seed), {})
        alike = [key for key, asked in earlier.items() if np.allclose(asked, action, 0, 1e-6 * np.abs(action).max())]
        key = alike[0] if alike else f"{seed}-{hashlib.sha256(action.tobytes()).hexdigest()[:12]}"
        if key in self.journal.told:
            return np.array(self.journal.told[key])
        self.questions.put(Question(action.copy(), test, bool(alike), key))
        if (answer := self.answers.get()) is None:
            raise _Closed
        return answer
