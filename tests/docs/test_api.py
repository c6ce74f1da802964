"""docs/reference/api.md is made from the docstrings, whose examples are run. Run this file to rewrite it."""

import doctest
import importlib
import inspect
import pkgutil
import re
from functools import cached_property
from pathlib import Path

import pytest

import autotelic
from autotelic import Ability, Registry, testing
from autotelic_plugins import reports

DOCS = Path(__file__).parents[2] / "docs"
HEAD = """# Python API

All of it comes with `import autotelic`, unless a name says otherwise. Arrays are batches with one row each, and shapes
stand in brackets. This page is made from the docstrings.
"""
SECTIONS = {
    "Runs and studies": "run resume create check compose compare Run History Status Study Skill AskTell export "
    "write_report figure",
    "Interfaces": "Body Stateful Anatomy Strategy World Memory GoalSpace Teacher Evaluation "
    "parameter space_of roll_out",
    "Records": "Trials Origin Starts Space LearnedSpace Neighbours Primitive Trajectory Demonstration Request "
    "Episode Score Attempts Prediction Rehearsal",
    "Abilities": " ".join(
        name for name in autotelic.__all__ if Ability in getattr(getattr(autotelic, name), "__mro__", ())
    ),
    "Snapshots and films": "Points Outlines Boxes Curve Errors Film Stroke",
    "Tools": "Box Rows random_stream draw_seeds show_progress tracked Registry InputError ContractError hint",
}
OTHERS = {
    "Testing": {f"testing.{name}": getattr(testing, name) for name in testing.__all__ if name != "RULES"},
    "Figures of a report": {
        f"autotelic_plugins.reports.{n}": getattr(reports, n) for n in ("Condition", "ReportFigure", "panels")
    },
}
ALIASES = {"Array", "Indices", "Mask", "Rng", "Options", "REQUIRED", "Snapshot", "hookimpl"}


def arguments(thing):
    """The signature without types, which the text gives as shapes."""
    parameters = [p for p in inspect.signature(thing).parameters.values() if p.name not in ("self", "cls", "caller")]
    plain = [p.replace(annotation=p.empty) for p in parameters]
    return re.sub(r"=(NOTHING|<.*?>)", "=…", str(inspect.Signature(plain)))


def markdown(text):
    prose, _, example = text.partition(">>>")
    prose = re.sub(r"^Args:\n", "", prose, flags=re.MULTILINE)
    prose = re.sub(r"^    (\w+): ", r"- `\1`: ", prose, flags=re.MULTILINE).strip()
    return prose + (f"\n\n```pycon\n>>>{example}\n```" if example else "")


def entry(name, thing):
    is_class = inspect.isclass(thing)
    callable_ = not is_class or ("__init__" in vars(thing) and thing is not autotelic.World)
    lines = [f"### {name}", "", *([f"`{thing.__name__}{arguments(thing)}`", ""] if callable_ else [])]
    lines += [markdown(inspect.cleandoc(thing.__doc__)), ""]
    if (is_class and "Args:" not in thing.__doc__) or thing is autotelic.Skill:
        found = re.findall(r'^    (\w+): .*\n    """(.*?)"""', inspect.getsource(thing), re.MULTILINE)
        lines += [f"- `{field}`: {text}" for field, text in found]
    for member, value in vars(thing).items() if is_class else ():
        function = getattr(value, "__func__", value)
        if not member.startswith(("_", "test_")) and (
            inspect.isfunction(function) or isinstance(value, property | cached_property)
        ):
            if not value.__doc__:
                assert thing.__module__.startswith("autotelic_plugins.reports"), f"{name}.{member} has no docstring"
                continue
            call = arguments(function) if inspect.isfunction(function) else ""
            text = markdown(inspect.cleandoc(value.__doc__)).replace("\n\n", "\n").replace("\n", "\n  ")
            lines.append(f"- `{member}{call}`: {text}")
    return "\n".join(lines).rstrip() + "\n"


def reference():
    own = {title: {name: getattr(autotelic, name) for name in names.split()} for title, names in SECTIONS.items()}
    parts = [HEAD]
    for title, things in (own | OTHERS).items():
        parts += [f"## {title}\n", *(entry(name, thing) for name, thing in things.items())]
    return "\n".join(parts)


def test_the_page_is_up_to_date_and_has_every_name():
    assert (DOCS / "reference/api.md").read_text(encoding="utf-8") == reference()
    assert {name for names in SECTIONS.values() for name in names.split()} | ALIASES == {*autotelic.__all__}


def test_every_ability_is_in_the_manual():
    registry, text = Registry(), (DOCS / "reference/interfaces.md").read_text(encoding="utf-8")
    bases = {base for name in registry.components for base in registry.component(name).__mro__}
    abilities = [base for base in bases if Ability in base.__mro__[1:] and not autotelic.api.interfaces.kind_of(base)]
    assert len(abilities) > 15
    assert [ability.__name__ for ability in abilities if f"`{ability.__name__}`" not in text] == []


MODULES = [
    module.name for module in pkgutil.walk_packages(autotelic.__path__, "autotelic.") if "__main__" not in module.name
]
MODULES += ["autotelic", *(getattr(autotelic, name).__module__ for name in autotelic._FROM_PLUGINS)]


@pytest.mark.parametrize(
    "name", [name for name in MODULES if ">>>" in inspect.getsource(importlib.import_module(name))]
)
def test_the_examples_work(name):
    result = doctest.testmod(importlib.import_module(name))
    assert (result.failed, result.attempted > 0) == (0, True)


if __name__ == "__main__":
    (DOCS / "reference/api.md").write_text(reference(), encoding="utf-8")
