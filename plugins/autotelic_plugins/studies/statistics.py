"""What a study's numbers allow one to say."""

import math
import warnings
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from attrs import evolve, field, frozen
from scipy import stats

from autotelic import InputError, Run, hint
from autotelic_plugins.studies.comparison import Comparison
from autotelic_plugins.studies.curves import margin_of
from autotelic_plugins.studies.memories import Grid
from autotelic_plugins.studies.same_test import Test, alike, common_test
from autotelic_plugins.studies.stored import main_test
from autotelic_plugins.survey.tiles import coverage

ENOUGH_SEEDS = 5
_ROUNDING = 1e-9
"""Values that agree to this share of their size are equal."""


@frozen(eq=False)
class Result:
    """One condition's final values of a metric, and its means over seeds."""

    condition: str
    metric: str
    values: list[float]
    """One for each seed of the study: NaN where its run failed, is unfinished or gave no number."""
    demonstrations: float = math.nan
    coverage: float = math.nan
    seconds: float = math.nan
    test: Test | None = field(factory=Test)
    """None if its seeds were tested differently."""
    notes: Sequence[str] = ()
    budget: int = 0

    @property
    def scored(self) -> list[float]:
        return [value for value in self.values if not math.isnan(value)]

    @property
    def whole(self) -> bool:
        return all(map(math.isfinite, self.values))

    @property
    def mean(self) -> float:
        return _mean(self.scored)

    @property
    def margin(self) -> float:
        """Half the width of Student's 95 % interval of the mean."""
        return float(margin_of(_deviation(self.scored), len(self.scored)))


@frozen
class Difference:
    first: Result
    second: Result
    effect: float
    p: float
    lower: bool
    """Whether the first is the lower."""


def coverage_of(run: Run) -> float:
    """The share of the test goals' tiles that hold a practice outcome."""
    spaces, test = run.spaces(), main_test(run.snapshots())
    if not test or test.space not in spaces:
        return math.nan
    space = spaces[test.space]
    outcomes = space.embed(space.of(run.history().practised))
    return coverage(space.embed(test.goals), outcomes[~np.isnan(outcomes[:, 0])], test.tile[0])


def results(comparison: Comparison, metric: str | None = None) -> list[Result]:
    """Of `metric` or, by default, of each condition's first."""
    found, known = [], set()
    for name, group in comparison.groups.items():
        finals = [scores[-1].metrics for run in group if (scores := run.evaluations())]
        known |= {key for final in finals for key in final}
        chosen = metric or next((key for final in finals for key in final), "")
        values = [final.get(chosen, math.nan) for final in finals] + [math.nan] * (comparison.seeds[name] - len(finals))
        facts = [run.facts() for run in group]
        demonstrations, seconds = (_mean([fact[key] for fact in facts]) for key in ("demonstrations", "seconds"))
        covered, notes = _mean([coverage_of(run) for run in group]), _notes(group, values, chosen)
        test, budget = common_test(group), max((fact["actions"] for fact in facts), default=0)
        found.append(Result(name, chosen, values, demonstrations, covered, seconds, test, notes, budget))
    if metric and metric not in known and comparison.runs:
        raise InputError(f'No run has the metric "{metric}". {hint(metric, known)}')
    return found


def through_memories(conditions: Sequence[Result], grid: Grid) -> list[Result]:
    """A further result for each condition and each other memory that its trials were tested through."""
    found = []
    for result in conditions:
        for memory, metrics in grid.get(result.condition, {}).items():
            values = [own.get(result.metric, math.nan) for own in metrics]
            values += [math.nan] * (len(result.values) - len(values))
            found.append(evolve(result, condition=f"{result.condition}, through {memory}", values=values, notes=()))
    return found


def differences(conditions: Sequence[Result]) -> list[Difference]:
    """Every pair that has the same metric, the same test and enough seeds."""
    pairs = [(one, other) for one, other in _pairs(conditions) if alike(one.test, other.test)]
    tests = [(_welch if one.whole and other.whole else _ranks)(one.values, other.values) for one, other in pairs]
    corrected = stats.false_discovery_control([p for p, _ in tests]).tolist() if pairs else []
    return [
        Difference(one, other, _cohen(one, other), float(p), lower)
        for (one, other), p, (_, lower) in zip(pairs, corrected, tests, strict=True)
    ]


def _notes(runs: Sequence[Run], values: Sequence[float], metric: str) -> list[str]:
    summaries, seeds = [run.summary() for run in runs], len(values)
    unscored = sum(map(math.isnan, values)) - (seeds - len(runs)) if metric else 0
    counts = {
        "failed or are unfinished, and are not in its mean": seeds - len(runs),
        f"gave no {metric} value, and are not in its mean": unscored,
        f"gave an infinite {metric}": sum(map(math.isinf, values)),
        "have a body that does not repeat, so they cannot be reproduced": sum(s["repeats"] is False for s in summaries),
        "were resumed inexactly": sum(bool(summary["inexact_resumes"]) for summary in summaries),
    }
    notes = [f"{count} of {seeds} seeds {text}." for text, count in counts.items() if count]
    if early := sum(summary["ended_early"] for summary in summaries):
        share = early / sum(summary["actions"] for summary in summaries)
        notes.append(f"the environment ended {share:.1%} of the movements early.")
    return notes


def _pairs(conditions: Sequence[Result]) -> list[tuple[Result, Result]]:
    tested = [result for result in conditions if len(result.scored) >= ENOUGH_SEEDS]
    return [(one, other) for one, other in combinations(tested, 2) if one.metric == other.metric]


def _welch(one: Sequence[float], other: Sequence[float]) -> tuple[float, bool]:
    """p, and whether `one` is the lower."""
    if equal(_mean(one), _mean(other)):
        return 1.0, False
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Of conditions with no spread.
        p = float(stats.ttest_ind(one, other, equal_var=False).pvalue)
    return 1.0 if math.isnan(p) else p, _mean(one) < _mean(other)


def _ranks(one: Sequence[float], other: Sequence[float]) -> tuple[float, bool]:
    """p, and whether `one` is the lower, with the missing values placed so as to make that least likely."""

    def below(low: Sequence[float], high: Sequence[float]) -> float:
        values = [*np.where(np.isnan(low), np.inf, low), *np.where(np.isnan(high), -np.inf, high)]
        ranks = stats.rankdata([float(f"{value:.9g}") for value in values])
        return float(stats.mannwhitneyu(ranks[: len(low)], ranks[len(low) :], alternative="less").pvalue)

    lower, higher = np.nan_to_num([below(one, other), below(other, one)], nan=1.0)
    return min(1.0, 2 * float(min(lower, higher))), bool(lower < higher)


def equal(one: float, other: float) -> bool:
    return math.isfinite(one) and math.isclose(one, other, rel_tol=_ROUNDING)


def _cohen(one: Result, other: Result) -> float:
    spread = math.hypot(_deviation(one.scored), _deviation(other.scored)) / math.sqrt(2)
    return (one.mean - other.mean) / spread if spread else math.nan


def _deviation(values: Sequence[float]) -> float:
    """0 where the values differ by rounding alone."""
    with np.errstate(all="ignore"):
        deviation = float(np.std(values, ddof=1)) if len(values) > 1 else math.nan
    return 0.0 if deviation <= _ROUNDING * abs(_mean(values)) < math.inf else deviation


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else math.nan
