"""What the numbers of an export mean: a JSON text that lies inside an NPZ file, and beside a CSV file."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from autotelic import Indices, InputError, Origin, Registry, Run, Trials
from autotelic.engine import described

ARRAY = "meaning"
_MARK = "autotelic_export"
_KEYS = ("name", "bounds", "primitive", "spaces", "axis_names", "axis_units", "context_names", "stepped", "sense_count")


def body_facts(run: Run) -> Mapping[str, Any]:
    """The run's facts. Format 1 describes its body only if that can be built again."""
    with suppress(InputError):
        return described(run, Registry())
    return run.facts()


def generations_of(trials: Trials) -> Indices:
    """A number for each of a run's trials, which changes wherever they may come from another body."""
    earlier = np.zeros(len(trials), np.int64) if trials.generation is None else trials.generation
    return np.where(trials.origin == Origin.INHERITED, earlier, -1)


def meaning_of(run: Run, trials: Trials) -> str:
    """The body's joints, ranges, axes and units, and the trial at which each source begins."""
    facts = body_facts(run)
    sources = np.flatnonzero(np.diff(generations_of(trials), prepend=-2)).tolist()
    meaning = {_MARK: 1, **{key: facts[key] for key in _KEYS if key in facts}, "sources_begin_at": sources}
    return json.dumps(meaning, indent=1)


def beside(path: Path) -> Path:
    """Where the meaning of a CSV file lies."""
    return path.with_name(f"{path.name}.json")


def read_meaning(text: str | bytes, source: Path) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(meaning := json.loads(text), dict) and {_MARK, "spaces", "sources_begin_at"} <= {*meaning}:
            return meaning
    raise InputError(f"{source} does not say what an export's numbers mean. Export the run anew, or move it away.")
