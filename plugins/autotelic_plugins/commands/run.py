"""`run` and `resume`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Option

import autotelic
from autotelic import InputError, Run, Score, Status
from autotelic_plugins.commands.options import (
    Budget,
    Json,
    Plugins,
    RunFolder,
    ScenarioName,
    Settings,
    StartFrom,
    Threads,
    read_settings,
)
from autotelic_plugins.commands.terminal import command_line, only_json, say, say_json
from autotelic_plugins.points import score_text


def run(
    scenario: ScenarioName,
    seed: Annotated[int | None, Option(metavar="N", help="The seed of every random stream.")] = None,
    budget: Budget = None,
    settings: Settings = None,
    threads: Threads = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new or empty folder. By default, one under runs/.")
    ] = None,
    start_from: StartFrom = None,
    plugins: Plugins = None,
    as_json: Json = False,
) -> None:
    """Run a scenario, and store the run."""
    with only_json(as_json):
        stored = autotelic.create(
            scenario,
            seed=seed,
            budget=budget,
            settings=read_settings(settings),
            out=out,
            plugins=plugins or (),
            start_from=start_from or None,
        )
    resume(stored.folder, None, threads, plugins, as_json)


def resume(
    folder: RunFolder, budget: Budget = None, threads: Threads = None, plugins: Plugins = None, as_json: Json = False
) -> None:
    """Go on with a stored run, or extend it to a larger budget."""
    stored, shown = Run(folder), 0
    try:
        with only_json(as_json):

            def observe(status: Status) -> None:
                nonlocal shown
                for score in status.evaluations[shown:]:
                    say(_line(score))
                shown = len(status.evaluations)

            autotelic.resume(folder, budget=budget, plugins=plugins or (), threads=threads, observer=observe)
            for score in stored.evaluations()[shown:]:
                say(_line(score))
    except InputError:
        raise
    except BaseException:
        again = command_line("resume", folder, *(word for plugin in plugins or () for word in ("--plugin", plugin)))
        say(f"The run has stopped, and what it stored is kept. To go on: {again}", stderr=True)
        raise
    summary = stored.summary()
    if as_json:
        say_json(summary)
    else:
        diverged = f", {summary['diverged']:,} of them because the simulation diverged" if summary["diverged"] else ""
        say(
            f"{summary['actions']:,} actions in {summary['seconds']:.1f} s; "
            f"{summary['missed']:,} had no outcome{diverged}."
        )
        if inherited := summary["inherited"]:
            say(f"It started from {inherited:,} inherited trials.")
        for change, at in stored.changes().items():
            say(f"The body changed after {at:,} actions: {change}.")
        if early := summary["ended_early"]:
            say(f"{early:,} movements were ended early by the environment. Their outcomes are from that moment.")
        say(f"Stored in {folder}")


def _line(score: Score) -> str:
    """On one line or, with many metrics, on several."""
    metrics = [f"{name} {score_text(value)}" for name, value in score.metrics.items()]
    if all(map(math.isnan, score.metrics.values())):
        metrics = ["no score"]
    head = f"{score.actions:>7,} actions  {score.demonstrations:>4,} demonstrations"
    if len(metrics) <= 3:
        return "  ".join([head, *metrics])
    rows = ("".join(f" {metric:>25}" for metric in metrics[start : start + 3]) for start in range(0, len(metrics), 3))
    return "\n".join([head, *rows])
