"""A scenario being edited. It is the text of a file, so comments stay, and undoing and comparing are plain."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit
from attrs import define, evolve, field

from autotelic import InputError, Options, Registry, Teacher
from autotelic.api.interfaces import kind_of
from autotelic.scenarios import (
    CHANGES,
    ROOTS,
    SPACES,
    ChangeSettings,
    Parameter,
    Plan,
    Scenario,
    Schedule,
    SpaceSettings,
    Typed,
    drafted_scenario,
    load_scenario,
    make_plan,
    parameters_of,
    wire,
)
from autotelic.storage import replacing, user_path
from autotelic_plugins.catalogue import as_toml
from autotelic_plugins.files.model_scenarios import path_from

Document = tomlkit.TOMLDocument


@define
class Draft:
    """`saved` is the text that it began with. A draft of an installed scenario is a `new` file that extends it."""

    registry: Registry
    path: Path
    saved: str
    text: str
    new: bool = False
    _earlier: list[str] = field(factory=list)
    _typing: object = None

    @classmethod
    def of(cls, source: str, registry: Registry) -> "Draft":
        load_scenario(source, registry)
        if source in registry.scenarios:
            text = tomlkit.dumps({"description": f"A variant of {source}", "extends": source})
            return cls(registry, Path(f"{source}.toml"), text, text, new=True)
        text = Path(source).read_text(encoding="utf-8-sig")
        return cls(registry, Path(source), text, text)

    @property
    def changed(self) -> bool:
        return self.text != self.saved

    def scenario(self, text: str | None = None) -> Scenario:
        return drafted_scenario(self.text if text is None else text, self.path, self.registry)

    def to_run(self) -> Scenario:
        if self.changed:
            return evolve(self.scenario(), name=f"{self.path.stem}-edited")
        return load_scenario(self.path.stem, self.registry) if self.new else self.scenario()

    def check(self) -> Plan:
        return wire(make_plan(self.scenario(), self.registry)).plan

    def tables(self, text: str | None = None) -> dict[str, dict[str, Any]]:
        """The values of each, inherited ones too."""
        return {name: {} for name in ("run", *ROOTS)} | {
            name: {**table.values} for name, table in self.scenario(text).tables.items()
        }

    def changes(self) -> list[str]:
        """A line for each value or table that differs from what is saved."""
        before, after = self.tables(self.saved), self.tables()
        lines = [f"[{name}] is removed" for name in before if name not in after]
        if self.scenario().description != self.scenario(self.saved).description:
            lines.append("The description has changed")
        for name, values in after.items():
            old = before.get(name, {})
            for key in (key for key in values | old if values.get(key) != old.get(key)):
                now, was = (as_toml(own[key]) if key in own else "its default" for own in (values, old))
                lines.append(f"[{name}] {key}: {was} → {now}")
        return lines

    def component(self, table: str, values: dict[str, Any] | None = None) -> type | None:
        with suppress(InputError):
            settings = {"run": Schedule, f"{SPACES}.": SpaceSettings, f"{CHANGES}.": ChangeSettings}
            own = settings.get("".join(table.partition(".")[:2]))
            return own or self.registry.component(str((values or self.tables()[table]).get("use")))
        return None

    def lacking(self) -> tuple[str, str | None] | None:
        """The name and the kind of the first table that another needs, and that is not there."""
        tables = self.tables()
        for name, values in tables.items():
            for key, spec in self._links(name):
                if spec.type is spec.needs and not spec.optional and key not in values and key not in tables:
                    return key, kind_of(spec.type)
        return None

    def inherited(self, table: str) -> dict[str, Any]:
        """The values that it would have if this file set none but its plugin."""
        document = tomlkit.parse(self.text)
        own = _table(document, table)
        for key in [key for key in own if key != "use"]:
            del own[key]
        return self.tables(tomlkit.dumps(document))[table]

    def describe(self, text: str) -> None:
        with self._editing("description") as document:
            paragraph = str(document.get("description", "")).partition("\n\n")[1:]
            document["description"] = "".join([text, *paragraph])

    def set(self, table: str, spec: Parameter, text: str, option: str | None = None) -> None:
        """As it was typed. Empty text takes the value out. With an `option`, it is the cost of that one."""
        value = Typed(text.strip()).read(spec.takes_text) if text.strip() else None
        if option:
            costs = old if isinstance(old := self.tables()[table].get(spec.name), dict) else {}
            value = {name: cost for name, cost in (costs | {option: value}).items() if cost is not None}
        with self._editing((table, spec.name, option)) as document:
            _put(_table(document, table), spec.name, value)

    def swap(self, table: str, use: str) -> None:
        with self._editing() as document:
            _table(document, table).clear()
            _table(document, table)["use"] = use

    def add(self, table: str, use: str) -> None:
        """If [strategy] has options, a new strategy becomes one, and so does imitating a new teacher."""
        if table in (tables := self.tables()):
            raise InputError(f"There is a table [{table}] already. Choose another name.")
        chooser, added = self.component("strategy"), self.registry.component(use)
        with self._editing() as document:
            _table(document, table)["use"] = use
            if chooser and "options" in parameters_of(chooser) and kind_of(added) in ("strategy", "teacher"):
                social = issubclass(added, Teacher) or "teacher" in parameters_of(added)
                if issubclass(added, Teacher):
                    _table(document, f"copy-{table}").update(use="imitation", teacher=table)
                    table = f"copy-{table}"
                costs = old if isinstance(old := tables["strategy"].get("options"), dict) else {}
                _put(_table(document, "strategy"), "options", costs | {table: 1 + social})

    def remove(self, table: str) -> list[str]:
        """Also removes the tables that cannot do without it, and returns all that went."""
        tables, gone = self.tables(), [table]
        links = [
            (name, spec, values.get(key, key)) for name, values in tables.items() for key, spec in self._links(name)
        ]
        for name in gone:
            if name in ("run", *ROOTS):
                cause = "Every scenario has it" if name == table else f"[{name}] cannot do without it"
                raise InputError(f"{cause}. Press w to swap a plugin for another.")
            needing = (
                own for own, spec, named in links if spec.type is spec.needs and not spec.optional and named == name
            )
            gone += [own for own in needing if own not in gone]
        with self._editing() as document:
            if (parent := document.get("extends")) and {*gone} & {
                *self.scenario(tomlkit.dumps({"extends": parent})).tables
            }:
                self._stand_alone(document)  # A file can add to the one that it extends, but cannot take from it.
            for name, spec, named in links:
                if isinstance(named, dict | list) and any(target in gone for target in named):
                    kept = [target for target in named if target not in gone]
                    _put(
                        _table(document, name), spec.name, {t: named[t] for t in kept} if spec.type == Options else kept
                    )
                elif named in gone and spec.name in tables[name]:
                    _put(_table(document, name), spec.name, None)
            for name in gone:
                _drop(document, name)
        return gone

    def undo(self) -> bool:
        """Says whether there was something to undo. All that was typed into one field is one step."""
        if found := bool(self._earlier):
            self.text, self._typing = self._earlier.pop(), None
        return found

    def text_for(self, path: Path, plan: Plan) -> str:
        """As it would be saved there: with no table that nothing uses, and with paths from that folder."""
        document, used = tomlkit.parse(self.text), ("run", *plan.parts)
        for name in self.tables():
            if name not in used and name.partition(".")[0] not in (SPACES, CHANGES):
                _drop(document, name)
        if path.resolve().parent != (home := self.path.resolve().parent):
            if (parent := document.get("extends")) and parent not in self.registry.scenarios:
                document["extends"] = path_from(path.parent, home / user_path(parent))
            for name, values in self.tables().items():
                for key in self._path_keys(name) if _has(document, name) else ():
                    if key in (own := _table(document, name)):
                        _put(own, key, self._moved(values[key], home, path.parent))
        return tomlkit.dumps(document)

    def save(self, path: Path) -> None:
        """From then on, the draft is of that file."""
        if path.resolve() in self.scenario().files[:-1]:
            raise InputError(f"This scenario extends {path}, so it needs another name.")
        text = self.text_for(path, self.check())
        with replacing(path.resolve()) as draft:
            draft.write_text(text, encoding="utf-8")
        if path.resolve().parent != self.path.resolve().parent:
            self._earlier.clear()  # Their paths start elsewhere.
        self.path, self.saved, self.text, self.new, self._typing = path, text, text, False, None

    @contextmanager
    def _editing(self, typing: object = None) -> Iterator[Document]:
        # Each key of a field starts from the text before the first, so that emptying it on the way loses no comment.
        goes_on = typing is not None and typing == self._typing
        document = tomlkit.parse(self._earlier[-1] if goes_on else self.text)
        yield document
        saved = tomlkit.parse(self.saved)
        for name in self.tables(tomlkit.dumps(document)):
            if _has(document, name) and not _table(document, name) and not _has(saved, name):
                _drop(document, name)
        if not goes_on:
            self._earlier.append(self.text)
        self.text, self._typing = tomlkit.dumps(document), typing

    def _links(self, table: str) -> list[tuple[str, Parameter]]:
        return [(key, spec) for key, spec in parameters_of(self.component(table) or object).items() if spec.needs]

    def _path_keys(self, table: str) -> list[str]:
        specs = parameters_of(self.component("body" if table.startswith(f"{CHANGES}.") else table) or object)
        return [key for key, spec in specs.items() if spec.takes_paths]

    def _moved(self, value: Any, old: Path, new: Path) -> Any:
        if isinstance(value, list):
            return [self._moved(item, old, new) for item in value]
        return (
            path_from(new, old / user_path(value))
            if isinstance(value, str) and value not in self.registry.data
            else value
        )

    def _stand_alone(self, document: Document) -> None:
        for name, table in self.scenario().tables.items():
            own, paths = _table(document, name), self._path_keys(name)
            for key, value in table.values.items():
                if key not in own:
                    _put(
                        own,
                        key,
                        self._moved(value, table.origins[key].folder, self.path.parent) if key in paths else value,
                    )
        del document["extends"]


def _keys(name: str) -> list[str]:
    return name.split(".", 1) if name.startswith((f"{SPACES}.", f"{CHANGES}.")) else [name]


def _has(document: Document, name: str) -> bool:
    *group, key = _keys(name)
    return key in (document.get(group[0], {}) if group else document)


def _table(document: Document, name: str) -> Any:
    found: Any = document
    for key in _keys(name):
        if key not in found:
            found[key] = tomlkit.table(is_super_table=key != _keys(name)[-1])
        found = found[key]
    return found


def _drop(document: Document, name: str) -> None:
    if _has(document, name):
        *group, key = _keys(name)
        del (_table(document, group[0]) if group else document)[key]


def _put(table: Any, key: str, value: Any) -> None:
    if value is None:
        table.pop(key, None)
    else:
        table[key] = tomlkit.value(as_toml(value))
