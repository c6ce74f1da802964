"""`report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from autotelic import InputError
from autotelic_plugins.commands.options import Metric
from autotelic_plugins.commands.terminal import say


def report(
    folders: Annotated[list[Path], Argument(metavar="RUN_OR_STUDY...", help="The folders of stored runs or studies.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default, report/ in the one folder, or one under reports/.")
    ] = None,
    metric: Metric = None,
    conditions: Annotated[
        list[str] | None, Option("--condition", metavar="NAME", help="Draw only this one. May be repeated.")
    ] = None,
    labels: Annotated[
        list[str] | None,
        Option("--label", metavar="OLD=NEW", help="Rename a condition or an axis. May be repeated."),
    ] = None,
    figures: Annotated[
        list[str] | None, Option("--figure", metavar="NAME", help="Draw only this figure. May be repeated.")
    ] = None,
    size: Annotated[
        str | None, Option(metavar="WxH", help="In inches: of the chosen figures, or else of the learning curves.")
    ] = None,
    log: Annotated[
        bool | None, Option("--log/--linear", help="The metric's axis. By default, logarithmic if it spans decades.")
    ] = None,
) -> None:
    """Write an HTML page of figures, each also as PNG and PDF, with its numbers as CSV."""
    from autotelic_plugins.reports.page import write_report

    renamed = [label.rpartition("=") for label in labels or ()]  # A swept condition has "=" in its name.
    if not all(old for old, _, _ in renamed):
        raise InputError('--label: write OLD=NEW, like "fishing-sgim-d=SGIM-D".')
    page = write_report(
        folders,
        out,
        metric,
        conditions=conditions,
        labels={old: new for old, _, new in renamed},
        figures=figures,
        size=None if size is None else _inches(size),
        log=log,
    )
    say(f"Wrote {page}")


def _inches(text: str) -> tuple[float, float]:
    try:
        width, height = map(float, text.lower().replace("×", "x").split("x"))
    except ValueError:
        raise InputError(f"--size {text}: write the width and the height in inches, like 3.5x2.5.") from None
    return width, height
