"""Tries actions on a body, and holds it to its contract."""

from collections.abc import Callable, Mapping

import numpy as np
from attrs import define, evolve

from autotelic.api.abilities import Stepped
from autotelic.api.arrays import Array, Box, Indices, Rng, sealed
from autotelic.api.errors import ContractError
from autotelic.api.interfaces import Anatomy, Body, Memory, space_of
from autotelic.api.progress import tracked
from autotelic.api.randomness import draw_seeds
from autotelic.api.records import Attempts, Trials
from autotelic.api.spaces import Space
from autotelic.api.states import Starts, Stateful

BATCH = 200
"""The most actions that a body is given at once, which keeps progress and Ctrl-C prompt."""
_HUGE = 1e100
"""Beyond this, a sum of squares could overflow."""


def readable(outcomes: Array, body: Anatomy) -> Array:
    """A read-only copy, in which a masked, infinite or huge number is a miss in its space, and in no other."""
    numbers = np.array(outcomes, dtype=float)
    if isinstance(outcomes, np.ma.MaskedArray):
        numbers[outcomes.mask] = np.nan
    if np.count_nonzero(sound := np.abs(numbers) <= _HUGE) < numbers.size:
        numbers[~sound] = np.nan
        spaces = [{*range(numbers.shape[1])[columns]} for columns in body.spaces.values()]
        for own in (sorted(space) for space in spaces if not any(other < space for other in spaces)):
            numbers[np.ix_(~sound[:, own].all(axis=1), own)] = np.nan
    numbers.flags.writeable = False
    return numbers


def perform(body: Body, actions: Array, seeds: Indices, width: int) -> Trials:
    """`body.perform`, checked. `width` is that of the body's outcomes."""
    trials = body.perform(actions, seeds)
    if not isinstance(trials, Trials):
        raise ContractError(f"[body] gave {type(trials).__name__}. Return Trials(actions, outcomes).")
    if (shape := np.shape(trials.outcomes)) != (len(actions), width):
        raise ContractError(
            f"[body] gave outcomes of shape {shape}, not {len(actions), width}: one row per action, as wide as `rest`."
        )
    if trials.states is not None and not isinstance(body, Stepped):
        raise ContractError(f"[body] gave states. Add autotelic.Stepped to the bases of {type(body).__name__}.")
    if (size := len(body.context_names)) and not _are_contexts(trials.contexts, len(actions), size):
        raise ContractError(
            f"[body] must give a context of {size} finite numbers for each trial, like `context_names`."
        )
    made = actions if trials.intended is None else sealed(trials.actions)
    return evolve(trials, actions=made, outcomes=readable(trials.outcomes, body))


def _are_contexts(contexts: Array | None, count: int, size: int) -> bool:
    return contexts is not None and np.shape(contexts) == (count, size) and bool(np.isfinite(contexts).all())


@define
class _Held(Body, Stepped):
    """A stepped body whose steps are pure, with the state that the world holds for it."""

    body: Stateful
    state: Array | None = None

    @property
    def actions(self) -> Box:
        return self.body.actions

    @property
    def rest(self) -> Array:
        return self.body.rest

    @property
    def spaces(self) -> Mapping[str, slice]:
        return self.body.spaces

    def place(self, state: Array) -> None:
        self.state = state

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        state = self.body.starts(seeds[:1]).states[0] if self.state is None else self.state
        if (trials := self.body.drive(state, actions, seeds)).states is None:
            raise ContractError("[body] is stepped, so `step` must give the states after it.")
        self.state = trials.states[-1]
        return trials


def held(body: Body) -> Body:
    """The body as a run tries it. Each action of a stepped one goes on from the last."""
    return _Held(body) if isinstance(body, Stateful) and body.stepped else body


def try_all(attempt: Callable[[Array, Indices], Array], actions: Array, seeds: Indices, body: Anatomy) -> Array:
    """The outcomes that `attempt` gives for these actions and seeds, found in batches small enough to interrupt."""
    return np.vstack([readable(attempt(actions[rows], seeds[rows]), body) for rows in _batches(len(actions))])


def _batches(count: int) -> list[Indices]:
    return np.array_split(np.arange(count), -(-count // BATCH))


def roll_out(body: Body, memory: Memory, goals: Array, rng: Rng, starts: Starts | None = None) -> Attempts:
    """Try the memory's answer to each of `goals` (n, dimensions) on the body. Every test and command uses this.

    A body with contexts begins in `starts` or, by default, in random ones.
    """
    box, space, seeds = body.actions, space_of(body, memory), draw_seeds(len(goals), rng)
    if not starts and isinstance(body, Stateful) and body.context_names:
        starts = body.starts(seeds)
    actions = memory.suggest_in(goals.copy(), starts.contexts.copy()) if starts else memory.suggest(goals.copy())
    if actions.shape != (len(goals), box.dimensions) or not box.contains(actions).all():
        raise ContractError(f"{type(memory).__name__}.suggest must give one action per goal, finite and within bounds.")
    outcomes = try_from(body, space, starts.states if starts else None, actions, seeds)
    return evolve(scored(space, goals, actions, outcomes), contexts=starts.contexts if starts else None)


def try_from(body: Body, space: Space, states: Array | None, actions: Array, seeds: Indices) -> Array:
    """The outcomes in `space`, from these states or, without them, from each seed's own start."""
    found = []
    for rows in tracked(_batches(len(actions)), "trying the skill"):
        if states is not None and isinstance(body, Stateful):
            trials = body.step(states[rows], actions[rows], seeds[rows])
        else:
            trials = body.perform(actions[rows], seeds[rows])
        found.append(space.of(evolve(trials, outcomes=readable(trials.outcomes, body))))
    return np.vstack(found)


def scored(space: Space, goals: Array, actions: Array, outcomes: Array) -> Attempts:
    """With their errors. A miss scores as if it had ended at the resting point."""
    return Attempts(goals, actions, outcomes, space.distance(np.where(np.isnan(outcomes), space.rest, outcomes), goals))
