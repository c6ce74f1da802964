"""The folder of one condition of a study, with its scenario, inputs and runs."""

import logging
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from attrs import frozen

from autotelic import InputError, Run, Trials
from autotelic.engine import write_trials
from autotelic.scenarios import Wiring, condition_of, fingerprint_of, outside_classes, resolved
from autotelic.storage import LOCK, copy_inputs, locked
from autotelic_plugins.points import slug

_SOURCES = "inputs/run/seed-{seed}.npz"


@frozen(eq=False)
class Home:
    """It is named NAME-HASH-BUDGET. The hash is of the values, input files and code, so runs of two never mix."""

    study: Path
    stem: str
    """NAME-HASH, which the folders of all its budgets share."""
    document: Mapping[str, Any]
    inputs: Mapping[str, Path]
    outside: list[tuple[type, str]]
    """The classes of its plugins that are not built in."""
    outside_body: bool
    files: str
    """The fingerprint of their source files, which each run reads anew."""

    @classmethod
    def of(cls, study: Path, wiring: Wiring) -> "Home":
        document, inputs = resolved(wiring)
        del document["run"]["seed"]
        if wiring.plan.schedule.start_from:
            document["run"]["start_from"] = _SOURCES
        outside = outside_classes(*(component for _, component in sorted(wiring.components.items())))
        stem = f"{slug(wiring.plan.scenario.name)}-{condition_of(wiring, wiring.plan.schedule.patterns)}"
        return cls(
            study.resolve(),
            stem,
            document,
            inputs,
            outside,
            bool(outside_classes(wiring.components["body"])),
            fingerprint_of(outside, files_only=True),
        )

    @property
    def budget(self) -> int:
        return int(self.document["run"]["budget"])

    @property
    def folder(self) -> Path:
        return self.study / f"{self.stem}-{self.budget}"

    @property
    def scenario(self) -> Path:
        return self.folder / f"{self.stem.rpartition('-')[0]}.toml"

    def runs(self, seed: int | str = "*") -> list[Run]:
        """Those of every budget that have begun and can be read."""
        found = []
        for folder in sorted(self.study.glob(f"{self.stem}-[0-9]*/seed-{seed}")):
            with suppress(InputError):
                found += [run] if (run := Run(folder)).facts()["actions"] else []
        return found

    def write_scenario(self, folder: Path) -> Path:
        """Write the scenario and its inputs into `folder`, and return the scenario's path."""
        folder.mkdir(exist_ok=True)
        copy_inputs(self.inputs, folder)
        (folder / self.scenario.name).write_text(tomli_w.dumps(self.document), encoding="utf-8")
        return folder / self.scenario.name

    def write_scenario_of(self, run: Run, folder: Path) -> Path:
        """Like `write_scenario`, with the trials that this run started from."""
        if trials := (history := run.history()).trials[history.inherited]:
            write_trials(folder / _SOURCES.format(seed=run.scenario()["run"]["seed"]), trials)
        return self.write_scenario(folder)

    def inherit(self, seed: int, trials: Trials) -> None:
        """Keep what a seed starts from. Its runs that started from other trials are set aside."""
        for run in self.runs(seed):
            history = run.history()
            own = history.trials[history.inherited]
            pairs = (own.actions, trials.actions), (own.outcomes, trials.outcomes)
            if not all(np.array_equal(*pair, equal_nan=True) for pair in pairs):
                logging.getLogger("autotelic").warning(
                    f"The source of {run.folder} has changed. It moves to outdated/."
                )
                self._set_aside(run.folder)
        write_trials(self.folder / _SOURCES.format(seed=seed), trials)

    def lay_out(self, seeds: Iterable[int]) -> None:
        """Make the folder. A seed that was run with a smaller budget gets a copy of that run, to go on from."""
        self.write_scenario(self.folder)
        if len(list(self.study.glob(f"{self.stem}-[0-9]*"))) == 1:
            return
        for seed in seeds:
            target, draft = self.folder / f"seed-{seed}", self.folder / "draft"
            shorter = [run for run in self.runs(seed) if run.scenario()["run"]["budget"] < self.budget]
            if shorter and not target.exists():
                source = max(shorter, key=lambda run: run.facts()["actions"]).folder
                shutil.rmtree(draft, ignore_errors=True)
                with locked(source):
                    shutil.copytree(source, draft, ignore=shutil.ignore_patterns(f"*{LOCK}"))
                draft.rename(target)

    def was_edited(self) -> bool:
        return fingerprint_of(self.outside, files_only=True) != self.files

    def retire(self) -> None:
        """Move the folders of all its budgets to outdated/, where no study looks."""
        for folder in list(self.study.glob(f"{self.stem}-[0-9]*")):
            self._set_aside(folder)

    def _set_aside(self, folder: Path) -> None:
        name = "-".join(folder.relative_to(self.study).parts)
        places = (self.study / "outdated" / f"{name}.{number}" for number in count(1))
        (self.study / "outdated").mkdir(exist_ok=True)
        folder.rename(next(place for place in places if not place.exists()))
