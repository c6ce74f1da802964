"""A run's trials, as they are read back."""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from attrs import fields_dict, frozen
from numpy.typing import NDArray

from autotelic.api.arrays import Array, Indices, Mask, Rows
from autotelic.api.records import Origin, Trials
from autotelic.storage.schema import FLOAT, PACKED, read_columns, read_facts


@frozen(eq=False)
class History:
    """A run's trials, with what the world knows of each."""

    trials: Trials
    times: Indices
    """(n,) The budget that had been spent before each trial."""
    episodes: Indices
    """(n,) The number of the episode that made it."""
    goals: Array
    """(n, outcome dimensions). NaN where there was no goal, and in the columns after a narrower one."""
    goal_spaces: NDArray[np.object_]
    """(n,) The name of the space that each goal lies in. None where there is no goal, or format 1 stored it."""

    @property
    def observed(self) -> Mask:
        """(n,) The rows that were only watched, and never performed."""
        return np.asarray(self.trials.origin == Origin.WATCHED)

    @property
    def inherited(self) -> Mask:
        """(n,) The rows of a warm start. They come first, at the time 0 and in the episode −1."""
        return np.asarray(self.trials.origin == Origin.INHERITED)

    @property
    def performed(self) -> Mask:
        """(n,) The rows that the learner made itself."""
        return np.asarray(self.trials.origin == Origin.PRACTISED)

    @property
    def practised(self) -> Trials:
        """The trials that the learner made itself."""
        return self.trials[np.flatnonzero(self.performed)]


def as_first_given(trials: Trials) -> Trials:
    """Stored trials of one origin, as a learner first got them: watched ones have no stream or state."""
    if trials.origin is not None and trials.origin.item(0) == Origin.WATCHED:
        return Trials(trials.actions, trials.outcomes, origin=trials.origin)
    return trials


def in_first_batches(trials: Trials, edges: Sequence[int]) -> Iterator[Trials]:
    """As the learner got them, since a memory may depend on that. `edges` has each batch's first trial, and the end."""
    return (as_first_given(trials[start:stop]) for start, stop in pairwise(edges))


def read_history(database: sqlite3.Connection, start: int) -> History:
    facts = read_facts(database)
    width = len(facts["rest"])
    always = {"actions": (FLOAT, (facts["action_dimensions"],)), "outcomes": (FLOAT, (width,))}
    declared = {name: column for name, column in read_columns(database).items() if name in fields_dict(Trials)}
    lacking = {name: _blank(*column).tobytes() for name, column in declared.items()}
    no_goal, data = _blank(FLOAT, (width,)).tobytes(), {name: bytearray() for name in ("goal", *declared)}
    numbers, spaces, names = Rows(2, dtype=np.int64), Rows(dtype=object), dict[str | None, str | None]()
    query = f"SELECT time, episode, space, {', '.join(data)} FROM trials WHERE trial >= ? ORDER BY trial"
    cursor = database.execute(query, (start,))
    while rows := cursor.fetchmany(10_000):
        times, episodes, space, goals, *blobs = zip(*rows, strict=True)
        numbers.extend(np.array([times, episodes]).T)
        spaces.extend(np.array([names.setdefault(name, name) for name in space], dtype=object))  # One string each.
        data["goal"] += b"".join((goal + no_goal)[: len(no_goal)] if goal else no_goal for goal in goals)
        for (name, blank), column in zip(lacking.items(), blobs, strict=True):
            if name == PACKED:
                for value in column:
                    data[name] += zlib.decompressobj().decompress(value, len(blank)) if value else blank
                continue
            data[name] += b"".join([value or blank for value in column] if None in column else column)
    count = len(numbers)
    columns: dict[str, Any] = {"diverged": np.zeros(count, bool), "origin": np.zeros(count, np.int8)}
    for name, (kind, shape) in (always | declared | {"goal": (FLOAT, (width,))}).items():
        columns[name] = np.frombuffer(memoryview(data.get(name, b"")).toreadonly(), kind).reshape(count, *shape)
    goals = columns.pop("goal")
    return History(Trials(**columns), numbers.array[:, 0], numbers.array[:, 1], goals, spaces.array)


def _blank(kind: np.dtype[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """What a trial that lacks a column reads as."""
    return np.full(shape, np.nan if kind.kind == "f" else 0, kind)
