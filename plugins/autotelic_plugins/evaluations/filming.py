"""Films the same attempt that `reach` reports."""

from typing import Protocol, runtime_checkable

import numpy as np
from attrs import evolve

from autotelic import Array, Attempts, InputError, Rng, Wiring, attempt, stream
from autotelic_plugins.bodies.film import Film


@runtime_checkable
class Filming(Protocol):
    """An evaluation that can film an attempt."""

    def film(self, goal: Array, rng: Rng) -> Film: ...


def film_of(skill: Wiring, goal: Array) -> Film:
    """`goal` is one row."""
    evaluation, tried = skill.components["evaluation"], attempt(skill, goal)
    if not isinstance(evaluation, Filming):
        raise InputError(f'The evaluation "{skill.plan.parts["evaluation"].use}" cannot film an attempt.')
    film = evaluation.film(goal, stream(skill.plan.schedule.seed, "reach"))
    return evolve(film, caption=film.caption or caption(tried))


def caption(tried: Attempts) -> str:
    ending = "no outcome" if np.isnan(tried.outcomes[0, 0]) else f"outcome {_point(tried.outcomes[0])}"
    return f"goal {_point(tried.goals[0])}, {ending}, error {tried.errors[0]:.3f}"


def _point(point: Array) -> str:
    return f"({', '.join(f'{value:.2f}' for value in point)})"
