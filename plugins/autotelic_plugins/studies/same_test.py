"""Whether stored runs took the same test, without which their scores cannot be compared."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import field, frozen

from autotelic import Array, Errors, Run

_GOAL_SOURCES = ("test_goals", "default_goals", "search")
"""Parameters that only say where goals come from. The goals themselves are compared."""


@frozen(eq=False)
class Test:
    """All that a run's evaluation asks of it."""

    settings: list[str] = field(factory=list)
    """For each table of the evaluation: its plugin, its values, and the distance that it measures by."""
    goals: list[Array] = field(factory=list)
    """For each table that has goals: one row for each, followed by the state that it is tried from."""

    @classmethod
    def of(cls, run: Run) -> "Test":
        scenario = run.scenario()
        spaces = run.spaces()
        arrays = run.arrays()
        snapshots = run.snapshots()
        links = run.facts()["wiring"]
        test = cls()
        tables = ["evaluation"]
        for table in tables:
            named = {target for source, target in links if source == table}
            tables += scenario[table]["tests"] if _names(scenario[table].get("tests"), named) else []
            values = {key: value for key, value in scenario[table].items() if not _names(value, named)}
            for tried in (one for one in snapshots.get(table, {}).values() if isinstance(one, Errors)):
                plain = spaces[tried.space].as_plain(len(spaces[""].rest)) if tried.space in spaces else {}
                values = {key: value for key, value in values.items() if key not in _GOAL_SOURCES}
                values["measure"] = [plain.get(key) for key in ("columns", "weights", "angles")]
                test.goals.append(np.hstack([tried.goals, arrays[table].get("states", tried.goals[:, :0])]))
            test.settings.append(repr([(key, _content(values[key], run.folder)) for key in sorted(values)]))
        return test


def common_test(runs: Sequence[Run]) -> Test | None:
    """The test that all these runs took, or None if they took different ones."""
    first, *others = [*map(Test.of, runs)] or [Test()]
    return first if all(alike(first, other) for other in others) else None


def alike(one: Test | None, other: Test | None) -> bool:
    """The same settings, and the same goals in any order, up to the last bits."""
    if one is None or other is None or one.settings != other.settings:
        return False
    return all(map(_same_rows, one.goals, other.goals))


def _same_rows(one: Array, other: Array) -> bool:
    if one.shape != other.shape:
        return False
    slack = 1e-6 * np.ptp(one, axis=0) + 1e-9
    ordered = (rows[np.lexsort(rows.T)] for rows in (one, other))
    return bool(np.allclose(one, other, 0, slack) or np.allclose(next(ordered), next(ordered), 0, slack))


def _names(value: Any, tables: set[str]) -> bool:
    """Whether a value is the name of one of these tables, or a list of such."""
    return bool(value) and all(
        isinstance(item, str) and item in tables for item in (value if isinstance(value, list) else [value])
    )


def _content(value: Any, folder: Path) -> Any:
    """A hash in the place of an input file's name."""
    if isinstance(value, str) and value.startswith("inputs/") and (folder / value).is_file():
        return hashlib.sha256((folder / value).read_bytes()).hexdigest()
    return value
