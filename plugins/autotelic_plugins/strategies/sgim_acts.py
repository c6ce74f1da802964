"""SGIM-ACTS: choose the goal, the teacher and the way of learning together."""

from collections import deque

import numpy as np
from attrs import define, field
from scipy.spatial.distance import cdist

from autotelic import REQUIRED, Array, Episode, GoalSpace, Mask, Memory, Options, Strategy, World, parameter
from autotelic_plugins.strategies.shared.options import with_teachers

_NEAREST = 5
"""Progress is judged by this many outcomes, so that one lucky trial is not enough."""
_CANDIDATES = 8
"""Goals to choose among in each episode."""
_RECORDS = 200
"""Of each option's latest episodes, which bounds the cost of a choice."""


def closing_in(episode: Episode, goal: Array, memory: Memory) -> float:
    """The share by which the episode shrank the mean distance from `goal` to its five nearest outcomes."""
    near = memory.nearest(goal, episode.spent + _NEAREST)
    before, after = near.distances[near.indices < episode.first_trial][:_NEAREST], near.distances[0, :_NEAREST]
    return max(0.0, float(1 - after.mean() / before.mean())) if before.any() else 0.0


def local_progress(goals: Array, places: Array, progress: Array, width: float, prior: float) -> Array:
    """Each goal's mean of `progress`, with Gaussian weights by distance to `places` and one more record of `prior`."""
    weights = np.exp(-cdist(goals, places, "sqeuclidean") / (2 * width**2))
    return np.asarray((weights @ progress + prior) / (weights.sum(axis=1) + 1))


@define
class SgimActs(Strategy):
    """Draw a goal and a strategy together, by the progress that the strategy has made near that goal, over its cost."""

    goals: GoalSpace
    memory: Memory
    options: Options = parameter(REQUIRED, "The strategies to choose from, each with its cost.")
    width: float = parameter(
        0.5,
        "Past episodes count toward a goal by a Gaussian of this width, in standard deviations of the goals.",
        above=0,
        at_most=1e6,
    )
    greed: float = parameter(
        3.0, "Odds are in proportion to progress over cost, to this power.", at_least=0, at_most=50
    )
    cap: int | None = parameter(
        None, "After this many demonstrations, use only the options without a teacher.", at_least=0
    )
    blind: bool = parameter(False, "A control: having chosen to ask, pick among the options with a teacher at random.")
    _records: list[deque[Array]] = field(init=False)
    _social: Mask = field(init=False)
    _shown: int = field(init=False, default=0)

    def __attrs_post_init__(self) -> None:
        self._records = [deque(maxlen=_RECORDS) for _ in self.options]
        self._social = with_teachers(self.options, self.cap)

    def episode(self, world: World) -> None:
        space = world.space(self.memory)
        candidates = self.goals.sample(_CANDIDATES, world.rng) if world.goal is None else world.goal
        odds = self._worth(space.embed(candidates)) ** self.greed
        if self.cap is not None and self._shown >= self.cap:
            odds[self._social] = 0
        choice, row = divmod(int(world.rng.choice(odds.size, p=odds.ravel() / odds.sum())), len(candidates))
        if self.blind and self._social[choice]:
            choice = int(world.rng.choice(np.flatnonzero(self._social)))
        goal = candidates[[row]]
        episode = world.run(self.options[choice][0], goal)
        self._shown += len(episode.demonstrations)
        # A social episode is judged at what was shown, and a declined request is no progress.
        shown = [demonstration.outcome[None, space.columns] for demonstration in episode.demonstrations]
        progress = closing_in(episode, (shown or [goal])[0], self.memory) if shown or not self._social[choice] else 0
        self._records[choice].append(np.append(space.embed(goal), progress))

    def _worth(self, candidates: Array) -> Array:
        """(options, candidates), with the best at 1. An option that is untried somewhere is thought average."""
        records = [np.array(past).reshape(-1, candidates.shape[1] + 1) for past in self._records]
        every = np.vstack([*records, np.column_stack([candidates, np.full(len(candidates), 1e-3)])])
        width, prior = self.width * every[:, :-1].std(axis=0).mean() or 1.0, every[:, -1].mean()
        progress = np.array([local_progress(candidates, past[:, :-1], past[:, -1], width, prior) for past in records])
        worth = progress / np.array([cost for _, cost in self.options])[:, None]
        return np.asarray(np.maximum(worth / worth.max(), 1e-6))
