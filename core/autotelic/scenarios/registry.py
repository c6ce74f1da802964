"""Finds what is installed: components, scenarios and commands, through the `autotelic` entry points."""

import hashlib
import importlib.machinery
import importlib.util
import inspect
import pkgutil
import platform
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from types import CodeType
from typing import Any

import attrs
import pluggy

from autotelic.api.errors import InputError, hint
from autotelic.api.interfaces import KINDS, kind_of

hookimpl = pluggy.HookimplMarker("autotelic")
_hookspec = pluggy.HookspecMarker("autotelic")

Plugin = type | str | Path
"""What can be added without installing it: a component class, or a Python file that defines some."""

_DATA = (".csv", ".npz", ".xml", ".urdf", ".json")
DECLARE = "Parameters are the fields of an attrs class: put `@attrs.define` above the class, and no `@dataclass`."


class Hooks:
    """What a plugin package may implement, marked with `@autotelic.hookimpl`."""

    @_hookspec
    def autotelic_components(self) -> Mapping[str, type | str]:
        """Components by name: each a class, or "module:Class" to import it only when it is used."""
        raise NotImplementedError

    @_hookspec
    def autotelic_scenarios(self) -> Iterable[Path]:
        """Folders of scenario files (*.toml), their data (CSV, NPZ, XML, URDF, JSON) and studies (studies/*.toml)."""
        raise NotImplementedError

    @_hookspec
    def autotelic_commands(self) -> Mapping[str, Callable[..., None]]:
        """Typer commands by name."""
        raise NotImplementedError

    @_hookspec
    def autotelic_figures(self) -> Mapping[str, Callable[..., Any] | str]:
        """Functions that add figures to every report, by name: each a function, or "module:function"."""
        raise NotImplementedError

    @_hookspec
    def autotelic_readers(self) -> Mapping[str, Callable[..., Any] | str]:
        """Functions `(path, body, seed) -> Trials` for warm starts, by a file's suffix like ".h5". "/" is a folder."""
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

    def offers(self) -> list[tuple[str, Any]]:
        return [(name, thing) for name, offers in self._offers.items() for _, thing in offers]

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
    """Everything that the installed packages offer, and the given `plugins`.

    >>> "sgim-im" in Registry().components, "fishing-best" in Registry().scenarios
    (True, True)
    """

    def __init__(self, plugins: Iterable[Plugin] = ()) -> None:
        self.components = Catalogue("plugin")
        self.scenarios = Catalogue("scenario")
        self.studies = Catalogue("study")
        self.data = Catalogue("data file")
        self.commands = Catalogue("command")
        self.figures = Catalogue("figure")
        self.readers = Catalogue("reader")
        self.problems: list[str] = []
        # One by one, because pluggy's own loader stops at a broken import and drops a repeated name.
        for point in metadata.entry_points(group="autotelic"):
            package = point.dist.name if point.dist else point.value
            try:
                self._register(point.load(), package)
            except (Exception, SystemExit) as error:
                self.problems.append(f"The package {package} failed to load and is left out: {error!r}")
        for plugin in plugins:
            for component in [plugin] if isinstance(plugin, type) else _classes_in(Path(plugin)):
                self.adopt(component, None if isinstance(plugin, type) else f"the file {Path(plugin).name}")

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

    def name_of(self, component: type) -> str | None:
        """The name that a class is registered under, if it is. No other plugin's package is imported to tell."""
        package, suffix = component.__module__.partition(".")[0], f":{component.__name__}"
        for name, offer in self.components.offers():
            if offer is component:
                return name
            if isinstance(offer, str) and offer.startswith(package) and offer.endswith(suffix):
                with suppress(InputError):
                    if self.component(name) is component:
                        return name
        return None

    def adopt(self, component: type, origin: str | None = None) -> str:
        """Register a class that is not installed, unless it is already. Returns its name."""
        name = plugin_name(component)
        if (name, component) not in self.components.offers():
            self.components.add(name, origin or f"the class {component.__name__}", component)
        return name

    def version(self, package: str | None) -> str:
        """That of an installed package, or ""."""
        with suppress(metadata.PackageNotFoundError, ValueError):
            return _version(package or "", *sys.path)
        return ""

    def versions(self, packages: set[str]) -> dict[str, str]:
        """Of Python, of these packages, and of the libraries that they need or can use."""
        from packaging.requirements import Requirement  # Slow to import, and `--help` does without it.

        names = set(packages)
        for package in filter(self.version, packages):
            needs = map(Requirement, metadata.requires(package) or ())
            names |= {need.name for need in needs if '"test"' not in str(need.marker)}
        found = {name: self.version(name) for name in sorted(names)}
        return {"python": platform.python_version()} | {name: version for name, version in found.items() if version}

    def _register(self, module: object, package: str) -> None:
        manager = pluggy.PluginManager("autotelic")
        manager.add_hookspecs(Hooks)
        manager.register(module)
        manager.check_pending()
        offers: list[tuple[Catalogue, str, Any]] = []
        offers += [(self.components, k, v) for found in manager.hook.autotelic_components() for k, v in found.items()]
        offers += [(self.commands, k, v) for found in manager.hook.autotelic_commands() for k, v in found.items()]
        offers += [(self.figures, k, v) for found in manager.hook.autotelic_figures() for k, v in found.items()]
        offers += [(self.readers, k, v) for found in manager.hook.autotelic_readers() for k, v in found.items()]
        for folder in (folder for found in manager.hook.autotelic_scenarios() for folder in found):
            offers += [(self.scenarios, path.stem, path) for path in folder.glob("[!.]*.toml")]
            offers += [(self.studies, path.stem, path) for path in folder.glob("studies/[!.]*.toml")]
            offers += [(self.data, path.stem, path) for path in folder.glob("[!.]*") if path.suffix in _DATA]
        for catalogue, name, thing in offers:
            catalogue.add(name, package, thing)


@cache
def _version(package: str, *_: str) -> str:
    """Reading one takes milliseconds. The further arguments are the folders in which it is looked for."""
    return metadata.version(package)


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


class _Loader(importlib.machinery.SourceFileLoader):
    """Compiles the file each time. Cached bytecode would miss an edit of the same length within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def _classes_in(path: Path) -> list[type]:
    """The components that a file defines. It may also just import what a scenario needs."""
    if not path.is_file():
        raise InputError(f"There is no plugin file {path}.")
    name = f"_autotelic_file_{hashlib.sha256(path.read_bytes()).hexdigest()[:16]}"
    loader = _Loader(name, str(path.resolve()))
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)  # Type hints are looked up there.
    loader.exec_module(module)
    classes = inspect.getmembers(module, lambda item: inspect.isclass(item) and item.__module__ == module.__name__)
    return [found for _, found in classes if kind_of(found) and not found.__name__.startswith("_")]
