"""docs/reference/components.md is made from the code. Run this file to rewrite it."""

from pathlib import Path

from autotelic import Registry
from autotelic.api.interfaces import KINDS
from autotelic.scenarios import ChangeSettings, Schedule, SpaceSettings
from autotelic_plugins.catalogue import installed, parameter_rows, summary

PAGE = Path(__file__).parents[2] / "docs/reference/components.md"
HEAD = """# Components

The built-in components and their parameters, as `autotelic describe NAME` gives them. A default in brackets means the
table of that name. This page is made from the code.
"""


def section(title, component):
    rows = [
        f"| `{name}` | {default if default in ('required', 'none') else f'`{default}`'} | {takes} | {help} |"
        for name, default, takes, help in parameter_rows(component)
    ]
    return "\n".join(
        [title, "", summary(component), "", "| Parameter | Default | Takes | Meaning |", "|---|---|---|---|", *rows, ""]
    )


def reference():
    registry = Registry()
    built_in = [entry for entry in installed(registry)["components"] if entry["package"] == "autotelic"]
    parts = [HEAD, section("## [run]", Schedule), section("## [spaces.NAME]", SpaceSettings)]
    parts.append(section("## [changes.NAME]", ChangeSettings))
    for kind, interface in KINDS.items():
        parts.append(f"## {interface.__name__}\n")
        parts += [
            section(f"### {entry['name']}", registry.component(entry["name"]))
            for entry in built_in
            if entry["kind"] == kind
        ]
    return "\n".join(parts)


def test_the_reference_is_up_to_date():
    assert PAGE.read_text(encoding="utf-8") == reference()


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
