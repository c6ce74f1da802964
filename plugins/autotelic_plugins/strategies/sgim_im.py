"""SGIM-IM: choose between ways of learning by their progress and cost."""

from collections import deque

import numpy as np
from attrs import define, field

from autotelic import (
    REQUIRED,
    Array,
    GoalSpace,
    Indices,
    Mask,
    Memory,
    Options,
    Strategy,
    World,
    parameter,
)
from autotelic_plugins.strategies.shared.options import check_floor, option_odds, progress_of, with_teachers


@define
class SgimIm(Strategy):
    """Before each episode, draw one of several strategies in proportion to its recent progress over its cost."""

    goals: GoalSpace
    memory: Memory
    options: Options = parameter(REQUIRED, "The strategies to choose from, each with its cost.")
    window: int = parameter(20, "An option's progress is the mean over this many of its latest episodes.", at_least=1)
    warm_up: int = parameter(5, "Odds are equal until every option has had this many episodes.", at_least=1)
    floor: float = parameter(0.05, "The lowest odds that any option has.", at_least=0, at_most=0.5)
    cap: int | None = parameter(
        None, "After this many demonstrations, use only the options without a teacher.", at_least=0
    )
    _social: Mask = field(init=False)
    _shown: int = field(init=False, default=0)
    _progress: list[deque[float]] = field(init=False)
    _episodes: list[int] = field(init=False)

    def __attrs_post_init__(self) -> None:
        check_floor(self.floor, self.options)
        self._social = with_teachers(self.options, self.cap)
        self._progress = [deque(maxlen=self.window) for _ in self.options]
        self._episodes = [0] * len(self.options)

    def episode(self, world: World) -> None:
        open_ones = np.flatnonzero(~self._social | (self.cap is None or self._shown < self.cap))
        choice = world.rng.choice(open_ones, p=self._odds(open_ones))
        episode = world.run(self.options[choice][0], world.goal)
        self._progress[choice].append(progress_of(episode, self.goals, self.memory, world))
        self._episodes[choice] += 1
        self._shown += len(episode.demonstrations)

    def _odds(self, among: Indices) -> Array | None:
        if min(self._episodes[option] for option in among) < self.warm_up:
            return None
        progress = np.array([sum(self._progress[option]) / len(self._progress[option]) for option in among])
        return option_odds(progress, np.array([self.options[option][1] for option in among]), self.floor)
