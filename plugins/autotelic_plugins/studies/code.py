"""The code behind a component, so that a study can tell when it has changed."""

import ast
import inspect
import sys
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path


def code_of(component: type) -> bytes:
    """Its module's source and that of what it imports, libraries aside. For a notebook's class, its methods."""
    family, names, found = component.__module__.partition(".")[0], [component.__module__], []
    for name in names:
        module = sys.modules.get(name)
        file = Path(getattr(module, "__file__", None) or "")
        is_library = (
            file.is_relative_to(sys.prefix) or file.is_relative_to(sys.base_prefix) or "site-packages" in file.parts
        )
        if file.suffix == ".py" and file.is_file() and (name.partition(".")[0] == family or not is_library):
            found.append(file.read_bytes())
            names += [
                other for other in _imports(found[-1], getattr(module, "__package__", None)) if other not in names
            ]
    if found and family != "__main__":
        return b"".join(found)
    methods = [method.__code__ for _, method in inspect.getmembers(component, inspect.isfunction)]
    plain = [(code.co_code, code.co_names, [c for c in code.co_consts if not inspect.iscode(c)]) for code in methods]
    return repr(plain).encode()


@cache
def _imports(source: bytes, package: str | None) -> list[str]:
    """The modules that may be named at the top level, where they are sure to have been loaded."""
    names = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                parent = resolve_name("." * node.level + (node.module or ""), package)
                names += [parent, *(f"{parent}.{alias.name}" for alias in node.names)]
    return list(dict.fromkeys(names))
