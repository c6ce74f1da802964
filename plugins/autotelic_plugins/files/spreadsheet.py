"""Finds the header and the rows of data in a CSV file, as spreadsheets, programs and people really save it."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from autotelic import InputError
from autotelic_plugins.files.cells import COMMENT, LABEL, NO_NUMBER, NUMBER, UNIT, name_of
from autotelic_plugins.files.sheet import Row, Sheet

MAX_BYTES = 50_000_000
_BYTES_PER_CELL = 10
"""The limit on cells is that on bytes over this."""
_HEAD_ROOM = 1000
"""Rows that are read beyond the limit on data, for titles, notes and the header."""
_OUR_NOTES = re.compile(r"sep=|# (made for|tile|synthetic):")

Known = Callable[[list[str]], int]
"""How many of these column names a kind of file knows. The row with most is the header."""


def read_sheet(path: Path, known: Known, max_rows: int, max_bytes: int = MAX_BYTES) -> Sheet:
    """A file may have no header."""
    text = _text(path, max_bytes)
    separator = _separator(text)
    if text.count(separator) > (most := max_bytes // _BYTES_PER_CELL):
        raise InputError(f"{path} has more than {most:,} cells, the limit for such a file.")
    try:
        rows = list(islice(_rows(text, separator), max_rows + _HEAD_ROOM))
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}.") from None
    too_long = InputError(f"{path} has more than {max_rows:,} rows, the limit for such a file.")
    if len(rows) == max_rows + _HEAD_ROOM:
        raise too_long
    headings, first = _head(path, rows, known)
    labelled = bool(headings[1]) and not any(NUMBER.fullmatch(cells[0]) for _, cells in rows[first:])
    data, skipped = [], []
    for row in rows[first:]:
        if _is_comment(row[1], labelled):
            skipped += [] if _OUR_NOTES.match(" ".join(row[1])) else [row[0]]
        elif row[1] != headings[1]:  # Files that were joined repeat their header.
            data.append(row)
    if not data:
        raise _no_rows(path)
    if len(data) > max_rows:
        raise too_long
    if headings[1] and _has_row_names(text, headings[1], data):
        headings = headings[0], ["", *headings[1]]
    titles = [
        number
        for number, cells in rows[:first]
        if number != headings[0]
        and not (_OUR_NOTES.match(" ".join(cells)) or _is_units(cells))
        and " ".join(cells) != f"# {path.name}"
    ]
    return Sheet(path, separator, rows[:first], headings, data, titles + skipped)


def _text(path: Path, max_bytes: int) -> str:
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is larger than {max_bytes:,} bytes, the limit for such a file.")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if (hole := text.find("\0")) > 100:
        row = text.count("\n", 0, hole) + 1
        raise InputError(f"{path}, row {row}: holds zero bytes, as a logger leaves when it is cut off. Take them out.")
    if hole >= 0:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".')
    return unicodedata.normalize("NFC", text).replace("−", "-")


def _head(path: Path, rows: list[Row], known: Known) -> tuple[Row, int]:
    """The header, which may be empty, and the index of the first row that may hold data."""
    widths = Counter(len(cells) for _, cells in rows if any(map(NUMBER.fullmatch, cells)))
    if not widths:
        raise _no_rows(path)
    width = widths.most_common(1)[0][0]
    written = [_as_headings(cells, set(widths)) for _, cells in rows[:50]]
    names = [[name_of(cell) for cell in cells if not NUMBER.fullmatch(cell)] for cells in written]
    scores = [(known(found), not _is_comment(cells)) for found, (_, cells) in zip(names, rows, strict=False)]
    top = scores.index(max(scores)) if max(scores)[0] else -1
    for first in range(top + 1, len(rows)):
        cells = rows[first][1]
        numeric = sum(bool(NUMBER.fullmatch(cell)) for cell in cells)
        if not _is_units(cells) if top >= 0 else numeric and len(cells) in (width, numeric) and not _is_comment(cells):
            break
    else:
        raise _no_rows(path)
    for index, (number, cells) in enumerate(rows[:first]):
        if (
            index != top
            and len(cells) == width > 1
            and all(NUMBER.fullmatch(c) or NO_NUMBER.fullmatch(c) for c in cells)
        ):
            raise InputError(f"{path}, row {number}: looks like data, but is above the header or holds no number.")
    if top >= 0:
        return (rows[top][0], written[top]), first
    # Headings that nothing knows: the last row of words with a cell for each column.
    words = [row for row in rows[:first] if len(row[1]) == width and not (_is_comment(row[1]) or _is_units(row[1]))]
    return words[-1] if words else (0, []), first


def _as_headings(cells: list[str], widths: set[int]) -> list[str]:
    """A row as it would read if it were the header."""
    if COMMENT.match(cells[0]):
        # NumPy writes its header as a comment, with whatever separator its user typed.
        bare = [cell for cell in [cells[0][1:].strip(), *cells[1:]] if cell]
        words = re.findall(r"[^\s,;(\[]+(?:\s*[(\[][^)\]]*[)\]])?", " ".join(bare))
        indexed = cells if cells[0] == "#" else []  # A lone # may also head a column of row numbers.
        return next((found for found in (bare, words, indexed) if len(found) in widths), [])
    if not cells[0] and sorted(cells[1:]) == sorted(map(str, range(len(cells) - 1))):
        return ["", *(f"column {cell}" for cell in cells[1:])]  # What pandas writes for a bare array.
    return cells


def _has_row_names(text: str, headings: list[str], data: list[Row]) -> bool:
    """R's `write.table` puts a quoted name before each row, and no heading above it."""
    if any(len(cells) != len(headings) + 1 for _, cells in data):
        return False
    lines = text.split("\n")
    return all(lines[number - 1].startswith(f'"{cells[0]}"') for number, cells in data)


def _is_comment(cells: list[str], labelled: bool = False) -> bool:
    """In a column of labels, "# 1" is one too."""
    return bool(COMMENT.match(cells[0])) and not (labelled and len(cells) > 1 and LABEL.fullmatch(cells[0]))


def _is_units(cells: list[str]) -> bool:
    return all(UNIT.fullmatch(cell) for cell in cells)


def _no_rows(path: Path) -> InputError:
    return InputError(
        f"{path} has no rows of numbers. Give a header in row 1, and then one row of numbers for each entry."
    )


def _separator(text: str) -> str:
    """The first of the usual separators that most lines have. Commas come late, since they may be decimal marks."""
    lines = [line.strip(" ") for line in text[:100_000].splitlines() if re.search(r"\d", line)]
    lines = [line for line in lines if not COMMENT.match(line)] or lines
    return next((mark for mark in ";\t|, " if 2 * sum(mark in line for line in lines) > len(lines)), ",")


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader((line[0] for line in re.finditer(r".*\n|.+", text)), delimiter=separator, skipinitialspace=True)
    for raw in reader:
        cells = [cell.strip() for cell in raw]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield reader.line_num, cells
