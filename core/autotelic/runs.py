"""Reads a stored run. Only its `plan` needs the run's plugins or input files."""

import json
import sqlite3
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from attrs import asdict, evolve, field, frozen

from autotelic import store
from autotelic.abilities import Upgrading
from autotelic.arrays import Array, Indices, Mask, Rows
from autotelic.errors import InputError
from autotelic.plan import ROOTS, Plan, ScenarioError, make_plan, schedule_settings
from autotelic.records import Demonstration, Episode, Score, Trajectory, Trials
from autotelic.registry import Registry
from autotelic.scenario import Origin, Table, parse_scenario, user_path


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

    def batch(self, start: int, stop: int) -> Trials:
        """Trials of one kind, as a learner first got them: those that were only watched have no stream or state."""
        trials = self.trials[start:stop]
        return Trials(trials.actions, trials.outcomes) if self.observed[start] else trials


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

    def batches(self, history: History) -> list[int]:
        """The trial at which each batch that the memories got began, and the end of `history`, which is the whole run.

        Version 0.1.0 did not store them. There, a batch is taken to end with each episode and evaluation.
        """
        count = len(history.trials)
        with store.reading(self.folder) as database:
            if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'batches'").fetchone():
                rows = database.execute("SELECT trial FROM batches WHERE trial < ? ORDER BY trial", (count,))
                if starts := [trial for (trial,) in rows]:
                    return [*starts, count]
        tested = np.isin(history.times, [score.actions for score in self.evaluations()])
        changes = np.diff([history.episodes, history.observed], prepend=-1).any(axis=0)
        return [*np.flatnonzero(tested | changes).tolist(), count]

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
        counts["ended_early"] = facts.get("ended_early", 0)
        tail = {name: facts[name] for name in ("finished", "inexact_resumes")} | {"repeats": facts.get("repeats")}
        return head | counts | tail | {"evaluations": [asdict(score) for score in self.evaluations()]}

    def plan(self, registry: Registry, roots: Iterable[str] = ROOTS, budget: int | None = None) -> Plan:
        """The stored scenario, checked against the plugins of today."""
        facts = self.facts()
        scenario = parse_scenario(facts["name"], facts["scenario"], Origin(str(self.folder), self.folder))
        tables = {name: _upgraded(table, facts, registry) for name, table in scenario.tables.items()}
        scenario = evolve(scenario, tables=tables)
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


def _upgraded(table: Table, facts: dict[str, Any], registry: Registry) -> Table:
    use = table.values.get("use", "")
    with suppress(InputError):  # Making the plan says what is wrong with the plugin.
        component: Any = registry.component(use) if use in registry.components else None
        if isinstance(component, Upgrading):
            version = facts["versions"].get(facts["plugins"].get(use), "")
            return evolve(table, values=component.upgraded_values(dict(table.values), version))
    return table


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

    def performed(rows: Array) -> Array:
        """Watched trials have none of these rows, and get NaN."""
        if len(rows) == count:
            return rows
        every = np.full((count, *rows.shape[1:]), np.nan)
        every[observed == 0] = rows
        return every

    trials = Trials(
        actions.reshape(count, facts["action_dimensions"]),
        outcomes.reshape(count, width),
        diverged > 0,
        performed(streams.reshape(-1, *facts["stream_shape"])) if len(streams) else None,
        performed(states.reshape(np.count_nonzero(observed == 0), -1)) if len(states) else None,
    )
    return History(trials, times, episodes, observed > 0, goals.reshape(count, width))
