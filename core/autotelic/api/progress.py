"""Tells whoever is waiting how far a long piece of work has come."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
Listener = Callable[[str, int, int], None]
"""Is told what is being done, and how many of how many steps are over."""
_listeners: list[Listener] = []


def tracked(items: Collection[T], doing: str) -> Iterator[T]:
    """Each of `items`. Meanwhile, the commands and the terminal UI show `doing` with the share that is done.

    >>> sum(tracked(range(4), "adding up"))
    6
    """
    try:
        for done, item in enumerate(items):
            tell(doing, done, len(items))
            yield item
    finally:
        tell(doing, len(items), len(items))


def tell(doing: str, done: int, total: int) -> None:
    for listener in _listeners:
        listener(doing, done, total)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
