"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from autotelic import Array, InputError, Typed

ScenarioName = Annotated[str, Argument(metavar="SCENARIO", help="A built-in name, or a TOML file.")]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A stored run's folder.")]
Budget = Annotated[int | None, Option(metavar="N", help="Actions to spend in all.")]
Threads = Annotated[int | None, Option(min=1, max=1024, metavar="N", help="For the simulator. By default, every core.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="TABLE.KEY=VALUE", help="Change a parameter. May be repeated.")
]
Plugins = Annotated[
    list[Path] | None, Option("--plugin", metavar="FILE.py", help="Use the components in this file. May be repeated.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON value and nothing else.")]
Goal = Annotated[str | None, Option(metavar="X,Y", help="One goal.")]


def read_settings(settings: list[str] | None, option: str = "--set") -> dict[str, Typed]:
    pairs = [setting.partition("=") for setting in settings or ()]
    for address, sign, _ in pairs:
        if not sign:
            raise InputError(f'{option} {address}: write TABLE.KEY=VALUE, like "body.noise=0.01".')
    return {address.strip(): Typed(value.strip()) for address, _, value in pairs}


def read_goal(text: str) -> Array:
    """One goal, (1, dimensions)."""
    try:
        return np.array([[float(number) for number in text.strip("()[] ").split(",")]])
    except ValueError:
        raise InputError(f'--goal {text}: write numbers with commas between them, like "0.3,-0.5".') from None
