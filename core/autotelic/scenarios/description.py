"""What learners are given in the place of the body and the teachers, so that every trial goes through the world."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from autotelic.api.abilities import Articulated, Streaming
from autotelic.api.arrays import Array, Box, Rng, sealed
from autotelic.api.errors import ContractError, InputError, hint
from autotelic.api.interfaces import WHOLE, Anatomy, Request, Teacher
from autotelic.api.primitives import Primitive
from autotelic.api.records import Demonstration
from autotelic.api.spaces import Space

_TRYING = {
    "perform",
    "follow",
    "rehearse",
    "place",
    "film",
    "film_from",
    "start_streaming",
    "reset",
    "step",
    "starts",
    "drive",
}


class _SealedError(ContractError, AttributeError):
    """An AttributeError too, so that `hasattr` and `copy` work."""


@frozen(eq=False)
class Description(Anatomy):
    """All that is known of a body without trying it. It is stored with each run and skill."""

    actions: Box = field()
    rest: Array = field(converter=sealed)
    spaces: Mapping[str, slice] = field()
    axis_names: Sequence[str] = field()
    axis_units: Sequence[str] = field()
    action_phases: Array = field(converter=sealed)
    stepped: bool = False
    sense_count: int | None = None
    """Of a `Streaming` body."""
    defined: Mapping[str, Space] = field(factory=dict)
    """The scenario's own spaces."""
    primitive: Primitive | None = None
    """Of an `Articulated` body."""
    context_names: Sequence[str] = ()
    hides_outcomes: bool = False
    size: float | None = field(default=None, kw_only=True)
    """None for a run from before 0.3, whose distances take no heed of units."""
    _lent: Mapping[str, Any] = field(factory=dict)

    @classmethod
    def of(cls, body: Anatomy) -> "Description":
        names, units, width = [*body.axis_names], [*body.axis_units], len(body.rest)
        if not len(names) == len({*names}) == len(units) == width:
            raise InputError(f"axis_names and axis_units must each have {width} items, like `rest`, and no name twice.")
        if np.shape(phases := body.action_phases) != (body.actions.dimensions,):
            raise InputError("action_phases must have one number for each number of an action.")
        senses = body.sense_count if isinstance(body, Streaming) else None
        primitive = body.primitive if isinstance(body, Articulated) else None
        plain = body.actions, body.rest, dict(body.spaces), names, units, phases
        contexts = [*body.context_names]
        return cls(*plain, body.stepped, senses, {}, primitive, contexts, body.hides_outcomes, size=body.size)

    def outcome_space(self, name: str | None = None) -> Space:
        if name is None:  # Whatever the body calls its whole outcome, a scenario may call it "outcome".
            plain = Anatomy.outcome_space(self)
            return self.defined.get(WHOLE) or self.defined.get(plain.name) or plain
        if name not in (known := {*self.spaces, *self.defined, WHOLE}):
            raise InputError(f'space: there is no outcome space "{name}". {hint(name, known)}')
        return self.defined.get(name) or Anatomy.outcome_space(self, name)

    def lending(self, body: object, names: set[str]) -> "Description":
        """With those of the body's members that an ability names, such as `fit`, but none that tries the body."""
        lent = {name: getattr(body, name) for name in names - _TRYING if not hasattr(self, name)}
        return evolve(self, lent=lent) if lent else self

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name in self._lent:
            return self._lent[name]
        raise _SealedError(
            f'A learner is given a description of the body, which has no "{name}". Try actions with world.act. '
            "For more than `actions`, `rest` and `spaces`, type the field as an ability, like `body: Mimic`."
        )

    def as_facts(self) -> dict[str, Any]:
        """As lists and text, which `from_facts` reads."""
        width = len(self.rest)
        return {
            "action_dimensions": self.actions.dimensions,
            "bounds": [self.actions.low.tolist(), self.actions.high.tolist()],
            "rest": self.rest.tolist(),
            "spaces": {name: np.arange(width)[columns].tolist() for name, columns in self.spaces.items()},
            "axis_names": [*self.axis_names],
            "axis_units": [*self.axis_units],
            "action_phases": self.action_phases.tolist(),
            "context_names": [*self.context_names],
            "size": self.size,
            "stepped": self.stepped,
            "hides_outcomes": self.hides_outcomes,
            "sense_count": self.sense_count,
            "defined_spaces": {name: space.as_plain(width) for name, space in self.defined.items()},
            "primitive": self.primitive and self.primitive.as_plain(),
        }

    @classmethod
    def from_facts(cls, facts: Mapping[str, Any]) -> "Description":
        spaces = {name: _as_slice(numbers) for name, numbers in facts["spaces"].items()}
        defined = {name: Space.from_plain(plain) for name, plain in facts["defined_spaces"].items()}
        others = {name: facts[name] for name in ("axis_names", "axis_units", "stepped", "sense_count")}
        others["action_phases"] = facts.get("action_phases", np.zeros(facts["action_dimensions"]))
        others["context_names"] = facts.get("context_names", [])
        others["hides_outcomes"] = facts.get("hides_outcomes", False)
        others["size"] = facts.get("size")
        primitive = Primitive.from_plain(plain) if (plain := facts.get("primitive")) else None
        return cls(Box(*facts["bounds"]), facts["rest"], spaces, defined=defined, primitive=primitive, **others)


def _as_slice(numbers: Sequence[int]) -> slice:
    step = numbers[1] - numbers[0] if len(numbers) > 1 else 1
    return slice(numbers[0], None if (stop := numbers[-1] + step) < 0 else stop, step)


@frozen(eq=False)
class SealedTeacher(Teacher):
    """Stands for the teacher of a table, whom `world.watch` asks."""

    table: str

    def demonstrate(self, request: Request, rng: Rng) -> Demonstration | None:
        raise ContractError(f"A learner must ask [{self.table}] through world.watch, which counts and stores it.")
