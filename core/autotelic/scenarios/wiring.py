"""Builds a plan's components, and checks that they fit together."""

import inspect
import logging
import re
import traceback
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from attrs import evolve, field, frozen

from autotelic.api.abilities import Ability, Divided, Listening, Recorded, Restored, Streaming, Threaded
from autotelic.api.errors import InputError
from autotelic.api.interfaces import Anatomy, Body, Evaluation, GoalSpace, Memory, Strategy, Teacher, kind_of, space_of
from autotelic.api.parameters import Options
from autotelic.api.spaces import LearnedSpace, Space
from autotelic.api.units import unrelated_kinds
from autotelic.scenarios.description import Description, SealedTeacher
from autotelic.scenarios.fields import Parameter, parameters_of
from autotelic.scenarios.fingerprints import OURS
from autotelic.scenarios.plan import Mistake, Part, Plan, ScenarioError, mistake
from autotelic.scenarios.reading import SPACES

MAX_DIMENSIONS = 10_000
_LEARNERS = (Strategy, Memory, GoalSpace)
_LASTING = {
    "bounds": "actions",
    "primitive": "commands, such as their ranges or speeds",
    "spaces": "outcomes",
    "axis_names": "outcomes",
    "context_names": "contexts",
    "hides_outcomes": "senses",
    "stepped": "way of stepping",
}
T = TypeVar("T")
Faults = list[tuple[str | None, str]]
"""What is wrong with a table, each with the key that it concerns."""


@frozen
class Wiring:
    """A plan, a fresh component for each of its tables, and the description of its body."""

    plan: Plan
    components: Mapping[str, Any]
    description: Description
    later: Mapping[int, "Wiring"] = field(factory=dict)
    """For each change, by its time: the body after it, with tests of its own and the same learner."""

    @property
    def stages(self) -> list["Wiring"]:
        return [self, *self.later.values()]

    def at(self, actions: int) -> "Wiring":
        """The stage that holds once so many actions have been spent."""
        return self.stages[sum(time <= actions for time in self.later)]

    def having(self, ability: Callable[..., T]) -> dict[str, T]:
        """The components with this interface or ability, by table."""
        kind: Any = ability
        return {name: component for name, component in self.components.items() if isinstance(component, kind)}

    def spaces(self) -> dict[str, Space]:
        """For each table, the outcome space of the memory that it is, uses, or is used together with."""
        found = {table: space_of(self.description, memory) for table, memory in self.having(Memory).items()}
        parts = self.plan.parts
        for table, part in parts.items():  # Each comes after those that it names.
            named = [target for _, target in part.links() if isinstance(self.components[target], Memory | Evaluation)]
            if spaces := [found[target] for target in named if target in found]:
                found.setdefault(table, spaces[0])
        for table in reversed([*parts]):
            for _, target in parts[table].links():
                if table in found and isinstance(self.components[target], GoalSpace):
                    found.setdefault(target, found[table])
        return found


def wire(plan: Plan, given: Mapping[str, Any] | None = None, tested: Callable[[Body], Body] | None = None) -> Wiring:
    """Build every component. Raises one ScenarioError with all that do not fit.

    Args:
        given: Components that exist already, by table. The body may be a `Description`.
        tested: Makes what evaluations are given in the place of the body.
    """
    builder = _Builder(plan, dict(given or {}), tested)
    for name in [*plan.only("body").parts, *plan.parts]:
        builder.build(name)
    if builder.mistakes:
        raise ScenarioError(builder.mistakes)
    assert builder.description
    wiring = Wiring(plan, builder.built, builder.description)
    if isinstance(body := builder.built["body"], Streaming) and wiring.having(Listening):
        body.start_streaming()
    if "strategy" in plan.parts:
        _refuse_idle_spaces(wiring)
        _refuse_blind_memories(wiring)
        _note_unrelated_units(wiring)
    return evolve(wiring, later={change.at: _changed(wiring, name) for name, change in plan.changes.items()})


