"""Finds an input file that a component was given in Python, where no scenario has looked it up."""

from pathlib import Path

from autotelic import Registry
from autotelic.storage import user_path


def data_file(given: str | Path) -> Path:
    """The file at this path, or the shipped one of this name, such as "fishing-goals"."""
    path = user_path(given)
    if not path.is_absolute() and str(given) in (shipped := Registry().data):
        return Path(shipped[str(given)])
    return path
