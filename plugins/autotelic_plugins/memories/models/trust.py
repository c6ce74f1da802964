"""How far a model's steps can be trusted, found by predicting trials that it was not shown."""

import numpy as np

from autotelic import Array

_DOUBTS = (1.0, 1.4, 2.0, 3.0, 5.0)
_WINNERS_CURSE = 1.3
"""An answer is the most promising of several steps, so it promises more than one held-out trial does."""
_WORST = 3
"""Of the loss on one trial, as a multiple of what could have been gained."""


def doubted(variances: Array, doubt: float, noise: float) -> Array:
    """Predicted variances, with all but the body's own noise taken `doubt`² times."""
    return np.asarray(variances + (doubt**2 - 1) * np.maximum(variances - noise, 0))


def precision_from(moves: Array, errors: Array) -> float:
    """A step's usual error, as a share of the stored neighbour's."""
    return min(float(np.median(errors / (moves + 1e-300))), 1) if len(moves) else 1


def doubt_from(moves: Array, errors: Array, variances: Array, noise: float) -> float | None:
    """The factor on predicted errors at which steps surely gain most, or None if they gain at none.

    Had each held-out trial's predicted outcome been a goal, its stored neighbour would have been off by `moves`, and
    the step by `errors`. A step is taken where its doubted error is the smaller.
    """
    stays = np.sqrt(moves**2 + 2 * noise)
    gains = np.maximum(1 - errors / (stays + 1e-300), -_WORST)
    taken = [gains[doubted(variances, doubt, noise) < stays**2] for doubt in _DOUBTS]
    sure = np.array([own.sum() - 2 * np.linalg.norm(own) for own in taken])
    # Among nearly equal gains the least doubt is best, since answers lie nearer to stored trials than these do.
    return _WINNERS_CURSE * _DOUBTS[(sure / np.sqrt(_DOUBTS)).argmax()] if sure.max() > 0 else None