def _changed(wiring: Wiring, name: str) -> Wiring:
    plan, kept = wiring.plan, wiring.components.keys() - {"body", *wiring.having(Evaluation)}
    stage = plan.at(plan.changes[name].at)
    stage = evolve(stage, parts={table: part for table, part in stage.parts.items() if table not in kept})
    try:
        later = wire(stage, {table: wiring.components[table] for table in kept})
    except ScenarioError as error:
        raise ScenarioError(mistake(plan.scenario, name, one.key, one.text) for one in error.mistakes) from None
    before, after = (each.description.as_facts() for each in (wiring, later))
    if unlike := [key for key in _LASTING if before[key] != after[key]]:
        text = f"changes the body's {_LASTING[unlike[0]]}, which the learner was told and must be able to rely on."
        raise ScenarioError([mistake(plan.scenario, name, None, text)])
    return later


class _Builder:
    def __init__(self, plan: Plan, built: dict[str, Any], tested: Callable[[Body], Body] | None) -> None:
        self.plan, self.built, self._tested = plan, built, tested
        self.mistakes: list[Mistake] = []
        self._tried = set(built)
        self.description = self._describe(built["body"]) if "body" in built else None

    def build(self, name: str) -> None:
        part = self.plan.parts[name]
        if name in self._tried or any(target not in self.built for _, target in part.links()):
            return  # A mistake has been noted in the table that this one names.
        self._tried.add(name)
        faults = self._unfit_links(part) or self._unequal_dimensions(part)
        if not faults:
            try:
                component = part.component(**self._arguments(part))
                if name == "body":
                    self.description = self._describe(component)
                self.built[name] = component
                _note_undeclared(name, component)
            except ScenarioError as error:
                self.mistakes += error.mistakes
            except ValueError as error:
                if not _is_about_input(error, part.component):
                    raise
                named = [word for word in re.findall(r"\w+", str(error)) if word in parameters_of(part.component)]
                faults = [(next(iter(named), None), str(error.args[0]))]
        self.mistakes += [mistake(self.plan.scenario, name, key, text) for key, text in faults]

    def _describe(self, body: Anatomy) -> Description:
        if isinstance(body, Description):
            return body
        if max(body.actions.dimensions, len(body.rest)) > MAX_DIMENSIONS:
            raise InputError(f"has more than {MAX_DIMENSIONS:,} action or outcome dimensions, which is the limit.")
        description = Description.of(body)
        if not self.plan.units_count:
            description = evolve(description, size=None)
        defined = {}
        for name, settings in self.plan.spaces.items():
            try:
                defined[name] = settings.build(name, description)
            except InputError as error:
                key = str(error).split()[0].rstrip(":")
                raise ScenarioError([mistake(self.plan.scenario, f"{SPACES}.{name}", key, str(error))]) from None
        return evolve(description, defined=defined)

    def _arguments(self, part: Part) -> dict[str, Any]:
        arguments = {}
        for key, spec in parameters_of(part.component).items():
            value = part.values.get(key)
            if value is None or not spec.needs:
                arguments[key] = value
            elif spec.type == Options:
                arguments[key] = [(self.built[name], cost) for name, cost in value.items()]
            elif isinstance(value, str):
                arguments[key] = self._handed(part, spec, value)
            else:
                arguments[key] = [self._handed(part, spec, name) for name in value]
        return arguments

    def _handed(self, part: Part, link: Parameter, table: str) -> Any:
        """What a component is given for a table that it names. A learner gets no body or teacher that it could try."""
        target = self.built[table]
        if issubclass(part.component, Evaluation) and table == "body" and self._tested:
            return self._tested(target)
        if not issubclass(part.component, _LEARNERS):
            return target
        if isinstance(target, Teacher):
            return SealedTeacher(table)
        if not isinstance(target, Body):
            return target
        if not _serves(target, link.needs):
            return None
        description = self.description if table == "body" and self.description else Description.of(target)
        return description.lending(target, set() if kind_of(link.needs) else _members(link.needs))

    def _unfit_links(self, part: Part) -> Faults:
        faults: Faults = []
        for link, table in part.links():
            target = self.built[table]
            if isinstance(target, Evaluation) and issubclass(part.component, _LEARNERS):
                faults.append((link.name, f"{link.name}: a learner may not see the evaluation [{table}]."))
            elif not (isinstance(target, Description) or _serves(target, link.needs) or _may_do_without(part, link)):
                found = f'[{table}] is "{self.plan.parts[table].use}", which is not one'
                faults.append((link.name, f'{link.name}: "{part.use}" needs {_in_words(link.needs)}. {found}.'))
        return faults

    def _unequal_dimensions(self, part: Part) -> Faults:
        """Goals must have as many numbers as the outcomes that the same component looks up in its memory."""
        linked = [(link.name, target, self.built[target]) for link, target in part.links()]
        if not (body := self.description) or not any(isinstance(other, GoalSpace) for *_, other in linked):
            return []
        spaces = [space_of(body, other) for *_, other in linked if isinstance(other, Memory)]
        spaces = spaces or [body.outcome_space(name) for name in (None, *body.spaces, *body.defined)]
        widths = [space.dimensions for space in spaces]
        return [
            (key, f"{key}: the goals of [{target}] have {goals.dimensions} numbers, but the outcomes have {widths[0]}.")
            for key, target, goals in linked
            if isinstance(goals, GoalSpace) and goals.dimensions not in widths
        ]


