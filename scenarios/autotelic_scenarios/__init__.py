"""The built-in scenarios, with the goals and demonstrations that they name."""

from collections.abc import Iterable
from pathlib import Path

from autotelic import hookimpl


@hookimpl
def autotelic_scenarios() -> Iterable[Path]:
    return [Path(__file__).parent]
