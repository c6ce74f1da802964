"""A teacher with a fixed stock of demonstrations."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import define, field

from autotelic import (
    Box,
    Bundled,
    Checked,
    Demonstration,
    InputError,
    Mimic,
    Request,
    Rng,
    Teacher,
    Upgrading,
    parameter,
)
from autotelic_plugins.files.demonstrations import read_demonstrations
from autotelic_plugins.files.recordings.formats import files_of, recordings_in
from autotelic_plugins.files.recordings.samples import Hints
from autotelic_plugins.files.shipped import data_file
from autotelic_plugins.teachers.review import review
from autotelic_plugins.teachers.stock import Stock


@define
class Repertoire(Teacher, Bundled, Checked, Upgrading):
    """Show recorded demonstrations: the best match for a request, or else one where the learner has been least."""

    body: Mimic
    demonstrations: Path = parameter(
        Path("fishing-teacher-3"), "A recording, a folder of them, or the name of a shipped file."
    )
    columns: dict[str, str] = parameter(
        {}, 'The heading for a joint, an axis, "time" or "demonstration", like { "panda_joint*" = "fr3_joint*" }.'
    )
    units: dict[str, str] = parameter(
        {}, 'Units that the files do not state, for "time", "joints", "outcome" or one name, like { joints = "deg" }.'
    )
    rate: float | None = parameter(None, "Samples per second, for files that have no times.", above=0)
    use_outcomes: bool = parameter(
        True, "Take outcomes from the files. Otherwise the body is led through each movement."
    )
    verbatim: bool = parameter(
        False, "The files hold the body's own commands, in its own order. They are not trimmed, and may be torques."
    )
    tiles: int = parameter(64, "About how many tiles the demonstrated outcomes are divided into.", at_least=1)
    tolerance: float | None = parameter(None, "Decline a goal farther than this from every demonstration.", above=0)
    low: list[float] | None = parameter(
        None, "Keep only the demonstrations whose outcomes are at least this, on each axis."
    )
    high: list[float] | None = parameter(
        None, "Keep only the demonstrations whose outcomes are at most this, on each axis."
    )
    _shown: dict[str, Demonstration] = field(init=False)
    _stock: Stock = field(init=False)

    def __attrs_post_init__(self) -> None:
        width = len(self.body.rest)
        known = Box(self.low or [-np.inf] * width, self.high or [np.inf] * width)
        if len(known.low) != width or len(known.high) != width:
            raise InputError(f"low and high must each have {width} numbers, like an outcome.")
        path = data_file(self.demonstrations)
        hints = Hints(self.columns, self.units, self.rate, self.use_outcomes, self.verbatim)
        every = read_demonstrations(path, self.body, hints)
        self._shown = {name: shown for name, shown in every.items() if known.contains(shown.outcome)}
        if not self._shown:
            raise InputError(f"low and high leave out every demonstration of {path.name}.")
        self._stock = Stock([*self._shown.values()], self.tiles, self.tolerance)

    @classmethod
    def upgraded_values(cls, values: dict[str, Any], version: str) -> dict[str, Any]:
        return values | {"verbatim": True} if version == "0.1.0" else values

    def companions(self) -> Sequence[Path]:
        return [file for recording in recordings_in(data_file(self.demonstrations)) for file in files_of(recording)]

    def findings(self) -> Sequence[Mapping[str, str]]:
        return review(self._shown, self.body)

    def demonstrate(self, request: Request, rng: Rng) -> Demonstration | None:
        return self._stock.answer(request, rng)
