"""Gathers the figures into one HTML page, with a PNG, a PDF and a CSV file for each."""

import base64
import csv
import logging
import re
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import jinja2
import matplotlib.style

from autotelic import InputError, Registry, Run
from autotelic.storage import user_path
from autotelic_plugins.files.export import cell
from autotelic_plugins.points import slug
from autotelic_plugins.reports import choices, curves, layers, maps, wiring
from autotelic_plugins.reports.figures import Condition, ReportFigure
from autotelic_plugins.studies import Study, statistics

_MARK = '<meta name="generator" content="autotelic">'
_DPI = 200
_DRAFT = ".draft-"
# Labels are users' text, so dollar signs must not start a formula. Journals ask for TrueType fonts in PDFs.
_SETTINGS: Any = {
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.formatter.use_mathtext": False,
}


def write_report(folder: str | Path | Run | Study, out: str | Path | None = None, metric: str | None = None) -> Path:
    """Write a page of figures, from what is stored alone. Returns the page's path.

    Args:
        folder: A run or study, or its folder.
        out: Where to write. By default, report/ in that folder.
        metric: The one to compare. By default, the evaluation's first.

    >>> import autotelic
    >>> write_report(autotelic.run("arm-random", budget=20)).name
    'index.html'
    """
    folder = folder.folder if isinstance(folder, Run | Study) else user_path(folder)
    if Study.is_in(folder):
        manifest, groups = Study(folder).manifest(), Study(folder).runs()
        title, description = manifest["name"], str(manifest.get("description", ""))
        seeds = len(manifest["seeds"])
    else:
        run, seeds = Run(folder), 1
        title, description, groups = (
            run.facts()["name"],
            run.scenario().get("description", ""),
            {run.facts()["name"]: [run]},
        )
    conditions = [Condition(name, number, runs) for number, (name, runs) in enumerate(groups.items()) if runs]
    if not conditions:
        raise InputError(f"{folder} has no finished run yet. Run the same `autotelic compare` again.")
    results = statistics.results(groups, metric, seeds)
    chosen, out = out is not None, user_path(out) if out else folder / "report"
    earlier = _earlier_files(out, chosen)
    tables, notes = [statistics.result_table(results)], statistics.caveats(results)
    if (pairs := statistics.difference_table(results))[1]:
        tables.append(pairs)
        notes.insert(0, statistics.method(results))
    out.mkdir(parents=True, exist_ok=True)
    # The report is put in place only once it is whole. A user's matplotlibrc has no say in it.
    with (
        tempfile.TemporaryDirectory(prefix=_DRAFT, dir=out) as draft,
        matplotlib.style.context(["default", _SETTINGS]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        metric = next((result.metric for result in results if result.metric), "")
        figures = [_saved(figure, Path(draft)) for figure in _figures(conditions, metric, notes)]
        template = jinja2.Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"), autoescape=True)
        versions = conditions[0].facts["versions"]
        page = template.render(
            title=title, description=description, tables=tables, notes=notes, figures=figures, versions=versions
        )
        Path(draft, "index.html").write_text(page, encoding="utf-8")
        for file in earlier:
            file.unlink(missing_ok=True)
        for file in sorted(Path(draft).iterdir(), key=lambda file: file.suffix != ".html"):
            file.replace(out / file.name)
    return out / "index.html"


def _figures(conditions: Sequence[Condition], metric: str, notes: list[str]) -> Iterator[ReportFigure]:
    """A plugin's figure that fails is left out with a note, since it may have nothing to do with these runs."""
    yield from curves.learning_curves(conditions, metric)
    yield from curves.space_curves(conditions, metric)
    for draw in (choices.strategies, maps.explored, maps.error_maps, maps.regions, maps.requests, wiring.wiring):
        yield from draw(conditions)
    yield from layers.planes(conditions)
    yield from layers.curves(conditions)
    offered = Registry().figures
    for name, function in offered.offers():
        try:
            yield from list((resolve_name(function) if isinstance(function, str) else function)(conditions))
        except Exception as error:
            notes.append(f'The figure "{name}" failed, and is left out: {error!r}')
            logging.getLogger("autotelic").warning(notes[-1])


def _earlier_files(out: Path, chosen: bool) -> list[Path]:
    """The figures of the report in `out`. A report replaces only another, and follows no link that came with a run."""
    page = out / "index.html"
    text = page.read_text(encoding="utf-8", errors="replace") if page.is_file() else ""
    used = any(not path.name.startswith(_DRAFT) for path in out.glob("*"))
    if (out.is_symlink() and not chosen) or out.is_file() or (used and _MARK not in text):
        raise InputError(f"{out} holds something that is not a report. Choose another folder with --out.")
    return [out / name for name in re.findall(r'<a href="([\w-]+\.(?:png|pdf|csv))">', text)]


def _saved(drawn: ReportFigure, out: Path) -> dict[str, Any]:
    """Write a figure's three files under a name that is still free, and give what the page needs of it."""
    names = (slug(drawn.name) + f"-{number}" * (number > 1) for number in count(1))
    name = next(name for name in names if not (out / f"{name}.png").exists())
    for suffix in ("png", "pdf"):
        drawn.figure.savefig(out / f"{name}.{suffix}", dpi=_DPI)
    with (out / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
        rows = chain([drawn.header], drawn.rows)
        csv.writer(file).writerows([cell(value) if isinstance(value, str) else value for value in row] for row in rows)
    picture = base64.b64encode((out / f"{name}.png").read_bytes()).decode()
    return {
        "name": name,
        "caption": drawn.caption,
        "picture": picture,
        "width": round(drawn.figure.get_figwidth() * 100),
    }
