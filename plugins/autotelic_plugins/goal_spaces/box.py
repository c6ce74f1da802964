"""Goals from a box that the scenario gives."""

from abc import abstractmethod

from attrs import define, field

from autotelic import REQUIRED, Ability, Array, Box, GoalSpace, InputError, Rng, parameter

_HUGE = 1e12


class Bounded(Ability):
    """A goal space with a box around it."""

    @property
    @abstractmethod
    def box(self) -> Box:
        """It holds the goals that `sample` gives."""

    @abstractmethod
    def sample(self, count: int, rng: Rng) -> Array:
        """Goals, (count, dimensions)."""


@define
class BoxGoals(GoalSpace, Bounded):
    """Uniform goals between two corners."""

    low: list[float] = parameter(REQUIRED, "The lowest value on each axis.", at_least=-_HUGE, at_most=_HUGE)
    high: list[float] = parameter(REQUIRED, "The highest value on each axis.", at_least=-_HUGE, at_most=_HUGE)
    box: Box = field(init=False)

    def __attrs_post_init__(self) -> None:
        if len(self.low) != len(self.high) or not self.low:
            raise InputError(f"low has {len(self.low)} numbers and high has {len(self.high)}. Give each one per axis.")
        if any(low >= high for low, high in zip(self.low, self.high, strict=True)):
            raise InputError(f"low must be below high on every axis, but they are {self.low} and {self.high}.")
        self.box = Box(self.low, self.high)

    @property
    def dimensions(self) -> int:
        return self.box.dimensions

    def sample(self, count: int, rng: Rng) -> Array:
        return self.box.sample(count, rng)
