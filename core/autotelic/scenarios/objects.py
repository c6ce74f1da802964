"""A scenario from components that were put together in Python."""

from pathlib import Path
from typing import Any

from attrs import evolve, fields, has

from autotelic.api.errors import InputError
from autotelic.api.interfaces import Body, Evaluation, Strategy, kind_of
from autotelic.api.parameters import Options
from autotelic.scenarios.fields import parameters_of
from autotelic.scenarios.reading import Origin, Scenario
from autotelic.scenarios.registry import Registry


def compose(body: Body, strategy: Strategy, evaluation: Evaluation, *, name: str = "composed") -> Scenario:
    """A scenario with these components and those that they hold, for `run`, `compare` and `AskTell`.

    Only their classes and parameters are read. Each run builds its own copies, so yours stay as they are, and it is
    stored and resumed like any other. Each table is named after the field that holds its component.

    >>> import autotelic
    >>> from autotelic_plugins.bodies import PlanarArm
    >>> from autotelic_plugins.evaluations import Reach
    >>> from autotelic_plugins.memories import Regression
    >>> from autotelic_plugins.strategies import EdgeBabbling
    >>> arm = PlanarArm(joints=3)
    >>> memory = Regression(arm)
    >>> scenario = autotelic.compose(arm, EdgeBabbling(memory), Reach(arm, memory, search=500))
    >>> autotelic.run(scenario, budget=100).scenario()["body"]["joints"]
    3
    """
    roots = {"body": body, "strategy": strategy, "evaluation": evaluation}
    composer = _Composer(roots)
    for table, component in roots.items():
        composer.write(table, component)
    scenario = Scenario(name).overlaid(composer.tables, Origin(name, Path.cwd()))
    return evolve(scenario, plugins=tuple(composer.classes))


class _Composer:
    def __init__(self, roots: dict[str, Any]) -> None:
        self._registry, self._names = Registry(), {id(component): name for name, component in roots.items()}
        self._body = roots["body"]
        self.tables: dict[str, dict[str, Any]] = {}
        self.classes: list[type] = []

    def write(self, table: str, component: object) -> None:
        kind = type(component)
        if not kind_of(kind):
            raise InputError(f"[{table}] must be a component, such as PlanarArm(), and not {component!r:.60}.")
        if not (use := self._registry.name_of(kind)):
            use = self._registry.adopt(kind)
            self.classes.append(kind)
        values = self.tables[table] = {"use": use}
        attributes = {field.alias: field.name for field in fields(kind) if field.init} if has(kind) else {}
        for key, spec in parameters_of(kind).items():
            value = getattr(component, attributes[key])
            if value is None or not spec.needs:
                values[key] = value
            elif spec.type == Options:
                values[key] = {self._table(option, None): cost for option, cost in value}
            elif isinstance(value, list | tuple):
                values[key] = [self._table(item, None) for item in value]
            else:
                values[key] = self._table(value, key)

    def _table(self, component: object, key: str | None) -> str:
        if isinstance(component, Body) and component is not self._body:
            raise InputError("A scenario has one body. Give the very same object to every component that needs it.")
        if id(component) not in self._names:
            wanted = key or self._registry.name_of(type(component)) or type(component).__name__.lower()
            names = [wanted, *(f"{wanted}-{number}" for number in range(2, len(self._names) + 4))]
            self._names[id(component)] = next(name for name in names if name not in (*self._names.values(), "run"))
            self.write(self._names[id(component)], component)
        return self._names[id(component)]
