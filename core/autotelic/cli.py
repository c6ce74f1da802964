"""The `autotelic` command: gathers the plugins' commands, and turns errors into messages and exit statuses."""

import errno
import io
import logging
import signal
import sqlite3
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated

import typer

from autotelic.api.errors import InputError, printable
from autotelic.scenarios.registry import Registry


class _Notices(logging.Handler):
    """Says each notice once, though a command may read the same file several times."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()) not in self._said:
            self._said.add(text)
            _say(text)


def _say(text: object) -> None:
    print(printable(text), file=sys.stderr)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"autotelic {version('autotelic')}")
        raise typer.Exit


def _root(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Robots that choose their own goals."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Exits with 0 for success, 2 for a mistake in the input, 130 for an interrupt, and 1 otherwise."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A pipe on Windows, or an ASCII locale, lacks many signs.
    log = logging.getLogger("autotelic")
    log.handlers, log.propagate = [_Notices()], False
    log.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    app = typer.Typer(
        callback=_root,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        no_args_is_help=True,
    )
    registry = Registry()
    for name in registry.commands:
        try:
            app.command(name)(registry.commands[name])
        except InputError as error:
            registry.problems.append(str(error))
    for problem in registry.problems:
        _say(problem)
    try:
        app(arguments, prog_name="autotelic")
    except InputError as error:
        _say(error)
        sys.exit(2)
    except sqlite3.OperationalError as error:
        _say(f"The run could not be written: {error}. What was stored before is kept.")
        sys.exit(1)
    except OSError as error:
        if not error.strerror:
            raise
        _say(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}.")
        mistyped = (
            isinstance(error, FileExistsError | IsADirectoryError | NotADirectoryError)
            or error.errno == errno.ENAMETOOLONG
        )
        sys.exit(2 if mistyped else 1)
