"""A person as the teacher."""

from collections.abc import Callable
from contextvars import ContextVar

from attrs import define

from autotelic import Array, Demonstration, Mimic, Request, Rng, Teacher

Desk = Callable[[Array | None], tuple[Array, Array] | None]
"""Puts a request, perhaps for a goal, to the person. Returns their action and its outcome, or None if they decline."""

DESK: ContextVar[Desk | None] = ContextVar("desk", default=None)


@define
class Human(Teacher):
    """Wait while a person shapes a movement in the terminal UI, and gives or declines it."""

    body: Mimic

    def absence(self) -> str | None:
        return None if DESK.get() else '"human" needs a person to shape each movement. Run it from `autotelic tui`.'

    def demonstrate(self, request: Request, rng: Rng) -> Demonstration | None:
        desk = DESK.get()
        answer = desk(request.goal) if desk else None
        return Demonstration(self.body.trajectory(answer[0]), answer[1]) if answer else None
