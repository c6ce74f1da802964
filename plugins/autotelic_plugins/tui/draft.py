"""A scenario being edited: the one that it extends, and the changes typed so far."""

import copy
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w
from attrs import define, evolve, field

from autotelic import InputError, Registry, Teacher
from autotelic.api.interfaces import kind_of
from autotelic.scenarios import (
    CHANGES,
    SPACES,
    ChangeSettings,
    Origin,
    Plan,
    Scenario,
    Schedule,
    SpaceSettings,
    Typed,
    load_scenario,
    make_plan,
    parameters_of,
    wire,
)
from autotelic_plugins.catalogue import as_toml


@define
class Draft:
    source: str
    registry: Registry
    changes: dict[str, dict[str, Any]] = field(factory=dict)
    base: Scenario = field(init=False)

    def __attrs_post_init__(self) -> None:
        self.base = load_scenario(self.source, self.registry)

    def scenario(self) -> Scenario:
        """Every table counts as inherited, so one that a swap leaves unused is dropped."""
        touched: dict[str, dict[str, Any]] = {name: {} for name in self.base.tables} | self.changes
        return self.base.overlaid(touched, Origin("the form", Path.cwd(), inherited=True))

    def tables(self) -> dict[str, str]:
        """Each table's plugin."""
        return {"run": ""} | {name: str(table.values.get("use", "")) for name, table in self.scenario().tables.items()}

    def component(self, table: str) -> type | None:
        with suppress(InputError):
            if table.startswith(f"{SPACES}."):
                return SpaceSettings
            if table.startswith(f"{CHANGES}."):
                return ChangeSettings
            return Schedule if table == "run" else self.registry.component(self.tables()[table])
        return None

    def text(self, table: str, key: str) -> str:
        """A value as it would be typed. Empty if the scenario leaves it to the default."""
        value = found.values.get(key, "") if (found := self.scenario().tables.get(table)) else ""
        return value if isinstance(value, str) else as_toml(value)

    def inherited(self, table: str, key: str) -> str:
        """What `text` would be if the change to this key were taken back."""
        others = {name: value for name, value in self.changes.get(table, {}).items() if name != key}
        unchanged = copy.copy(self)
        unchanged.changes = self.changes | {table: others}
        return unchanged.text(table, key)

    def set(self, table: str, key: str, text: str) -> None:
        """Empty text takes the change back."""
        self.changes.setdefault(table, {}).pop(key, None)
        if text.strip():
            self.changes[table][key] = Typed(text.strip())

    def swap(self, table: str, use: str) -> None:
        self.changes[table] = {"use": use}

    def add(self, table: str, use: str) -> None:
        """If [strategy] has options, a new strategy becomes one, and so does imitating a new teacher."""
        if table in self.tables():
            raise InputError(f"There is a table [{table}] already. Choose another name.")
        self.swap(table, use)
        chooser, added = self.component("strategy"), self.registry.component(use)
        if chooser and "options" in parameters_of(chooser) and kind_of(added) in ("strategy", "teacher"):
            social = issubclass(added, Teacher) or "teacher" in parameters_of(added)
            if issubclass(added, Teacher):
                self.changes[f"copy-{table}"] = {"use": "imitation", "teacher": table}
                table = f"copy-{table}"
            options = Typed(self.text("strategy", "options")).read()
            self.set(
                "strategy", "options", as_toml({**(options if isinstance(options, dict) else {}), table: 1 + social})
            )

    def check(self) -> Plan:
        return wire(make_plan(self.scenario(), self.registry)).plan

    def save(self, path: Path) -> None:
        """Write only what was changed, with paths from the file's own folder."""
        plan, home = self.check(), path.resolve().parent

        def written(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(written, value))
            if not isinstance(value, Path):
                return value
            shipped = value.stem in self.registry.data and self.registry.data[value.stem] == value
            return value.stem if shipped else Path(os.path.relpath(value, home)).as_posix()

        parent = self.source if self.source in self.registry.scenarios else written(Path(self.source).resolve())
        document: dict[str, Any] = {"description": self.base.description, "extends": parent}
        for table, changed in self.changes.items():
            if changed and table == "run":
                document[table] = {key: written(getattr(plan.schedule, key)) for key in changed}
            elif changed and (name := table.removeprefix(f"{SPACES}.")) != table:
                document.setdefault(SPACES, {})[name] = {key: getattr(plan.spaces[name], key) for key in changed}
            elif changed and table in plan.changes:
                document.setdefault(CHANGES, {})[table.partition(".")[2]] = {"at": plan.changes[table].at}
            elif changed and table in plan.parts:
                values = {"use": plan.parts[table].use, **plan.parts[table].values}
                document[table] = {key: written(values[key]) for key in changed}
        home.mkdir(parents=True, exist_ok=True)
        path.write_text(tomli_w.dumps(document), encoding="utf-8")

    def rests_on(self, path: Path) -> bool:
        """Whether the draft extends this file, directly or not."""
        return path.resolve() in self.base.files

    def named(self) -> Scenario:
        return evolve(self.scenario(), name=self.base.name + "-edited" * any(self.changes.values()))