def _is_about_input(error: ValueError, component: type) -> bool:
    """Whether a constructor has refused a value. In a user's plugin, any other error is a fault in its code."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    is_validation = str(frame.f_globals.get("__name__")).startswith("attr.")
    return isinstance(error, InputError) or is_validation or component.__module__.partition(".")[0] in OURS


def _may_do_without(part: Part, link: Parameter) -> bool:
    """A learner's field like `body: Mimic | None` is None for a body that lacks the ability."""
    return link.optional and link.name == "body" and issubclass(part.component, _LEARNERS) and not kind_of(link.needs)


def _members(ability: type) -> set[str]:
    """The public names that an ability or a protocol defines."""
    bases = [base for base in ability.__mro__ if base not in Anatomy.__mro__]
    return {name for base in bases for name in (*vars(base), *inspect.get_annotations(base)) if name[0] != "_"}


def _serves(component: object, need: type) -> bool:
    """Where a scenario asks for an ability, having all its members is as good as declaring it."""
    if kind_of(need) or need is Anatomy:
        return isinstance(component, need)
    is_body = isinstance(component, Anatomy) or Anatomy not in need.__mro__
    return need in type(component).__mro__ or (is_body and all(hasattr(component, name) for name in _members(need)))


def _note_undeclared(table: str, component: object) -> None:
    """Nothing asks for these abilities, so a component that forgot to declare one would lose it without a word."""
    forgotten: list[type[Ability]] = [Restored, Recorded, Threaded]
    for ability in forgotten:
        if not isinstance(component, ability) and _serves(component, ability):
            logging.getLogger("autotelic").warning(
                f"[{table}] has {' and '.join(sorted(_members(ability)))}, which Autotelic will not call. "
                f"If it should, add autotelic.{ability.__name__} to the bases of {type(component).__name__}."
            )
            return


def _refuse_idle_spaces(wiring: Wiring) -> None:
    used = [memory.outcome_space for memory in wiring.having(Memory).values()]
    used += [space for memory in wiring.having(Divided).values() for space in memory.part_spaces.values()]
    scenario = wiring.plan.scenario
    for name, space in wiring.description.defined.items():
        if space not in used and not scenario.tables[f"{SPACES}.{name}"].origin.inherited:
            text = f'is used by no memory. Set space = "{name}" in one that takes its space from body.outcome_space.'
            raise ScenarioError([mistake(scenario, f"{SPACES}.{name}", None, text)])


def _refuse_blind_memories(wiring: Wiring) -> None:
    for table, memory in wiring.having(Memory).items():
        if wiring.description.hides_outcomes and not isinstance(memory.outcome_space, LearnedSpace):
            text = 'would learn nothing, since the body hides its outcomes. Use a memory of pictures, like "moments".'
            raise ScenarioError([mistake(wiring.plan.scenario, table, "use", text)])


def _note_unrelated_units(wiring: Wiring) -> None:
    for space in {space.name: space for space in wiring.spaces().values()}.values():
        settings = wiring.plan.spaces.get(space.name)
        if (kinds := unrelated_kinds(space.units)) and not (settings and settings.weights):
            logging.getLogger("autotelic").warning(
                f"The space {space.name} has axes in {' and '.join(kinds)}, and nothing says how these weigh against "
                f"each other. Set weights in [{SPACES}.{space.name}]. Errors are also given for each kind apart."
            )


def _in_words(need: type) -> str:
    """An interface or a class by its name, and an ability by the first line of its docstring."""
    if kind_of(need) or need is Anatomy:
        return f"a {'Body' if need is Anatomy else need.__name__}"
    line = (inspect.getdoc(need) or need.__name__).partition("\n")[0].rstrip(".")
    return line[0].lower() + line[1:]
