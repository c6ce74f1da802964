"""What a study's numbers allow one to say."""

import math
import warnings
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from attrs import frozen
from scipy import stats

from autotelic import InputError, Run, hint
from autotelic_plugins.points import score_text
from autotelic_plugins.survey.tiles import coverage

ENOUGH_SEEDS = 5
LEVEL = 0.05
TOO_FEW = (
    f"Too few seeds: with fewer than {ENOUGH_SEEDS} finished runs of a condition, no difference from it is claimed."
)
METHOD = "Welch's t-test on the final values, with p corrected by Benjamini-Hochberg. The effect size is Cohen's d."

Table = tuple[list[str], list[list[str]]]


@frozen
class Result:
    """One condition's final values of a metric, and its means over seeds."""

    condition: str
    metric: str
    values: list[float]
    demonstrations: float
    coverage: float
    seconds: float

    @property
    def mean(self) -> float:
        return _mean(self.values)

    @property
    def margin(self) -> float:
        """Half the width of Student's 95 % interval of the mean."""
        count = len(self.values)
        return float(stats.t.ppf(1 - LEVEL / 2, count - 1) * stats.sem(self.values)) if count > 1 else math.nan


@frozen
class Difference:
    first: Result
    second: Result
    effect: float
    p: float


def coverage_of(run: Run) -> float:
    """The share of the test goals' tiles that hold a practice outcome."""
    test = run.arrays().get("evaluation", {})
    if "tile" not in test:
        return math.nan
    outcomes = run.history().practised
    return coverage(test["goals"], outcomes[:, test["columns"].astype(int)], test["tile"][0])


def results(runs: Mapping[str, Sequence[Run]], metric: str | None = None) -> list[Result]:
    """Of `metric` or, by default, of each condition's first."""
    found, known = [], set()
    for name, group in runs.items():
        finals = [scores[-1].metrics for run in group if (scores := run.evaluations())]
        known |= {key for final in finals for key in final}
        chosen = metric or next((key for final in finals for key in final), "")
        values = [final[chosen] for final in finals if math.isfinite(final.get(chosen, math.nan))]
        demonstrations, seconds = (_mean([run.facts()[key] for run in group]) for key in ("demonstrations", "seconds"))
        found.append(Result(name, chosen, values, demonstrations, _mean([coverage_of(run) for run in group]), seconds))
    if metric and metric not in known:
        raise InputError(f'No run has the metric "{metric}". {hint(metric, known)}')
    return found


def differences(conditions: Sequence[Result]) -> list[Difference]:
    """Every pair that has the same metric and enough seeds."""
    tested = [result for result in conditions if len(result.values) >= ENOUGH_SEEDS]
    pairs = [(one, other) for one, other in combinations(tested, 2) if one.metric == other.metric]
    if not pairs:
        return []
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Of conditions with no spread.
        tests = [stats.ttest_ind(one.values, other.values, equal_var=False) for one, other in pairs]
    corrected = stats.false_discovery_control(np.nan_to_num([test.pvalue for test in tests], nan=1.0))
    return [
        Difference(one, other, _cohen(one, other), float(p)) for (one, other), p in zip(pairs, corrected, strict=True)
    ]


def result_table(conditions: Sequence[Result]) -> Table:
    rows = [
        [
            *(
                result.condition,
                str(len(result.values)),
                result.metric,
                score_text(result.mean) if result.values else "-",
            ),
            f"{score_text(result.mean - result.margin)} to {score_text(result.mean + result.margin)}"
            if len(result.values) > 1
            else "-",
            *(_figure(result.demonstrations, ".0f"), _figure(result.coverage, ".2f"), _figure(result.seconds, ".1f")),
        ]
        for result in conditions
    ]
    return ["condition", "seeds", "metric", "mean", "95 % interval", "demos", "coverage", "seconds"], rows


def difference_table(conditions: Sequence[Result]) -> Table:
    rows = [
        [
            *(pair.first.condition, pair.second.condition, score_text(pair.first.mean - pair.second.mean, "+")),
            *(_figure(pair.effect, "+.1f"), f"{pair.p:.2g}"),
            "not shown" if pair.p >= LEVEL else "first lower" if pair.first.mean < pair.second.mean else "first higher",
        ]
        for pair in differences(conditions)
    ]
    return ["first", "second", "difference", "d", "p", "verdict"], rows


def caveats(conditions: Sequence[Result]) -> list[str]:
    return [TOO_FEW] if any(len(result.values) < ENOUGH_SEEDS for result in conditions) else []


def _cohen(one: Result, other: Result) -> float:
    spread = math.sqrt((stats.tvar(one.values) + stats.tvar(other.values)) / 2)
    return (one.mean - other.mean) / spread if spread else math.nan


def _mean(values: Sequence[float]) -> float:
    return float(np.mean(values)) if values else math.nan


def _figure(value: float, form: str) -> str:
    return format(value, form) if math.isfinite(value) else "-"
