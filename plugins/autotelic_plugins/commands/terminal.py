"""Writes to the terminal. Users' text is never read as markup or obeyed as an escape code."""

import json
import math
import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any

import mslex

from autotelic.api.errors import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

_FOLDED = 200
"""Rows."""


def console() -> "Console":
    from rich.console import Console  # Slow to import, and `--help` does without it.

    made = Console(markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = 160
    return made


def say(text: object = "", stderr: bool = False) -> None:
    print(printable(text), file=sys.stderr if stderr else sys.stdout, flush=True)


def say_json(value: Any) -> None:
    print(json.dumps(_without_nan(value), allow_nan=False))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells are folded to fit a terminal. Laying that out is slow, so a long table is printed as it comes."""
    if len(rows := [*rows]) <= _FOLDED:
        console().print(table_of(header, rows))
        return
    columns = [[*map(str, column)] for column in zip(header, *rows, strict=True)]
    line = "  ".join(f"{{:{max(map(len, column))}}}" for column in columns)
    say("\n".join(map(line.format, *columns)))


def table_of(header: Sequence[str], rows: Iterable[Sequence[object]]) -> "Table":
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for title in header:
        table.add_column(Text(printable(title)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def command_line(*words: object) -> str:
    """An `autotelic` command, quoted so that it can be pasted into a shell."""
    quote = mslex.quote if sys.platform == "win32" else shlex.quote
    return " ".join(map(quote, ["autotelic", *map(str, words)]))


@contextmanager
def only_json(asked: bool) -> Iterator[None]:
    """If JSON is asked for, send whatever is printed meanwhile, by plugins too, to standard error."""
    if not asked:
        yield
        return
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)  # C libraries and child processes write there directly.
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(original, 1)
        os.close(original)


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
