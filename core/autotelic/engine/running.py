"""Checks, starts and resumes runs. The commands are thin covers over these functions."""

import logging
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import tomli_w

from autotelic.api.abilities import Bundled, Delegated, Restored, Surveying, Threaded
from autotelic.api.errors import InputError
from autotelic.api.interfaces import Body, Evaluation, Teacher
from autotelic.api.records import Trials
from autotelic.engine.clock import Clock
from autotelic.engine.evidence import repeats
from autotelic.engine.inheriting import inherited, source_places, write_trials
from autotelic.engine.loop import Loop
from autotelic.engine.outcomes import BATCH
from autotelic.engine.recorder import Observer, StoreRecorder
from autotelic.engine.replay import Replay
from autotelic.engine.same_body import check_body, outline
from autotelic.engine.seeds import Streams
from autotelic.engine.sources import Caller, CallerBody, Source
from autotelic.engine.threads import one_blas_thread
from autotelic.engine.world import RunningWorld
from autotelic.scenarios.fingerprints import imported_packages, outside_classes, source_files
from autotelic.scenarios.plan import ROOTS, Plan, make_plan, schedule_settings
from autotelic.scenarios.reading import Scenario, load_scenario
from autotelic.scenarios.registry import Plugin, Registry
from autotelic.scenarios.resolving import condition_of, resolved, stored_plan
from autotelic.scenarios.wiring import Wiring, wire
from autotelic.storage import folders
from autotelic.storage.files import user_path
from autotelic.storage.history import History
from autotelic.storage.locks import locked
from autotelic.storage.reader import Run
from autotelic.storage.schema import STORE
from autotelic.storage.writer import Writer

PATIENCE = 0.25
"""The longest that a trial waits in memory while others follow it, in seconds."""
_NOBODY = Caller()
_INHERITED = "inputs/run/inherited.npz"
_PLUGINS = "inputs/run/plugins"
"""Copies of the source of the user's plugins. They are a record, and are never run."""

StartFrom = str | Path | Run | Sequence[str | Path | Run] | None


def check(
    scenario: str | Path | Scenario, *, settings: Mapping[str, Any] | None = None, plugins: Iterable[Plugin] = ()
) -> Wiring:
    """Build a scenario's components without running them. Raises an InputError that lists every mistake.

    The arguments are those of `run`. The result's `components` are by table.

    >>> check("arm-random", settings={"body.joints": 3}).components["body"].actions.dimensions
    3
    """
    plan, registry = _plan(scenario, settings or {}, plugins)
    inherited(wiring := wire(plan), registry)
    return wiring


def create(
    scenario: str | Path | Scenario,
    *,
    seed: int | None = None,
    budget: int | None = None,
    settings: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    plugins: Iterable[Plugin] = (),
    start_from: StartFrom = None,
    caller: Caller = _NOBODY,
) -> Run:
    """Check a scenario and store it as a run that has not begun, for `resume`. The arguments are those of `run`."""
    chosen = schedule_settings(seed=seed, budget=budget, start_from=source_paths(start_from))
    plan, registry = _plan(scenario, {**(settings or {}), **chosen}, plugins)
    return lay_out(wire_for(plan, caller), registry, None if out is None else user_path(out), caller)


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
    start_from: StartFrom = None,
) -> Run:
    """Run a scenario, and store the run.

    Args:
        scenario: A built-in name, the path of a TOML file, or what `compose` gave.
        seed: Of every random stream. By default, the scenario's.
        budget: Actions to spend. By default, the scenario's.
        settings: Values by "TABLE.KEY", as `--set` gives them.
        out: A new or empty folder. By default, one under runs/.
        plugins: Component classes that are not installed, or Python files that define some.
        threads: For the simulator. By default, every core.
        observer: Is called with a `Status` after every batch and evaluation.
        start_from: A warm start: stored runs, saved skills, or CSV or NPZ files of trials.

    >>> run("arm-goal-babbling", budget=500).evaluations()[-1].metrics["error"] < 0.1
    True
    """
    plugins = [*plugins, *(scenario.plugins if isinstance(scenario, Scenario) else ())]
    stored = create(
        scenario, seed=seed, budget=budget, settings=settings, out=out, plugins=plugins, start_from=start_from
    )
    return resume(stored.folder, plugins=plugins, threads=threads, observer=observer)


