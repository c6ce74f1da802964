"""Which strategy was used when."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from autotelic import Indices, Run
from autotelic_plugins.reports.figures import MAX_PANELS, Condition, ReportFigure, by_seeds, legend, panels

# Paul Tol's light palette and then his muted one, so that a strategy is never taken for a condition.
_SHADES = ["#77AADD", "#EE8866", "#44BB99", "#EEDD88", "#FFAABB", "#99DDFF", "#BBCC33", "#AAAA00", "#777777"]
_SHADES += ["#332288", "#117733", "#882255", "#CC6677", "#AA4499", "#661100", "#DDDDDD"]
_OPENING, _BINS = 300, 20


def segments(run: Run) -> tuple[Indices, Indices, list[str]]:
    """For each episode that acted itself: when it began, how many trials it had, and its strategy's name.

    A strategy that pursued goals in several outcome spaces is named with each.
    """
    history, episodes = run.history(), {episode.number: episode for episode in run.episodes()}
    firsts = np.flatnonzero(np.diff(history.episodes, prepend=-1))  # Inherited trials have the episode −1.
    acting = [episodes[number] for number in history.episodes[firsts].tolist()]
    uses = [table.get("use") for table in run.scenario().values() if isinstance(table, dict)]
    names = [e.strategy if uses.count(e.strategy) == 1 else f"{e.strategy} [{e.table}]" for e in acting]
    aimed = {
        number: space for number, space in zip(history.episodes.tolist(), history.goal_spaces, strict=True) if space
    }
    pairs = [(name, aimed.get(episode.number)) for name, episode in zip(names, acting, strict=True)]
    spaces = Counter(name for name, space in {*pairs} if space)
    names = [f"{name}: {space or 'no goal'}" if spaces[name] > 1 else name for name, space in pairs]
    return history.times[firsts], np.diff(firsts, append=len(history.times)), names


def strategies(conditions: Sequence[Condition]) -> Iterator[ReportFigure]:
    shown = [(condition, segments(condition.runs[0])) for condition in conditions[:MAX_PANELS]]
    names = list(dict.fromkeys(name for _, (*_, used) in shown for name in used))
    if len(names) < 2:
        return
    shades = {name: _SHADES[number % len(_SHADES)] for number, name in enumerate(names)}
    longest = max(max(condition.facts["actions"] for condition, _ in shown), 1)
    spans = {"the opening": _OPENING, "the whole run": longest} if longest > 2 * _OPENING else {"": longest}
    figure, grid = panels(len(spans), width=8.8 / len(spans), height=1.1 + 0.4 * len(shown) + 0.05 * len(names))
    for axes, (title, span) in zip(grid, spans.items(), strict=True):
        edges, strips = np.linspace(0, span, min(span, 400) + 1), []
        for _, (starts, lengths, used) in shown:
            at = np.searchsorted(starts, edges[1:]) - 1  # The latest episode before the end of each column.
            codes, ends = np.array([*map(names.index, used), np.nan]), np.append(starts + lengths, 0)
            strips.append(np.where(edges[:-1] < ends[at], codes[at], np.nan))
        palette = ListedColormap(list(shades.values()))
        axes.imshow(
            strips,
            palette,
            vmin=-0.5,
            vmax=len(names) - 0.5,
            aspect="auto",
            interpolation="nearest",
            extent=(0, span, len(shown), 0),
        )
        axes.hlines(range(1, len(shown)), 0, span, "white", linewidth=4)
        axes.set(title=title, xlabel="actions", yticks=[])
    grid[0].set_yticks(np.arange(len(shown)) + 0.5, [condition.label for condition, _ in shown])
    legend(figure, {name: Patch(color=shade) for name, shade in shades.items()})
    yield ReportFigure(
        "chronology",
        f"The chronology of strategies{by_seeds(conditions, ' in the first seed')}. White is idle time.",
        figure,
        ["condition", "start", "actions", "strategy"],
        (
            [condition.name, *row]
            for condition, (starts, lengths, used) in shown
            for row in zip(starts.tolist(), lengths.tolist(), used, strict=True)
        ),
    )
    if mixed := [condition for condition, (*_, used) in shown if len(set(used)) > 1]:
        yield _shares(mixed, shades)


def _shares(conditions: Sequence[Condition], shades: dict[str, str]) -> ReportFigure:
    figure, grid = panels(len(conditions), height=2.5)
    rows: list[list[object]] = []
    drawn = {}
    for axes, condition in zip(grid, conditions, strict=True):
        edges = np.linspace(0, condition.facts["actions"], _BINS + 1)
        counts: dict[str, np.ndarray] = {}
        for run in condition.runs:
            starts, _, used = segments(run)
            for name in dict.fromkeys(used):
                counts[name] = counts.get(name, 0) + np.histogram(starts[np.array(used) == name], edges)[0]
        below, total = np.zeros(_BINS), np.maximum(sum(counts.values()), 1)
        for name, count in sorted(counts.items()):
            share = 100 * count / total
            drawn[name] = axes.stairs(below + share, edges, baseline=below, fill=True, color=shades.get(name, "grey"))
            below = below + share
            rows += [[condition.name, name, *row] for row in zip(edges[:-1], edges[1:], share, strict=True)]
        axes.set(title=condition.label, xlabel="actions", ylabel="% of episodes", xlim=edges[[0, -1]], ylim=(0, 100))
    legend(figure, drawn)
    caption = f"How often each strategy was chosen over time{by_seeds(conditions, ', over all seeds')}."
    return ReportFigure("shares", caption, figure, ["condition", "strategy", "from", "to", "percent"], rows)
