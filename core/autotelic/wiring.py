"""Builds a plan's components, and checks that they fit together."""

import inspect
from collections.abc import Mapping
from typing import Any

from attrs import frozen

from autotelic.errors import InputError
from autotelic.interfaces import Body, GoalSpace, Memory, kind_of
from autotelic.parameters import Options, parameters_of
from autotelic.plan import Part, Plan, ScenarioError, mistake

MAX_DIMENSIONS = 10_000


@frozen
class Wiring:
    """A plan, and a fresh component for each of its tables."""

    plan: Plan
    components: Mapping[str, Any]

    def having(self, ability: Any) -> dict[str, Any]:
        """The components with this interface or ability, by table."""
        return {name: component for name, component in self.components.items() if isinstance(component, ability)}


def wire(plan: Plan) -> Wiring:
    """Build every component. Raises one ScenarioError with all that do not fit."""
    built: dict[str, Any] = {}
    mistakes = []
    for name in sorted(plan.parts, key=lambda name: not (name == "body" and not plan.parts[name].links())):
        part = plan.parts[name]
        if any(target not in built for _, target in part.links()):
            continue  # The mistake has been noted in the table that this one names.
        faults = _missing_abilities(part, plan, built) or _unequal_dimensions(part, built)
        if not faults:
            try:
                built[name] = part.component(**_arguments(part, built))
            except ValueError as error:
                faults = [(next((key for key in part.values if key in str(error)), None), str(error.args[0]))]
        mistakes += [mistake(plan.scenario, name, key, text) for key, text in faults]
    if mistakes:
        raise ScenarioError(mistakes)
    body = built["body"]
    if max(body.actions.dimensions, len(body.rest)) > MAX_DIMENSIONS:
        raise InputError(f"[body] has more than {MAX_DIMENSIONS:,} action or outcome dimensions, which is the limit.")
    return Wiring(plan, built)


def _arguments(part: Part, built: Mapping[str, Any]) -> dict[str, Any]:
    arguments = {}
    for key, spec in parameters_of(part.component).items():
        value = part.values.get(key)
        if value is None or not spec.needs:
            arguments[key] = value
        elif spec.type == Options:
            arguments[key] = [(built[name], cost) for name, cost in value.items()]
        else:
            arguments[key] = built[value] if isinstance(value, str) else [built[name] for name in value]
    return arguments


def _missing_abilities(part: Part, plan: Plan, built: Mapping[str, Any]) -> list[tuple[str | None, str]]:
    faults: list[tuple[str | None, str]] = []
    for link, target in part.links():
        if not isinstance(built[target], link.needs):
            found = f'[{target}] is "{plan.parts[target].use}", which is not one'
            faults.append((link.name, f'{link.name}: "{part.use}" needs {_in_words(link.needs)}. {found}.'))
    return faults


def _unequal_dimensions(part: Part, built: Mapping[str, Any]) -> list[tuple[str | None, str]]:
    """Goals must have as many numbers as the outcomes that the same component looks up in its memory."""
    linked = [(link.name, target, built[target]) for link, target in part.links()]
    if not isinstance(body := built.get("body"), Body):
        return []
    spaces = [other.columns for *_, other in linked if isinstance(other, Memory)] or [
        slice(None),
        *body.spaces.values(),
    ]
    widths = [len(body.rest[columns]) for columns in spaces]
    return [
        (key, f"{key}: the goals of [{target}] have {goals.dimensions} numbers, but the outcomes have {widths[0]}.")
        for key, target, goals in linked
        if isinstance(goals, GoalSpace) and goals.dimensions not in widths
    ]


def _in_words(need: type) -> str:
    """An interface or a class by its name, and an ability by the first line of its docstring."""
    if kind_of(need):
        return f"a {need.__name__}"
    line = (inspect.getdoc(need) or need.__name__).partition("\n")[0].rstrip(".")
    return line[0].lower() + line[1:]
