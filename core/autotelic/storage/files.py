"""Paths as users give them, and files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT = ".new"
"""Ends the name of a file that is still being written."""


def user_path(text: str | Path) -> Path:
    """With `~` as the home folder. `Path.expanduser` would raise on a name like "~old.toml"."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write. It takes the place of `path` only if the block ends well."""
    draft = path.with_name(path.name + DRAFT)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft.unlink(missing_ok=True)  # It might be a link that came with someone else's folder.
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
