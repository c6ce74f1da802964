"""A metric over the course of some runs, with the interval that tables give for its last value."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from autotelic import Array, Run

LEVEL = 0.05
_DECADES = 30
"""From this ratio of the largest value to the smallest, a linear axis would flatten the end of a curve."""


class MeanCurve(NamedTuple):
    """Each field has a number for each evaluation. `margin` is NaN where there is one seed."""

    actions: Array
    demonstrations: Array
    mean: Array
    deviation: Array
    seeds: Array
    margin: Array


def margin_of(deviation: Array | float, count: Array | int) -> Array:
    """Half the width of Student's 95 % interval of a mean: t · s / √n."""
    from scipy.special import stdtrit  # Slow to import, and the terminal UI starts without it.

    count = np.maximum(count, 1)
    return np.asarray(stdtrit(count - 1.0, 1 - LEVEL / 2) * deviation / np.sqrt(count))


def mean_curve(runs: Sequence[Run], metric: str) -> MeanCurve:
    """As in the tables, a seed that gave no number is left out."""
    by_actions: dict[int, list[tuple[int, float]]] = {}
    for score in (score for run in runs for score in run.evaluations()):
        if not np.isnan(value := score.metrics.get(metric, np.nan)):
            by_actions.setdefault(score.actions, []).append((score.demonstrations, value))
    with np.errstate(invalid="ignore", over="ignore"):  # A score may be infinite.
        rows = [
            (actions, *np.mean(pairs, axis=0), np.std(pairs, axis=0, ddof=1)[1] if len(pairs) > 1 else 0, len(pairs))
            for actions, pairs in sorted(by_actions.items())
        ]
        actions, demonstrations, mean, deviation, seeds = np.reshape(rows, (-1, 5)).T
        return MeanCurve(actions, demonstrations, mean, deviation, seeds, margin_of(deviation, seeds))


def metrics_of(runs: Iterable[Run]) -> list[str]:
    """Those of their last evaluations, in order."""
    return [*dict.fromkeys(name for run in runs for score in run.evaluations()[-1:] for name in score.metrics)]


def parts_of(metric: str, runs: Sequence[Run]) -> list[str]:
    """The metrics like METRIC_SPACE that these runs have."""
    known = metrics_of(runs)
    return [*dict.fromkeys(name for run in runs for space in run.spaces() if (name := f"{metric}_{space}") in known)]


def spans_decades(values: Array) -> bool:
    """Whether they are better shown on a logarithmic axis."""
    values = values[np.isfinite(values)]
    return bool(len(values) and 0 < _DECADES * values.min() <= values.max())
