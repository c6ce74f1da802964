"""`new-plugin` and `check-plugin`."""

import keyword
import re
import sys
from importlib.metadata import packages_distributions
from pathlib import Path
from string import Template
from typing import Annotated

from typer import Argument, Exit, Option

from autotelic import ContractError, InputError, Registry, hint
from autotelic.storage import names_in
from autotelic_plugins.commands.options import Plugins, Settings, read_settings
from autotelic_plugins.commands.terminal import say

_TEMPLATES = Path(__file__).parents[1] / "templates"
_KINDS = ("strategy", "teacher", "goal-space", "memory", "body")


def new_plugin(
    folder: Annotated[Path, Argument(help="A new folder. The plugin and its scenario take its name.")],
    kind: Annotated[str, Option(metavar="|".join(_KINDS), help="What to write.")] = "strategy",
) -> None:
    """Write a small installable package with a working component, a scenario and tests."""
    name, registry = folder.resolve().name, Registry()
    module = name.lower().replace("-", "_")
    if kind not in _KINDS:
        raise InputError(f'--kind: there is no kind "{kind}". {hint(kind, _KINDS)}')
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(f'"{name}" cannot name a package. Begin with a letter, and use letters, digits and hyphens.')
    if name in registry.components or name in registry.scenarios:
        raise InputError(f'"{name}" is the name of an installed plugin or scenario. Choose another.')
    if keyword.iskeyword(module) or module in {
        *sys.stdlib_module_names,
        *packages_distributions(),
        "tests",
        "autotelic",
    }:
        raise InputError(f'"{module}" is the name of a Python keyword or module. Choose another.')
    if folder.is_file() or names_in(folder):
        raise InputError(f"{folder} is not empty. Choose a new folder.")
    component = "".join(word.capitalize() for word in module.split("_"))
    taken = re.findall(r"\w+", (_TEMPLATES / f"{kind}.py.txt").read_text(encoding="utf-8"))
    words = {
        "name": name,
        "module": module,
        "kind": kind,
        "component": f"My{component}" if component in taken or keyword.iskeyword(component) else component,
    }
    files = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"src/{module}/__init__.py": "hooks.py",
        f"src/{module}/component.py": f"{kind}.py",
        f"src/{module}/{name}.toml": f"{kind}.toml",
        f"tests/test_{module}.py": "test.py",
    }
    for place, template in files.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        text = Template((_TEMPLATES / f"{template}.txt").read_text(encoding="utf-8")).substitute(words)
        (folder / place).write_text(text, encoding="utf-8")
    (folder / "src" / module / "py.typed").touch()
    say(f"Wrote the {kind} {folder / 'src' / module / 'component.py'}. Next:")
    say(f'  pip install -e "{folder.resolve()}"\n  autotelic check-plugin {name}\n  autotelic run {name}')


def check_plugin(
    name: Annotated[str, Argument(help="The plugin's name, as `autotelic list` shows it.")],
    scenario: Annotated[str | None, Option(help="Where to try it. By default, the first that it fits.")] = None,
    settings: Settings = None,
    plugins: Plugins = None,
) -> None:
    """Test that a component keeps the rules of its interface, in a few short runs."""
    from autotelic import testing

    try:
        host = testing.check_plugin(name, scenario, settings=read_settings(settings), plugins=plugins or ())
    except ContractError as error:
        say(error, stderr=True)
        raise Exit(1) from None
    say(f'"{name}" keeps its contract, as tried in {host}.')
