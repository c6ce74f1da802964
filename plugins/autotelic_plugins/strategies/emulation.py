"""Learning by pursuing a teacher's outcome."""

from attrs import define

from autotelic import Memory, Strategy, Teacher, World


@define
class Emulation(Strategy):
    """Watch a demonstration, ignore its movement, and pursue its outcome by the learner's own means."""

    teacher: Teacher
    memory: Memory
    explore: Strategy

    def episode(self, world: World) -> None:
        goal = None if world.goal is None else world.space(self.memory).whole(world.goal, len(world.rest))
        shown = world.watch(self.teacher, goal)
        world.run(self.explore, shown.outcome[None, self.memory.columns] if shown else world.goal)
