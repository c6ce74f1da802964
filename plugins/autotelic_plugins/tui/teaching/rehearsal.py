"""The teacher's own practice, on a copy of the body. The learner sees none of it, and it costs no budget."""

import time
from collections.abc import Iterator
from itertools import takewhile

import numpy as np
from attrs import define, field, frozen

from autotelic import Array, Body, Film, Filmed, Indices, Rng, Space, Trials, draw_seeds
from autotelic.engine import try_from

_SECONDS, _ROUNDS = 0.3, 8
"""A search ends after either, so that the preview follows the keys."""
_PARENTS, _CHILDREN, _REPEATS = 6, 24, 4
_SPREADS = [0.004, 0.012, 0.035, 0.1]
"""Shares of each action's range. Which of them suits a body is not known."""


def _rounds() -> Iterator[int]:
    until = time.monotonic() + _SECONDS
    return takewhile(lambda number: not number or time.monotonic() < until, range(_ROUNDS))


@frozen(eq=False)
class Preview:
    action: Array
    outcome: Array
    """The whole of it."""
    film: Film | None


@define
class Rehearsal:
    """Finds a movement that lands at an aim, by varying the nearest that it knows."""

    body: Body
    space: Space
    rng: Rng
    _actions: Array = field(init=False)
    _points: Array = field(init=False)
    _scatters: Array = field(init=False)
    """How far the repeats of each action strayed, or NaN if it was tried once."""
    _start: Indices = field(init=False)
    """The seed of every trial of a body with contexts, which so begins in the same one."""

    def __attrs_post_init__(self) -> None:
        self._actions, self._points = np.empty((0, self.body.actions.dimensions)), np.empty((0, self.space.dimensions))
        self._scatters, self._start = np.empty(0), draw_seeds(1, self.rng)

    def warm_up(self, watched: Trials) -> Array:
        """Try random actions, and take note of the learner's. Returns all the outcomes, which show the body's reach."""
        for _ in _rounds():
            self._note(actions := self.body.actions.sample(_CHILDREN, self.rng), self._try(actions))
        if not self.body.context_names:
            self._note(watched.actions, self.space.of(watched))
        return self._points

    def preview(self, action: Array, goal: Array | None) -> Preview:
        """With fresh noise. `goal` is a whole outcome."""
        seeds = self._seeds(1)
        outcome = self.body.perform(action[None], seeds).outcomes[0]
        marked = self.space.whole(outcome[None, self.space.columns], len(outcome)) if goal is None else goal
        return Preview(
            action, outcome, self.body.film(action, seeds[0], marked) if isinstance(self.body, Filmed) else None
        )

    def steer(self, aim: Array, present: Array) -> Array:
        """`aim` is NaN on the axes that are free. Of the best few, the one that is best when repeated is taken."""
        box = self.body.actions
        for _ in _rounds():
            parents = np.vstack([self._actions[self._best(aim)], present])
            children = box.perturb(
                self.rng.choice(parents, _CHILDREN), self.rng.choice(_SPREADS, (_CHILDREN, 1)), self.rng
            )
            self._note(children, self._try(children))
        if not len(best := self._best(aim)):
            return present
        landed = self._try(self._actions[best].repeat(_REPEATS, axis=0)).reshape(len(best), _REPEATS, -1)
        landed = np.where(np.isnan(landed), self.space.rest, landed)
        self._points[best] += self.space.difference(landed, self._points[best, None]).mean(axis=1)
        self._scatters[best] = np.sqrt(np.square(self.space.distance(landed, self._points[best, None])).mean(axis=1))
        return np.array(self._actions[best[self._costs(aim)[best].argmin()]])

    def _costs(self, aim: Array) -> Array:
        """The expected distance. An action that was tried once is taken to scatter as most others do."""
        tried = ~np.isnan(self._scatters)
        scatters = np.where(tried, self._scatters, np.median(self._scatters[tried]) if tried.any() else 0)
        distances = self.space.distance(np.where(np.isnan(aim), self._points, aim), self._points)
        return np.asarray(np.hypot(distances, scatters))

    def _best(self, aim: Array) -> Indices:
        return self._costs(aim).argsort()[:_PARENTS]

    def _seeds(self, count: int) -> Indices:
        return self._start.repeat(count) if self.body.context_names else draw_seeds(count, self.rng)

    def _try(self, actions: Array) -> Array:
        return try_from(self.body, self.space, None, actions, self._seeds(len(actions)))

    def _note(self, actions: Array, points: Array) -> None:
        landed = ~np.isnan(points[:, 0])
        self._actions, self._points = (
            np.vstack([self._actions, actions[landed]]),
            np.vstack([self._points, points[landed]]),
        )
        self._scatters = np.append(self._scatters, np.full(landed.sum(), np.nan))
