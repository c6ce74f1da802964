"""Films the same attempt that `reach` reports."""

from typing import Protocol, runtime_checkable

import numpy as np
from attrs import evolve

from autotelic import Array, Attempts, InputError, Rng, Skill, stream
from autotelic_plugins.bodies.film import Film
from autotelic_plugins.points import extent_of, point_text, score_text


@runtime_checkable
class Filming(Protocol):
    """An evaluation that can film an attempt."""

    def film(self, goal: Array, rng: Rng) -> Film: ...


def film_of(skill: Skill, tried: Attempts) -> Film:
    """`tried` is the skill's attempt at one goal."""
    evaluation = skill.wiring.components["evaluation"]
    if not isinstance(evaluation, Filming):
        raise InputError(f'The evaluation "{skill.wiring.plan.parts["evaluation"].use}" cannot film an attempt.')
    film = evaluation.film(tried.goals, stream(skill.wiring.plan.schedule.seed, "reach"))
    return evolve(film, caption=film.caption or caption(skill, tried))


def caption(skill: Skill, tried: Attempts) -> str:
    goal, outcome = (point_text(points[0], extent(skill, tried)) for points in (tried.goals, tried.outcomes))
    ending = "no outcome" if np.isnan(tried.outcomes[0, 0]) else f"outcome ({outcome})"
    return f"goal ({goal}), {ending}, error {score_text(tried.errors[0])}"


def extent(skill: Skill, tried: Attempts) -> float:
    """A length that sets how many decimals the attempts are shown with."""
    rest = getattr(skill.wiring.components["evaluation"], "rest", tried.goals[0])
    return extent_of(tried.goals, tried.outcomes, rest)
