"""Runs the manual's commands and code, at small budgets."""

import re
from pathlib import Path

import pytest

import autotelic

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RELEASED = sorted((ROOT / "tests/released/manual-0.2.0").iterdir())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_page_works(page, blocks_of, follow):
    if blocks_of(page) in [[], *map(blocks_of, RELEASED)]:
        pytest.skip("it has no code beyond what tests/released runs")
    follow(blocks_of(page))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_and_studies_exist(page):
    text, registry = page.read_text(encoding="utf-8"), autotelic.Registry()
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
        ]
    for name in re.findall(r"`autotelic compare ([a-z][a-z-]*)[` ]", text):
        assert name in registry.studies or name in registry.scenarios
