"""Gathers the figures into one HTML page, with a PNG, a PDF and a CSV file for each."""

import base64
import csv
import hashlib
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

import jinja2

from autotelic import InputError
from autotelic.storage import names_in, user_path
from autotelic_plugins.files.export import cell
from autotelic_plugins.points import slug
from autotelic_plugins.reports.drawing import Drawing, house_style
from autotelic_plugins.reports.figures import ReportFigure
from autotelic_plugins.studies import statistics, tables
from autotelic_plugins.studies.comparison import Comparison, Source, folders_of

_MARK = '<meta name="generator" content="autotelic">'
_DPI = 200
_DRAFT = ".draft-"


def write_report(
    folder: Source | Iterable[Source],
    out: str | Path | None = None,
    metric: str | None = None,
    *,
    conditions: Sequence[str] | None = None,
    labels: Mapping[str, str] | None = None,
    figures: Sequence[str] | None = None,
    size: tuple[float, float] | None = None,
    log: bool | None = None,
) -> Path:
    """Write a page of figures, from what is stored alone. Returns the page's path.

    Args:
        folder: A run or study, its folder, or a list of such.
        out: Where to write. By default, report/ in that folder or, for several, a folder under reports/.
        metric: The one to compare. This, `conditions`, `labels` and `log` are as for `figure`.
        figures: The names of those to draw. By default, all that there is data for.
        size: In inches: of the named figures, or else of the learning curves.

    >>> import autotelic
    >>> write_report(autotelic.run("arm-random", budget=20)).name
    'index.html'
    """
    folders = folders_of(folder)
    drawing = Drawing(Comparison.of(folders), metric, conditions, labels or {}, size, log)
    comparison, results = drawing.shown, statistics.results(drawing.shown, metric)
    chosen, out = out is not None, user_path(out) if out else _default_folder(folders)
    earlier = _earlier_files(out, chosen)
    shown, notes = [tables.result_table(results)], [*comparison.notes, *tables.caveats(results)]
    if (pairs := tables.difference_table(results))[1]:
        shown.append(pairs)
        notes.insert(0, tables.method(results))
    out.mkdir(parents=True, exist_ok=True)
    # The report is put in place only once it is whole.
    with tempfile.TemporaryDirectory(prefix=_DRAFT, dir=out) as draft, house_style():
        saved = [_saved(figure, Path(draft)) for figure in drawing.figures(figures or None)]
        template = jinja2.Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"), autoescape=True)
        page = template.render(
            comparison=comparison,
            verdicts=tables.verdicts(results),
            tables=shown,
            notes=[*notes, *drawing.notes],
            figures=saved,
            versions=comparison.runs[0].facts()["versions"],
        )
        Path(draft, "index.html").write_text(page, encoding="utf-8")
        for file in earlier:
            file.unlink(missing_ok=True)
        for file in sorted(Path(draft).iterdir(), key=lambda file: file.suffix != ".html"):
            file.replace(out / file.name)
    return out / "index.html"


def _default_folder(folders: Sequence[Path]) -> Path:
    if len(folders) == 1:
        return folders[0] / "report"
    digest = hashlib.sha256(repr(sorted(folder.resolve() for folder in folders)).encode()).hexdigest()[:6]
    return Path("reports", f"{slug(folders[0].resolve().name)}-and-{len(folders) - 1}-more-{digest}")


def _earlier_files(out: Path, chosen: bool) -> list[Path]:
    """The figures of the report in `out`. A report replaces only another, and follows no link that came with a run."""
    page = out / "index.html"
    text = page.read_text(encoding="utf-8", errors="replace") if page.is_file() else ""
    used = any(not name.startswith(_DRAFT) for name in names_in(out))
    if (out.is_symlink() and not chosen) or out.is_file() or (used and _MARK not in text):
        raise InputError(f"{out} holds something that is not a report. Choose another folder with --out.")
    return [out / name for name in re.findall(r'<a href="([\w-]+\.(?:png|pdf|csv))">', text)]


def _saved(drawn: ReportFigure, out: Path) -> dict[str, Any]:
    """Write a figure's three files under a name that is still free, and give what the page needs of it."""
    names = (slug(drawn.name) + f"-{number}" * (number > 1) for number in count(1))
    name = next(name for name in names if not (out / f"{name}.png").exists())
    for suffix in ("png", "pdf"):
        drawn.figure.savefig(out / f"{name}.{suffix}", dpi=_DPI)
        drawn.figure.set_layout_engine("none")  # It is laid out now, and that is most of the work.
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