def resume(
    folder: str | Path,
    *,
    budget: int | None = None,
    plugins: Iterable[Plugin] = (),
    threads: int | None = None,
    observer: Observer | None = None,
    caller: Caller = _NOBODY,
) -> Run:
    """Carry the run in `folder` on to its budget, or to a new `budget`. The other arguments are those of `run`.

    >>> resume(run("arm-random", budget=50).folder, budget=80).summary()["actions"]
    80
    """
    stored = Run(Path(folder))
    if stored.is_real and not caller.move:
        raise InputError(f"{folder} has a real robot's trials. Go on with AskTell on the same folder.")
    if not stored.facts()["finished"] or budget not in (None, stored.scenario()["run"]["budget"]):
        wiring = wire_for(plan_of(stored, Registry(plugins), budget=budget), caller)
        execute(stored, wiring, threads=threads, observer=observer, caller=caller)
    return stored


def source_paths(start_from: StartFrom) -> list[str] | None:
    """As `[run] start_from` takes them."""
    if start_from is None:
        return None
    sources = start_from if isinstance(start_from, list | tuple) else [start_from]
    if not all(isinstance(source, str | Path | Run) for source in sources):
        raise InputError("start_from takes runs and paths. Save a skill with skill.save(path), and give that path.")
    return [str(source.folder if isinstance(source, Run) else source) for source in sources]


def plan_of(stored: Run, registry: Registry, roots: Iterable[str] = ROOTS, budget: int | None = None) -> Plan:
    """A stored run's scenario, checked against the plugins of today."""
    return stored_plan(stored.facts(), stored.folder, registry, roots, budget=budget)


def described(run: Run, registry: Registry) -> Mapping[str, Any]:
    """The run's facts. Format 1 lacks the description of the body, so there the body is built once."""
    if "memories" in (facts := run.facts()):
        return facts
    found = outline(wire(plan_of(run, registry, ["body", "evaluation"])))
    return facts | (found if found["memories"] else outline(wire(plan_of(run, registry))))


def wire_for(plan: Plan, caller: Caller = _NOBODY) -> Wiring:
    """Build a plan's components for a run. Refuses one that would wait for somebody, or wear a real robot out."""
    move = caller.move
    if move and plan.changes:
        raise InputError(f"[{next(iter(plan.changes))}] cannot change a real robot. Take the table out.")
    wiring = wire(plan, tested=(lambda body: CallerBody(body, move, testing=True)) if move else None)
    for table, component in wiring.having(Delegated).items():
        if not (move if isinstance(component, Body) else caller.teach):
            raise InputError(f"{plan.scenario.name}: [{table}] {component.without_caller}")
    if move and plan.schedule.evaluate_every:
        if wiring.description.stepped or wiring.description.context_names:
            raise InputError("A test would put the robot in chosen states, as only a simulator can. Pass tests=False.")
        if any(test.surveys for test in wiring.having(Surveying).values()):
            raise InputError(
                "Making test goals would cost the robot thousands of trials. "
                "Set evaluation.test_goals, or pass tests=False."
            )
    return wiring


def lay_out(wiring: Wiring, registry: Registry, out: Path | None, caller: Caller = _NOBODY) -> Run:
    """Store a run that has not begun. A simulated body is tried a few times, so `wiring` must not serve the run."""
    plan, facts = wiring.plan, outline(wiring)
    if not caller.move:
        with one_blas_thread():
            facts["repeats"] = repeats(wiring.components["body"])
    plugins = {part.use: registry.components.package(part.use) for part in plan.parts.values()}
    facts |= {"name": plan.scenario.name, "plugins": plugins, "wiring": list(plan.graph.edges)}
    outside = outside_classes(*wiring.components.values())
    facts["versions"] = registry.versions({"autotelic", *plugins.values(), *imported_packages(outside)})
    inheritance = inherited(wiring, registry, real=bool(caller.move))
    trials = inheritance.trials if inheritance else None
    facts["condition"] = condition_of(wiring, inheritance.identity(plan.schedule) if inheritance else [])
    if inheritance:
        facts |= {"sources": source_places(plan.schedule), "inheritance": inheritance.digest}
    document, inputs = resolved(wiring)
    inputs |= {f"{_PLUGINS}/{name}": file for name, file in source_files(outside).items()}
    folder = out or folders.new_folder(Path("runs"), f"{plan.scenario.name}-seed{plan.schedule.seed}")
    with tempfile.TemporaryDirectory() as scratch:
        if trials:  # The store has them too. With this file, the stored scenario runs again as it is.
            document["run"]["start_from"], inputs[_INHERITED] = _INHERITED, Path(scratch, "trials.npz")
            write_trials(inputs[_INHERITED], trials)
        folders.create_folder(folder, document, inputs, facts, bool(caller.move), trials)
    if isinstance(wiring.components["body"], Bundled):
        try:
            wire(plan_of(Run(folder), registry, ["body"]))
        except InputError as error:
            folders.discard(folder)
            raise InputError(f"The body cannot be built from the run's own copies of its files: {error}") from None
    return Run(folder)


