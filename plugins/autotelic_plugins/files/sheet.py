"""A CSV file's header and rows, and the numbers in them."""

import logging
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np
from attrs import frozen

from autotelic import Array, InputError
from autotelic.api.arrays import LARGEST
from autotelic.api.errors import printable
from autotelic_plugins.files.cells import BLANK, COMMENT, NUMBER, THOUSANDS, name_of
from autotelic_plugins.files.units import factor, stated_units
from autotelic_plugins.points import listed

Row = tuple[int, list[str]]
"""A row's number in the file, and its cells."""


def _parsed(texts: Sequence[str]) -> Array:
    """NaN where a text is no number."""
    numeric, values = [*map(bool, map(NUMBER.fullmatch, texts))], np.full(len(texts), np.nan)
    values[numeric] = " ".join(compress(texts, numeric)).replace(",", ".").split()
    return values


@frozen
class Sheet:
    """A file's rows of data, and what stood above and between them."""

    path: Path
    separator: str
    above: list[Row]
    headings: Row
    """The header as it was written. A file may have none."""
    rows: list[Row]
    skipped: list[int]
    """The rows of titles and comments."""

    @cached_property
    def header(self) -> list[str]:
        return [name_of(heading) for heading in self.headings[1]]

    @property
    def notes(self) -> str:
        return "\n".join(" ".join(cells) for _, cells in self.above)

    def fault(self, row: int, text: str) -> InputError:
        return InputError(f"{self.path}, row {row}: {text}")

    def title(self, column: int) -> str:
        """A column as messages name it."""
        headings = self.headings[1]
        return f'"{headings[column]:.40}"' if column < len(headings) and headings[column] else str(column + 1)

    def numbered(self, stem: str) -> list[int]:
        """The columns STEM_0, STEM_1, ... (or from 1) in the order of their numbers."""
        matches = [(re.fullmatch(rf"{re.escape(stem)}_(\d+)", name), column) for column, name in enumerate(self.header)]
        found = sorted((int(match[1]), column) for match, column in matches if match)
        numbers = [number for number, _ in found]
        if found and (numbers[0] > 1 or numbers != list(range(numbers[0], numbers[0] + len(numbers)))):
            raise InputError(f"{self.path}: the {stem} columns are numbered {numbers}. Count up from 0 or 1.")
        return [column for _, column in found]

    def named(self, *names: str) -> list[int]:
        """Those of these columns that the file has."""
        for name in names:
            if self.header.count(name) > 1:
                raise InputError(f'{self.path}: two columns are headed "{name}". Keep one.')
        return [self.header.index(name) for name in names if name in self.header]

    def cells(self, column: int) -> list[str]:
        return [cells[column] if column < len(cells) else "" for _, cells in self.rows]

    def numbers(
        self, columns: Sequence[int], targets: Sequence[str], unit: str | None = None, gaps: bool = False
    ) -> Array:
        """These columns as (rows, columns), each in its unit of `targets`. `unit` overrides what the file states.

        With `gaps`, an empty cell is NaN. Otherwise it is a mistake.
        """
        if self.header and len(self._longest[1]) > len(self.header):
            raise self.fault(
                self._longest[0], f"has {len(self._longest[1])} values, but the header names {len(self.header)}."
            )
        factors = [self.factor(column, target, unit) for column, target in zip(columns, targets, strict=True)]
        texts = [self.cells(column) for column in columns]
        largest = 1e19 if targets == ["s"] else LARGEST  # A time may count nanoseconds since 1970.
        values = np.transpose([_parsed(own) for own in texts])
        for index, place in np.argwhere(~(np.abs(values) <= largest)).tolist():
            if not gaps or ((text := texts[place][index]) and not BLANK.fullmatch(text)):
                found = f'holds "{text:.40}", not a number up to 1e12' if (text := texts[place][index]) else "is empty"
                raise self.fault(self.rows[index][0], f"column {self.title(columns[place])} {found}.")
        self._refuse_unclear_marks(texts)
        return np.asarray(values * factors)

    def tell_what_is_left_out(self, used: Sequence[int]) -> None:
        """No heading or row is passed over without a word."""
        others = [column for column in range(len(self.header)) if column not in used]
        filled = (any(cells[column : column + 1] not in ([], [""]) for _, cells in self.rows) for column in others)
        # The first column has no heading where it holds the row numbers of pandas or R.
        columns = [self.title(c) for c, has in zip(others, filled, strict=True) if self.header[c] or (has and c)]
        parts = [
            f"{noun}{'s' * (len(items) > 1)} {listed(items)}"
            for noun, items in (("column", columns), ("row", list(map(str, self.skipped))))
            if items
        ]
        if parts:
            self.tell(f"not used: {'; '.join(parts)}.")

    def tell(self, text: str) -> None:
        logging.getLogger("autotelic").warning(printable(f"{self.path.name}: {text}"))

    @cached_property
    def _longest(self) -> Row:
        return max(self.rows, key=lambda row: len(row[1]))

    def _refuse_unclear_marks(self, texts: Sequence[Sequence[str]]) -> None:
        """A mark is a decimal one if a number shows it, or if it goes with the separator and no 100 stands bare."""
        marks = {mark for own in texts for mark in ",." if mark in "".join(own)}
        bare = self.separator == ";" and any(
            text.lstrip("+-").isdigit() and len(text) > 2 + (text[0] in "+-") for own in texts for text in own
        )
        usual = "." if self.separator in ", " else "," if self.separator == ";" and not bare else ""
        if len(marks) > 1 or any(mark != usual and not self._shows_decimals(mark) for mark in marks):
            firsts = ((index, text) for index, row in enumerate(zip(*texts, strict=True)) for text in row)
            marked = [(index, text) for index, text in firsts if {*text} & marks]
            index, text = max(next(entry for entry in marked if mark in entry[1]) for mark in marks)
            raise self.fault(
                self.rows[index][0],
                f'the mark in "{text}" may set off decimals or thousands. '
                "Save the file with commas between the columns, decimal points, and no mark for thousands.",
            )

    def _shows_decimals(self, mark: str) -> bool:
        marked = (text for _, cells in self.rows for text in cells if mark in text)
        return any(NUMBER.fullmatch(text) and not THOUSANDS.fullmatch(text) for text in marked)

    def factor(self, column: int, target: str, unit: str | None) -> float:
        """By the column's heading, its cell in a row of units, or else a title's unit for this kind of quantity."""
        if unit is not None:
            return factor(unit, target) or 1
        for row, cells in [self.headings, *reversed(self.above)]:
            whole = row != self.headings[0] and (COMMENT.match(cells[0]) or len(cells) != len(self.rows[0][1]))
            text = " ".join(cells) if whole else "".join(cells[column : column + 1])
            for stated in stated_units(text, row == self.headings[0]):
                if (found := factor(stated, target)) is not None:
                    return found
                if not (whole and target and any(factor(stated, other) for other in ("m", "rad", "s"))):
                    cause = f"is not known to convert to {target}" if target else "the body does not say its own"
                    raise self.fault(
                        row,
                        f'"{text:.40}" names a unit {"that" if target else "but"} {cause}. '
                        "Give the numbers in the body's units, and take this one out.",
                    )
        return 1
