"""Bodies that have a state, which the world holds."""

from abc import abstractmethod

import numpy as np
from attrs import evolve, frozen

from autotelic.api.arrays import Array, Indices
from autotelic.api.interfaces import Body
from autotelic.api.records import Trials

_RESETS = 0x2545F4914F6CDD1D
"""Flips bits of a trial's seed, so that its start and its noise are not drawn from the same numbers."""


@frozen(eq=False)
class Starts:
    """Where trials begin.

    Args:
        states: (n, state size) All that the body needs to go on from there. Learners are never shown it.
        contexts: (n, context size) What can be seen of it.
    """

    states: Array
    contexts: Array


class Stateful(Body):
    """A body whose outcome depends on a state. `reset` and `step` must change nothing in it.

    One step after a reset is a trial in a context, whose numbers `context_names` names. If `stepped` is true, each
    step goes on from the last, and the outcome is all that is seen.

    >>> from autotelic import Box
    >>> class Shove(Stateful):
    ...     actions, rest, context_names = Box([-1], [1]), np.zeros(1), ["start"]
    ...
    ...     def reset(self, seeds):
    ...         places = np.array([np.random.default_rng(seed).random(1) for seed in seeds])
    ...         return Starts(places, places)
    ...
    ...     def step(self, states, actions, seeds):
    ...         return Trials(actions, states + actions)
    >>> trials = Shove().perform(np.array([[0.5]]), np.array([7]))
    >>> (trials.outcomes - trials.contexts).round(6)
    array([[0.5]])
    """

    @abstractmethod
    def reset(self, seeds: Indices) -> Starts:
        """A start for each seed."""

    @abstractmethod
    def step(self, states: Array, actions: Array, seeds: Indices) -> Trials:
        """Try each action from its row of `states`. A `stepped` body gives the states after it too."""

    def states_in(self, contexts: Array) -> Array | None:
        """The states that show these contexts, for a body that can be put into any. `reach --context` needs it."""
        return None

    def starts(self, seeds: Indices) -> Starts:
        """Those of the trials with these seeds."""
        return self.reset(seeds ^ _RESETS)

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        """One step from each trial's own start."""
        starts = self.starts(seeds)
        trials = self.step(starts.states, actions, seeds)
        return evolve(trials, states=None, contexts=starts.contexts if self.context_names else None)

    def drive(self, state: Array, actions: Array, seeds: Indices) -> Trials:
        """One step after another from `state`, for a `stepped` body."""
        steps = []
        for row in range(len(actions)):
            steps.append(self.step(state[None], actions[row : row + 1], seeds[row : row + 1]))
            state = np.asarray(steps[-1].states)[0]
        return Trials.join(steps)
