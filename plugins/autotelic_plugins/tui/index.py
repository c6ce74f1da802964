"""Finds the stored runs and studies under the working folder, and reads only those that have changed."""

import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from attrs import define, evolve, field, frozen

from autotelic import InputError, Run, Study
from autotelic.storage import STORE, is_locked
from autotelic_plugins.studies.comparison import condition_key, is_stored
from autotelic_plugins.studies.seeds import seeds_text
from autotelic_plugins.studies.stored import MANIFEST

_DEPTH, _DEEPER = 2, {"runs": 6, "studies": 6}
"""How many folders down they are looked for. A working folder may be a whole home folder."""
_SECONDS = 0.5
"""Spent on reading at one look, so that thousands of runs come in bit by bit."""


@frozen
class Entry:
    """A run, a study, or the seeds of one condition."""

    key: str
    name: str
    folders: Sequence[Path]
    """What a command on it applies to."""
    state: str
    changed: float = 0
    done: int = 0
    total: int = 0
    """Actions of a run, and otherwise runs."""
    metric: str = ""
    value: float = math.nan
    parts: Sequence["Entry"] = ()
    condition: str = ""
    scenario: str = ""
    seed: int = 0

    def every(self) -> Iterator["Entry"]:
        yield self
        for part in self.parts:
            yield from part.every()


@define
class Index:
    unread: int = 0
    _read: dict[Path, tuple[object, Entry]] = field(factory=dict)
    _until: float = 0

    def look(self) -> list[Entry]:
        """The latest first. `unread` then has the number of runs that must wait for the next look."""
        entries, alike = list[Entry](), dict[str, list[Entry]]()
        folders = [*_stored_under(Path(), _DEPTH)]
        self.unread, self._until = 0, time.monotonic() + _SECONDS
        for folder in folders:
            if Study.is_in(folder):
                entries.append(self._study(folder))
            elif run := self._run(folder):
                alike.setdefault(run.condition, []).append(run)
        for condition, runs in alike.items():
            runs.sort(key=lambda run: run.seed)
            name = f"{runs[0].scenario}, seeds {seeds_text({run.seed for run in runs})}"
            entries.append(_group(f"seeds {hash(condition)}", name, runs, len(runs)) if len(runs) > 1 else runs[0])
        return sorted(entries, key=lambda entry: -entry.changed)

    def _study(self, folder: Path) -> Entry:
        try:
            manifest, changed = Study(folder).manifest(), (folder / MANIFEST).stat().st_mtime
        except (InputError, OSError):
            return Entry(str(folder), str(folder), [folder], "damaged")
        seeds, parts = manifest["seeds"], []
        for name, home in manifest["conditions"].items():
            runs = [
                evolve(run, name=f"seed {seed}") for seed in seeds if (run := self._run(folder / home / f"seed-{seed}"))
            ]
            parts.append(_group(f"{folder} {name}", name, runs, len(seeds)))
        done, total = sum(part.done for part in parts), len(seeds) * len(parts)
        state = "running" if is_locked(folder) else "finished" if done == total else "stopped"
        return Entry(str(folder), str(folder), [folder], state, changed, done, total, parts=parts)

    def _run(self, folder: Path) -> Entry | None:
        stamps = []
        for name in (STORE, f"{STORE}-wal"):
            with suppress(OSError):
                stamps.append(((found := (folder / name).stat()).st_mtime, found.st_size))
        known, entry = self._read.get(folder, (None, None))
        if not stamps:
            return None
        if known != stamps and time.monotonic() < self._until:
            self._read[folder] = stamps, (entry := _entry(folder, entry.changed if entry else stamps[0][0]))
        self.unread += not entry
        return evolve(entry, state="running") if entry and entry.state == "stopped" and is_locked(folder) else entry


def _stored_under(folder: Path, depth: int) -> Iterator[Path]:
    if is_stored(folder):
        yield folder
    if depth and (folder == Path() or not is_stored(folder)):
        with suppress(OSError), os.scandir(folder) as found:
            for name in [entry.name for entry in found if entry.is_dir() and not entry.name.startswith(".")]:
                with suppress(OSError):
                    yield from _stored_under(folder / name, _DEEPER.get(str(folder / name), depth - 1))


def _entry(folder: Path, changed: float) -> Entry:
    """It keeps the time at which it was first seen, so that rows do not jump about."""
    try:
        run = Run(folder)
        facts, scenario, scores = run.facts(), run.scenario(), run.evaluations()
    except InputError:
        return Entry(str(folder), str(folder), [folder], "damaged", changed, condition=str(folder))
    metric, value = next(iter(scores[-1].metrics.items() if scores else ()), ("", math.nan))
    state, schedule = "finished" if facts["finished"] else "stopped", scenario["run"]
    entry = Entry(
        str(folder), str(folder), [folder], state, changed, facts["actions"], schedule["budget"], metric, value
    )
    return evolve(entry, condition=condition_key(facts, scenario), scenario=facts["name"], seed=schedule["seed"])


def _group(key: str, name: str, runs: Sequence[Entry], total: int) -> Entry:
    """Its value is the mean of its finished seeds."""
    finished = {run.seed: run for run in runs if run.state == "finished"}.values()
    done = sum(run.state == "finished" for run in runs)
    state = "running" if any(run.state == "running" for run in runs) else "finished" if done == total else "stopped"
    metric, mean = next((run.metric for run in finished), ""), sum(run.value for run in finished) / (len(finished) or 1)
    folders, changed = [run.folders[0] for run in runs], max((run.changed for run in runs), default=0)
    return Entry(key, name, folders, state, changed, done, total, metric, mean, runs)
