"""Reads a stored run. Only its `plan` needs the run's plugins or input files."""

import json
import sqlite3
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from attrs import asdict, field, frozen

from autotelic import store
from autotelic.arrays import Array, Indices, Mask, Rows
from autotelic.errors import InputError
from autotelic.plan import ROOTS, Plan, ScenarioError, make_plan, schedule_settings
from autotelic.records import Demonstration, Episode, Score, Trajectory, Trials
from autotelic.registry import Registry
from autotelic.scenario import Origin, parse_scenario, user_path


@frozen(eq=False)
class History:
    """A run's trials, with what the world knows of each."""

    trials: Trials
    times: Indices
    """The budget that had been spent before each trial."""
    episodes: Indices
    observed: Mask
    """The rows that were only watched, and never performed."""
    goals: Array
    """(n, outcome dimensions). NaN where there was no goal, and in the columns after a narrower one."""

    @property
    def practised(self) -> Array:
        """The outcomes that the learner brought about itself: no misses, and none that were only watched."""
        return self.trials.outcomes[~self.observed & ~self.trials.missed]


@frozen(eq=False)
class Asked:
    """One request to a teacher. `demonstration` is None if the teacher declined."""

    time: int
    episode: int
    teacher: str
    goal: Array | None
    demonstration: Demonstration | None


@frozen
class Run:
    """A stored run. Every call reads the file anew, so a run can be followed while it is written."""

    folder: Path = field(converter=user_path)

    def __attrs_post_init__(self) -> None:
        self.facts()

    @property
    def is_real(self) -> bool:
        """Whether a real robot made its trials, so that its scenario's body cannot answer for it."""
        return (self.folder / store.JOURNAL).exists()

    def facts(self) -> dict[str, Any]:
        """Its name, scenario text, versions, actions spent and more: see docs/runs.md."""
        with store.reading(self.folder) as database:
            return _facts(database)

    def scenario(self) -> dict[str, Any]:
        """The resolved scenario: every table with every parameter."""
        with store.reading(self.folder) as database:
            return tomllib.loads(_facts(database)["scenario"])

    def trials(self) -> Trials:
        return self.history().trials

    def history(self, start: int = 0) -> History:
        """The trials from number `start` on."""
        with store.reading(self.folder) as database:
            return _history(database, start)

    def episodes(self, start: int = 0) -> list[Episode]:
        with store.reading(self.folder) as database:
            rows = database.execute("SELECT * FROM episodes WHERE episode >= ? ORDER BY episode", (start,))
            return [Episode(*row[:5], _array(row[5]), row[6]) for row in rows]  # type: ignore[call-arg]

    def requests(self) -> list[Asked]:
        with store.reading(self.folder) as database:
            rows = database.execute("SELECT * FROM requests ORDER BY request")
            return [Asked(row[1], row[2], row[3], _array(row[4]), _demonstration(*row[5:])) for row in rows]

    def demonstrations(self) -> list[Demonstration]:
        return [asked.demonstration for asked in self.requests() if asked.demonstration]

    def evaluations(self) -> list[Score]:
        with store.reading(self.folder) as database:
            rows = database.execute("SELECT * FROM evaluations ORDER BY actions")
            return [Score(actions, demonstrations, json.loads(metrics)) for actions, demonstrations, metrics in rows]

    def arrays(self) -> dict[str, dict[str, Array]]:
        """The latest arrays that components recorded, by table and name."""
        found: dict[str, dict[str, Array]] = {}
        with store.reading(self.folder) as database:
            for table, name, shape, data in database.execute("SELECT * FROM arrays"):
                found.setdefault(table, {})[name] = np.frombuffer(data, store.FLOAT).reshape(json.loads(shape))
        return found

    def summary(self) -> dict[str, Any]:
        """What `autotelic run --json` prints."""
        facts, schedule = self.facts(), self.scenario()["run"]
        counts = {name: facts[name] for name in ("actions", "demonstrations", "missed", "diverged", "seconds")}
        head = {
            "run": str(self.folder),
            "scenario": facts["name"],
            "seed": schedule["seed"],
            "budget": schedule["budget"],
        }
        tail = {name: facts[name] for name in ("finished", "inexact_resumes")}
        return head | counts | tail | {"evaluations": [asdict(score) for score in self.evaluations()]}

    def plan(self, registry: Registry, roots: Iterable[str] = ROOTS, budget: int | None = None) -> Plan:
        """The stored scenario, checked against the plugins of today."""
        facts = self.facts()
        scenario = parse_scenario(facts["name"], facts["scenario"], Origin(str(self.folder), self.folder))
        try:
            return make_plan(scenario.with_settings(schedule_settings(budget=budget)), registry, roots)
        except ScenarioError as error:
            for fault in error.mistakes:
                use = scenario.tables[fault.table].values.get("use", "") if fault.table in scenario.tables else ""
                if use in facts["plugins"] and use not in registry.components:
                    raise InputError(
                        f'{self.folder} used the plugin "{use}" from {facts["plugins"][use]}. '
                        "Install it, or give its file with --plugin FILE.py (in Python: plugins=[...])."
                    ) from None
            raise


def _facts(database: sqlite3.Connection) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in database.execute("SELECT * FROM facts")}


def _array(data: bytes | None) -> Array | None:
    return None if data is None else np.frombuffer(data, store.FLOAT)


def _demonstration(*blobs: bytes) -> Demonstration | None:
    if blobs[0] is None:
        return None
    times, positions, outcome = (np.frombuffer(blob, store.FLOAT) for blob in blobs)
    return Demonstration(Trajectory(times, positions.reshape(len(times), -1)), outcome)


def _history(database: sqlite3.Connection, start: int) -> History:
    facts = _facts(database)
    width, no_goal = len(facts["rest"]), np.full(len(facts["rest"]), np.nan, store.FLOAT).tobytes()
    numbers, blobs = Rows(4, dtype=np.int64), [bytearray() for _ in range(5)]
    cursor = database.execute("SELECT * FROM trials WHERE trial >= ? ORDER BY trial", (start,))
    while rows := cursor.fetchmany(10_000):
        columns = list(zip(*rows, strict=True))
        numbers.extend(np.array(columns[1:5]).T)
        columns[7] = tuple((goal + no_goal)[: len(no_goal)] if goal else no_goal for goal in columns[7])
        for blob, column in zip(blobs, columns[5:], strict=True):
            blob += b"".join(filter(None, column))
    count = len(numbers)
    actions, outcomes, goals, streams, states = (np.frombuffer(memoryview(b).toreadonly(), store.FLOAT) for b in blobs)
    times, episodes, observed, diverged = numbers.array.T
    trials = Trials(
        actions.reshape(count, facts["action_dimensions"]),
        outcomes.reshape(count, width),
        diverged > 0,
        streams.reshape(count, *facts["stream_shape"]) if len(streams) and not observed.any() else None,
        states.reshape(count, -1) if len(states) and not observed.any() else None,
    )
    return History(trials, times, episodes, observed > 0, goals.reshape(count, width))
