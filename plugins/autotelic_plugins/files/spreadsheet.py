"""Reads a table of numbers from a CSV file, as spreadsheets and people really save it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from attrs import frozen

from autotelic import Array, InputError

MAX_BYTES = 50_000_000
MAX_CELLS = 5_000_000
_HEAD_ROOM = 1000
"""Rows that are read beyond the limit on data, for titles, notes and the header."""
LARGEST = 1e12
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_UNIT = re.compile(r"[(\[]?(m|s|rad|-*)[)\]]?")
_SCALED_UNIT = re.compile(
    r"(?<![^\W_])(?<!\d )([µμmcdk]m|(milli|centi|kilo)met(er|re)s?|ft|feet|inch(es)?|in(?=[)\]])|°|deg(rees?)?|mrad"
    r"|[µμmn]s(ec)?|(milli|micro|nano)seconds?)[)\]]?$",
    re.IGNORECASE,
)
"""At the end of a heading, but not as part of a measure such as "50 cm"."""
_COMMENT = re.compile(r"#(\s|$)")  # But not a spreadsheet's error value, such as #DIV/0!.
_NO_NUMBER = re.compile(r"[+-]?(nan|inf|n/?a)|#\S+", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")

Row = tuple[int, list[str]]


@frozen
class Sheet:
    """A file's rows of data, each with its row number, and what stood above them."""

    path: Path
    separator: str
    above: list[Row]
    header: list[str]
    rows: list[Row]

    @property
    def notes(self) -> str:
        return "\n".join(" ".join(cells) for _, cells in self.above)

    def fault(self, row: int, text: str) -> InputError:
        return InputError(f"{self.path}, row {row}: {text}")

    def numbered(self, *stems: str) -> list[int]:
        """The columns STEM_0, STEM_1, ... (or from 1) in the order of their numbers."""
        for stem in stems:
            matches = [(re.fullmatch(rf"{stem}_(\d+)", name), column) for column, name in enumerate(self.header)]
            if found := sorted((int(match[1]), column) for match, column in matches if match):
                numbers = [number for number, _ in found]
                if numbers[0] > 1 or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
                    raise InputError(f"{self.path}: the {stem} columns are numbered {numbers}. Count up from 0 or 1.")
                return [column for _, column in found]
        return []

    def named(self, *names: str) -> list[int]:
        """Those of these columns that the file has."""
        for name in names:
            if self.header.count(name) > 1:
                raise InputError(f'{self.path}: two columns are headed "{name}". Keep one.')
        return [self.header.index(name) for name in names if name in self.header]

    def numbers(self, columns: Sequence[int], optional: Sequence[int] = ()) -> Array:
        """These columns as (rows, columns). An empty cell is NaN in an `optional` column, and a mistake elsewhere."""
        self._check_units(columns)
        values = np.full((len(self.rows), len(columns)), np.nan)
        marks: dict[str, tuple[int, str]] = {}
        plainly_decimal = self.separator == ";"
        for index, (row, cells) in enumerate(self.rows):
            if self.header and len(cells) > len(self.header):
                raise self.fault(row, f"has {len(cells)} values, but the header names {len(self.header)}.")
            for place, column in enumerate(columns):
                text = cells[column] if column < len(cells) else ""
                if not text and column in optional:
                    continue
                if not _NUMBER.fullmatch(text) or abs(value := float(text.replace(",", "."))) > LARGEST:
                    name = f'"{self.header[column]}"' if self.header and self.header[column] else column + 1
                    found = f'holds "{text:.40}", not a number up to 1e12' if text else "is empty"
                    raise self.fault(
                        row, f"column {name} {found}. Each row needs {len(columns) - len(optional)} numbers."
                    )
                if "," in text or "." in text:
                    marks.setdefault("," if "," in text else ".", (row, text))
                    plainly_decimal |= "," in text and not _THOUSANDS.fullmatch(text)
                values[index, place] = value
        if "," in marks and ("." in marks or not plainly_decimal):
            row, text = max(marks.values()) if "." in marks else marks[","]
            raise self.fault(row, f'the mark in "{text}" may set off decimals or thousands. Use decimal points alone.')
        return values

    def _check_units(self, columns: Sequence[int]) -> None:
        """A body does not say what its units are, so nothing can be converted to them."""
        for row, cells in self.above:
            for text in (cells[column] for column in columns if column < len(cells)):
                if _SCALED_UNIT.search(text) and "=" not in text:  # Not a setting that made the file.
                    raise self.fault(
                        row,
                        f'"{text:.40}" names a unit, and units are not converted. Give the numbers in the body\'s '
                        "units (metres, radians and seconds for the built-in bodies), and take this one out.",
                    )


def read_sheet(path: Path, known: str, max_rows: int) -> Sheet:
    """`known` is a pattern for the column names that identify the header. A file may have no header."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes, the limit for a CSV file.")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if "\0" in text:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".')
    separator = _separator(text)
    if text.count(separator) > MAX_CELLS:
        raise InputError(f"{path} has more than {MAX_CELLS:,} cells, the limit for a CSV file.")
    try:
        rows = list(islice(_rows(text, separator), max_rows + _HEAD_ROOM))
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}.") from None
    too_long = InputError(f"{path} has more than {max_rows:,} rows, the limit for such a file.")
    if len(rows) == max_rows + _HEAD_ROOM:
        raise too_long
    width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0] if rows else 0
    scores = [sum(bool(re.fullmatch(known, _name(cell))) for cell in cells) for _, cells in rows[:50]]
    top = scores.index(max(scores)) if any(scores) else -1
    for first, (_, cells) in enumerate(rows[top + 1 :], top + 1):
        numeric = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)
        aside = _COMMENT.match(cells[0]) or all(_UNIT.fullmatch(cell) for cell in cells)
        if not aside if top >= 0 else numeric and len(cells) in (width, numeric):
            for row, above in rows[:first]:
                if len(above) == width > 1 and all(
                    _NUMBER.fullmatch(cell) or _NO_NUMBER.fullmatch(cell) for cell in above
                ):
                    raise InputError(f"{path}, row {row}: looks like data, but is above the header or holds no number.")
            header = [_name(cell) for cell in rows[top][1]] if top >= 0 else []
            data = [
                row for row in rows[first:] if not _COMMENT.match(row[1][0]) and (top < 0 or row[1] != rows[top][1])
            ]
            if len(data) > max_rows:
                raise too_long
            return Sheet(path, separator, rows[:first], header, data)
    raise InputError(
        f"{path} has no rows of numbers. Give a header in row 1, and then one row of numbers for each entry."
    )


def _separator(text: str) -> str:
    """The first of the usual separators that most lines have. Commas come late, since they may be decimal marks."""
    lines = [
        line.strip(" ") for line in text[:100_000].splitlines() if re.search(r"\d", line) and not _COMMENT.match(line)
    ]
    return next((mark for mark in ";\t|, " if 2 * sum(mark in line for line in lines) > len(lines)), ",")


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(unicodedata.normalize("NFC", text).replace("−", "-")), delimiter=separator, skipinitialspace=True
    )
    for raw in reader:
        cells = [cell.strip() for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield reader.line_num, cells


def _name(cell: str) -> str:
    """ "Joint 0 (rad)" as "joint_0"."""
    return "_".join(re.findall(r"[^\W\d_]+|\d+", re.split(r"[(\[]", cell.lower())[0]))
