"""`compare`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from autotelic import InputError, Registry
from autotelic.scenarios import schedule_settings
from autotelic.storage import user_path
from autotelic_plugins.commands.options import Budget, Json, Metric, Plugins, Settings, StartFrom, read_settings
from autotelic_plugins.commands.terminal import command_line, only_json, say, say_json, say_table

if TYPE_CHECKING:
    from autotelic_plugins.studies.comparison import Comparison
    from autotelic_plugins.studies.memories import Grid


def compare(
    scenarios: Annotated[
        list[str], Argument(metavar="SCENARIO...", help="Scenarios, one study's name or file, or stored runs.")
    ],
    seeds: Annotated[str | None, Option(metavar="0-9", help="Ranges and numbers, with commas. By default 0-9.")] = None,
    budget: Budget = None,
    settings: Settings = None,
    vary: Annotated[
        list[str] | None, Option(metavar="TABLE.KEY=[A, B]", help="Sweep a parameter. May be repeated.")
    ] = None,
    jobs: Annotated[
        int | None, Option(min=1, max=1024, metavar="N", help="Runs at once. By default, one per core.")
    ] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The study's folder. By default, one under studies/.")
    ] = None,
    metric: Metric = None,
    memories: Annotated[
        list[str] | None,
        Option("--memory", metavar="NAME", help="Also test the same trials through this memory. May be repeated."),
    ] = None,
    start_from: StartFrom = None,
    plugins: Plugins = None,
    as_json: Json = False,
) -> None:
    """Run scenarios over many seeds, and compare them. The same command again runs only what is missing."""
    from autotelic_plugins import studies
    from autotelic_plugins.studies.comparison import Comparison, is_stored
    from autotelic_plugins.studies.memories import rescored

    registry = Registry(plugins or ())
    named = {*registry.scenarios, *registry.studies}
    if stored := [name for name in scenarios if name not in named and is_stored(user_path(name))]:
        if len(stored) < len(scenarios) or any([seeds, budget, settings, vary, scheduler, out, memories, start_from]):
            raise InputError(
                f"{stored[0]} is stored already. Compare it with other stored runs or studies alone, "
                "and with no option but --metric or --json."
            )
        comparison = Comparison.of(stored)
        if as_json:
            say_json({"conditions": {name: [run.summary() for run in own] for name, own in comparison.groups.items()}})
        else:
            say(f"For the figures: {command_line('report', *stored)}\n")
            _say_results(comparison, metric, {})
        return
    for memory in memories or ():
        registry.component(memory)  # A mistyped name is refused before the runs, not after.
    sweeps = {address: values.read() for address, values in read_settings(vary, "--vary").items()}
    try:
        with only_json(as_json):
            study = studies.compare(
                *scenarios,
                seeds=seeds,
                budget=budget,
                settings=read_settings(settings) | schedule_settings(start_from=start_from or None),
                vary=sweeps,
                jobs=jobs,
                scheduler=scheduler,
                out=out,
                plugins=plugins or (),
                observer=None
                if sys.stderr.isatty()
                else lambda done, total: say(f"{done} of {total} runs", stderr=True),
            )
    except KeyboardInterrupt:
        say(f"The study has stopped, and its runs are kept. To go on: {command_line(*sys.argv[1:])}", stderr=True)
        raise
    told = set()
    for (name, seed), text in sorted(study.failures.items()):
        say(f"{name}, seed {seed}, failed: {text.splitlines()[-1] if text in told else text}", stderr=True)
        told.add(text)
    with only_json(as_json):
        grid = rescored(study, memories, plugins or (), jobs) if memories else {}
    if as_json:
        if metric:
            from autotelic_plugins.studies.statistics import results

            results(Comparison.of(study), metric)  # A mistyped name is refused.
        say_json(study.summary() | ({"memories": grid} if grid else {}))
    else:
        say(f"Stored in {study.folder}. For the figures: {command_line('report', study.folder)}\n")
        _say_results(Comparison.of(study), metric, grid)
    if study.failures:
        raise Exit(1)


def _say_results(comparison: "Comparison", metric: str | None, grid: "Grid") -> None:
    from autotelic_plugins.studies import statistics, tables

    conditions = statistics.results(comparison, metric)
    conditions += statistics.through_memories(conditions, grid)
    say_table(*tables.result_table(conditions))
    pairs = tables.difference_table(conditions)
    for header, rows in (tables.space_table(comparison, conditions[0].metric), pairs):
        if rows:
            say()
            say_table(header, rows)
    if pairs[1]:
        say("\n".join([tables.method(conditions), "", *tables.verdicts(conditions)]))
    for note in (*comparison.notes, *tables.caveats(conditions)):
        say(note)
