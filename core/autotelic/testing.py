"""Holds a component to its contract, by watching it in a few short runs. For plugin authors' own tests."""

import copy
import inspect
import random
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, fields, has

from autotelic import folders
from autotelic.errors import ContractError, InputError
from autotelic.interfaces import Body, Memory, kind_of
from autotelic.plan import Plan, make_plan
from autotelic.records import Trials
from autotelic.registry import Plugin, Registry, plugin_name
from autotelic.repeats import Evidence, perform
from autotelic.running import carry_out, refuse_unattended
from autotelic.runs import Run
from autotelic.scenario import load_scenario
from autotelic.streams import draw_seeds, one_blas_thread, stream
from autotelic.wiring import wire

BUDGET = 120
_MEMORY_TRIALS, _SECONDS = 2500, 0.5
"""A memory is tried on this many trials, or on as many as the body gives in that time."""
_METHODS = {
    "body": ["perform"],
    "strategy": ["episode"],
    "teacher": ["demonstrate"],
    "goal-space": ["sample", "distance", "update"],
    "memory": ["add", "nearest", "suggest"],
    "evaluation": ["observe", "evaluate"],
}
RULES = {
    "shape": "Return arrays of the shapes that the interface documents, with one row per action or goal.",
    "bounds": "Clip actions to the body's bounds, with Box.clip.",
    "finite": "Return finite numbers. Look for misses, which are NaN outcomes, and for divisions by zero.",
    "seed": "Take all randomness from world.rng, from the rng that is passed in or, in a body, from each trial's seed.",
    "global": "Leave `random` and `numpy.random` alone, and draw from the generator that you are given.",
    "idle": "Call world.act, or run another strategy, in every episode.",
    "changed": "Copy an array that you were given before you change it.",
    "aliased": "Return a new array, such as a .copy(), and not one that you keep.",
    "sealed": "Change nothing while answering, since tests ask too.",
    "resume": "Let no answer of a body or teacher depend on earlier calls or on its batch: resuming changes both.",
    "counting": "Let an outcome depend on its action and seed alone. Tests and resumes call a body too.",
    "nearest": "Give the k trials whose outcomes lie nearest, nearest first, numbered as they came, misses included.",
    "batches": "Let what a memory knows depend on its trials alone: refit at fixed counts, on just that many trials.",
}


