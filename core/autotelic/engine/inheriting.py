"""The trials that a run starts from."""

import hashlib
import logging
import os
import re
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from attrs import evolve, frozen

from autotelic.api.errors import InputError
from autotelic.api.records import Origin, Trials
from autotelic.engine.credulity import refuse_if_misleading
from autotelic.engine.outcomes import readable
from autotelic.scenarios.description import Description
from autotelic.scenarios.plan import Schedule
from autotelic.scenarios.registry import Registry
from autotelic.scenarios.wiring import Wiring
from autotelic.storage.schema import STORE

MAX_TRIALS = 2_000_000
_ROUNDING = 1e-6
"""An action may lie this share of its range outside the bounds, as when it was saved with few digits."""


@frozen(eq=False)
class Inheritance:
    """The trials of a warm start, and how many its sources held before any were left out."""

    trials: Trials
    offered: int

    @property
    def digest(self) -> str:
        return digest_of(self.trials)

    def identity(self, schedule: Schedule) -> list[str]:
        """A key that all seeds of a condition share: the sources and their trials' hash, or number if per seed."""
        own_seed = re.compile(rf"seed-?{schedule.seed}\b|{{seed}}")
        places = [os.path.normpath(own_seed.sub("", pattern)) for pattern in schedule.patterns]
        from_study = any(path.is_dir() and not (path / STORE).exists() for path in schedule.sources(schedule.seed))
        per_seed = from_study or any(map(own_seed.search, schedule.patterns))
        return [*places, str(self.offered) if per_seed else self.digest]


def inherited(wiring: Wiring, registry: Registry, seed: int | None = None, real: bool = False) -> Inheritance | None:
    """The trials of each source in `start_from`, one after another, for the plan's seed or this one.

    They are refused if they would mislead a memory. `real` says that a real robot will stand in for the body.
    """
    schedule = wiring.plan.schedule
    seed = schedule.seed if seed is None else seed
    if not (paths := schedule.sources(seed)):
        return None
    offered = [_read(path, wiring.description, registry, seed) for path in paths]
    parts = [_usable(path, trials, wiring.description) for path, trials in zip(paths, offered, strict=True)]
    if (count := sum(map(len, parts))) > MAX_TRIALS:
        raise InputError(f"start_from has {count:,} trials, and the limit is {MAX_TRIALS:,}.")
    for path, part in zip(paths, parts, strict=True):
        refuse_if_misleading(path, part, wiring, real)
    marks = [np.zeros(len(part)) if part.generation is None else part.generation for part in parts]
    generation = np.concatenate([np.diff(own, prepend=np.nan) != 0 for own in marks]).cumsum() - 1
    trials = evolve(Trials.join(parts), origin=np.full(count, Origin.INHERITED, np.int8), generation=generation)
    return Inheritance(trials, sum(map(len, offered)))


def digest_of(trials: Trials) -> str:
    """A hash of their actions and outcomes."""
    numbers = np.nan_to_num(np.hstack([trials.actions, trials.outcomes]))
    return hashlib.sha256(numbers.tobytes()).hexdigest()[:16]


def source_places(schedule: Schedule) -> list[str]:
    """The absolute path of each source."""
    return [str(path.resolve()) for path in schedule.sources(schedule.seed)]


def read_trials(path: Path, body: Description, registry: Registry, seed: int = 0) -> Trials:
    """The trials of a folder or file, as this body's. Those whose actions it does not accept are left out."""
    return _usable(path, _read(path, body, registry, seed), body)


def _read(path: Path, body: Description, registry: Registry, seed: int) -> Trials:
    if not path.exists():
        raise InputError(f"There is no run or file {path} to take trials from.")
    if (suffix := "/" if path.is_dir() else path.suffix.lower()) not in registry.readers:
        known = ", ".join(other for other in registry.readers if other != "/")
        raise InputError(f"{path}: trials come from a run's folder, or from a file whose name ends in {known}.")
    reader: Any = registry.readers[suffix]
    trials: Trials = (resolve_name(reader) if isinstance(reader, str) else reader)(path, body, seed)
    _refuse_other_sizes(path, trials, body)
    return trials


def _usable(path: Path, trials: Trials, body: Description) -> Trials:
    box = body.actions
    usable = (np.abs(trials.actions - box.clip(trials.actions)) <= _ROUNDING * box.span).all(axis=1)
    if not usable.any():
        cause = "has no action within the body's bounds. It may be in other units" if len(trials) else "has no trials"
        raise InputError(f"{path} {cause}.")
    if not usable.all():
        logging.getLogger("autotelic").warning(
            f"{path}: {np.count_nonzero(~usable):,} of {len(trials):,} actions lie outside the body's bounds, "
            "and are left out."
        )
    trials = trials[np.flatnonzero(usable)]
    if np.isnan(outcomes := readable(trials.outcomes, body)).all():
        raise InputError(f"{path} has no trial with a whole outcome.")
    return evolve(trials, actions=box.clip(trials.actions), outcomes=outcomes)


def write_trials(path: Path, trials: Trials) -> None:
    """As an NPZ file that `read_trials` reads."""
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, **trials.columns())


def _refuse_other_sizes(path: Path, trials: Trials, body: Description) -> None:
    contexts = np.empty((len(trials), 0)) if trials.contexts is None else trials.contexts
    for noun, rows, width in (
        ("action", trials.actions, body.actions.dimensions),
        ("outcome", trials.outcomes, len(body.rest)),
        ("context", contexts, len(body.context_names)),
    ):
        if rows.shape[1:] != (width,):
            raise InputError(f"{path} does not fit: each {noun} has {rows.shape[-1]} numbers, and the body's {width}.")
    if not (np.isfinite(trials.actions).all() and np.isfinite(contexts).all()):
        raise InputError(f"{path} has an action or a context that is not finite.")
