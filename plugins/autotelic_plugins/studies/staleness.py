"""Finds the conditions whose stored runs today's code would not give, although their source files are the same.

An outside plugin may read a data file or an environment variable, or import a module by a computed name. No hash of
source sees that, so one stored run of each such condition is made again, and an outside body is held against the
most unusual trials of every run. Built-in plugins do none of this.
"""

import logging
import tempfile
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from autotelic import InputError, Registry, Run
from autotelic.engine import BodyCheck, one_blas_thread, plan_of
from autotelic.scenarios import Plugin
from autotelic_plugins.studies.homes import Home
from autotelic_plugins.studies.job import Job

Execute = Callable[[Sequence[Job]], Generator[tuple[Job, str | None], None, None]]


def retire_stale(homes: Sequence[Home], registry: Registry, plugins: Sequence[Plugin], execute: Execute) -> None:
    log, witnesses = logging.getLogger("autotelic"), {}
    with tempfile.TemporaryDirectory() as scratch:
        for number, home in enumerate({home.stem: home for home in homes}.values()):
            # A body that does not repeat would never give the same, and the study says so of it anyway.
            runs = [run for run in home.runs() if run.facts().get("repeats")] if home.outside else []
            if home.outside_body and (changed := next((run for run in runs if _body_differs(run, registry)), None)):
                _retire(home, changed)
            elif runs:
                run = max(runs, key=lambda run: (run.facts()["finished"], run.facts()["actions"]))
                scenario = home.write_scenario_of(run, Path(scratch, str(number)))
                job = Job(scenario, run.scenario()["run"]["seed"], plugins, run.facts()["actions"])
                witnesses[job.folder] = job, home, run
        if witnesses:
            log.info("Making one stored run of each condition with an outside plugin again, to see if it still holds.")
        with closing(execute([job for job, *_ in witnesses.values()])) as ending:
            for job, failure in ending:
                _, home, run = witnesses[job.folder]
                if failure and run.facts()["finished"]:
                    raise InputError(f"{run.folder} cannot be checked against today's code, which fails: {failure}")
                if not _agrees(run, job.folder):
                    _retire(home, run)


def _retire(home: Home, run: Run) -> None:
    logging.getLogger("autotelic").warning(
        f"{home.scenario.stem}: today's code no longer gives the stored {run.folder.name}. Something that a plugin "
        "reads has changed, or it does not repeat. The condition's runs move to outdated/, and are made anew."
    )
    home.retire()


def _body_differs(run: Run, registry: Registry) -> bool:
    with one_blas_thread():
        return bool(BodyCheck(plan_of(run, registry, ["body"]), run.facts()).change(run.history(), thorough=False))


def _agrees(stored: Run, folder: Path) -> bool:
    """If the stored run stopped short, the new one may fail where it did, and has a last evaluation that it lacks."""
    try:
        again = Run(folder)
    except InputError:
        return False
    old, new = stored.trials(), again.trials()
    count = min(len(old), len(new))
    scores = {score.actions: repr(score) for score in again.evaluations()}
    return (
        (len(old) == len(new) or not stored.facts()["finished"])
        and np.array_equal(old.actions[:count], new.actions[:count])
        and np.array_equal(old.outcomes[:count], new.outcomes[:count], equal_nan=True)
        and all(scores.get(score.actions, repr(score)) == repr(score) for score in stored.evaluations())
    )
