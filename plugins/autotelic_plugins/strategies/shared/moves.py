"""The ways in which `edge-babbling` gets a new action from a known one, its parent."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from attrs import frozen

from autotelic import Array, Box, Rng

RANDOM, AIM_WITHIN, AIM_SPARSE = 0, 1, 2
"""The numbers of the moves that every body has."""
DEVIATIONS = (0.03, 0.12, 0.5)
"""As shares of an action's range: from within one basin of a rough body to nearly a new movement."""
_ONSETS = 7
"""The most moments from which a variation may begin."""
_JITTER = 0.01
"""Keeps variations along a line from staying in the span of known actions."""


@frozen(eq=False)
class Move:
    """One arm of the bandit. Its parent is the trial nearest a goal from `place`."""

    kind: Literal["aim", "random", "vary", "few", "line"]
    place: Literal["sparse", "edge", "within"]
    size: float | Array = 0.0
    prior: float = 1.0

    def varied(self, parent: Array, neighbours: Array, box: Box, rng: Rng) -> Array:
        """`neighbours` are the actions whose outcomes lie nearest the parent's. Aiming is left to the memory."""
        if self.kind == "aim":
            return parent
        if self.kind == "random":
            return np.asarray(box.sample(1, rng)[0])
        noise = box.span * rng.standard_normal(len(parent))
        if self.kind == "line":
            other = neighbours[rng.integers(len(neighbours))]
            return np.asarray(parent + self.size * rng.standard_normal() * (other - parent) + _JITTER * noise)
        if self.kind == "few":
            noise *= np.isin(np.arange(len(parent)), rng.integers(len(parent), size=2))
        return parent + self.size * noise


def moves_for(phases: Array, edge: float) -> Sequence[Move]:
    """`phases` tells when in a movement each number of an action takes effect, from 0 to 1.

    A variation may keep the start of a movement, and with it whatever that achieved, such as a grasp or a jump.
    """
    moments = np.unique(phases)
    onsets = np.unique(np.quantile(moments, np.linspace(0, 1, _ONSETS), method="nearest"))
    moves = [Move("random", "within", prior=0.2), Move("aim", "within", prior=0.3)]
    for place in ("sparse", "edge"):
        share = edge if place == "edge" else 1 - edge
        moves.append(Move("aim", place, prior=share))
        moves += [Move("line", place, size, share / 2) for size in (0.3, 1.0)]
        moves.append(Move("few", place, 0.3, share / 2))
        each = 3 * share / (len(DEVIATIONS) * len(onsets))
        moves += [Move("vary", place, size * (phases >= onset), each) for size in DEVIATIONS for onset in onsets]
    return [move for number, move in enumerate(moves) if move.prior or number == AIM_SPARSE]
