"""A person as the teacher."""

from attrs import define

from autotelic import Delegated, Demonstration, InputError, Mimic, Request, Rng, Teacher


@define
class Human(Teacher, Delegated):
    """Wait while a person shapes a movement in the terminal UI, and gives or declines it."""

    body: Mimic

    @property
    def without_caller(self) -> str:
        return '"human" needs a person to shape each movement. Run it from `autotelic tui`.'

    def demonstrate(self, request: Request, rng: Rng) -> Demonstration | None:
        raise InputError(self.without_caller)
