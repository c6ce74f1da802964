"""Reads a component's attrs fields as scenario parameters, and their values from a scenario."""

import math
import types
import typing
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, reduce
from operator import or_
from pathlib import Path
from typing import Any, Literal, Protocol, get_args, get_origin

import attrs
import numpy as np

from autotelic.api.abilities import Ability
from autotelic.api.errors import InputError
from autotelic.api.interfaces import Anatomy, Strategy, kind_of
from autotelic.api.parameters import Options, Range


@attrs.frozen
class Parameter:
    """One key of a scenario table."""

    name: str
    type: Any
    optional: bool
    default: Any
    help: str
    range: Range

    @cached_property
    def needs(self) -> Any:
        """The interface or ability of the components that this parameter names; None for a plain value."""
        if self.type == Options:
            return Strategy
        item = get_args(self.type)[0] if get_origin(self.type) is list else self.type
        is_class = isinstance(item, type) and get_origin(item) is None
        is_link = is_class and (kind_of(item) or issubclass(item, Anatomy | Ability) or Protocol in item.__bases__)
        return item if is_link else None

    @property
    def takes_text(self) -> bool:
        """Whether what is typed for it is text, even if it looks like a number."""
        return self.type in (str, Path, self.needs) or get_origin(self.type) is Literal

    @property
    def takes_paths(self) -> bool:
        return Path in (self.type, *get_args(self.type))

    @property
    def expects(self) -> str:
        """What to write, in words."""
        return self._in_words(whole=False)

    def _in_words(self, whole: bool) -> str:
        if self.type == Options:
            return "strategy tables with costs above 0, like { explore = 1, copy = 2 }"
        if self.needs:
            return "a table's name" if self.type is self.needs else "a list of table names"
        return ", ".join(filter(None, [_in_words(self.type), self.range.in_words(whole)]))

    def read(self, value: Any) -> Any:
        """`value` as this parameter's type, with table names in the place of components."""
        written = self.type
        if self.needs:
            written = dict[str, float] if self.type == Options else str if self.type is self.needs else list[str]
        within_range = True
        try:
            result = converter()(value, written)
            spelt_out = isinstance(value, str | dict) and isinstance(result, list | tuple)  # "ab" as ["a", "b"]
            costs_fit = self.type != Options or min(result.values()) > 0
            within_range = self.range.allows(result)
            if costs_fit and not spelt_out and within_range:
                return result
        except (ValueError, TypeError, AttributeError, OverflowError):
            pass
        raise InputError(f"{self.name} must be {self._in_words(not within_range)}, not {value!r:.60}.")


def parameters_of(component: type) -> dict[str, Parameter]:
    """The parameters of a component class, by name."""
    return _parameters(component)


@cache
def _parameters(component: type) -> dict[str, Parameter]:
    if not attrs.has(component):
        return {}
    hints = typing.get_type_hints(component)
    found = {}
    for field in sorted(attrs.fields(component), key=lambda field: field.metadata.get("last", False)):
        if field.init:
            hint = hints.get(field.name, Any)
            if optional := _is_union(hint) and types.NoneType in get_args(hint):
                hint = reduce(or_, [option for option in get_args(hint) if option is not types.NoneType])
            default = field.default.factory() if hasattr(field.default, "factory") else field.default
            help, limits = field.metadata.get("help", ""), field.metadata.get("range", Range())
            found[field.alias] = Parameter(field.alias, hint, optional, default, help, limits)
    return found


def _is_union(hint: Any) -> bool:
    return get_origin(hint) in (types.UnionType, typing.Union)


def _in_words(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if _is_union(hint):
        return " or ".join(map(_in_words, arguments))
    if origin is Literal:
        return " or ".join(f'"{option}"' for option in arguments)
    if origin in (list, tuple):
        count = "" if origin is list or ... in arguments else f"{len(arguments)} "
        return f"a list of {count}items (each {_in_words(arguments[0])})"
    words = {bool: "true or false", int: "a whole number", float: "a finite number", str: "text", Path: "a file's path"}
    return words.get(hint, "a table" if origin is dict else "a value")


@cache
def converter() -> Callable[[Any, Any], Any]:
    """cattrs made strict: as it comes, it reads 2.5 as 2 and "no" as true."""
    import cattrs  # Slow to import, and `--help` does without it.

    def strict(value: Any, hint: type) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if hint is int and type(value) is float and value.is_integer():
            value = int(value)
        if type(value) not in {float: (int, float), Path: (str, type(Path()))}.get(hint, (hint,)):
            raise TypeError
        if hint in (int, float) and not (math.isfinite(value) and (hint is float or abs(value) < 2**63)):
            raise ValueError
        return hint(value)

    def first_that_fits(value: Any, hint: Any) -> Any:
        for option in get_args(hint):
            with suppress(ValueError, TypeError):
                return converter()(value, option)
        raise TypeError

    made = cattrs.Converter(detailed_validation=False)
    made.register_structure_hook_func(
        lambda hint: _is_union(hint) and types.NoneType not in get_args(hint), first_that_fits
    )
    for plain in (bool, int, float, str, Path):
        made.register_structure_hook(plain, strict)
    return made.structure
