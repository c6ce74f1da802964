"""Reads a scenario: a TOML file, what it extends, and the settings laid over it."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from autotelic.api.errors import InputError, hint
from autotelic.scenarios.registry import Registry
from autotelic.storage.files import user_path

SPACES, CHANGES = "spaces", "changes"
GROUPS = {SPACES: "outcome", CHANGES: "damage"}
"""Each table [GROUP.NAME] is kept under its whole name. The values are examples of a name."""
MAX_BYTES = 1_000_000
MAX_EXTENDS = 50
MAX_TABLES = 500
MAX_DEPTH = 50
_LONG_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+")[ \t]*+){{{MAX_DEPTH}}}""")
"""A dotted key past the limit. It is looked for first, since tomllib's time and memory grow with its length squared."""


class Typed(str):
    """A value as it was typed after `--set`. It is read once the parameter's type is known, so text stays text."""

    def read(self, wants_text: bool = False) -> Any:
        try:
            [value] = _parse(f"value = {self}", "--set").values()
        except ValueError:
            return str(self)
        return str(self) if wants_text and not isinstance(value, str) else value


@frozen
class Origin:
    """Where a value was written: the name to show, and the folder that its paths start from."""

    label: str
    folder: Path
    inherited: bool = False
    shipped: bool = False
    """Whether it is an installed scenario, which an upgrade may change."""


@frozen
class Table:
    """One table's values, each with its origin. `origin` is the last place that touched the table."""

    origin: Origin
    values: Mapping[str, Any] = field(factory=dict)
    origins: Mapping[str, Origin] = field(factory=dict)


@frozen
class Scenario:
    """Named tables, merged but not yet checked."""

    name: str
    description: str = ""
    tables: Mapping[str, Table] = field(factory=dict)
    files: tuple[Path, ...] = ()
    """The files that it was read from."""
    unset: "Scenario | None" = None
    """What it was before any settings were laid over it."""
    plugins: tuple[type, ...] = ()
    """The classes of a composed scenario that are not installed."""

    def overlaid(self, layer: Mapping[str, Mapping[str, Any]], origin: Origin) -> "Scenario":
        """Tables merge key by key, except that one with a different `use` starts afresh."""
        tables = dict(self.tables)
        for name, values in layer.items():
            old = tables.get(name, Table(origin))
            if values.get("use", old.values.get("use")) != old.values.get("use"):
                old = Table(origin)
            tables[name] = Table(origin, {**old.values, **values}, {**old.origins, **dict.fromkeys(values, origin)})
        return evolve(self, tables=tables)

    def with_settings(self, settings: Mapping[str, Any], origins: Mapping[str, Origin] | None = None) -> "Scenario":
        """Lay `{"TABLE.KEY": value}` over the scenario. `TABLE.KEY.ENTRY` sets one entry of an inline table."""
        scenario = evolve(self, unset=self.unset or self) if settings else self
        # A new `use` empties its table, so it goes before that table's other settings.
        for address, value in sorted(settings.items(), key=lambda item: not item[0].endswith(".use")):
            parts = address.split(".")
            if len(parts) > 2 and parts[0] in GROUPS and parts[0] not in scenario.tables:
                parts[:2] = [".".join(parts[:2])]
            if len(parts) not in (2, 3) or not all(parts):
                raise InputError(f'--set {address}: write TABLE.KEY=VALUE, like "body.noise=0.01".')
            name, key, *entry = parts
            if isinstance(value, Typed) and (entry or key == "use"):
                value = value.read(wants_text=key == "use")
            if entry:
                old = scenario.tables[name].values.get(key, {}) if name in scenario.tables else {}
                old = old.read() if isinstance(old, Typed) else old
                value = {**(old if isinstance(old, dict) else {}), entry[0]: value}
            origin = (origins or {}).get(address) or Origin(f"--set {address}", Path.cwd())
            scenario = scenario.overlaid({name: {key: value}}, origin)
        return scenario


def load_scenario(source: str | Path | Scenario, registry: Registry, folder: Path = Path()) -> Scenario:
    """The scenario with this built-in name, or with this path from `folder`. A `Scenario` brings its own classes."""
    if isinstance(source, Scenario):
        for component in source.plugins:
            registry.adopt(component)
        return source
    return _load(_find(str(source), folder, registry), registry, ())


