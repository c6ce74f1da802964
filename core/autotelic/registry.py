"""Finds what is installed: components, scenarios and commands, through the `autotelic` entry points."""

import hashlib
import inspect
import pkgutil
import re
import sys
import types
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import attrs
import pluggy

from autotelic.errors import InputError, hint
from autotelic.interfaces import KINDS, kind_of

hookimpl = pluggy.HookimplMarker("autotelic")
_hookspec = pluggy.HookspecMarker("autotelic")

Plugin = type | str | Path
"""What can be added without installing it: a component class, or a Python file that defines some."""

DECLARE = "Parameters are the fields of an attrs class: put `@attrs.define` above the class, and no `@dataclass`."


class Hooks:
    """What a plugin package may implement, marked with `@autotelic.hookimpl`."""

    @_hookspec
    def autotelic_components(self) -> Mapping[str, type | str]:
        """Components by name: each a class, or "module:Class" to import it only when it is used."""
        raise NotImplementedError

    @_hookspec
    def autotelic_scenarios(self) -> Iterable[Path]:
        """Folders of scenario files (*.toml), their data (*.csv) and studies (studies/*.toml)."""
        raise NotImplementedError

    @_hookspec
    def autotelic_commands(self) -> Mapping[str, Callable[..., None]]:
        """Typer commands by name."""
        raise NotImplementedError


class Catalogue:
    """Things of one sort by name, with the packages that offer them. A shared name is never resolved."""

    def __init__(self, noun: str) -> None:
        self._noun = noun
        self._offers: dict[str, list[tuple[str, Any]]] = defaultdict(list)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._offers))

    def __contains__(self, name: str) -> bool:
        return name in self._offers

    def __getitem__(self, name: str) -> Any:
        return self._offer(name)[1]

    def add(self, name: str, package: str, thing: Any) -> None:
        self._offers[name].append((package, thing))

    def package(self, name: str) -> str:
        return self._offer(name)[0]

    def _offer(self, name: str) -> tuple[str, Any]:
        if name not in self._offers:
            raise InputError(f'There is no {self._noun} "{name}". {hint(name, self._offers)}')
        if len(offers := self._offers[name]) > 1:
            packages = " and ".join(package for package, _ in offers)
            raise InputError(f'The {self._noun} name "{name}" is shared by {packages}. Rename or remove one.')
        return offers[0]


class Registry:
    """Everything that the installed packages offer, and the given `plugins`."""

    def __init__(self, plugins: Iterable[Plugin] = ()) -> None:
        self.components = Catalogue("plugin")
        self.scenarios = Catalogue("scenario")
        self.studies = Catalogue("study")
        self.data = Catalogue("data file")
        self.commands = Catalogue("command")
        self.problems: list[str] = []
        # One by one, because pluggy's own loader stops at a broken import and drops a repeated name.
        for point in entry_points(group="autotelic"):
            package = point.dist.name if point.dist else point.value
            try:
                self._register(point.load(), package)
            except (Exception, SystemExit) as error:
                self.problems.append(f"The package {package} failed to load and is left out: {error!r}")
        for plugin in plugins:
            self._adopt(plugin)

    def component(self, name: str) -> type:
        """The class that is registered as `name`."""
        found, package = self.components[name], self.components.package(name)
        try:
            component = pkgutil.resolve_name(found) if isinstance(found, str) else found
        except Exception as error:
            raise InputError(f'The plugin "{name}" of {package} failed to load: {error}') from error
        if not isinstance(component, type) or not kind_of(component):
            raise InputError(f'The plugin "{name}" of {package} must subclass one of {_INTERFACES}.')
        if missing := sorted(getattr(component, "__abstractmethods__", ())):
            raise InputError(f'The plugin "{name}" of {package} must define {" and ".join(missing)}.')
        if _has_undeclared_fields(component):
            raise InputError(f'The plugin "{name}" of {package} has fields that a scenario cannot fill. {DECLARE}')
        return component

    def _register(self, module: object, package: str) -> None:
        manager = pluggy.PluginManager("autotelic")
        manager.add_hookspecs(Hooks)
        manager.register(module)
        manager.check_pending()
        offers: list[tuple[Catalogue, str, Any]] = []
        offers += [(self.components, k, v) for found in manager.hook.autotelic_components() for k, v in found.items()]
        offers += [(self.commands, k, v) for found in manager.hook.autotelic_commands() for k, v in found.items()]
        for folder in (folder for found in manager.hook.autotelic_scenarios() for folder in found):
            offers += [(self.scenarios, path.stem, path) for path in folder.glob("*.toml")]
            offers += [(self.studies, path.stem, path) for path in folder.glob("studies/*.toml")]
            offers += [(self.data, path.stem, path) for path in folder.glob("*.csv")]
        for catalogue, name, thing in offers:
            catalogue.add(name, package, thing)

    def _adopt(self, plugin: Plugin) -> None:
        """Register a class, or each component class in a file. A file may also just import what a scenario needs."""
        if isinstance(plugin, type):
            classes, origin = [plugin], f"the class {plugin.__name__}"
        else:
            classes, origin = _classes_in(Path(plugin)), f"the file {Path(plugin).name}"
        for component in classes:
            self.components.add(plugin_name(component), origin, component)


def plugin_name(component: type) -> str:
    """The name of a class that is not installed: MyIdea is "my-idea"."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", component.__name__).lower()


_INTERFACES = ", ".join(interface.__name__ for interface in KINDS.values())


def _has_undeclared_fields(component: type) -> bool:
    """Whether it needs arguments that attrs does not know of, or calls `parameter` without being an attrs class."""
    if type(attrs.field()) in map(type, vars(component).values()):
        return True
    known = dict.fromkeys(field.alias for field in getattr(component, "__attrs_attrs__", ()) if field.init)
    try:
        inspect.signature(component).bind(**known)
    except TypeError:
        return True
    return False


def _classes_in(path: Path) -> list[type]:
    if not path.is_file():
        raise InputError(f"There is no plugin file {path}.")
    source = path.read_bytes()
    module = types.ModuleType(f"_autotelic_file_{hashlib.sha256(source).hexdigest()[:16]}")
    module.__file__ = str(path.resolve())
    sys.modules[module.__name__] = module  # Type hints are looked up there.
    exec(compile(source, module.__file__, "exec"), vars(module))
    classes = inspect.getmembers(module, lambda item: inspect.isclass(item) and item.__module__ == module.__name__)
    return [found for _, found in classes if kind_of(found) and not found.__name__.startswith("_")]
