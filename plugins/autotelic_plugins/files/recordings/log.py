"""The table that every format of recording is read as."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from attrs import frozen

from autotelic import Array, InputError
from autotelic_plugins.files.units import factor, stated_units

MAX_SAMPLES = 2_000_000


@frozen(eq=False)
class Log(ABC):
    """One row for each sample."""

    path: Path
    headings: Sequence[str]

    @abstractmethod
    def numbers(self, column: int, target: str, unit: str | None = None) -> Array:
        """In the unit `target`, with NaN where a row has none. `unit` overrides what the file states."""

    @abstractmethod
    def labels(self, column: int) -> Sequence[str]:
        """A column as text, with "" where a row has none."""

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    def notes(self) -> str:
        return ""

    def fault(self, index: int, text: str) -> InputError:
        return InputError(f"{self.path}, sample {index}: {text}")

    def tell_what_is_left_out(self, used: Sequence[int]) -> None:
        """Of a file that a person may have typed."""


@frozen(eq=False)
class Arrays(Log):
    """Columns of numbers."""

    columns: Sequence[Array]
    headed_by_hand: bool
    """Whether a heading may state a unit. In a ROS bag it is a joint's name, whatever it looks like."""

    @classmethod
    def of(cls, path: Path, columns: Mapping[str, Array], headed_by_hand: bool = False) -> "Arrays":
        return cls(path, [*columns], [*columns.values()], headed_by_hand)

    def __len__(self) -> int:
        return len(self.columns[0])

    def numbers(self, column: int, target: str, unit: str | None = None) -> Array:
        try:
            values = np.asarray(self.columns[column], dtype=float)
        except (ValueError, TypeError):
            raise InputError(f'{self.path}: "{self.headings[column]}" holds no numbers.') from None
        if len(wrong := np.flatnonzero(np.isinf(values))):
            raise self.fault(wrong[0], "holds a number that is not finite.")
        stated = stated_units(self.headings[column], is_heading=True) if self.headed_by_hand and not unit else []
        if stated and factor(unit := stated[0], target) is None:
            raise InputError(f'{self.path}: the unit of "{self.headings[column]}" does not convert to the body\'s.')
        return np.asarray(values * (factor(unit or target, target) or 1))

    def labels(self, column: int) -> Sequence[str]:
        return [str(label) for label in self.columns[column].tolist()]


def by_name(samples: Sequence[tuple[tuple[str, ...], Sequence[float]]]) -> dict[str, Array]:
    """A column for each joint of some `JointState` messages, which may each name other joints in another order."""
    rows: dict[tuple[str, ...], list[int]] = {}
    for row, (names, positions) in enumerate(samples):
        named = names[: len(positions)] or tuple(f"position_{number}" for number in range(len(positions)))
        rows.setdefault(named, []).append(row)
    columns: dict[str, Array] = {}
    for names, own in rows.items():
        values = np.array([samples[row][1][: len(names)] for row in own])
        for name, column in zip(names, values.T, strict=True):
            columns.setdefault(name, np.full(len(samples), np.nan))[own] = column
    return columns


def needs_extra(path: Path, kind: str) -> InputError:
    return InputError(f'{path} is {kind}. To read it, run in the project\'s folder: pip install ".[logs]"')
