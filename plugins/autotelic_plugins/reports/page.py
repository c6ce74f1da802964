"""Gathers the figures into one HTML page, with a PNG, a PDF and a CSV file for each."""

import base64
import csv
import re
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any

import matplotlib.style

from autotelic import InputError, Run
from autotelic.tooling import user_path
from autotelic_plugins.files.export import cell
from autotelic_plugins.reports import choices, curves, maps, replays, wiring
from autotelic_plugins.reports.subject import Condition, Plate
from autotelic_plugins.studies import Study, statistics

_MARK = '<meta name="generator" content="autotelic">'
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: white }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { overflow-wrap: anywhere } div { overflow-x: auto }
figure { margin: 2.5rem 0; break-inside: avoid } img { max-width: 100% }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 1rem 0 }
th, td { text-align: left; padding: .2rem .9rem .2rem 0; border-bottom: 1px solid #ddd; white-space: nowrap }
"""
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


def write_report(folder: str | Path, out: Path | None = None, metric: str | None = None) -> Path:
    """Report on a stored run or study, from what is stored alone. Returns the page's path."""
    folder = user_path(folder)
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
    parts = [f"<h1>{escape(title)}</h1><p>{escape(description)}</p>", _table(*statistics.result_table(results))]
    if (pairs := statistics.difference_table(results))[1]:
        parts += [_table(*pairs), f"<p>{escape(statistics.method(results))}</p>"]
    parts += [f"<p>{escape(caveat)}</p>" for caveat in statistics.caveats(results)]
    versions = ", ".join(f"{name} {version}" for name, version in conditions[0].facts["versions"].items())
    head = f'<meta charset="utf-8">{_MARK}<meta name="viewport" content="width=device-width">'
    head += f"<title>{escape(title)}</title><style>{_STYLE}</style>"
    out.mkdir(parents=True, exist_ok=True)
    # The report is put in place only once it is whole. A user's matplotlibrc has no say in it.
    with (
        tempfile.TemporaryDirectory(prefix=_DRAFT, dir=out) as draft,
        matplotlib.style.context(["default", _SETTINGS]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        plates = _plates(conditions, next((result.metric for result in results if result.metric), ""))
        parts += [_figure(plate, Path(draft)) for plate in plates]
        parts.append(f"<p><small>Run with {escape(versions)}.</small></p>")
        page = f'<!doctype html>\n<html lang="en"><head>{head}</head>\n<body>{"".join(parts)}</body></html>\n'
        Path(draft, "index.html").write_text(page, encoding="utf-8")
        for file in earlier:
            file.unlink(missing_ok=True)
        for file in sorted(Path(draft).iterdir(), key=lambda file: file.suffix != ".html"):
            file.replace(out / file.name)
    return out / "index.html"


def _plates(conditions: Sequence[Condition], metric: str) -> Iterator[Plate]:
    yield from curves.learning_curves(conditions, metric)
    for draw in (replays.rates, replays.rooms, replays.losses, choices.strategy_plates):
        yield from draw(conditions)
    for draw in (maps.explored, maps.error_maps, maps.regions, maps.requests, wiring.wiring):
        yield from draw(conditions)


def _earlier_files(out: Path, chosen: bool) -> list[Path]:
    """The figures of the report in `out`. A report replaces only another, and follows no link that came with a run."""
    page = out / "index.html"
    text = page.read_text(encoding="utf-8", errors="replace") if page.is_file() else ""
    used = any(not path.name.startswith(_DRAFT) for path in out.glob("*"))
    if (out.is_symlink() and not chosen) or out.is_file() or (used and _MARK not in text):
        raise InputError(f"{out} holds something that is not a report. Choose another folder with --out.")
    return [out / name for name in re.findall(r'<a href="([\w-]+\.(?:png|pdf|csv))">', text)]


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = ["".join(f"<th>{escape(text)}</th>" for text in header)]
    lines += ["".join(f"<td>{escape(text)}</td>" for text in row) for row in rows]
    return f"<div><table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table></div>\n"


def _figure(plate: Plate, out: Path) -> str:
    png, pdf, numbers = (out / f"{plate.name}.{suffix}" for suffix in ("png", "pdf", "csv"))
    plate.figure.savefig(png, dpi=_DPI)
    plate.figure.savefig(pdf, dpi=_DPI)
    with numbers.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(plate.header)
        writer.writerows([cell(value) if isinstance(value, str) else value for value in row] for row in plate.rows)
    links = " ".join(f'<a href="{path.name}">{path.suffix[1:].upper()}</a>' for path in (png, pdf, numbers))
    source, width = base64.b64encode(png.read_bytes()).decode(), round(plate.figure.get_figwidth() * 100)
    image = f'<img alt="{escape(plate.caption)}" width="{width}" src="data:image/png;base64,{source}">'
    return f"<figure>{image}<figcaption>{escape(plate.caption)} {links}</figcaption></figure>\n"
