"""Tests a stored run's trials through another memory."""

from attrs import evolve

from autotelic.api.abilities import Restored
from autotelic.api.errors import InputError
from autotelic.api.interfaces import Memory, kind_of
from autotelic.api.randomness import random_stream
from autotelic.engine.feeding import feed
from autotelic.engine.outcomes import readable
from autotelic.engine.running import plan_of
from autotelic.engine.threads import one_blas_thread
from autotelic.scenarios.plan import make_plan
from autotelic.scenarios.registry import Registry
from autotelic.scenarios.wiring import wire
from autotelic.storage.history import in_first_batches
from autotelic.storage.reader import Run

_ROOTS = ("body", "evaluation")


def rescore(run: Run, memory: str, registry: Registry) -> dict[str, float]:
    """The metrics of the last evaluation, with this plugin in the place of each tested memory.

    The goals and the test's noise are the run's own. Only the test's attempts are simulated.
    """
    if run.is_real:
        raise InputError(f"{run.folder} is a real robot's run, so nothing here can test it again.")
    if kind_of(registry.component(memory)) != "memory":
        raise InputError(f'"{memory}" is not a memory. `autotelic list` shows those that are.')
    stored, settings = plan_of(run, registry, _ROOTS), dict[str, object]()
    for table, part in stored.parts.items():
        if kind_of(part.component) == "memory":
            settings |= {f"{table}.use": memory} | {f"{table}.space": v for k, v in part.values.items() if k == "space"}
    plan = make_plan(stored.scenario.with_settings(settings), registry, _ROOTS)
    wiring, history = wire(plan.at(run.facts()["actions"])), run.history()
    trials = evolve(history.trials, outcomes=readable(history.trials.outcomes, wiring.description))
    test, memories, arrays = wiring.components["evaluation"], wiring.having(Memory).values(), run.arrays()
    with one_blas_thread():
        for batch in in_first_batches(trials, run.batches(history)):
            feed(batch, memories, [test], wiring.description.hides_outcomes)
        for table, component in wiring.having(Restored).items():
            component.restore(arrays.get(table, {}))
        metrics = test.evaluate(random_stream(stored.schedule.seed, "evaluation", run.facts()["actions"]))
    return {name: float(value) for name, value in metrics.items()}
