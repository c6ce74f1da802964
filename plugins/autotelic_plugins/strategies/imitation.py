"""Learning by copying a teacher's movement."""

from typing import Any, Literal

from attrs import define, field

from autotelic import (
    Array,
    Demonstration,
    GoalSpace,
    InputError,
    Memory,
    Mimic,
    Strategy,
    Teacher,
    Upgrading,
    World,
    parameter,
)
from autotelic_plugins.strategies.shared.competence import update_competence


@define
class Imitation(Strategy, Upgrading):
    """Watch a demonstration, fit an action to its movement, and try that action and small variations of it."""

    body: Mimic
    teacher: Teacher
    goals: GoalSpace | None
    memory: Memory
    tries: int = parameter(5, "Actions per episode.", at_least=1, at_most=10_000)
    radius: float = parameter(
        0.05, "Largest variation, as a share of half of each action's range.", at_least=0, at_most=10
    )
    exact_first: bool = parameter(
        True, "Try a new demonstration's action as it is, before varying it. The SGIM papers vary every try."
    )
    request: Literal["anything", "goal", "movement"] = parameter(
        "anything", "What to ask for: the teacher's choice, a drawn goal, or a movement like the best known for it."
    )
    _latest: tuple[Array, Array] | None = field(init=False, default=None)

    def __attrs_post_init__(self) -> None:
        if self.request != "anything" and not self.goals:
            raise InputError(f'request = "{self.request}" needs a [goals] table to draw from.')

    @classmethod
    def upgraded_values(cls, values: dict[str, Any], version: str) -> dict[str, Any]:
        return values | {"exact_first": False} if version in ("0.1.0", "0.2.0") else values

    def episode(self, world: World) -> None:
        """If the teacher declines, practise the latest demonstration again, or act at random if there is none."""
        if shown := self._ask(world):
            self._latest = self.body.fit(shown.trajectory), shown.outcome[None, self.memory.columns]
        if self._latest is None:
            world.act(world.actions.sample(self.tries, world.rng))
            return
        action, goal = self._latest
        steps = world.rng.uniform(-self.radius, self.radius, (self.tries, len(action))) * world.actions.span / 2
        if shown and self.exact_first:
            steps[0] = 0
        world.act(world.actions.clip(action + steps), goal)
        if self.goals:
            update_competence(goal, self.goals, self.memory, world)

    def _ask(self, world: World) -> Demonstration | None:
        if (goal := world.goal) is None:
            if self.request == "anything" or not self.goals:
                return world.watch(self.teacher)
            goal = self.goals.sample(1, world.rng)
        if self.request == "movement":
            return world.watch(self.teacher, movement=self.body.trajectory(self.memory.suggest(goal)[0]))
        return world.watch(self.teacher, world.space(self.memory).whole(goal, len(world.rest)))
