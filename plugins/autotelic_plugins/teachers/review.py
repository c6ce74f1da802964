"""How well a body imitates each recording, as `autotelic check` shows it."""

from collections.abc import Mapping

import numpy as np

from autotelic import Array, Body, Delegated, Demonstration, Mimic, Trials, draw_seeds, random_stream

_LISTED = 10
"""A file with more demonstrations than this has one row for all."""
_HEADINGS = ("lasts (s)", "imitation lasts (s)", "fit error", "lands off by")


def review(shown: Mapping[str, Demonstration], body: Mimic) -> list[dict[str, str]]:
    """The fit error is the root mean square of the joints' differences at equal phases, in their own units."""
    actions = np.array([body.fit(one.trajectory) for one in shown.values()])
    measures = []
    for one, action, gap in zip(shown.values(), actions, _gaps(shown, body, actions), strict=True):
        copy, seconds = body.trajectory(action), one.trajectory.times[-1]
        errors = copy.positions - one.trajectory.at(copy.times / copy.times[-1] * seconds)
        measures.append([seconds, copy.times[-1], np.sqrt((errors**2).mean()), gap])
    files: dict[str, dict[str, list[float]]] = {}
    for name, row in zip(shown, measures, strict=True):
        files.setdefault(name.partition(": ")[0], {})[name] = row
    rows = []
    for file, own in files.items():
        groups = {name: [row] for name, row in own.items()}
        for name, group in (groups if len(own) <= _LISTED else {f"{file}: all {len(own)}": [*own.values()]}).items():
            rows.append({"recording": name} | dict(zip(_HEADINGS, map(_span, np.transpose(group)), strict=True)))
    return rows


def _gaps(shown: Mapping[str, Demonstration], body: object, actions: Array) -> Array:
    """From each shown outcome to its imitation's: NaN for a miss, and infinite where there is no model to try."""
    if not isinstance(body, Body) or isinstance(body, Delegated):
        return np.full(len(actions), np.inf)
    space, told = body.outcome_space(), np.array([one.outcome for one in shown.values()])
    trials = body.perform(actions, draw_seeds(len(actions), random_stream(0, "review")))
    return space.distance(space.of(Trials(actions, told)), space.of(trials))


def _span(values: Array) -> str:
    if np.isinf(values).any():
        return "no model"
    known, misses = values[~np.isnan(values)], int(np.isnan(values).sum())
    span = " to ".join(dict.fromkeys(f"{value:.3g}" for value in np.sort(known)[[0, -1]])) if len(known) else ""
    return ", ".join(filter(None, [span, "a miss" if misses == len(values) == 1 else f"{misses} miss" * bool(misses)]))
