"""Tells whoever is waiting how far a long piece of work has come."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
Listener = Callable[[str, int, int], None]
"""Is told what is being done, and how many of how many steps are over."""
LISTENERS: list[Listener] = []


def tracked(items: Collection[T], doing: str) -> Iterator[T]:
    """Each of `items`. Meanwhile, the commands and the terminal UI show `doing` with the share that is done.

    >>> sum(tracked(range(4), "adding up"))
    6
    """
    if len(items) < 2:  # There is no share to tell, and a learner may come here for every action.
        yield from items
        return
    try:
        for done, item in enumerate(items):
            tell(doing, done, len(items))
            yield item
    finally:
        tell(doing, len(items), len(items))


def tell(doing: str, done: int, total: int) -> None:
    for listener in LISTENERS:
        listener(doing, done, total)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    LISTENERS.append(listener)
    try:
        yield
    finally:
        LISTENERS.remove(listener)
