"""Turns a stored run's trials into another body's terms: its joints' order and ranges, its axes and its units."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from autotelic import Array, InputError, Primitive, Trials
from autotelic.api.interfaces import WHOLE
from autotelic.scenarios import Description
from autotelic_plugins.files.units import factor
from autotelic_plugins.points import listed

_AS_THEY_ARE = "start from an NPZ file that holds only the arrays actions and outcomes."


def converted(trials: Trials, facts: Mapping[str, Any], body: Description) -> Trials:
    """`facts` are those of the run, skill or export that the trials come from."""
    if facts.get("stepped", body.stepped) != body.stepped:
        raise InputError("only one of the two bodies is stepped in closed loop.")
    things = [{name.partition(".")[0] for name in spaces} - {WHOLE} for spaces in (facts["spaces"], body.spaces)]
    if all(things) and things[0].isdisjoint(things[1]):
        raise InputError(
            f"its outcome is {listed([*facts['spaces']])}, and the body's {listed([*body.spaces])}. "
            f"If they are the same thing, {_AS_THEY_ARE}"
        )
    actions, outcomes, contexts = trials.actions, trials.outcomes, trials.contexts
    if (plain := facts.get("primitive")) and body.primitive:
        actions = _actions(actions, Primitive.from_plain(plain), body.primitive)
    elif (plain or body.primitive) and actions.shape[1] == body.actions.dimensions:
        kinds = ["movements of named joints", "plain numbers"][:: 1 if plain else -1]
        raise InputError(
            f"its actions are {kinds[0]}, and the body's {kinds[1]}. If they mean the same, {_AS_THEY_ARE}"
        )
    if names := facts.get("axis_names"):
        order = _order("outcomes", names, body.axis_names)
        if len(order) == len(body.rest):
            outcomes = outcomes[:, order] * _factors([facts["axis_units"][axis] for axis in order], body.axis_units)
    if contexts is not None and body.context_names:
        contexts = contexts[:, _order("contexts", facts["context_names"], body.context_names)]
    return evolve(trials, actions=actions, outcomes=outcomes, contexts=contexts)


def _order(noun: str, theirs: Sequence[str], ours: Sequence[str]) -> list[int]:
    """Where each of our names is among theirs. Names that are only numbered, or x, y and z, match any in order."""
    if {*ours} <= {*theirs}:
        return [[*theirs].index(name) for name in ours]
    if any(_nameless(names) for names in (theirs, ours)) and not {*theirs, *ours} <= {*"xyz"}:
        return [*range(len(theirs))]
    raise InputError(f"its {noun} are {listed(theirs)}, and the body's {listed(ours)}.")


def _nameless(names: Sequence[str]) -> bool:
    numbered = ([f"{stem}_{number}" for number in range(len(names))] for stem in ("outcome", "joint", "action"))
    return [*names] in ([*"xyz"[: len(names)]], *numbered)


def _factors(theirs: Sequence[str], ours: Sequence[str]) -> Array:
    """A unit that one of the two does not state is taken to be the other's."""
    factors = [_factor(one, other) if one and other else 1 for one, other in zip(theirs, ours, strict=True)]
    if None in factors:
        place = factors.index(None)
        raise InputError(f'it has a number in "{theirs[place]}" where the body has one in "{ours[place]}".')
    return np.array(factors, dtype=float)


def _factor(unit: str, target: str) -> float | None:
    """A control or a quaternion is nothing else, whatever a recording's plain unit may be taken for."""
    return None if unit != target and {unit, target} & {"ctrl", "quaternion"} else factor(unit, target)


def _actions(actions: Array, theirs: Primitive, ours: Primitive) -> Array:
    """The same commands, whose numbers are shares of other ranges."""
    order = _order("joints", theirs.joints, ours.joints)
    if len(theirs.joints) != len(ours.joints):
        raise InputError(f"it moves {listed(theirs.joints)}, and the body {listed(ours.joints)}.")
    if theirs.knots != ours.knots:
        raise InputError(
            f"it has {theirs.knots} knots per joint, and the body {ours.knots}. Set knots = {theirs.knots}."
        )
    if (theirs.start is None) != (ours.start is None):
        raise InputError('only one of the two moves "smooth" from a start pose. Give both the same `movement`.')
    factors = _factors([theirs.units[joint] for joint in order], ours.units)
    scale = theirs.ranges.span[order] * factors / ours.ranges.span
    shift = 2 * (theirs.ranges.centre[order] * factors - ours.ranges.centre) / ours.ranges.span
    values = actions[:, : len(order) * ours.knots].reshape(len(actions), len(order), ours.knots)[:, order]
    values = (values * scale[:, None] + shift[:, None]).reshape(len(actions), len(order) * ours.knots)
    if ours.shortest == ours.longest:
        return values
    return np.column_stack(
        [values, 2 * (theirs.durations(actions) - ours.shortest) / (ours.longest - ours.shortest) - 1]
    )
