"""CSV files of goals: one goal per row."""

import re
from pathlib import Path

import numpy as np
from attrs import frozen

from autotelic import Array, InputError
from autotelic_plugins.files.spreadsheet import Sheet, read_sheet

MAX_GOALS = 100_000


@frozen(eq=False)
class GoalFile:
    """Goals, and the lines above them."""

    sheet: Sheet

    @classmethod
    def read(cls, path: Path) -> "GoalFile":
        return cls(read_sheet(path, r"(goal_|outcome_)?[xyz]|(goal|outcome)_\d+", MAX_GOALS))

    @property
    def tile(self) -> float | None:
        """The side of the tiles that the goals were drawn from, if the file says."""
        match = re.search(r"tile: (\d+\.\d+(e[+-]\d+)?)", self.sheet.notes)
        return float(match[1]) or None if match else None

    def goals(self, dimensions: int) -> Array:
        sheet = self.sheet
        lettered = (sheet.named(*(prefix + axis for axis in "xyz")) for prefix in ("goal_", "", "outcome_"))
        columns = sheet.numbered("goal", "outcome") or next(filter(None, lettered), [])
        if columns and len(columns) != dimensions:
            names = ", ".join(sheet.header[column] for column in columns)
            raise InputError(f"{sheet.path} has the columns {names}, but a goal here has {dimensions} numbers.")
        if not columns:
            margin = min(next(i for i, cell in enumerate(cells) if cell) for _, cells in sheet.rows)
            columns = list(range(margin, margin + dimensions))
            for row, cells in sheet.rows:
                if len(cells) - margin != dimensions:
                    advice = "Head the columns x, y or goal_0, goal_1, ... to keep others beside them."
                    raise sheet.fault(row, f"has {len(cells) - margin} values, but a goal has {dimensions}. {advice}")
        return sheet.numbers(columns)


def write_goals(path: Path, goals: Array, tile: float, made_for: str) -> None:
    names = list("xyz"[: goals.shape[1]]) if goals.shape[1] <= 3 else [f"goal_{i}" for i in range(goals.shape[1])]
    header = f"{made_for}\n# tile: {tile:.6e}\n{','.join(names)}"
    np.savetxt(path, goals, fmt="%.6g", delimiter=",", header=header, comments="")
