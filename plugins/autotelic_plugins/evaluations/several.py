"""Several tests as one."""

from collections.abc import Mapping

import numpy as np
from attrs import define

from autotelic import REQUIRED, Array, Evaluation, InputError, Recorded, Rng, Snapshot, Trials, parameter
from autotelic_plugins.evaluations.reach import Reach


@define
class Several(Evaluation, Recorded):
    """Run several tests, such as a `reach` in each outcome space.

    A metric that they all give is averaged. Each test's first metric, and any that not all give, is also given under
    the name of its space or its number, like `error_ball`.
    """

    tests: list[Evaluation] = parameter(
        REQUIRED, "The evaluations to run. `autotelic reach` and the error map use the first."
    )

    def __attrs_post_init__(self) -> None:
        if not self.tests:
            raise InputError("tests must name at least one table.")

    def observe(self, trials: Trials) -> None:
        for test in self.tests:
            test.observe(trials)

    def evaluate(self, rng: Rng) -> Mapping[str, float]:
        found = [test.evaluate(rng) for test in self.tests]
        shared = [metric for metric in found[0] if all(metric in metrics for metrics in found)]
        results = {metric: float(np.mean([metrics[metric] for metrics in found])) for metric in shared}
        for name, metrics in zip(self._names(), found, strict=True):
            own = [metric for place, metric in enumerate(metrics) if not place or metric not in shared]
            results |= {f"{metric}_{name}": metrics[metric] for metric in own}
        return results

    def snapshot(self) -> Mapping[str, Array | Snapshot]:
        first = self.tests[0]
        return first.snapshot() if isinstance(first, Reach) else {}

    def _names(self) -> list[str]:
        spaces = [test.space.name if isinstance(test, Reach) else "outcome" for test in self.tests]
        return [
            space if space != "outcome" and spaces.count(space) == 1 else str(number)
            for number, space in enumerate(spaces)
        ]
