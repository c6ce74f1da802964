"""How a component declares what a scenario can set."""

from typing import Any

import attrs
import numpy as np

from autotelic.api.errors import InputError
from autotelic.api.interfaces import Strategy

REQUIRED: Any = attrs.NOTHING
"""The default of a parameter that a scenario must set."""

Options = list[tuple[Strategy, float]]
"""Strategies with their costs, written `{ table = cost }` in a scenario."""

_FAR = 1e6
"""Limits from here on only guard against overflow. Nobody runs into them, so help texts leave them out."""


@attrs.frozen
class Range:
    """The numbers that a parameter accepts. It serves as an attrs validator."""

    above: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    def __call__(self, _: object, field: "attrs.Attribute[Any]", value: Any) -> None:
        if not self.allows(value):
            raise InputError(f"{field.name} must be {self.in_words(whole=True)}, not {value!r}.")

    def in_words(self, whole: bool = False) -> str:
        """Like "above 0 and at most 1". Only the `whole` range names limits that nobody runs into."""
        limits = {name: limit for name, limit in attrs.asdict(self).items() if limit is not None}
        shown = {name: limit for name, limit in limits.items() if whole or abs(limit) < _FAR}
        return " and ".join(f"{name.replace('_', ' ')} {limit:,.12g}" for name, limit in shown.items())

    def allows(self, value: Any) -> bool:
        if value is None or self == Range():
            return True
        numbers = np.asarray(value, dtype=float)
        return bool(
            (self.above is None or (numbers > self.above).all())
            and (self.at_least is None or (numbers >= self.at_least).all())
            and (self.at_most is None or (numbers <= self.at_most).all())
        )


def parameter(
    default: Any, help: str, *, above: float | None = None, at_least: float | None = None, at_most: float | None = None
) -> Any:
    """A keyword-only field of an attrs class that scenarios can set.

    Args:
        default: Its value if the scenario gives none, or `REQUIRED`.
        help: What `describe`, the reference and the terminal UI say of it.
        above: Every number in it must be greater than this.
        at_least: The lowest number that it may hold.
        at_most: The highest.

    >>> @attrs.define
    ... class Babbling:
    ...     spread: float = parameter(0.05, "Size of the variation.", above=0)
    >>> Babbling(spread=-1)
    Traceback (most recent call last):
    autotelic.api.errors.InputError: spread must be above 0, not -1.
    """
    limits = Range(above, at_least, at_most)
    return attrs.field(default=default, validator=limits, kw_only=True, metadata={"help": help, "range": limits})
