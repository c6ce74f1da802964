"""A study's folder: a manifest, and for each condition its resolved scenario, inputs and runs."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from attrs import field, frozen

from autotelic import Errors, InputError, Run, Snapshot
from autotelic.scenarios import read_toml
from autotelic.storage import Table, replacing, user_path
from autotelic_plugins.points import unit_of

MANIFEST = "study.json"


@frozen
class Study:
    """A stored study, as the latest `compare` in its folder defined it.

    Args:
        folder: The study's folder.

    >>> import autotelic
    >>> folder = autotelic.compare("arm-random", seeds=[0], budget=20).folder
    >>> list(Study(folder).table())
    ['condition', 'seed', 'actions', 'demonstrations', 'error', 'missed', 'median']
    """

    folder: Path = field(converter=user_path)
    failures: dict[tuple[str, int], str] = field(factory=dict)
    """What went wrong in the `compare` that returned this, by condition and seed."""

    @staticmethod
    def is_in(folder: Path) -> bool:
        """Whether a folder holds a study."""
        return (folder / MANIFEST).is_file()

    def manifest(self) -> dict[str, Any]:
        """Its name, description and seeds, and the folder of each condition."""
        try:
            found: dict[str, Any] = json.loads((self.folder / MANIFEST).read_text(encoding="utf-8"))
            if all(re.fullmatch(r"[\w-]+", home) for home in found["conditions"].values()):
                return found | {"name": str(found["name"]), "seeds": [int(seed) for seed in found["seeds"]]}
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            pass
        raise InputError(f"{self.folder / MANIFEST} is missing or damaged. Run the same `autotelic compare` again.")

    def runs(self) -> dict[str, list[Run]]:
        """The finished runs of each condition, in the order of their seeds."""
        manifest = self.manifest()
        return {
            name: [run for seed in manifest["seeds"] if (run := finished(self.folder / home / f"seed-{seed}"))]
            for name, home in manifest["conditions"].items()
        }

    def table(self) -> Table:
        """One row for each condition, seed and evaluation. A seed with no finished run has one row, with no scores."""
        manifest, parts = self.manifest(), []
        for (name, home), seed in product(manifest["conditions"].items(), manifest["seeds"]):
            own = run.evaluation_table() if (run := finished(self.folder / home / f"seed-{seed}")) else {}
            count = len(own.get("actions", ()))
            own = own if count else {"actions": np.array([np.nan]), "demonstrations": np.array([np.nan])}
            parts.append({"condition": np.full(count or 1, name, object), "seed": np.full(count or 1, seed)} | own)
        columns = dict.fromkeys(["condition", "seed", "actions", *(column for part in parts for column in part)])
        return {
            column: np.concatenate(
                [part.get(column, np.full(len(part["seed"]), np.nan)) for part in parts] or [np.empty(0)]
            )
            for column in columns
        }

    def summary(self) -> dict[str, Any]:
        """What `autotelic compare --json` prints."""
        conditions = {name: [run.summary() for run in runs] for name, runs in self.runs().items()}
        failures = [{"condition": name, "seed": seed, "error": text} for (name, seed), text in self.failures.items()]
        return {"study": str(self.folder), "conditions": conditions, "failures": failures}


def write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    with replacing(folder / MANIFEST) as draft:
        draft.write_text(json.dumps(manifest, indent=2), encoding="utf-8")


def finished(folder: Path) -> Run | None:
    """The run in `folder`, if it is whole and still has the budget that its study gave it."""
    with suppress(InputError):
        run = Run(folder)
        if run.facts()["finished"] and run.scenario()["run"]["budget"] == budget_of(folder.parent):
            return run
    return None


def budget_of(home: Path) -> int | None:
    """The budget in the scenario of a condition's folder."""
    return next((int(read_toml(path)["run"]["budget"]) for path in home.glob("[!.]*.toml")), None)


def shown_spaces(facts: Mapping[str, Any], metrics: Iterable[str]) -> list[str]:
    """The spaces of a run that have a map: first those with a metric or a memory of their own, and then the others."""
    learned = [] if facts.get("parts") else [*facts.get("memories", {}).values()]
    fixed = [name for name in learned if facts.get("used_spaces", {}).get(name, {}).get("columns")]
    tested = [name for metric in metrics if (name := metric.partition("_")[2]) in facts["spaces"]]
    return [*dict.fromkeys([*fixed, *tested, *facts["spaces"]])]


def metric_title(metric: str, run: Run) -> str:
    """With its unit, where it is the distance in a test of the run: "error (m)"."""
    spaces, tests = run.spaces(), [test for own in run.snapshots().values() for test in own.values()]
    tested = {test.space for test in tests if isinstance(test, Errors) and test.space in spaces}
    units = {unit_of(spaces[name]) for name in tested if metric in ("error", f"error_{name}")}
    return f"{metric} ({unit})" if len(units) == 1 and (unit := units.pop()) else metric


def main_test(snapshots: Mapping[str, Mapping[str, Snapshot]]) -> Errors | None:
    """The latest test of [evaluation] itself."""
    return next((test for test in snapshots.get("evaluation", {}).values() if isinstance(test, Errors)), None)
