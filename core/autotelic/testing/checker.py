"""Holds a component to its contract, by watching it in a few short runs. For plugin authors' own tests."""

import copy
import inspect
import random
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, fields, has

from autotelic.api.errors import InputError
from autotelic.api.interfaces import Anatomy, Memory, kind_of
from autotelic.api.records import Trials
from autotelic.api.states import Stateful
from autotelic.engine.running import execute, lay_out, wire_for
from autotelic.engine.threads import one_blas_thread
from autotelic.scenarios.plan import Plan, make_plan
from autotelic.scenarios.reading import load_scenario
from autotelic.scenarios.registry import Plugin, Registry
from autotelic.scenarios.wiring import Wiring, wire
from autotelic.storage.reader import Run
from autotelic.testing.rules import check_body, check_memory, require

BUDGET = 120
_METHODS = {
    "body": ["perform", "step"],
    "strategy": ["episode"],
    "teacher": ["demonstrate"],
    "goal-space": ["sample", "distance", "update"],
    "memory": ["add", "nearest", "suggest"],
    "evaluation": ["observe", "evaluate"],
}


def check_plugin(
    plugin: str | type,
    scenario: str | Path | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    plugins: Iterable[Plugin] = (),
) -> str:
    """Raise a ContractError that names the first rule that a component breaks, and how to mend it.

    Args:
        plugin: Its name, or its class.
        scenario: Where to try it. By default in one that uses it, or else in the first that it can be put into.
        settings: Laid over that scenario.
        plugins: Others that are not installed.

    Returns that scenario's name.

    >>> check_plugin("random", "arm-random")
    'arm-random'
    """
    registry = Registry(plugins)
    name = plugin if isinstance(plugin, str) else registry.name_of(plugin) or registry.adopt(plugin)
    plan, table = _host(name, scenario, settings or {}, registry)
    kind = str(kind_of(plan.parts[table].component))
    tested = kind in ("memory", "evaluation")
    with tempfile.TemporaryDirectory() as home:

        def run(folder: str, budget: int = BUDGET, tests: bool = tested, scramble: bool = False) -> Run:
            short = evolve(plan, schedule=evolve(plan.schedule, budget=budget, evaluate_every=BUDGET // 2 * tests))
            out = Path(home, folder)
            stored = Run(out) if out.exists() else lay_out(_watched(short, table, name, scramble), registry, out)
            try:
                execute(stored, _watched(short, table, name, scramble), threads=1)
            except InputError as error:
                require(kind != "body" or not stored.facts()["trials"], name, "resume", str(error).split(". ")[0])
                raise
            return stored

        first = run("first")
        require(_same(first, run("again")), name, "seed", "two runs with one seed differ")
        require(_same(first, run("scrambled", scramble=True)), name, "aliased", "changing a result changes later ones")
        if tested:
            untested = run("untested", tests=False)
            require(
                _same(first, untested, scores=False), name, "sealed", "a run with evaluations differs from one without"
            )
        for budget in (BUDGET // 3 + 1, 2 * BUDGET // 3 + 1, BUDGET):
            resumed = run("resumed", budget, tested and budget == BUDGET)
        exact = _same(first, resumed, scores=False) and not resumed.facts()["inexact_resumes"]
        require(exact, name, "resume", "a resumed run differs from a straight one")
    with one_blas_thread():
        if kind == "body":
            check_body(name, wire(plan).components[table], plan.schedule.budget)
        elif kind == "memory":
            copies = [wire(plan.only("body", table)) for _ in range(2)]
            whole, piecemeal = ([*copy.having(Memory).values()] for copy in copies)
            check_memory(name, copies[0].components["body"], whole, piecemeal)
    return plan.scenario.name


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
            wire_for(hosted)
            return hosted, table
        except InputError as error:
            reasons.append(str(error))
    raise InputError(
        f'"{name}" fits no scenario as it is. Name one that uses it, with --scenario.\n{"".join(reasons[:1])}'.strip()
    )


def _arrays(value: Any) -> Iterator[np.ndarray]:
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, tuple) or (has(type(value)) and type(value).__module__ == Trials.__module__):
        for item in (
            value if isinstance(value, tuple) else (getattr(value, field.name) for field in fields(type(value)))
        ):
            yield from _arrays(item)


def _global_state() -> tuple[object, ...]:
    state: Any = np.random.get_state()  # noqa: NPY002
    return random.getstate(), state[1].tobytes(), state[2:]


def _watched(plan: Plan, table: str, name: str, scramble: bool) -> Wiring:
    """Fresh components. Each call of the interface of the one in `table` is checked."""
    wiring = wire(plan)
    component = wiring.components[table]
    for method in _METHODS[str(kind_of(type(component)))]:
        if method != "step" or isinstance(component, Stateful):
            vars(component)[method] = _checking(name, component, method, wiring.components["body"], scramble)
    return wiring


def _checking(name: str, component: object, method: str, body: Anatomy, scramble: bool) -> Callable[..., Any]:
    """If `scramble`, each array that it returns is copied and then overwritten."""
    original = getattr(component, method)

    def call(*positional: Any, **named: Any) -> Any:
        arguments = (*positional, *(named[key] for key in inspect.signature(original).parameters if key in named))
        given = list(_arrays(arguments))
        copies, state = [array.copy() for array in given], _global_state()
        try:
            result = original(*positional, **named)
        except ValueError as error:
            require("read-only" not in str(error), name, "changed", f"{method} writes into an array that it was given")
            raise
        require(state == _global_state(), name, "global", f"{method} uses a global random state")
        unchanged = all(np.array_equal(*pair, equal_nan=True) for pair in zip(given, copies, strict=True))
        require(unchanged, name, "changed", f"{method} changes an array that it was given")
        _check_result(name, method, component, arguments, result, body)
        if not scramble:
            return result
        kept = copy.deepcopy(result)
        for array in _arrays(result):
            if array.flags.writeable and not any(np.shares_memory(array, other) for other in given):
                array.fill(7)
        return kept

    return call


def _check_result(
    name: str, method: str, component: Any, arguments: tuple[Any, ...], result: Any, body: Anatomy
) -> None:
    def shaped(array: Any, *shape: int, finite: bool = True) -> None:
        found = array.shape if isinstance(array, np.ndarray) else type(array).__name__
        require(found == shape, name, "shape", f"{method} gives {found} where an array of shape {shape} is due")
        require(not finite or np.isfinite(array).all(), name, "finite", f"{method} gives NaN or infinity")

    if method == "episode":
        require(arguments[0].spent > 0, name, "idle", "an episode spends no action")
    elif method in ("perform", "step"):
        shaped(getattr(result, "outcomes", result is None), len(arguments[0]), len(body.rest), finite=False)
    elif method == "sample":
        shaped(result, arguments[0], component.dimensions)
    elif method == "distance":
        shaped(result, max(map(len, arguments)), finite=all(np.isfinite(array).all() for array in arguments))
    elif method == "suggest":
        shaped(result, len(arguments[0]), body.actions.dimensions)
        require(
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
