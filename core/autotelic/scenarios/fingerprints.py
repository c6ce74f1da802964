"""Fingerprints of the code behind a component, to tell when it has been edited.

A fingerprint sees source files. It cannot see data files, environment variables or modules imported by a computed
name, so whoever relies on one also checks behaviour.
"""

import ast
import hashlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from autotelic.api.abilities import Wrapping

OURS = ("autotelic", "autotelic_plugins")
_DISPLAYS = {"commands", "films", "reports", "tui"}
"""Folders of ours whose code only shows results, so that an edit to it changes none."""
_NUMERICS = ("numpy", "scipy", "mujoco", "networkx")


def fingerprint(*components: object) -> str:
    """A hash of these components' source and all that it imports, libraries aside, and of Autotelic itself."""
    return fingerprint_of(outside_classes(*components))


def outside_classes(*components: object) -> list[tuple[type, str]]:
    """The classes behind these components that are not Autotelic's, each with the package of its component."""
    found = []
    for component in components:
        wrapped = component.wrapped_objects() if isinstance(component, Wrapping) else ()
        family = type(component).__module__.partition(".")[0]
        for kind in (base for thing in (component, *wrapped) for base in type(thing).__mro__):
            if kind.__module__.partition(".")[0] not in (*OURS, *sys.stdlib_module_names - {"__main__"}):
                found.append((kind, family))
    return found


def fingerprint_of(classes: list[tuple[type, str]], files_only: bool = False) -> str:
    """The fingerprint of the components that `outside_classes` gave these for, from the files as they are now."""
    parts: list[bytes] = []
    for kind, family in classes:
        if kind.__module__ != "__main__" and "<locals>" not in kind.__qualname__ and _file_of(kind.__module__):
            parts += _sources(kind.__module__, family)
        elif not files_only:  # A script or notebook is edited all the time, so only the class itself counts.
            parts += _value(kind, kind.__module__, set())
    return hashlib.sha256(b"".join([_installation(), *parts])).hexdigest()[:16]


def source_files(classes: list[tuple[type, str]]) -> dict[str, Path]:
    """The user's own files behind the classes that `outside_classes` gave, by names like "package.module.py"."""
    modules = [module for kind, family in classes for module in _modules(kind.__module__, family)]
    return {f"{name}.py": file for name, file, is_own in modules if is_own}


def imported_packages(classes: list[tuple[type, str]]) -> set[str]:
    """The installed packages that the user's own files import."""
    modules = [module for kind, family in classes for module in _modules(kind.__module__, family)]
    libraries = {name.partition(".")[0] for name, _, is_own in modules if not is_own}
    return {package for name in libraries for package in _providers().get(name, ())}


_providers = cache(metadata.packages_distributions)


@cache
def _installation() -> bytes:
    folders = [file.parent for package in OURS if (file := _file_of(package))]
    files = sorted(
        file
        for folder in folders
        for file in folder.rglob("[!.]*")
        if file.suffix in (".py", ".xml") and file.relative_to(folder).parts[0] not in _DISPLAYS
    )
    versions = " ".join(map(metadata.version, _NUMERICS)).encode()
    return hashlib.sha256(b"".join([versions, *(file.read_bytes() for file in files)])).digest()


def _sources(module: str, family: str) -> Iterator[bytes]:
    """A module's source, and that of each module it imports that is in its `family` package or is no library."""
    return (file.read_bytes() for name, file, is_own in _modules(module, family) if is_own or name == module)


def _modules(module: str, family: str) -> Iterator[tuple[str, Path, bool]]:
    """A module and those that it imports, each with its file and whether it is the user's own, and so is followed."""
    names = [module]
    for name in names:
        top = name.partition(".")[0]
        if top in OURS or top in sys.stdlib_module_names or not (file := _file_of(name)):
            continue
        is_own = top == family or {"site-packages", "dist-packages"}.isdisjoint(file.parts)
        yield name, file, is_own
        if is_own:
            package = name if file.stem == "__init__" else name.rpartition(".")[0]
            names += [other for other in _imports(file.read_bytes(), package) if other not in names]


def _file_of(module: str) -> Path | None:
    """The source file of a module, found without importing it."""
    top, *rest = module.split(".")
    if loaded := getattr(sys.modules.get(module), "__file__", None):
        places = [Path(loaded)]
    elif top in sys.modules and not hasattr(sys.modules[top], "__path__"):
        places = []
    else:
        spec = sys.modules[top].__spec__ if top in sys.modules else find_spec(top)
        stems = [Path(folder, *rest) for folder in (spec and spec.submodule_search_locations) or ()]
        places = [place for stem in stems for place in (stem / "__init__.py", stem.with_suffix(".py"))]
        places += [Path(spec.origin)] if spec and spec.origin and not rest else []
    return next((place for place in places if place.suffix == ".py" and place.is_file()), None)


@cache
def _imports(source: bytes, package: str) -> list[str]:
    """Every module that the source may import, anywhere in it."""
    names = []
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    parent = resolve_name("." * node.level + (node.module or ""), package)
                    names += [parent, *(f"{parent}.{alias.name}" for alias in node.names)]
    return list(dict.fromkeys(names))


def _value(value: Any, home: str, seen: set[int]) -> Iterator[bytes]:
    """A constant, or the instructions of a class or function of the module `home` with the values that they name."""
    parts: list[Any] = []
    if isinstance(value, int | float | str | bytes | Path | np.generic | None):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield value.tobytes()
    elif id(value) in seen:
        return
    elif isinstance(value, list | tuple):
        parts = list(value)
    elif isinstance(value, dict):
        parts = [*value, *value.values()]
    elif isinstance(value, property | staticmethod | classmethod):
        parts = [value.fget if isinstance(value, property) else value.__func__]
    elif isinstance(value, CodeType):
        parts = [value.co_code, *value.co_names, *value.co_consts]
    elif inspect.ismodule(value):
        yield from _sources(value.__name__, home)
    elif inspect.isclass(value) and value.__module__ == home:
        parts = [item for name, item in sorted(vars(value).items()) if _is_written(name)]
    elif inspect.isfunction(value) and value.__module__ == home:
        named = [value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__]
        parts = [value.__code__, value.__defaults__, *named]
        with suppress(ValueError):  # A cell that is not filled yet.
            parts += [cell.cell_contents for cell in value.__closure__ or ()]
    elif inspect.isclass(value) or inspect.isfunction(value):
        yield from _sources(value.__module__, home)
    seen.add(id(value))
    for part in parts:
        yield from _value(part, home, seen)


def _is_written(name: str) -> bool:
    """Whether a class's attribute is its author's, and not Python's or attrs'."""
    return not name.startswith("__") or name in ("__init__", "__attrs_post_init__", "__call__")


def _names(code: CodeType) -> list[str]:
    return [*code.co_names, *(name for inner in code.co_consts if inspect.iscode(inner) for name in _names(inner))]