def drafted_scenario(text: str, path: Path, registry: Registry) -> Scenario:
    """What the file at `path` would be with this text. A table that nothing uses is left out, and is no mistake."""
    return _load(path, registry, (), _parse(text, path.name))


def parse_scenario(name: str, text: str, origin: Origin) -> Scenario:
    """A scenario that extends nothing, such as a stored run's."""
    document = _parse(text, origin.label)
    return _over(Scenario(name), document, origin)


def read_toml(path: Path) -> dict[str, Any]:
    """A TOML file as a dictionary, or an InputError that names the fault."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes, the limit for a TOML file.")
        return _parse(path.read_text(encoding="utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _parse(text: str, label: str) -> dict[str, Any]:
    try:
        if not _LONG_KEY.search(text) and _depth(document := tomllib.loads(text)) <= MAX_DEPTH:
            return document
    except ValueError as error:
        advice = " Write paths with / or in 'single quotes'." if "\\" in text else ""
        raise InputError(f"{label} is not valid TOML: {error}.{advice}") from None
    except RecursionError:
        pass
    raise InputError(f"{label} nests its values too deeply. The limit is {MAX_DEPTH} levels.")


def _depth(value: object) -> int:
    items = list(value.values()) if isinstance(value, dict) else value
    return 1 + max(map(_depth, items), default=0) if isinstance(items, list) else 0


def _find(source: str, folder: Path, registry: Registry) -> Path:
    if source in registry.scenarios:
        return Path(registry.scenarios[source])
    path = folder / user_path(source)
    try:
        if path.is_file():
            return path
    except OSError as error:
        raise InputError(f"{path!s:.200} cannot be read: {error.strerror}.") from None
    if source in registry.studies:
        raise InputError(f'"{source}" is a study. Run it with: autotelic compare {source}')
    nearby = [str(Path(source).parent / other.name) for other in path.parent.glob("[!.]*.toml")]
    raise InputError(f'There is no scenario or file "{source}". {hint(source, [*registry.scenarios, *nearby])}')


def _load(path: Path, registry: Registry, children: tuple[Path, ...], draft: dict[str, Any] | None = None) -> Scenario:
    chain = (*children, path.resolve())
    if chain[-1] in children:
        raise InputError(f"Scenarios extend each other in a loop: {' → '.join(link.name for link in chain)}.")
    if len(children) > MAX_EXTENDS:
        raise InputError(f"{children[0]} extends more than {MAX_EXTENDS} scenarios in a chain, which is the limit.")
    document, inherited = read_toml(path) if draft is None else draft, bool(children) or draft is not None
    base = Scenario(path.stem)
    if (parent := document.pop("extends", None)) is not None:
        if not isinstance(parent, str):
            raise InputError(f"{path}: extends must be one scenario's name or path, in quotes.")
        try:
            found = _find(parent, path.parent, registry)
        except InputError as error:
            raise InputError(f"{path}: extends: {error}") from None
        base = evolve(_load(found, registry, chain), name=path.stem, description="")
    base = evolve(base, files=(*base.files, chain[-1]))
    shipped = path.stem in registry.scenarios and path.is_absolute() and path == registry.scenarios[path.stem]
    return _over(
        base, document, Origin(path.stem if shipped else str(path), path.absolute().parent, inherited, shipped)
    )


def _over(base: Scenario, document: dict[str, Any], origin: Origin) -> Scenario:
    if not isinstance(description := document.pop("description", ""), str):
        raise InputError(f"{origin.label}: description must be text, in quotes.")
    for group, example in GROUPS.items():
        if isinstance(tables := document.get(group), dict | list) and "use" not in tables and group not in base.tables:
            if isinstance(tables, list) or not all(isinstance(table, dict) for table in tables.values()):
                raise InputError(
                    f"{origin.label}: write each {group[:-1]} as a table of its own, like [{group}.{example}]."
                )
            document |= {f"{group}.{name}": table for name, table in document.pop(group).items()}
    if len(document) > MAX_TABLES:
        raise InputError(f"{origin.label} has more than {MAX_TABLES} tables, which is the limit.")
    for key, value in document.items():
        if not isinstance(value, dict):
            in_run = key in ("seed", "budget", "evaluate_every")
            advice = "Put it under [run]." if in_run else hint(key, ["description", "extends"])
            raise InputError(f'{origin.label}: "{key}" is not a table or a top-level key. {advice}')
    return evolve(base, description=description).overlaid(document, origin)
