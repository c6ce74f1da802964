"""The budget, and what is due."""

from attrs import define


class BudgetSpent(BaseException):
    """Ends the last episode. Derives from BaseException, so that a strategy's `except Exception` does not catch it."""


@define
class Clock:
    """Counts the actions that have been spent. With `evaluate_every` at 0, no evaluation is ever due."""

    budget: int
    evaluate_every: int = 0
    now: int = 0

    @property
    def evaluation_due(self) -> bool:
        return bool(self.evaluate_every and self.now and self.now % self.evaluate_every == 0)

    def room(self) -> int:
        """The actions that are left before the next evaluation, or the end."""
        if self.now >= self.budget:
            raise BudgetSpent
        every = self.evaluate_every or self.budget
        return min(every - self.now % every, self.budget - self.now)