def execute(
    stored: Run,
    wiring: Wiring,
    *,
    threads: int | None = None,
    observer: Observer | None = None,
    caller: Caller = _NOBODY,
) -> None:
    """Run freshly wired components in a stored run. A caller's trials are each on disk before the next begins."""
    from loky import cpu_count  # It heeds the cores that a cluster or a container allows. `--help` does without it.

    schedule, threads = wiring.plan.schedule, threads or cpu_count()
    with locked(stored.folder), one_blas_thread():
        if schedule.budget < (spent := stored.facts()["actions"]):
            raise InputError(f"{stored.folder} has already spent {spent:,} actions. Give a budget of at least that.")
        history = stored.history()
        about_body = outline(wiring) if stored.is_real else check_body(stored, wiring, history, threads)
        repeating = (stored.facts() | about_body).get("repeats")  # A body that does not may be a real one.
        for component in (component for stage in wiring.stages for component in stage.having(Threaded).values()):
            component.use_threads(threads if repeating or not isinstance(component, Body) else 1)
        with closing(Writer(stored.folder / STORE, 0 if caller.move else PATIENCE)) as writer:
            writer.facts.update(about_body)
            _note_budget(stored, writer, schedule.budget)
            _note_late_changes(wiring.plan)
            loop = _loop(stored, wiring, history, writer, observer, caller)
            recorder = loop.recorder
            uses = {table: part.use for table, part in wiring.plan.parts.items()}
            try:
                recorder.time_passed()
                RunningWorld(loop, wiring.components, uses, wiring.spaces()).learn(wiring.components["strategy"])
                loop.evaluate()
                recorder.finish()
            finally:
                recorder.commit()


def amend(stored: Run, trials: Mapping[int, Trials], stale_score: int | None = None) -> None:
    """Replace some trials of a real robot's run by their numbers, and drop the evaluation after so many actions."""
    with locked(stored.folder), closing(Writer(stored.folder / STORE, 0)) as writer:
        for number, trial in trials.items():
            writer.amend(number, trial)
        if stale_score is not None:
            writer.drop_score(stale_score)
        writer.commit()


def _loop(
    stored: Run, wiring: Wiring, history: History, writer: Writer, observer: Observer | None, caller: Caller
) -> Loop:
    """Neither the body nor a test is replayed, so they go on from what is stored."""
    schedule, replay = wiring.plan.schedule, Replay.of(stored, history)
    bodies, tests = ([stage.components[table] for stage in wiring.stages] for table in ("body", "evaluation"))
    streams = Streams(schedule.seed, stored.facts().get("inheritance"))
    source = Source(bodies, wiring.having(Teacher), streams, caller)
    if history.trials.states is not None and history.performed.any():
        source.state = history.trials.states[history.performed][-1]
    tested = wiring.at(max((score.actions for score in stored.evaluations()), default=0))
    for table, arrays in stored.arrays().items():
        if isinstance(test := tested.components.get(table), Evaluation) and isinstance(test, Restored):
            test.restore(arrays)
    clock = Clock(schedule.budget, schedule.evaluate_every, [*wiring.later], warm=bool(replay.inherited))
    recorder = StoreRecorder(stored, writer, wiring, clock, replay, observer)
    batch = 1 if caller.move else BATCH
    return Loop(wiring.description, wiring.components, streams, clock, source, replay, recorder, tests, batch)


def _note_budget(stored: Run, writer: Writer, budget: int) -> None:
    document, copy = stored.scenario(), stored.folder / folders.SCENARIO
    if edited := copy.is_file() and copy.read_text(encoding="utf-8", errors="replace") != stored.facts()["scenario"]:
        logging.getLogger("autotelic").warning(
            f"{copy} was edited, but a run goes on with the values that it began with. "
            "To use the edits, run that file as a new scenario."
        )
    if (old := document["run"]["budget"]) != budget:
        if (every := document["run"]["evaluate_every"]) and old % every:
            writer.drop_score(old)  # A straight run to the new budget has no evaluation there.
        document["run"]["budget"] = budget
        text = tomli_w.dumps(document) if edited else folders.write_scenario(stored.folder, document)
        writer.facts.update(scenario=text, finished=False)
        writer.commit()


def _note_late_changes(plan: Plan) -> None:
    for name, change in plan.changes.items():
        if change.at > plan.schedule.budget:
            logging.getLogger("autotelic").warning(
                f"[{name}] comes after {change.at:,} actions, so it does not happen within the budget of "
                f"{plan.schedule.budget:,}."
            )


def _plan(
    scenario: str | Path | Scenario, settings: Mapping[str, Any], plugins: Iterable[Plugin]
) -> tuple[Plan, Registry]:
    registry = Registry(plugins)
    return make_plan(load_scenario(scenario, registry).with_settings(settings), registry), registry
