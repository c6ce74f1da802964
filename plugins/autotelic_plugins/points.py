"""Single goals, outcomes and scores, as teachers, films and people are given them."""

import numpy as np

from autotelic import Array


def whole_goal(goal: Array, columns: slice, rest: Array) -> Array:
    """A goal (1, dimensions) as one whole outcome, with NaN for the columns that do not matter."""
    whole = np.full(len(rest), np.nan)
    whole[columns] = goal[0]
    return whole


def point_text(point: Array) -> str:
    return f"({', '.join(f'{value:.2f}' for value in point)})"


def score_text(value: float, sign: str = "") -> str:
    """With four decimals or, where those would hide it, with an exponent. `sign` is "+" to show that one too."""
    return format(value, sign + (".1e" if 0 < abs(value) < 0.001 else ".4f"))
