"""A grid over outcomes, with the best action of each cell."""

from typing import Any

import numpy as np

from autotelic import Array, Box, Rows, parameter


def cells_parameter() -> Any:
    return parameter(200, "Cells along each axis of the grid.", at_least=1, at_most=100_000)


class Elites:
    """An action is better the less its numbers differ from each other, as in the arm of Cully and others (2015)."""

    def __init__(self, bounds: Box, cells: int, box: Box) -> None:
        self._bounds, self._cells, self._box = bounds, cells, box
        self._places: dict[tuple[float, ...], int] = {}
        self._actions, self._outcomes, self._costs = Rows(box.dimensions), Rows(bounds.dimensions), Rows()

    def __len__(self) -> int:
        return len(self._costs)

    @property
    def actions(self) -> Array:
        return self._actions.array

    @property
    def outcomes(self) -> Array:
        return self._outcomes.array

    def add(self, actions: Array, outcomes: Array) -> None:
        costs = ((actions - self._box.centre) / self._box.span).var(axis=1)
        cells = np.floor((outcomes - self._bounds.low) / self._bounds.span * self._cells)
        for row in np.flatnonzero(self._bounds.contains(outcomes)).tolist():
            place = self._places.setdefault(tuple(cells[row].tolist()), len(self))
            if place == len(self):
                for rows, new in ((self._actions, actions), (self._outcomes, outcomes), (self._costs, costs)):
                    rows.extend(new[row : row + 1])
            elif costs[row] < self._costs.array[place]:
                self.actions[place], self.outcomes[place] = actions[row], outcomes[row]
                self._costs.array[place] = costs[row]
