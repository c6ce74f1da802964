"""How much of each outcome space has been reached."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

import numpy as np
from attrs import define, field

from autotelic import REQUIRED, Array, Body, Box, Evaluation, Indices, InputError, Origin, Rng, Trials, hint, parameter


@define
class Coverage(Evaluation):
    """The share of a grid's cells that hold a true outcome of the learner's own: `coverage_SPACE`, and their mean."""

    body: Body
    low: list[float] = parameter(
        REQUIRED, "The grid's lowest corner. It lies over so many of a space's last axes.", at_least=-1e12, at_most=1e12
    )
    high: list[float] = parameter(REQUIRED, "Its highest corner.", at_least=-1e12, at_most=1e12)
    cells: int = parameter(30, "Cells along each axis.", at_least=1, at_most=100_000)
    spaces: list[str] = parameter(["*"], 'The body\'s spaces to measure, by names or patterns like "toy_*".')
    _box: Box = field(init=False)
    _columns: dict[str, Indices] = field(init=False, factory=dict)
    _hit: dict[str, set[tuple[float, ...]]] = field(init=False)

    def __attrs_post_init__(self) -> None:
        if not 0 < len(self.low) == len(self.high) <= 10 or (np.array(self.low) >= self.high).any():
            raise InputError("low and high must have one number for each of 1 to 10 axes, with low below high.")
        if not self.spaces:
            raise InputError("spaces must name at least one.")
        every, own = np.arange(len(self.body.rest)), self.body.spaces
        for pattern in self.spaces:
            if not (names := [name for name in own if name == pattern or fnmatchcase(name, pattern)]):
                raise InputError(f'spaces: the body has no outcome space "{pattern}". {hint(pattern, own)}')
            self._columns |= {name: every[own[name]][-len(self.low) :] for name in names}
        if narrow := [name for name, columns in self._columns.items() if len(columns) < len(self.low)]:
            raise InputError(f'low has {len(self.low)} numbers, but the space "{narrow[0]}" has fewer axes.')
        self._box, self._hit = Box(self.low, self.high), {name: set() for name in self._columns}

    def observe(self, trials: Trials) -> None:
        outcomes = trials.outcomes if trials.origin is None else trials.outcomes[trials.origin == Origin.PRACTISED]
        for name, columns in self._columns.items():
            self._hit[name].update(map(tuple, self._cells(outcomes[:, columns]).tolist()))

    def evaluate(self, rng: Rng) -> Mapping[str, float]:
        shares = {f"coverage_{name}": len(hit) / self.cells ** len(self.low) for name, hit in self._hit.items()}
        return {"coverage": float(np.mean([*shares.values()])), **(shares if len(shares) > 1 else {})}

    def _cells(self, points: Array) -> Array:
        shares = (points[self._box.contains(points)] - self._box.low) / self._box.span
        return np.minimum(np.floor(shares * self.cells), self.cells - 1)
