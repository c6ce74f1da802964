"""What a `Recorded` component may store beside plain arrays. Reports and the terminal UI draw each by its type.

`space` names the outcome space that a snapshot lies in, or any other plane of your own, such as "room". Left empty, it
is the whole outcome.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import asdict, frozen

from autotelic.api.arrays import Array


@frozen(eq=False)
class Points:
    """Marks on a map.

    Args:
        points: (n, 2 or more). The first two axes are drawn.
        label: What one of them is, for the key.
        sign: The character that shows one in the terminal.
        goals: The goal that each stands for, (n, goal dimensions), if `reach --goal-index` should offer them.

    >>> Points(np.zeros((3, 2)), "landmark").sign
    '*'
    """

    points: Array
    label: str
    space: str = ""
    sign: str = "*"
    goals: Array | None = None


@frozen(eq=False)
class Outlines:
    """Lines on a map, such as walls or paths.

    Args:
        points: (lines, corners, 2 or more).
        label: What one of them is, for the key.
        sign: The character that traces them in the terminal. By default, fine dots.
    """

    points: Array
    label: str
    space: str = ""
    sign: str = ""


@frozen(eq=False)
class Boxes:
    """Regions of a space, shaded by their interest.

    Args:
        low: A corner of each, (n, dimensions).
        high: The opposite corner.
        interest: (n,), from 0 up.
    """

    low: Array
    high: Array
    interest: Array
    space: str = ""


@frozen(eq=False)
class Curve:
    """A line in a plot, such as a loss.

    Args:
        points: (n, 2)
        label: Its name in the key.
        figure: Curves with the same name share a figure, and the report's files are called so.
        across: The title of the horizontal axis.
        up: The title of the vertical axis.
    """

    points: Array
    label: str
    figure: str = "curves"
    across: str = ""
    up: str = ""


@frozen(eq=False)
class Errors:
    """The latest test on a fixed set of goals. `compare` gives no verdict between runs whose goals differ.

    Args:
        goals: (n, dimensions)
        outcomes: (n, dimensions), NaN for a miss.
        errors: (n,)
        tile: (1,) The side of the tiles by which coverage is counted, in the units of the space's distance.
    """

    goals: Array
    outcomes: Array
    errors: Array
    tile: Array
    space: str = ""


Snapshot = Points | Outlines | Boxes | Curve | Errors
_KINDS: dict[str, Any] = {kind.__name__: kind for kind in (Points, Outlines, Boxes, Curve, Errors)}


def taken_apart(name: str, snapshot: Snapshot) -> tuple[dict[str, Array], dict[str, Any]]:
    """Its arrays, as `Run.arrays` names them: NAME for `points`, and NAME_FIELD for the others. And all else of it."""
    values = asdict(snapshot, recurse=False)
    keys = {field: _key(name, field) for field, value in values.items() if isinstance(value, np.ndarray | list)}
    texts = {field: value for field, value in values.items() if field not in keys}
    arrays = {key: np.asarray(values[field]) for field, key in keys.items()}
    return arrays, {"kind": type(snapshot).__name__, "arrays": keys, "texts": texts}


def put_together(arrays: Mapping[str, Array], rest: Mapping[str, Any]) -> Snapshot:
    """The snapshot that `taken_apart` gave these for."""
    found: Snapshot = _KINDS[rest["kind"]](
        **{field: arrays[key] for field, key in rest["arrays"].items()}, **rest["texts"]
    )
    return found


def _key(name: str, field: str) -> str:
    return name if field == "points" else f"{name}_{field}" if name else field
