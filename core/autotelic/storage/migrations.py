"""Format 1 as format 2. One description serves both ways: to read a store in place, and to migrate it for writing."""

import json
import sqlite3
import tomllib
from collections.abc import Iterator
from typing import Any

import numpy as np

from autotelic.api.arrays import Array
from autotelic.api.snapshots import Boxes, Curve, Errors, Outlines, Points, Snapshot
from autotelic.storage.schema import FLOAT, FORMAT, TABLES, TRIAL_KEYS, read_arrays, read_facts, snapshot_rows

_COLUMNS = {
    "actions": "action",
    "outcomes": "outcome",
    "diverged": "CASE WHEN diverged THEN x'01' END",
    "origin": "CASE WHEN observed THEN x'01' END",
    "stream": "stream",
    "states": "state",
}
_TRIALS = "SELECT trial, time, episode, goal, NULL AS space, {} FROM main.{{}}".format(
    ", ".join(f"{old} AS {new}" for new, old in _COLUMNS.items())
)


def present(database: sqlite3.Connection) -> None:
    """Let a store of format 1 read as format 2, through temporary tables that hide its own. The file is not touched."""
    _add_tables(database, "temp")
    database.execute(f"CREATE TEMP VIEW trials AS {_TRIALS.format('trials')}")


def migrate(database: sqlite3.Connection) -> None:
    """Turn a store of format 1 into format 2, in one transaction, so that a kill leaves one or the other."""
    with database:
        database.execute("BEGIN IMMEDIATE")
        _add_tables(database, "main")
        for table, snapshots in typed_snapshots(read_facts(database), read_arrays(database)).items():
            arrays, layouts = snapshot_rows(table, snapshots)
            database.executemany("REPLACE INTO arrays VALUES (?, ?, ?, ?)", arrays)
            database.executemany("REPLACE INTO snapshots VALUES (?, ?, ?)", layouts)
        database.execute("ALTER TABLE trials RENAME TO old_trials")
        database.execute(f"CREATE TABLE trials ({TRIAL_KEYS}, {', '.join(f'{name} BLOB' for name in _COLUMNS)})")
        database.execute(f"INSERT INTO trials {_TRIALS.format('old_trials')}")
        database.execute("DROP TABLE old_trials")
        database.execute(f"PRAGMA user_version = {FORMAT}")


def _add_tables(database: sqlite3.Connection, schema: str) -> None:
    facts = read_facts(database)
    shapes = {"actions": [facts["action_dimensions"]], "outcomes": [len(facts["rest"])]}
    shapes["stream"] = facts.get("stream_shape", [0])
    # Every performed trial has a state, or none has.
    size = database.execute("SELECT length(state) FROM main.trials WHERE NOT observed LIMIT 1").fetchone()
    shapes["states"] = [(size[0] or 0) // FLOAT.itemsize if size else 0]
    columns = [(name, FLOAT.str, json.dumps(shape)) for name, shape in shapes.items() if all(shape)]
    columns += [("diverged", "|b1", "[]"), ("origin", "|i1", "[]")]
    for table in ("columns", "batches", "snapshots"):
        database.execute(f"CREATE TABLE IF NOT EXISTS {schema}.{table} ({TABLES[table]})")
    database.executemany(f"INSERT INTO {schema}.columns VALUES (?, ?, ?)", columns)


def typed_snapshots(facts: dict[str, Any], arrays: dict[str, dict[str, Array]]) -> dict[str, dict[str, Snapshot]]:
    """Format 1 stored only arrays. Those of its built-in plugins are known by the plugin's name."""
    scenario = tomllib.loads(facts["scenario"])
    found = {table: dict(_typed(scenario[table]["use"], own, facts, arrays)) for table, own in arrays.items()}
    return {table: snapshots for table, snapshots in found.items() if snapshots}


def _typed(
    use: str, own: dict[str, Array], facts: dict[str, Any], arrays: dict[str, dict[str, Array]]
) -> Iterator[tuple[str, Snapshot]]:
    if use in ("reach", "several"):
        columns = own["columns"].astype(int).tolist()
        space = next((name for name, numbers in facts["spaces"].items() if numbers == columns), "")
        yield "", Errors(own["goals"], own["outcomes"], own["errors"], own["tile"], space)
    elif use == "regions":
        yield "region", Boxes(own["region_low"], own["region_high"], own["region_interest"])
    elif use == "goal-memory":
        yield "discovered", Points(own["discovered"], "discovered goal", goals=own["discovered"])
    elif use == "replay-networks":
        for name in (name for name in own if name.startswith("loss_")):
            yield name, Curve(own[name], name[5:].replace("_", " "), "losses", "updates", "mean squared error")
    elif use == "rover":
        boxes = np.vstack([[0, 0, *own["room"]], own["obstacles"]])[:, None]
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) / 2
        yield "walls", Outlines(boxes[..., :2] + corners * boxes[..., 2:], "wall", "room", "#")
        yield "lights", Points(own["light"][None], "light", "room", "☼")
    elif use == "revisit":
        replays = next(other["replays"] for other in arrays.values() if "replays" in other)
        yield "replay_places", Outlines(own["replay_places"], "replay", "room")
        goals = replays[:, -1, : len(facts["rest"])]
        yield "goal_places", Points(own["replay_places"][:, -1], "goal", "room", "x", goals)
