"""The recommended way to learn with a teacher: ask for as long as that pays."""

from collections import deque

import numpy as np
from attrs import define, field

from autotelic import Array, Episode, InputError, Memory, Mimic, Strategy, Teacher, Trials, World, parameter
from autotelic_plugins.strategies.imitation import Imitation

_NEAREST = 5
"""Outcomes around a point that count. One alone may be luck."""
_DEMONSTRATIONS, _EPISODES = 8, 10
"""The latest of each kind, over which the gain is averaged."""
_FIRST = 3
"""Requests before a teacher is judged."""


def gains_at(points: Array, episode: Episode, memory: Memory) -> Array:
    """By how much an episode shrank the squared mean distance from each point to its nearest outcomes.

    The square stands for the area that is now served better, times how much better.
    """
    near = memory.nearest(points, episode.spent + _NEAREST)
    earlier = near.indices < episode.first_trial
    if not earlier.size or earlier.sum(axis=1).min() < _NEAREST:
        return np.empty(0)
    before = np.sort(np.where(earlier, near.distances, np.inf), axis=1)[:, :_NEAREST]
    return np.asarray(before.mean(axis=1) ** 2 - near.distances[:, :_NEAREST].mean(axis=1) ** 2)


@define
class Asking(Strategy):
    """Learn alone, and ask the teacher whenever a demonstration has lately gained more than its cost in actions."""

    memory: Memory
    explore: Strategy
    teacher: Teacher | None = None
    body: Mimic | None = None
    copy: Strategy | None = None
    cost: float = parameter(
        1.0, "How many actions alone a demonstration must be worth, beside its imitation.", at_least=0
    )
    period: int = parameter(5, "The fewest actions from one request to the next, on average.", at_least=1)
    cap: int = parameter(48, "After this many demonstrations, learn alone.", at_least=0)
    _taught: deque[float] = field(init=False, factory=lambda: deque(maxlen=_DEMONSTRATIONS))
    _alone: deque[float] = field(init=False, factory=lambda: deque(maxlen=_EPISODES))
    _shown: int = field(init=False, default=0)
    _spent: int = field(init=False, default=0)
    _asked_at: int = field(init=False, default=0)
    _credit: int = field(init=False, default=0)
    _tries: int = field(init=False, default=0)

    def __attrs_post_init__(self) -> None:
        if self.teacher and not self.copy:
            if not self.body:
                raise InputError("teacher: this body cannot turn a trajectory into an action, so it cannot be taught.")
            self.copy = Imitation(self.body, self.teacher, None, self.memory, tries=2)

    def episode(self, world: World) -> None:
        space = world.space(self.memory)
        if self.copy and self._worth_asking():
            episode = world.run(self.copy, world.goal)
            shown = [demonstration.outcome[space.columns] for demonstration in episode.demonstrations]
            self._taught += gains_at(np.array(shown), episode, self.memory).tolist() if shown else [0]
            self._shown, self._asked_at, self._tries = self._shown + len(shown), self._spent, episode.spent
            self._credit -= self.period
        else:
            episode = world.run(self.explore, world.goal)
            self._credit = min(self._credit, 0) + episode.spent
            if self.copy and episode.trials:
                outcomes = space.of(Trials.join(episode.trials))
                gains = gains_at(outcomes[~np.isnan(outcomes[:, 0])], episode, self.memory)
                self._alone += [gains.sum() / episode.spent] if len(gains) else []
        self._spent += episode.spent

    def _worth_asking(self) -> bool:
        """A teacher who has stopped paying is asked once more each time the run has grown fourfold."""
        if self._credit < 0 or self._shown >= self.cap:
            return False
        if len(self._taught) < _FIRST or not self._alone or self._spent > 4 * self._asked_at:
            return True
        return bool(np.mean(self._taught) > (self.cost + self._tries) * np.median(self._alone))