def check_plugin(
    plugin: str | type,
    scenario: str | Path | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    plugins: Iterable[Plugin] = (),
) -> str:
    """Raise a ContractError that names the first rule that a component breaks, and how to mend it.

    It is tried in `scenario`; by default in one that uses it, or else in the first that it can be put into.
    Returns that scenario's name.
    """
    registry = Registry(plugins)
    if isinstance(plugin, type):
        known = [name for name in registry.components if _resolves_to(registry, name, plugin)]
        registry = registry if known else Registry([*plugins, plugin])
        plugin = known[0] if known else plugin_name(plugin)
    plan, table = _host(plugin, scenario, settings or {}, registry)
    kind = str(kind_of(plan.parts[table].component))
    with tempfile.TemporaryDirectory() as home:

        def run(name: str, budget: int = BUDGET, tests: bool = False, scramble: bool = False) -> Run:
            schedule = evolve(plan.schedule, budget=budget, evaluate_every=BUDGET // 2 if tests else 0)
            watchers = {
                method: _watched(plugin, method, lambda: wiring.components["body"], scramble)
                for method in _METHODS[kind]
            }
            watched, folder = evolve(plan, schedule=schedule).overriding(table, **watchers), Path(home, name)
            wiring = wire(watched)
            stored = Run(folder if folder.exists() else folders.create_folder(wiring, registry, folder))
            wiring = wire(watched)
            try:
                carry_out(stored, wiring, threads=1)
            except InputError as error:
                _require(kind != "body" or not stored.facts()["trials"], plugin, "resume", str(error).split(". ")[0])
                raise
            return stored

        tested = kind in ("memory", "evaluation")
        first = run("first", tests=tested)
        _require(_same(first, run("again", tests=tested)), plugin, "seed", "two runs with one seed differ")
        _require(
            _same(first, run("scrambled", tests=tested, scramble=True)),
            plugin,
            "aliased",
            "changing a result changes later ones",
        )
        if tested:
            _require(
                _same(first, run("untested"), scores=False),
                plugin,
                "sealed",
                "a run with evaluations differs from one without",
            )
        for budget in (BUDGET // 3 + 1, 2 * BUDGET // 3 + 1, BUDGET):
            resumed = run("resumed", budget, tested and budget == BUDGET)
        _require(
            _same(first, resumed, scores=False) and not resumed.facts()["inexact_resumes"],
            plugin,
            "resume",
            "a resumed run differs from a straight one",
        )
    with one_blas_thread():
        if kind == "body":
            _check_body(plugin, wire(plan).components[table], plan.schedule.budget)
        elif kind == "memory":
            _check_memory(plugin, plan, table)
    return plan.scenario.name


def _resolves_to(registry: Registry, name: str, component: type) -> bool:
    with suppress(InputError):
        return registry.component(name) is component
    return False


def _host(name: str, scenario: str | Path | None, settings: Mapping[str, Any], registry: Registry) -> tuple[Plan, str]:
    kind = kind_of(registry.component(name))
    sources = [scenario] if scenario else sorted(registry.scenarios, key=lambda other: other != name)
    plans = []
    for source in sources:
        try:
            plans.append(make_plan(load_scenario(source, registry).with_settings(settings), registry))
        except InputError:
            if scenario or source == name:
                raise
    places = [
        (plan, table, part) for plan in plans for table, part in plan.parts.items() if kind_of(part.component) == kind
    ]
    reasons = []
    for plan, table, _ in sorted(places, key=lambda place: place[2].use != name):
        try:
            hosted = make_plan(plan.scenario.with_settings({f"{table}.use": name}), registry)
            refuse_unattended(wire(hosted))
            return hosted, table
        except InputError as error:
            reasons.append(str(error))
    raise InputError(
        f'"{name}" fits no scenario as it is. Name one that uses it, with --scenario.\n{"".join(reasons[:1])}'.strip()
    )


def _require(kept: object, name: str, rule: str, fault: str) -> None:
    if not kept:
        raise ContractError(f'"{name}" breaks the rule "{rule}": {fault}. {RULES[rule]}')


def _arrays(value: Any) -> Iterator[np.ndarray]:
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, tuple) or (has(type(value)) and type(value).__module__ == "autotelic.records"):
        for item in (
            value if isinstance(value, tuple) else (getattr(value, field.name) for field in fields(type(value)))
        ):
            yield from _arrays(item)


def _global_state() -> tuple[object, ...]:
    state: Any = np.random.get_state()  # noqa: NPY002
    return random.getstate(), state[1].tobytes(), state[2:]


def _watched(name: str, method: str, body: Callable[[], Body], scramble: bool) -> Callable[..., Any]:
    def call(self: Any, *positional: Any, **named: Any) -> Any:
        original = getattr(super(type(self), self), method)
        arguments = (*positional, *(named[key] for key in inspect.signature(original).parameters if key in named))
        given = list(_arrays(arguments))
        copies, state = [array.copy() for array in given], _global_state()
        try:
            result = original(*positional, **named)
        except ValueError as error:
            _require("read-only" not in str(error), name, "changed", f"{method} writes into an array that it was given")
            raise
        _require(state == _global_state(), name, "global", f"{method} uses a global random state")
        unchanged = all(np.array_equal(*pair, equal_nan=True) for pair in zip(given, copies, strict=True))
        _require(unchanged, name, "changed", f"{method} changes an array that it was given")
        _check_result(name, method, self, arguments, result, body())
        if not scramble:
            return result
        kept = copy.deepcopy(result)
        for array in _arrays(result):
            if array.flags.writeable and not any(np.shares_memory(array, other) for other in given):
                array.fill(7)
        return kept

    return call


def _check_result(name: str, method: str, component: Any, arguments: tuple[Any, ...], result: Any, body: Body) -> None:
    def shaped(array: Any, *shape: int, finite: bool = True) -> None:
        found = array.shape if isinstance(array, np.ndarray) else type(array).__name__
        _require(found == shape, name, "shape", f"{method} gives {found} where an array of shape {shape} is due")
        _require(not finite or np.isfinite(array).all(), name, "finite", f"{method} gives NaN or infinity")

    if method == "episode":
        _require(arguments[0].spent > 0, name, "idle", "an episode spends no action")
    elif method == "perform":
        shaped(getattr(result, "outcomes", result is None), len(arguments[0]), len(body.rest), finite=False)
    elif method == "sample":
        shaped(result, arguments[0], component.dimensions)
    elif method == "distance":
        shaped(result, max(map(len, arguments)), finite=all(np.isfinite(array).all() for array in arguments))
    elif method == "suggest":
        shaped(result, len(arguments[0]), body.actions.dimensions)
        _require(
            body.actions.contains(result).all(), name, "bounds", "suggest gives an action that the body does not accept"
        )
    elif method == "nearest":
        count = (len(arguments[0]), min(arguments[1], result.indices.shape[-1]))
        for array, more in zip(
            _arrays(result), [(), (), (body.actions.dimensions,), arguments[0].shape[1:]], strict=True
        ):
            shaped(array, *count, *more)
    elif method == "demonstrate" and result is not None:
        shaped(result.outcome, len(body.rest))
        shaped(
            result.trajectory.positions,
            len(result.trajectory.times),
            getattr(body, "joint_count", result.trajectory.positions.shape[-1]),
        )


def _same(one: Run, other: Run, scores: bool = True) -> bool:
    first, second = one.trials(), other.trials()
    trials = np.array_equal(first.actions, second.actions) and np.array_equal(
        first.outcomes, second.outcomes, equal_nan=True
    )
    return trials and (not scores or repr(one.evaluations()) == repr(other.evaluations()))


def _check_body(name: str, body: Any, budget: int) -> None:
    box, rng = body.actions, stream(0, "check")
    _require(
        np.isfinite([*box.low, *box.high, *body.rest]).all(),
        name,
        "finite",
        "its bounds or resting point are not finite",
    )
    seeds = draw_seeds(24, rng)
    evidence = Evidence(body, perform(body, box.sample(24, rng), seeds, len(body.rest)), seeds)
    _require(
        evidence.repeats(), name, "seed", "an outcome depends on the other trials of its batch, or on earlier ones"
    )
    before, started, done = _tallies(body), time.monotonic(), 0
    while done < 2 * budget and time.monotonic() - started < _SECONDS:  # Twice, since tests call it too.
        done += len(body.perform(box.sample(100, rng), draw_seeds(100, rng)))
    _require(evidence.repeats(), name, "counting", f"it gives other outcomes after {done:,} trials")
    # A count may take effect later than any test could wait, so whatever has been growing is wound far ahead.
    middle = _tallies(body)
    evidence.repeats()
    for key, value in _tallies(body).items():
        if before.get(key, np.inf) < middle.get(key, np.inf) < value:
            object.__setattr__(body, key, value + 10**9)
            _require(evidence.repeats(), name, "counting", f"its outcomes depend on {key}, which counts its calls")
            object.__setattr__(body, key, value)


def _tallies(body: object) -> dict[str, float]:
    """The body's own attributes that are plain numbers."""
    keys = [
        *getattr(body, "__dict__", ()),
        *(key for kind in type(body).__mro__ for key in vars(kind).get("__slots__", ())),
    ]
    return {key: value for key in keys if isinstance(value := getattr(body, key, None), int | float | np.number)}  # type: ignore[misc]


def _check_memory(name: str, plan: Plan, table: str) -> None:
    """Gives two copies the same trials, some of them misses: one all at once, and the other a few at a time."""
    whole, piecemeal = wire(plan), wire(plan)
    body, rng, started = whole.components["body"], stream(0, "check"), time.monotonic()
    parts: list[Trials] = []
    while len(parts) < 3 or (len(parts) < _MEMORY_TRIALS // 100 and time.monotonic() - started < _SECONDS):
        parts.append(perform(body, body.actions.sample(100, rng), draw_seeds(100, rng), len(body.rest)))
    trials = Trials.join(parts).without_states()
    trials = evolve(trials, outcomes=np.where(rng.random((len(trials), 1)) < 0.05, np.nan, trials.outcomes))
    edges = np.unique([0, *rng.integers(len(trials), size=len(trials) // 7), len(trials)])
    for wiring, cuts in ((whole, edges[[0, -1]]), (piecemeal, edges)):
        for start, stop in pairwise(cuts):
            for memory in wiring.having(Memory).values():
                memory.add(trials[start:stop])
    memory = whole.components[table]
    outcomes, landed = trials.outcomes[:, memory.columns], np.flatnonzero(~trials.missed)
    if not len(landed):
        return
    goals = outcomes[rng.choice(landed, (2, 100))].mean(axis=0)
    for k in (1, min(5, len(landed))):
        near = memory.nearest(goals, k)
        _require(
            near.indices.shape[1] == k, name, "nearest", f"nearest gives {near.indices.shape[1]} trials for k = {k}"
        )
        _require(
            np.isin(near.indices, landed).all()
            and np.allclose(near.actions, trials.actions[near.indices], 1e-6, 1e-6 * body.actions.span.max())
            and np.allclose(near.outcomes, outcomes[near.indices], 1e-6, 0),
            name,
            "nearest",
            "the indices that nearest gives are not those of its actions and outcomes",
        )
        true = np.array([np.sort(np.linalg.norm(outcomes[landed] - goal, axis=1))[:k] for goal in goals])
        found = np.linalg.norm(outcomes[near.indices] - goals[:, None], axis=2)
        slack = 1e-5 * np.ptp(outcomes[landed], axis=0).max()
        _require(np.allclose(found, true, 0, slack), name, "nearest", "nearest leaves out trials that lie nearer")
        _require(np.allclose(near.distances, true, 0, slack), name, "nearest", "nearest gives wrong distances")
    apart = np.abs(memory.suggest(goals) - piecemeal.components[table].suggest(goals)) > 1e-6 * body.actions.span
    _require(
        not apart.any(),
        name,
        "batches",
        f"{apart.any(axis=1).sum()} of {len(goals)} answers differ when the same trials come in other batches",
    )
