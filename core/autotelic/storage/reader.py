"""Reads a stored run, with no need for its plugins or input files."""

import json
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
from attrs import asdict, field, frozen
from numpy.typing import NDArray

from autotelic.api.arrays import Array
from autotelic.api.interfaces import WHOLE
from autotelic.api.records import Demonstration, Episode, Origin, Score, Trajectory, Trials
from autotelic.api.snapshots import Snapshot, put_together
from autotelic.api.spaces import Space, as_columns
from autotelic.storage import migrations
from autotelic.storage.connections import reading
from autotelic.storage.files import user_path
from autotelic.storage.folders import JOURNAL
from autotelic.storage.history import History, read_history
from autotelic.storage.schema import FLOAT, format_of, read_arrays, read_facts, unblob

Table = dict[str, NDArray[Any]]
"""Columns of equal length by name, as `pandas.DataFrame` takes them."""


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
    """A stored run. Every call reads the file anew, so a run can be followed while it is written.

    Args:
        folder: The run's folder.

    >>> import autotelic
    >>> run = autotelic.Run(autotelic.run("arm-random", budget=50).folder)
    >>> run.trials().actions.shape, list(run.evaluation_table())
    ((50, 7), ['actions', 'demonstrations', 'error', 'missed', 'median'])
    """

    folder: Path = field(converter=user_path)

    def __attrs_post_init__(self) -> None:
        self.facts()

    @property
    def is_real(self) -> bool:
        """Whether a real robot made its trials, so that its scenario's body cannot answer for it."""
        if (self.folder / JOURNAL).exists():
            return True
        facts = self.facts()  # Since format 2, only a real robot is not tried for whether it repeats.
        return "memories" in facts and "repeats" not in facts

    def facts(self) -> dict[str, Any]:
        """Its name, scenario text, versions, actions spent and more: see "The stored format" in the manual."""
        with reading(self.folder) as database:
            return read_facts(database)

    def scenario(self) -> dict[str, Any]:
        """The resolved scenario: every table with every parameter."""
        with reading(self.folder) as database:
            return tomllib.loads(read_facts(database)["scenario"])

    def summary(self) -> dict[str, Any]:
        """What `autotelic run --json` prints."""
        facts, schedule = self.facts(), self.scenario()["run"]
        head = {"run": str(self.folder), "scenario": facts["name"], "seed": schedule["seed"]}
        counts = {name: facts[name] for name in ("actions", "demonstrations", "missed", "diverged", "seconds")}
        counts |= {name: facts.get(name, 0) for name in ("ended_early", "inherited", "withheld")}
        tail = {name: facts.get(name) for name in ("finished", "inexact_resumes", "repeats")}
        scores = [asdict(score) for score in self.evaluations()]
        return head | {"budget": schedule["budget"]} | counts | tail | {"evaluations": scores}

    def changes(self) -> dict[str, int]:
        """The actions that had been spent before each change of the body so far, by its name."""
        listed, spent = self.scenario().get("changes", {}), self.facts()["actions"]
        return {} if "use" in listed else {name: own["at"] for name, own in listed.items() if own["at"] <= spent}

    def spaces(self) -> dict[str, Space]:
        """Every outcome space of the body and the scenario, by name. "" is the whole outcome."""
        facts = self.facts()
        rest, every = np.array(facts["rest"]), list(range(len(facts["rest"])))
        names = np.array(facts.get("axis_names") or [f"outcome_{number}" for number in every])
        units = np.array(facts.get("axis_units") or [""] * len(rest))
        plain = {
            name: Space(name, as_columns(own), rest[own], names[own].tolist(), units[own].tolist())
            for name, own in ({"": every, WHOLE: every} | facts["spaces"]).items()
        }
        return plain | {name: Space.from_plain(space) for name, space in facts.get("used_spaces", {}).items()}

    def trials(self) -> Trials:
        """Every trial, in order."""
        return self.history().trials

    def history(self, start: int = 0) -> History:
        """The trials from number `start` on, each with its time, episode and goal."""
        with reading(self.folder) as database:
            return read_history(database, start)

    def batches(self, history: History) -> list[int]:
        """The trial at which each batch that the memories got began, and the end of `history`, which is the whole run.

        Format 1 did not store them. There, a batch is taken to end with each episode and evaluation.
        """
        count = len(history.trials)
        with reading(self.folder) as database:
            rows = database.execute("SELECT trial FROM batches WHERE trial < ? ORDER BY trial", (count,))
            if starts := [trial for (trial,) in rows]:
                return [*starts, count]
        tested = np.isin(history.times, [score.actions for score in self.evaluations()])
        changes = np.diff([history.episodes, history.observed], prepend=-1).any(axis=0)
        return [*np.flatnonzero(tested | changes).tolist(), count]

    def episodes(self, start: int = 0) -> list[Episode]:
        """The episodes from number `start` on, without their trials."""
        with reading(self.folder) as database:
            rows = database.execute("SELECT * FROM episodes WHERE episode >= ? ORDER BY episode", (start,))
            return [Episode(*row[:5], unblob(row[5]), row[6]) for row in rows]  # type: ignore[call-arg]

    def requests(self) -> list[Asked]:
        """Every request to a teacher, in order."""
        with reading(self.folder) as database:
            rows = database.execute("SELECT * FROM requests ORDER BY request")
            return [Asked(row[1], row[2], row[3], unblob(row[4]), _demonstration(*row[5:])) for row in rows]

    def demonstrations(self) -> list[Demonstration]:
        """What the teachers showed, in order."""
        return [asked.demonstration for asked in self.requests() if asked.demonstration]

    def evaluations(self) -> list[Score]:
        """The result of each evaluation, in order."""
        with reading(self.folder) as database:
            rows = database.execute("SELECT * FROM evaluations ORDER BY actions")
            return [Score(actions, demonstrations, json.loads(metrics)) for actions, demonstrations, metrics in rows]

    def arrays(self) -> dict[str, dict[str, Array]]:
        """The latest arrays that components recorded, by table and name."""
        with reading(self.folder) as database:
            return read_arrays(database)

    def snapshots(self) -> dict[str, dict[str, Snapshot]]:
        """The latest `Points`, `Curve` and other typed snapshots that components recorded, by table and name."""
        found: dict[str, dict[str, Snapshot]] = {}
        with reading(self.folder) as database:
            arrays = read_arrays(database)
            if format_of(database) == 1:
                return migrations.typed_snapshots(read_facts(database), arrays)
            for table, name, layout in database.execute("SELECT * FROM snapshots ORDER BY component, name"):
                found.setdefault(table, {})[name] = put_together(arrays[table], json.loads(layout))
        return found

    def trial_table(self) -> Table:
        """One row for each trial, with the columns of `export`, and then `time`, `goal_0`… and `goal_space`."""
        history, episodes = self.history(), {episode.number: episode for episode in self.episodes()}
        episodes[-1] = Episode(-1, None, "", "inherited", 0)
        numbers, places = np.unique(history.episodes, return_inverse=True)
        makers = [episodes[number] for number in numbers.tolist()]

        withheld = np.asarray(history.trials.origin == Origin.WITHHELD)

        def spread(stem: str, rows: Array) -> Table:
            return {f"{stem}_{number}": column for number, column in enumerate(rows.T)}

        return {
            "trial": np.arange(len(history.trials)),
            "episode": history.episodes,
            "strategy": np.array([maker.strategy for maker in makers], dtype=object)[places],
            **spread("action", history.trials.actions),
            **spread("outcome", history.trials.outcomes),
            "table": np.array([maker.table for maker in makers], dtype=object)[places],
            "observed": history.observed,
            **({} if history.trials.contexts is None else spread("context", history.trials.contexts)),
            **({"withheld": withheld} if withheld.any() else {}),
            "time": history.times,
            **spread("goal", history.goals),
            "goal_space": history.goal_spaces,
        }

    def evaluation_table(self) -> Table:
        """One row for each evaluation: `actions`, `demonstrations`, and each metric."""
        scores = self.evaluations()
        table = {
            key: np.array([getattr(score, key) for score in scores], dtype=int) for key in ("actions", "demonstrations")
        }
        for name in dict.fromkeys(name for score in scores for name in score.metrics):
            values = np.array([score.metrics.get(name, np.nan) for score in scores])
            table[f"metric_{name}" if name in (*table, "condition", "seed") else name] = values
        return table


def _demonstration(*blobs: bytes) -> Demonstration | None:
    if blobs[0] is None:
        return None
    times, positions, outcome = (np.frombuffer(blob, FLOAT) for blob in blobs)
    return Demonstration(Trajectory(times, positions.reshape(len(times), -1)), outcome)
