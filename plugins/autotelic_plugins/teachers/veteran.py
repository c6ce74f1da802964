"""An earlier learner as the teacher, as the first two teachers of the SGIM paper were."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from attrs import define, field

from autotelic import (
    REQUIRED,
    Bundled,
    Demonstration,
    InputError,
    Mimic,
    Registry,
    Request,
    Rng,
    Teacher,
    parameter,
    random_stream,
)
from autotelic.engine import one_blas_thread, read_trials
from autotelic.scenarios import Description
from autotelic.storage import STORE
from autotelic_plugins.memories.regression import Regression
from autotelic_plugins.survey.tiles import draw_per_tile, side_for, tiles_of
from autotelic_plugins.teachers.stock import Stock

_CANDIDATES = 12


@define
class Veteran(Teacher, Bundled):
    """Show movements from a stored run: one for each tile of the outcomes that it reached."""

    body: Mimic
    run: Path = parameter(REQUIRED, "A run's folder, a saved skill, or a CSV or NPZ file of trials.")
    choice: Literal["any", "reliable"] = parameter(
        "reliable", "Which of a tile's trials to show: any, or the one whose outcome its neighbours predict best."
    )
    count: int = parameter(127, "About how many demonstrations it has.", at_least=1, at_most=10_000)
    tolerance: float | None = parameter(None, "Decline a goal farther than this from every demonstration.", above=0)
    _stock: Stock = field(init=False)

    def __attrs_post_init__(self) -> None:
        if Path(self.run).is_dir() and not self.companions():
            raise InputError(f"run: {self.run} is not a stored run. In a study, name the folder of one seed.")
        body, rng = Description.of(self.body), random_stream(0, "veteran")
        every = read_trials(Path(self.run), body, Registry())
        if not len(trials := every[~every.missed]):
            raise InputError(f"run: no trial of {self.run} has an outcome.")
        tiles = draw_per_tile(tiles_of(trials.outcomes, side_for(trials.outcomes, self.count)), _CANDIDATES, rng)
        rows = [tile[0] for tile in tiles]
        if self.choice == "reliable":
            with one_blas_thread():
                model = Regression(body)
                model.add(every)
                candidates = [trials[tile] for tile in tiles]
                spreads = [model.predict(own.actions, own.contexts).deviations.sum(axis=1) for own in candidates]
            rows = [tile[np.argmin(spread)] for tile, spread in zip(tiles, spreads, strict=True)]
        shown = [Demonstration(self.body.trajectory(trials.actions[row]), trials.outcomes[row]) for row in rows]
        self._stock = Stock(shown, max(self.count // 2, 1), self.tolerance)

    def companions(self) -> Sequence[Path]:
        return [file for name in (STORE, f"{STORE}-wal") if (file := Path(self.run, name)).is_file()]

    def demonstrate(self, request: Request, rng: Rng) -> Demonstration | None:
        return self._stock.answer(request, rng)
