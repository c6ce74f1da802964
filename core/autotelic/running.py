"""Checks, starts and resumes runs. The commands are thin covers over these functions."""

import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import tomli_w

from autotelic import folders
from autotelic.abilities import Attended, Threaded
from autotelic.errors import InputError
from autotelic.ledger import Ledger, Observer
from autotelic.plan import make_plan, schedule_settings
from autotelic.registry import Plugin, Registry
from autotelic.runs import History, Run
from autotelic.same_body import UNREPEATABLE, BodyCheck, outline
from autotelic.scenario import Scenario, load_scenario, user_path
from autotelic.store import Writer
from autotelic.streams import one_blas_thread
from autotelic.wiring import Wiring, wire
from autotelic.world import learn

BATCH = 200
"""The most actions that a body is given at once, which keeps progress and Ctrl-C prompt."""
PATIENCE = 0.25
"""The longest that a trial waits in memory while others follow it, in seconds."""


def check(
    scenario: str | Path | Scenario, *, settings: Mapping[str, Any] | None = None, plugins: Iterable[Plugin] = ()
) -> Wiring:
    """Build a scenario's components without running them. Raises an InputError that lists every mistake."""
    return _wire(scenario, settings or {}, Registry(plugins))


def create(
    scenario: str | Path | Scenario,
    *,
    seed: int | None = None,
    budget: int | None = None,
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    plugins: Iterable[Plugin] = (),
) -> Run:
    """Check a scenario and store it as a run that has not begun. `resume` carries it out."""
    registry = Registry(plugins)
    wiring = _wire(scenario, {**(settings or {}), **schedule_settings(seed=seed, budget=budget)}, registry)
    refuse_unattended(wiring)
    return Run(folders.create_folder(wiring, registry, None if out is None else user_path(out)))


def run(
    scenario: str | Path | Scenario,
    *,
    seed: int | None = None,
    budget: int | None = None,
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    plugins: Iterable[Plugin] = (),
    threads: int | None = None,
    observer: Observer | None = None,
) -> Run:
    """Run a scenario, given by name or path. `settings` maps "TABLE.KEY" to a value, as `--set` does."""
    plugins = list(plugins)
    stored = create(scenario, seed=seed, budget=budget, settings=settings, out=out, plugins=plugins)
    return resume(stored.folder, plugins=plugins, threads=threads, observer=observer)


def resume(
    folder: str | Path,
    *,
    budget: int | None = None,
    plugins: Iterable[Plugin] = (),
    threads: int | None = None,
    observer: Observer | None = None,
) -> Run:
    """Carry a stored run on to its budget, or to a new `budget`."""
    stored = Run(Path(folder))
    if stored.is_real:
        raise InputError(f"{folder} has a real robot's trials. Go on with AskTell on the same folder.")
    if not stored.facts()["finished"] or budget not in (None, stored.scenario()["run"]["budget"]):
        carry_out(stored, wire(stored.plan(Registry(plugins), budget=budget)), threads=threads, observer=observer)
    return stored


def carry_out(
    stored: Run, wiring: Wiring, *, threads: int | None = None, observer: Observer | None = None, careful: bool = False
) -> None:
    """Run freshly wired components in a stored run. If `careful`, each trial is on disk before the next begins."""
    refuse_unattended(wiring)
    threads = threads or os.cpu_count() or 1
    for component in wiring.having(Threaded).values():
        component.use_threads(threads)
    with folders.locked(stored.folder), one_blas_thread():
        document, schedule = stored.scenario(), wiring.plan.schedule
        spent = stored.facts()["actions"]
        if schedule.budget < spent:
            raise InputError(f"{stored.folder} has already spent {spent:,} actions. Give a budget of at least that.")
        edited = _note_edits(stored)
        history = stored.history()
        about_body = {} if stored.is_real else _check_body(stored, wiring, history, threads)
        with closing(Writer(stored.folder, 0 if careful else PATIENCE)) as writer:
            writer.facts.update(about_body)
            if (old := document["run"]["budget"]) != schedule.budget:
                if schedule.evaluate_every and old % schedule.evaluate_every:
                    writer.drop_score(old)  # A straight run to the new budget has no evaluation there.
                document["run"]["budget"] = schedule.budget
                text = tomli_w.dumps(document) if edited else folders.write_scenario(stored.folder, document)
                writer.facts.update(scenario=text, finished=False)
                writer.commit()
            ledger = Ledger(wiring, stored, history, writer, observer, 1 if careful else BATCH)
            try:
                learn(wiring, ledger)
            finally:
                ledger.commit()


def _note_edits(stored: Run) -> bool:
    """Whether the user has edited the readable copy of the scenario, which is then theirs to keep."""
    copy = stored.folder / folders.SCENARIO
    if edited := copy.is_file() and copy.read_text(encoding="utf-8", errors="replace") != stored.facts()["scenario"]:
        logging.getLogger("autotelic").warning(
            f"{copy} was edited, but a run goes on with the values that it began with. "
            "To use the edits, run that file as a new scenario."
        )
    return edited


def _check_body(stored: Run, wiring: Wiring, history: History, threads: int) -> dict[str, Any]:
    """Refuse a body that is not the run's. Returns what is now known of it."""
    facts, found = stored.facts(), outline(wiring)
    if len(history.trials) or any(facts.get(name) != value for name, value in found.items()):
        check = BodyCheck(wiring.plan, facts, history, threads)
        if change := check.change(thorough=True):
            raise InputError(
                f"{stored.folder} cannot go on, because its body has changed: {change}. Its code, files or libraries "
                "differ from those that made the run, or it keeps state between trials. The run is left as it was. "
                f"Put the body back, or run the scenario anew: it is in {stored.folder / folders.SCENARIO}."
            )
        found["repeats"] = check.repeats
    if not (facts | found)["repeats"]:
        logging.getLogger("autotelic").warning(UNREPEATABLE)
    return found


def refuse_unattended(wiring: Wiring) -> None:
    """Raise an InputError if a component would wait for someone who is not there."""
    for table, component in wiring.having(Attended).items():
        if reason := component.absence():
            raise InputError(f"{wiring.plan.scenario.name}: [{table}] {reason}")


def _wire(scenario: str | Path | Scenario, settings: Mapping[str, Any], registry: Registry) -> Wiring:
    loaded = scenario if isinstance(scenario, Scenario) else load_scenario(scenario, registry)
    return wire(make_plan(loaded.with_settings(settings), registry))
