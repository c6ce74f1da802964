"""One test for each outcome space."""

from collections.abc import Mapping

import numpy as np
from attrs import define

from autotelic import REQUIRED, Array, Attempts, Evaluation, InputError, Rng, parameter
from autotelic_plugins.evaluations.reach import Reach


@define
class Several(Evaluation):
    """Run a `reach` test in each of several outcome spaces. `error` and `missed` are the means over them."""

    tests: list[Reach] = parameter(REQUIRED, "The tests. `autotelic reach` and the error map use the first.")

    def __attrs_post_init__(self) -> None:
        if not self.tests:
            raise InputError("tests must name at least one table.")

    @property
    def dimensions(self) -> int:
        return self.tests[0].dimensions

    @property
    def rest(self) -> Array:
        return self.tests[0].rest

    @property
    def surveys(self) -> bool:
        return any(test.surveys for test in self.tests)

    def evaluate(self, rng: Rng) -> Mapping[str, float]:
        names = [getattr(test.memory, "space", None) or str(number) for number, test in enumerate(self.tests)]
        found = [test.evaluate(rng) for test in self.tests]
        means = {metric: float(np.mean([metrics[metric] for metrics in found])) for metric in found[0]}
        return means | {f"error_{name}": metrics["error"] for name, metrics in zip(names, found, strict=True)}

    def attempt(self, goals: Array, rng: Rng) -> Attempts:
        return self.tests[0].attempt(goals, rng)

    def snapshot(self) -> Mapping[str, Array]:
        return self.tests[0].snapshot()
