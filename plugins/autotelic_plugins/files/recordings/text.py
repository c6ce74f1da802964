"""Recordings as CSV, from loggers, ROS tools and spreadsheets."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from attrs import field, frozen

from autotelic import Array, InputError
from autotelic_plugins.files.cells import BLANK, NUMBER
from autotelic_plugins.files.recordings.log import MAX_SAMPLES, Log, by_name
from autotelic_plugins.files.sheet import Sheet
from autotelic_plugins.files.spreadsheet import read_sheet

MAX_BYTES = 200_000_000
_DATE = re.compile(r"^(?:(\d{4})[-/](\d\d)[-/](\d\d)[T /_])?(?=\d\d:\d\d:)")
"""What stands before a time of day."""


@frozen(eq=False)
class Text(Log):
    sheet: Sheet
    joints: Mapping[int, Array] = field(factory=dict)
    """Further columns, after the sheet's own, for joints that its cells name."""
    stating: int = 0
    """The column whose heading states their unit."""

    def __len__(self) -> int:
        return len(self.sheet.rows)

    @property
    def notes(self) -> str:
        return self.sheet.notes

    def numbers(self, column: int, target: str, unit: str | None = None) -> Array:
        if column in self.joints:
            return self.joints[column] * self.sheet.factor(self.stating, target, unit)
        if target == "s" and _DATE.match(self.sheet.cells(column)[0]):
            return np.array([self._seconds(index, text) for index, text in enumerate(self.sheet.cells(column))])
        unit = unit or ("ns" if self.headings[column] == "%time" else None)  # As `rostopic echo -p` heads it.
        return self.sheet.numbers([column], [target], unit, gaps=True)[:, 0]

    def labels(self, column: int) -> Sequence[str]:
        return ["" if BLANK.fullmatch(text) else text.lower() for text in self.sheet.cells(column)]

    def fault(self, index: int, text: str) -> InputError:
        return self.sheet.fault(self.sheet.rows[index][0], text)

    def tell_what_is_left_out(self, used: Sequence[int]) -> None:
        taken = [column for column, name in enumerate(self.headings) if self.joints and not name]
        self.sheet.tell_what_is_left_out([*used, *taken])

    def _seconds(self, index: int, text: str) -> float:
        iso = _DATE.sub(lambda date: "{}-{}-{}T".format(*date.groups()) if date[1] else "1970-01-02T", text, 1)
        try:
            moment = datetime.fromisoformat(iso)
        except ValueError:
            raise self.fault(index, f'"{text:.40}" is no date and time like those above it.') from None
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def read_text(path: Path, known: Callable[[list[str]], int]) -> Log:
    """`known` counts the headings that mean something, by which the header is told from titles."""
    sheet = read_sheet(path, known, MAX_SAMPLES, MAX_BYTES)
    number, headings = sheet.headings
    if not headings:
        raise sheet.fault(sheet.rows[0][0], "no header stands above it. Add one, like: time, and each joint's name.")
    # Where each joint heads several columns, the row above says which is the position.
    above = next((cells for row, cells in sheet.above if row == number - 1), [])
    if len({*headings}) < len(headings) == len(above):
        headings = [f"{group}/{heading}" for group, heading in zip(above, headings, strict=True)]
    log = Text(path, headings, sheet)
    return _joint_states(log) or log


def _joint_states(log: Text) -> Log | None:
    """`JointState` messages, whose cells name the joints: in a column each, or as one list."""
    sheet = log.sheet
    prefix = "field_" if "field_position_0" in sheet.header else ""
    names, positions = sheet.numbered(f"{prefix}name") or sheet.named("name"), sheet.numbered(f"{prefix}position")
    if not (names and positions) or (len(names) == 1 < len(positions) and "[" not in sheet.cells(names[0])[0]):
        return None
    first, samples = names[0], []
    for index, (_, cells) in enumerate(sheet.rows):
        # A message with other joints has other columns, under the same header.
        count = next((n for n, cell in enumerate(cells[first:]) if NUMBER.fullmatch(cell)), 0) if prefix else len(names)
        own = tuple(re.findall(r"[^\s,'\"\[\]]+", " ".join(cells[first : first + count])))
        numbers = cells[positions[0] + count - len(names) :][: len(own)]
        try:
            samples.append((own, [float(cell.replace(",", ".") or "nan") for cell in numbers]))
        except ValueError as error:
            raise log.fault(index, f"holds a position that is no number: {error}.") from None
        del cells[len(sheet.header) :]
    joints = by_name(samples)
    headings = ["" if column in (*names, *positions) else heading for column, heading in enumerate(log.headings)]
    return Text(log.path, [*headings, *joints], sheet, dict(enumerate(joints.values(), len(headings))), positions[0])
