"""Runs what a study still lacks."""

import logging
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from itertools import product
from pathlib import Path
from typing import Any

from loky import cpu_count

from autotelic import InputError, Registry
from autotelic.api.progress import tell
from autotelic.engine import inherited, wire_for
from autotelic.scenarios import Plugin, Scenario, schedule_settings
from autotelic.storage import LOCK, locked, names_in, user_path
from autotelic_plugins.studies.cluster import run_on_cluster
from autotelic_plugins.studies.design import design
from autotelic_plugins.studies.homes import Home
from autotelic_plugins.studies.job import Job
from autotelic_plugins.studies.local import run_locally
from autotelic_plugins.studies.staleness import retire_stale
from autotelic_plugins.studies.stored import MANIFEST, Study, finished, write_manifest

_EDITED = "Its code was edited while the study ran, so its runs are of two versions and were set aside. Run it again."


def compare(
    *scenarios: str | Path | Scenario,
    seeds: str | Iterable[int] | None = None,
    budget: int | None = None,
    settings: Mapping[str, Any] | None = None,
    vary: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    plugins: Sequence[Plugin] = (),
    observer: Callable[[int, int], None] | None = None,
) -> Study:
    """Run scenarios × seeds. The same call again runs only what is missing.

    Args:
        scenarios: Names, paths or what `compose` gave; or one study's name or file.
        seeds: Numbers, or text like "0-9", which is the default.
        vary: Lists of values to sweep, by "TABLE.KEY". `budget`, `settings` and `plugins` are as for `run`.
        jobs: Runs at once. By default, one per core.
        scheduler: The address of a Dask scheduler to run on.
        out: The study's folder. By default, one under studies/.
        observer: Is told how many runs have ended, and of how many.

    >>> study = compare("arm-random", seeds=[0], budget=20, vary={"strategy.batch": [5, 10]}, jobs=1)
    >>> list(study.runs())
    ['arm-random strategy.batch=5', 'arm-random strategy.batch=10']
    """
    plugins = [*plugins, *(kind for given in scenarios if isinstance(given, Scenario) for kind in given.plugins)]
    registry = Registry(plugins)
    plain = not (settings or vary or any(isinstance(given, Scenario) for given in scenarios))
    settings = {**(settings or {}), **schedule_settings(budget=budget)}
    asked = design(scenarios, registry, seeds, settings, vary or {})
    plans = asked.conditions(registry)
    folder = asked.folder if out is None else user_path(out)
    homes, warm = {}, {}
    for name, plan in plans.items():
        homes[name] = Home.of(folder, wiring := wire_for(plan))
        if inherited(wiring, registry, asked.seeds[0]):  # A source that does not fit is refused before any run.
            warm[homes[name]] = wiring
    if folder.is_file() or (not Study.is_in(folder) and names_in(folder) - {LOCK, f"{MANIFEST}.new"}):
        raise InputError(f"{folder} holds something that is not a study. Choose another --out.")
    folder.mkdir(parents=True, exist_ok=True)
    study = Study(folder)
    with locked(folder):
        manifest: dict[str, Any] = {"name": asked.name, "description": asked.description, "seeds": list(asked.seeds)}
        if plain:  # All that the terminal UI needs to go on with it.
            manifest["repeat"] = {"scenarios": [*map(str, scenarios)], "budget": budget}
        if not Study.is_in(folder):
            write_manifest(folder, manifest | {"conditions": {}})
        _note_what_is_dropped(study, plans, asked.seeds)
        sources = [plugin if isinstance(plugin, type) else Path(plugin).resolve() for plugin in plugins]

        def execute(batch: Sequence[Job]) -> Generator[tuple[Job, str | None], None, None]:
            return run_on_cluster(batch, scheduler) if scheduler and batch else run_locally(batch, jobs or cpu_count())

        distinct = {home.scenario: home for home in homes.values()}
        retire_stale(list(distinct.values()), registry, sources, execute)
        for home, seed in product(warm, asked.seeds):
            if inheritance := inherited(warm[home], registry, seed):
                home.inherit(seed, inheritance.trials)
        for home in distinct.values():
            home.lay_out(asked.seeds)
        write_manifest(folder, manifest | {"conditions": {name: home.folder.name for name, home in homes.items()}})
        # Seed by seed, so that a study that is stopped early has something of every condition.
        every = [Job(scenario, seed, sources) for seed in asked.seeds for scenario in distinct]
        missing = [job for job in every if not finished(job.folder)]

        def ended(count: int) -> None:
            tell("runs", count, len(every))
            if observer:
                observer(count, len(every))

        ended(len(every) - len(missing))
        try:
            with closing(execute(missing)) as ending:
                for done, (job, failure) in enumerate(ending, len(every) - len(missing) + 1):
                    if failure:
                        names = [name for name, home in homes.items() if home.scenario == job.scenario]
                        study.failures.update({(name, job.seed): failure for name in names})
                    ended(done)
        finally:
            for name, home in homes.items():
                if any(job.scenario == home.scenario for job in missing) and home.was_edited():
                    home.retire()
                    study.failures.update({(name, seed): _EDITED for seed in asked.seeds})
    return study


def _note_what_is_dropped(study: Study, conditions: Iterable[str], seeds: Iterable[int]) -> None:
    with suppress(InputError):
        before = study.manifest()
        if {*before["conditions"]} - {*conditions} or {*before["seeds"]} - {*seeds}:
            logging.getLogger("autotelic").info(
                f"{study.folder} had other conditions or seeds. Its report now covers these alone. "
                "The other runs are kept, and the earlier command brings them back."
            )
