"""What one pane asks of the application."""

from pathlib import Path

from attrs import define
from textual.message import Message

from autotelic.scenarios import Scenario


@define(slots=False, eq=False)
class _Request(Message):
    def __attrs_pre_init__(self) -> None:
        super().__init__()


@define(slots=False, eq=False)
class Start(_Request):
    """Queue a scenario, after asking for seeds if `ask_seeds`."""

    scenario: Scenario
    ask_seeds: bool = False


@define(slots=False, eq=False)
class Edit(_Request):
    source: str


@define(slots=False, eq=False)
class Follow(_Request):
    folder: Path
