"""The budget, and what is due."""

from bisect import bisect
from collections.abc import Sequence

from attrs import define


class BudgetSpent(BaseException):
    """Ends the last episode. Derives from BaseException, so that a strategy's `except Exception` does not catch it."""


@define
class Clock:
    """Counts the actions that have been spent. With `evaluate_every` at 0, no evaluation is ever due."""

    budget: int
    evaluate_every: int = 0
    changes: Sequence[int] = ()
    """When the body changes, in order."""
    warm: bool = False
    """Whether there is something to test before the first action."""
    now: int = 0

    def stage(self, ahead: int = 0) -> int:
        """How many changes have come, now or after so many more actions."""
        return bisect(self.changes, self.now + ahead)

    @property
    def evaluation_due(self) -> bool:
        return bool(self.evaluate_every and (self.now or self.warm) and self.now % self.evaluate_every == 0)

    def room(self) -> int:
        """The actions that are left before the next evaluation or change, or the end."""
        if self.now >= self.budget:
            raise BudgetSpent
        every = self.evaluate_every or self.budget
        return min(
            every - self.now % every, *(time - self.now for time in (self.budget, *self.changes) if time > self.now)
        )
