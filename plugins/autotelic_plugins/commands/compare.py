"""`compare` and `report`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from autotelic import Registry
from autotelic.scenarios import schedule_settings
from autotelic_plugins.commands.options import Budget, Json, Plugins, Settings, StartFrom, read_settings
from autotelic_plugins.commands.terminal import command_line, only_json, progress_bar, say, say_json, say_table

Metric = Annotated[
    str | None, Option(metavar="NAME", help="The metric to compare. By default, the evaluation's first.")
]


def compare(
    scenarios: Annotated[list[str], Argument(metavar="SCENARIO...", help="Scenarios, or one study's name or file.")],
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
    from autotelic_plugins.studies.memories import rescored

    for memory in memories or ():
        Registry(plugins or ()).component(memory)  # A mistyped name is refused before the runs, not after.
    sweeps = {address: values.read() for address, values in read_settings(vary, "--vary").items()}
    try:
        with only_json(as_json), progress_bar() as bar:
            task = bar.add_task("runs", total=None)

            def observe(done: int, total: int) -> None:
                bar.update(task, completed=done, total=total)
                if bar.disable:
                    say(f"{done} of {total} runs", stderr=True)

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
                observer=observe,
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
    if metric or not as_json:
        from autotelic_plugins.studies import statistics

        conditions = statistics.results(study.runs(), metric, len(study.manifest()["seeds"]))
        conditions += statistics.through_memories(conditions, grid)
    if as_json:
        say_json(study.summary() | ({"memories": grid} if grid else {}))
    else:
        say(f"Stored in {study.folder}. For the figures: {command_line('report', study.folder)}\n")
        say_table(*statistics.result_table(conditions))
        if (spaces := statistics.space_table(study.runs(), conditions[0].metric))[1]:
            say()
            say_table(*spaces)
        header, rows = statistics.difference_table(conditions)
        if rows:
            say()
            say_table(header, rows)
            say(statistics.method(conditions))
        for caveat in statistics.caveats(conditions):
            say(caveat)
    if study.failures:
        raise Exit(1)


def report(
    folder: Annotated[Path, Argument(metavar="RUN_OR_STUDY", help="A stored run's or study's folder.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write. By default, report/ in that folder.")
    ] = None,
    metric: Metric = None,
) -> None:
    """Write an HTML page of figures, each also as PNG and PDF, with its numbers as CSV."""
    from autotelic_plugins.reports.page import write_report

    say(f"Wrote {write_report(folder, out, metric)}")
