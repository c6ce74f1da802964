"""A comparison as people read it: tables, verdicts and what to know beside them."""

import math
from collections.abc import Sequence
from itertools import combinations

from autotelic_plugins.points import listed, score_text
from autotelic_plugins.studies.comparison import Comparison
from autotelic_plugins.studies.curves import LEVEL, mean_curve, parts_of
from autotelic_plugins.studies.same_test import alike
from autotelic_plugins.studies.statistics import ENOUGH_SEEDS, Difference, Result, differences, equal

Table = tuple[list[str], list[list[str]]]
_COSTS = ("error", "missed", "median")
"""The built-in metrics of which less is better."""


def verdicts(conditions: Sequence[Result]) -> list[str]:
    """What the tests show, in sentences. Of a built-in metric, the best condition comes first."""
    pairs, found = differences(conditions), []
    ranked = sorted(
        (result for result in conditions if result.scored),
        key=lambda result: result.mean if result.metric.startswith(_COSTS) else -result.mean,
    )
    for place, result in enumerate(ranked):
        rest = {
            other: pair
            for pair in pairs
            for other in ranked[place + 1 :]
            if {pair.first, pair.second} == {result, other}
        }
        shown = {other: pair for other, pair in rest.items() if pair.p < LEVEL}
        for word, lower in (("lower", True), ("higher", False)):
            if others := [other for other, pair in shown.items() if _is_lower(result, pair) == lower]:
                found.append(f"{_with_mean(result)} has a {word} {result.metric} than {_all(others)}.")
        if others := [other for other in rest if other not in shown]:
            found.append(
                f"These seeds show no difference between {_with_mean(result)} and {_all(others)}. More seeds might."
            )
    return found


def _is_lower(result: Result, pair: Difference) -> bool:
    return pair.lower == (pair.first is result)


def _with_mean(result: Result) -> str:
    return f"{result.condition} ({score_text(result.mean)})"


def _all(results: Sequence[Result]) -> str:
    *others, last = map(_with_mean, results)
    return f"{', '.join(others)} and {last}" if 0 < len(others) < 5 else listed([*others, last], 5)


def space_table(comparison: Comparison, metric: str) -> Table:
    """Each condition's final mean in each space."""
    names = parts_of(metric, comparison.runs)
    means = {
        condition: [mean_curve(runs, name).mean for name in names] for condition, runs in comparison.groups.items()
    }
    rows = [
        [condition, *(score_text(own[-1]) if len(own) else "-" for own in every)]
        for condition, every in means.items()
        if names
    ]
    return [metric, *(name.removeprefix(f"{metric}_") for name in names)], rows


def result_table(conditions: Sequence[Result]) -> Table:
    rows = []
    for result in conditions:
        scored, seeds, mean, margin = len(result.scored), len(result.values), result.mean, result.margin
        rows.append(
            [
                result.condition,
                str(seeds) if scored == seeds else f"{scored} of {seeds}",
                result.metric,
                score_text(mean) if scored else "-",
                f"{score_text(mean - margin)} to {score_text(mean + margin)}" if math.isfinite(margin) else "-",
                _figure(result.demonstrations, ".0f"),
                _figure(result.coverage, ".2f"),
                _figure(result.seconds, ".1f"),
            ]
        )
    return ["condition", "seeds", "metric", "mean", "95 % interval", "demos", "coverage", "seconds"], rows


def difference_table(conditions: Sequence[Result]) -> Table:
    rows = []
    for pair in differences(conditions):
        first, second = pair.first, pair.second
        gap = 0.0 if equal(first.mean, second.mean) else first.mean - second.mean
        verdict = "not shown" if pair.p >= LEVEL else "first lower" if pair.lower else "first higher"
        rows.append(
            [
                *(first.condition, second.condition, "-" if math.isnan(gap) else score_text(gap, "+")),
                *(_figure(pair.effect, "+.1f"), f"{pair.p:.2g}"),
                verdict if first.whole and second.whole else f"{verdict}, by ranks",
            ]
        )
    return ["first", "second", "difference", "d", "p", "verdict"], rows


def method(conditions: Sequence[Result]) -> str:
    text = "Welch's t-test on the final values, with p corrected by Benjamini-Hochberg. The effect size is Cohen's d."
    if all(result.whole for result in conditions):
        return text
    return (
        f"{text} Where a seed has no finite value, the Mann-Whitney test on ranks is used. "
        "A seed with no value at all is ranked where it speaks most against a difference."
    )


def caveats(conditions: Sequence[Result]) -> list[str]:
    """All that a reader must know beside the tables."""
    found = [f"{result.condition}: {note}" for result in conditions for note in result.notes]
    found += [
        f"{result.condition}: its seeds were tested differently. Set evaluation.test_goals."
        for result in conditions
        if result.test is None
    ]
    tested = [result for result in conditions if result.scored]
    if unlike := [(one, other) for one, other in combinations(tested, 2) if not alike(one.test, other.test)]:
        (one, other), more = unlike[0], f", and so were {len(unlike) - 1} more pairs" * (len(unlike) > 1)
        found.append(
            f"{one.condition} and {other.condition} were tested on different goals, in other contexts or by another "
            f"measure{more}. Their values cannot be compared, so there is no verdict. To get one, give all the same "
            "[evaluation], with the same test_goals."
        )
    if len(budgets := sorted({result.budget for result in tested})) > 1:
        found.append(
            f"The budgets differ: from {budgets[0]:,} to {budgets[-1]:,} actions. Each last value is compared."
        )
    if len(conditions) > 1 and any(len(result.scored) < ENOUGH_SEEDS for result in conditions):
        found.append(
            f"Too few seeds: with fewer than {ENOUGH_SEEDS} finished runs of a condition, "
            "no difference from it is claimed."
        )
    return found


def _figure(value: float, form: str) -> str:
    return format(value, form) if math.isfinite(value) else "-"
