"""CSV files of goals: one goal per row."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from attrs import frozen

from autotelic import Array, InputError
from autotelic_plugins.files.cells import name_of
from autotelic_plugins.files.sheet import Sheet
from autotelic_plugins.files.spreadsheet import read_sheet

MAX_GOALS = 100_000
_NO_AXIS = re.compile(r"|(row_)?(index|idx|id|no|nr|num|number|n|i)|row|goal|trial|name|label|time|t|unnamed_\d+")
_STEMS = [
    re.compile(stem) for stem in (r"goals?", r"(goal|target|desired)(_?(pos|position|point))?", r"|outcome", r".*")
]
"""Where several sets of columns could hold the goals, the first of these stems that fits one decides."""
_SUMMARY = re.compile(r"(grand |sub)?(total|sum|mean|average|avg|median)s?:?", re.IGNORECASE)
_ADVICE = "Head the columns x, y or goal_0, goal_1, ..."


def axes_in(names: list[str]) -> dict[tuple[str, str], list[tuple[int, int]]]:
    """The sets of columns whose names differ only in x, y and z, or in a number.

    Each is given as (axis, column) pairs in the order of the axes, under its stem and the sign of the axes' kind.
    """
    found = defaultdict(list)
    for column, name in enumerate(names):
        for match in re.finditer(r"[xyz]|\d{1,6}", name[:100]):
            stem = (name[: match.start()] + name[match.end() :]).strip("_")
            kind, axis = ("0", int(match[0])) if match[0].isdigit() else ("x", "xyz".index(match[0]))
            found[stem, kind].append((axis, column))
    lone = {("", "x"), *((stem, kind) for stem in ("goal", "outcome", "column") for kind in "x0")}
    return {
        key: sorted(axes)
        for key, axes in found.items()
        if key != ("", "0") and (key in lone or len({axis for axis, _ in axes}) > 1)
    }


def _known(names: list[str]) -> int:
    return max(map(len, axes_in(names).values()), default=0)


@frozen(eq=False)
class GoalFile:
    """Goals, and the lines above them."""

    sheet: Sheet
    context_names: Sequence[str] = ()

    @classmethod
    def read(cls, path: Path, context_names: Sequence[str] = ()) -> "GoalFile":
        return cls(read_sheet(path, _known, MAX_GOALS), context_names)

    def contexts(self) -> Array | None:
        """Each goal's, if the file has columns context_0, context_1, ... or of the contexts' own names."""
        if not (columns := self._contexts):
            return None
        if len(columns) != len(self.context_names):
            raise InputError(f"{self.sheet.path} needs a column for each of {', '.join(self.context_names[:20])}.")
        return self.sheet.numbers(columns, [""] * len(columns))

    @property
    def _contexts(self) -> list[int]:
        if not self.context_names:
            return []
        return self.sheet.numbered("context") or self.sheet.named(*map(name_of, self.context_names))

    @property
    def notes(self) -> str:
        return self.sheet.notes

    @property
    def tile(self) -> float | None:
        """The side of the tiles that the goals were drawn from, if the file says."""
        match = re.search(r"tile: (\d+\.\d+(e[+-]\d+)?)", self.sheet.notes)
        return float(match[1]) or None if match else None

    def goals(
        self, dimensions: int, axes: Sequence[str] = (), units: Sequence[str] = (), chosen: bool = False
    ) -> Array:
        """`axes` and `units` are the space's own. Where its axes were `chosen` among more, the file may have more."""
        sheet, own = self.sheet, [name_of(axis) for axis in axes]
        if own == [*"xyz"[: len(own)]] and not (chosen and {*own} <= {*sheet.header}):
            own = []  # The usual names, which may stand for any three numbers.
        named = sheet.named(*own) if own and {*own} <= {*sheet.header} else self._by_name(dimensions, own)
        columns = named or self._in_order(dimensions)
        goals = sheet.numbers(columns, units or [""] * dimensions)
        row, cells = sheet.rows[-1]
        if len(goals) > 1 and (label := next(filter(_SUMMARY.fullmatch, cells), None)):
            raise sheet.fault(row, f'"{label}" seems to sum up the other rows, and to be no goal. Take it out.')
        if sheet.header and not named:
            titles = ", ".join(map(sheet.title, columns[:8]))
            sheet.tell(f"the headings {titles} name no axes, so the columns are taken in this order.")
        sheet.tell_what_is_left_out([*columns, *self._contexts])
        return goals

    def _by_name(self, dimensions: int, own: list[str]) -> list[int]:
        sheet = self.sheet
        sets = axes_in(["" if column in self._contexts else name for column, name in enumerate(sheet.header)])
        for stems in _STEMS:
            fitting = [key for key in sets if stems.fullmatch(key[0])]
            fitting = [key for key in fitting if len(sets[key]) == dimensions] or fitting * (stems is not _STEMS[-1])
            if not fitting:
                continue
            titles = [", ".join(sheet.title(column) for _, column in sets[key][:8]) for key in fitting]
            axes, columns = zip(*sets[fitting[0]], strict=True)
            if len(set(axes)) < len(axes):
                raise InputError(f"{sheet.path}: two columns are headed alike, among {titles[0]}. Keep one.")
            if len(columns) != dimensions:
                raise InputError(f"{sheet.path} has the columns {titles[0]}, but a goal here has {dimensions} numbers.")
            if len(fitting) > 1:
                raise InputError(f"{sheet.path}: the goals may be in {' or in '.join(titles[:3])}. Keep one set.")
            if fitting[0][1] == "0" and (axes[0] > 1 or axes[-1] - axes[0] >= dimensions):
                raise InputError(f"{sheet.path}: the columns {titles[0]} must count up from 0 or 1.")
            letters = [name.rpartition("_")[2] for name in own]
            if fitting[0][1] == "x" and own and len({*letters} & {*"xyz"}) == dimensions:
                if sorted(letters) != ["xyz"[axis] for axis in axes]:
                    raise InputError(f"{sheet.path} has the columns {titles[0]}, but the axes are {', '.join(own)}.")
                return [columns[sorted(letters).index(letter)] for letter in letters]
            return list(columns)
        return []

    def _in_order(self, dimensions: int) -> list[int]:
        """The columns from left to right, unless something speaks against that."""
        sheet, (top, first) = self.sheet, self.sheet.rows[0]
        margin = min(next(i for i, cell in enumerate(cells) if cell) for _, cells in sheet.rows)
        for row, cells in sheet.rows:
            if len(cells) - margin != dimensions:
                advice = f"{_ADVICE} to keep others beside them."
                raise sheet.fault(row, f"has {len(cells) - margin} values, but a goal has {dimensions}. {advice}")
        columns = list(range(margin, margin + dimensions))
        if not sheet.header:
            counts = [cells[margin] for _, cells in sheet.rows]
            whole = all(cell.isdigit() for cell in first[margin:]) and len({*first[margin:]}) == dimensions
            decimal = not any(cell.lstrip("-").isdigit() for _, cells in sheet.rows[1:] for cell in cells[margin:])
            if len(counts) > 1 and whole and (decimal or first[margin:] == list(map(str, range(dimensions)))):
                raise sheet.fault(top, f"may be a goal, or the numbers that pandas writes for headings. {_ADVICE}")
            if len(counts) > 2 and any(counts == list(map(str, range(n, n + len(counts)))) for n in (0, 1)):
                raise sheet.fault(top, f"the first column counts the rows, so it may be no part of a goal. {_ADVICE}")
            for row, cells in sheet.above[-1:]:
                if (letters := re.findall(r"(?<![a-z])[xyz](?![a-z])", " ".join(cells).lower())) != sorted(letters):
                    raise sheet.fault(row, f"names the axes in another order, but is no header. {_ADVICE}")
        names = sheet.header[margin:]
        for place, name in enumerate(names):
            letters = [word for word in name.split("_") if word in ("x", "y", "z")]
            misplaced = len(names) <= 3 and letters and "xyz"[place] not in letters
            if misplaced or (_NO_AXIS.fullmatch(name) and dimensions > 1):
                title = sheet.title(margin + place)
                raise sheet.fault(sheet.headings[0], f"column {title} does not seem to be axis {place + 1}. {_ADVICE}")
        if any([c for _, c in axes] != sorted(c for _, c in axes) for axes in axes_in(names).values()):
            raise sheet.fault(sheet.headings[0], f"the headings name axes, but not in their order. {_ADVICE}")
        return columns


def write_goals(path: Path, goals: Array, axes: Sequence[str], tile: float, made_for: str) -> None:
    """With every digit, since outcomes may lie far from 0."""
    names = (
        axes if all(re.fullmatch(r"(\w+_)?[xyz]", axis) for axis in axes) else [f"goal_{i}" for i in range(len(axes))]
    )
    lines = [made_for, f"# tile: {tile:.6e}", ",".join(names), *(",".join(map(repr, row)) for row in goals.tolist())]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
