"""Performs trials again, to tell whether a body repeats, and whether it is still the body that made them."""

import math
import time
from collections.abc import Iterator
from itertools import chain

import numpy as np
from attrs import frozen

from autotelic.api.abilities import Stepped
from autotelic.api.arrays import Array, Indices, Mask, sealed
from autotelic.api.interfaces import Body
from autotelic.api.progress import tracked
from autotelic.api.randomness import draw_seeds, random_stream
from autotelic.api.records import Trials
from autotelic.engine.outcomes import held, perform, readable
from autotelic.scenarios.fingerprints import outside_classes

LAST_BITS = 1e-6
"""Outcomes agree within this share of how far they spread: some ten roundings in single precision."""
_NUDGE, _NUDGES = 1e-7, 8
"""A share of each action's range, the least that single precision keeps, and how many such nudges are tried."""
_SAMPLE = 48
"""Trials that are performed again however slow the body is."""


@frozen(eq=False)
class Change:
    """A trial that the body no longer gives."""

    row: int
    stored: Array
    found: Array


class Evidence:
    """Trials with their seeds, to hold `body` against. Performing may disturb it, so give one that no run uses."""

    def __init__(self, body: Body, trials: Trials, seeds: Indices) -> None:
        self._body, self._trials, self._seeds, self._rest = held(body), trials, seeds, np.array(body.rest, dtype=float)
        self._outcomes = readable(trials.outcomes, body)
        landed = np.vstack([self._outcomes[~np.isnan(self._outcomes).any(axis=1)], self._rest])
        self._centre = np.median(landed, axis=0)
        self._slack = LAST_BITS * np.median(np.abs(landed - self._centre), axis=0) + 1e-12 * np.abs(landed).max()
        self._rows = np.arange(len(trials))
        if body.stepped:  # A step is performed again from the state that the step before it left.
            self._rows = self._rows[1:] if trials.states is not None else self._rows[:0]

    def repeats(self) -> bool:
        """Whether each trial comes out the same when it is performed alone, last first."""
        return not any(self._apart(row, self._again(row)).any() for row in self._rows[::-1, None])

    def change(self, seconds: float, first: Indices | None = None, cheap: float = 2.0) -> Change | None:
        """A trial that now ends elsewhere, looked for during `seconds`. The rows `first` are always tried.

        If all trials can be performed again in `cheap` seconds, they are.

        Contacts and chaos blow a difference in the last bits up. So a trial counts as changed only if it has moved
        ten times farther than nudging its action moves it.
        """
        for rows in self._batches(seconds, first, cheap):
            found = self._again(rows)
            apart = self._apart(rows, found)
            for row, outcome in zip(rows[apart], found[apart], strict=True):
                if self._moved(row, outcome, 10):
                    return Change(int(row), self._outcomes[row], outcome)
        return None

    def wavers(self, row: int) -> bool:
        """Whether the body disagrees with itself: on this trial, or on any that it can repeat within two seconds."""
        started = time.monotonic()
        for rows in chain([np.full(_SAMPLE, row)], self._batches(math.inf, None, 0)):
            first = Trials(self._trials.actions[rows], self._again(rows))
            if Evidence(self._body, first, self._seeds[rows])._apart(np.arange(len(rows)), self._again(rows)).any():
                return True
            if time.monotonic() - started > 2:
                break
        return False

    def drift(self) -> Change | None:
        """For a body that does not repeat: a changed trial, if most lie well beyond the scatter of their repeats."""
        rows = random_stream(0, "evidence").permutation(self._rows)[: _SAMPLE // 2]
        found = zip(rows, self._again(rows), strict=True) if len(rows) else ()
        moved = [Change(int(row), self._outcomes[row], now) for row, now in found if self._moved(row, now, 2)]
        return moved[0] if 2 * len(moved) > len(rows) else None

    def _batches(self, seconds: float, first: Indices | None, cheap: float) -> Iterator[Indices]:
        """The most unusual outcomes come first, since a rare event is where a small change hides, and then any."""
        unusual = self._rows[np.argsort(-np.abs(self._outcomes[self._rows] - self._centre).max(axis=1))[: _SAMPLE // 2]]
        order = np.concatenate(
            [unusual if first is None else first, random_stream(0, "evidence").permutation(self._rows)]
        )
        order = order[np.sort(np.unique(order, return_index=True)[1])]
        started, least = time.monotonic(), _SAMPLE if first is None else len(first)
        for done in tracked(range(0, len(order), _SAMPLE), "checking the body"):
            spent = time.monotonic() - started
            if done >= least and spent > seconds and spent * len(order) > cheap * done:
                return
            yield order[done : done + _SAMPLE]

    def _again(self, rows: Indices, actions: Array | None = None) -> Array:
        body: object = self._body
        actions, seeds = sealed(self._trials.actions[rows] if actions is None else actions), self._seeds[rows]
        if not isinstance(body, Stepped) or (states := self._trials.states) is None:
            return perform(self._body, actions, seeds, len(self._rest)).outcomes
        found = []
        for place, row in enumerate(rows):
            body.place(states[row - 1].copy())
            found.append(perform(self._body, actions[[place]], seeds[[place]], len(self._rest)).outcomes)
        return np.vstack(found)

    def _apart(self, rows: Indices, found: Array) -> Mask:
        stored = self._outcomes[rows]
        with np.errstate(over="ignore"):
            rounding = np.where(stored == stored.astype(np.float32), 4 * np.finfo(np.float32).eps, 1e-10)
        slack = self._slack + LAST_BITS * np.abs(stored - self._centre) + rounding * np.abs(stored)
        both_missed = np.isnan(stored) & np.isnan(found)
        return np.asarray(~(both_missed | (np.abs(found - stored) <= slack)).all(axis=1))

    def _moved(self, row: int, found: Array, factor: float) -> bool:
        """Whether the stored outcome is `factor` times farther from `found` than those of nudged actions are."""
        box, rows = self._body.actions, np.full(_NUDGES, row)
        nudged = self._again(rows, box.perturb(self._trials.actions[rows], _NUDGE, random_stream(0, "nudges")))
        outcomes = np.vstack([self._outcomes[row], nudged])
        gaps = np.abs(np.nan_to_num(outcomes - found))
        gaps[np.isnan(outcomes) != np.isnan(found)] = np.inf
        return bool(self._apart(rows[:1], found[None])[0] and (gaps[0] > factor * gaps[1:].max(axis=0)).any())


def repeats(body: Body) -> bool:
    """Whether an action and a seed give one outcome: in three trials or, for a plugin, up to 90 within 0.2 s."""
    rng, started = random_stream(0, "repeats"), time.monotonic()
    for _ in range(30 if outside_classes(body) else 1):
        seeds = draw_seeds(3, rng)
        trials = perform(held(body), sealed(body.actions.sample(3, rng)), seeds, len(body.rest))
        if not Evidence(body, trials, seeds).repeats():
            return False
        if time.monotonic() - started > 0.2:
            break
    return True
