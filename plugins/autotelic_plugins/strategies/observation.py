"""Learning by watching alone."""

from attrs import define

from autotelic import Mimic, Strategy, Teacher, World, parameter


@define
class Observation(Strategy):
    """Watch a demonstration, remember the fitted action as if it had the teacher's outcome, and never practise."""

    body: Mimic
    teacher: Teacher
    period: int = parameter(30, "Actions of the budget that pass with each demonstration.", at_least=1)

    def episode(self, world: World) -> None:
        goal = world.goal[0] if world.goal is not None and world.goal.shape[1] == len(world.rest) else None
        if shown := world.watch(self.teacher, goal):
            world.remember([self.body.fit(shown.trajectory)], [shown.outcome])
        world.wait(self.period - 1 if shown else self.period)
