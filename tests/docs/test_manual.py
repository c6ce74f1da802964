"""Runs the manual's commands and code, at small budgets. A block that begins with a file's name is that file."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from attrs import evolve

import autotelic.scenarios.plan
from autotelic_plugins.evaluations import reach
from autotelic_plugins.studies import design
from autotelic_plugins.survey.cache import cached_goals

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|toml|csv)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text(encoding="utf-8"))], ids=lambda page: page.name
)
def test_the_page_works(page, cli, write, monkeypatch):
    plan = autotelic.scenarios.plan.Plan
    monkeypatch.setattr(
        autotelic.scenarios.plan,
        "Plan",
        lambda scenario, schedule, *rest: plan(scenario, evolve(schedule, budget=min(schedule.budget, 40)), *rest),
    )
    monkeypatch.setattr(design, "read_seeds", lambda _: [0])
    monkeypatch.setattr(reach, "cached_goals", lambda body, space, _: cached_goals(body, space, 200))
    shutil.copy(ROOT / "docs/examples/two-links.xml", ".")
    shutil.copytree(ROOT / "docs/examples/arm", "arm")
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if name := re.match(r"# (\S+\.\w+)\n", text):
            write(name[1], text)
        elif language == "python":
            exec(text, {})
        else:
            for words in (shlex.split(line, comments=True) for line in re.split(r"\n|&&", text)):
                if words[:1] == ["autotelic"]:
                    result = cli(*["200" if word == "10000" else word for word in words[1:]])
                    assert result.status == 0, (words, result.err)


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
