"""The fields of one table. They are made from a component's attrs fields, so any plugin has a form."""

from collections.abc import Callable
from functools import partial
from typing import Any

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Input, Label, Static

from autotelic import Options, Strategy
from autotelic.api.errors import printable
from autotelic.scenarios import Parameter, parameters_of
from autotelic_plugins.catalogue import as_toml, default_of
from autotelic_plugins.tui.common import plain
from autotelic_plugins.tui.composing.choices import has_choices
from autotelic_plugins.tui.composing.draft import Draft


class Field(Vertical):
    """`write` puts what is typed into the draft. While the field is empty, `fallback` holds."""

    def __init__(
        self,
        label: str,
        text: str,
        fallback: str,
        help: str,
        write: Callable[[str], None],
        spec: Parameter | None = None,
    ) -> None:
        super().__init__()
        self.label, self.text, self.help, self.write, self.spec = label, printable(text), help, write, spec
        self.input, self.mistake = Input(self.text, printable(fallback), compact=True), Static(classes="mistake")

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield Label(plain(self.label, "bold"))
            yield self.input
        yield self.mistake
        yield Static(plain(self.help), classes="help")

    def complain(self, text: str) -> None:
        self.mistake.update(plain(f"✗ {text}"))
        self.mistake.display = bool(text)


def fields_of(draft: Draft, table: str) -> list[Field]:
    """Those that name other tables come last, since they seldom change."""
    tables, inherited, fields = draft.tables(), draft.inherited(table), []
    values, specs = tables[table], parameters_of(draft.component(table) or object)
    if table == "run":
        title = draft.scenario().description.partition("\n\n")[0]
        fields.append(Field("description", title, "", "What the scenario is, in a line.", draft.describe))
    for key, spec in sorted(specs.items(), key=lambda item: bool(item[1].needs) and item[1].type != Options):
        if spec.type == Options:
            costs = values[key] if isinstance(values.get(key), dict) else {}
            others = [
                name for name in tables if name != table and issubclass(draft.component(name) or object, Strategy)
            ]
            for name in dict.fromkeys([*costs, *others]):
                help = f"What choosing [{name}] costs, beside the other options. Empty, it is no option."
                write = partial(draft.set, table, spec, option=name)
                fields.append(Field(f"cost of {name}", _typed(costs.get(name, "")), "no option", help, write, spec))
        else:
            help = f"{spec.help} Takes {spec.expects}.{' Ctrl+L lists them.' * has_choices(spec)}".strip()
            fallback = _typed(inherited.get(key, "")) or default_of(spec)
            fields.append(
                Field(key, _typed(values.get(key, "")), fallback, help, partial(draft.set, table, spec), spec)
            )
    return fields


def _typed(value: Any) -> str:
    return value if isinstance(value, str) else as_toml(value)
