"""The recommended learner and its peers on many bodies, after 2,000 actions.

Run as `ROBOTS=FOLDER python tests/benchmarks/suite/main.py OUT`. docs/results/learning.md says what to
install, and what FOLDER holds. What is finished stays in OUT, so the command can be stopped and given again.
With --tuning it uses other goals and seeds, and tries each peer's settings.
"""

import argparse
import json
import logging
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import explorers
import numpy as np
from bodies import BODIES, EIGHT, NOISY, UNTUNED, body_of
from scipy.stats import gmean, ttest_ind

from autotelic import Box, Trials, draw_seeds, random_stream
from autotelic.engine import one_blas_thread, scored
from autotelic.scenarios import Description
from autotelic_plugins.memories import Nearest, Regression
from autotelic_plugins.survey.goals import tile_goals

BUDGET, SEARCH = 2000, 12_000
REFERENCE = "goal babbling"


def goals_of(out, name, seed):
    plain = NOISY.get(name, [name])[0]
    if not (path := out / "goals" / f"{plain}-{seed}.npy").exists():
        space = body_of(plain).outcome_space()
        np.save(path, tile_goals(body_of(plain), space, SEARCH, seed).goals(space))
    return np.load(path)


def trials_of(out, name, explorer, seed, goals):
    if not (path := out / "trials" / f"{name}-{explorer}-{seed}.npz").exists():
        box = Box(goals.min(axis=0), goals.max(axis=0) + 1e-9)
        trials = explorers.ALL[explorer](body_of(name), box, BUDGET, seed)
        np.savez(path, actions=trials.actions, outcomes=trials.outcomes)
    return Trials(**np.load(path))


def error(name, memory, trials, goals, seed):
    """On a body without noise, an answer that is a stored trial needs no simulation."""
    body, rng = body_of(name), random_stream(seed, "suite")
    memory = memory(Description.of(body))
    memory.add(trials)
    actions = memory.suggest(goals)
    stored = {} if name in NOISY else {action.tobytes(): row for row, action in enumerate(trials.actions)}
    rows = np.array([stored.get(action.tobytes(), -1) for action in actions])
    outcomes, seeds = trials.outcomes[rows], draw_seeds(len(goals), rng)
    if (new := rows < 0).any():
        outcomes[new] = body.perform(actions[new], seeds[new]).outcomes
    return float(scored(body.outcome_space(), goals, actions, outcomes).errors.mean())


def measure(out, scoring, job):
    """The errors through `nearest` and through `regression`."""
    logging.disable()
    name, explorer, seed = job
    with one_blas_thread():
        goals = goals_of(out, name, 100 if seed >= 100 else 0)
        trials = trials_of(out, name, explorer, seed, goals)
        if not scoring:
            return None
        if not (path := out / "errors" / f"{name}-{explorer}-{seed}.json").exists():
            repeated = trials if explorer == "ours" else explorers.with_repeats(body_of(name), trials, seed)
            errors = [error(name, Nearest, trials, goals, seed), error(name, Regression, repeated, goals, seed)]
            path.write_text(json.dumps(errors))
    return json.loads(path.read_text())


def tabulate(errors, names, chosen):
    """`errors` is (bodies, explorers, seeds, memories). A peer counts with whichever memory serves it better."""
    means, ours = errors.mean(axis=2), chosen.index("ours")
    ratios = means / means[:, [chosen.index(REFERENCE)], :1]
    print(f"| Body | Error of {REFERENCE} | {' | '.join(chosen)} | Against its own nearest trial | Better than ours |")
    for name, own, mean, ratio in zip(names, errors, means, ratios, strict=True):
        best = own[np.arange(len(chosen)), :, mean.argmin(axis=1)]
        p_values = ttest_ind(best, own[ours, :, 1], axis=1, equal_var=False, alternative="less").pvalue
        better = [peer for peer, p in zip(chosen, p_values, strict=True) if p < 0.025 and peer != "ours"]
        cells = " | ".join(f"{near:.2f} / {model:.2f}" for near, model in ratio)
        shares = own[ours, :, 1] / own[ours, :, 0]
        own_share = f"{mean[ours, 1] / mean[ours, 0]:.2f} (worst seed {shares.max():.2f})"
        print(f"| {name} | {mean[chosen.index(REFERENCE), 0]:.3g} | {cells} | {own_share} | {', '.join(better)} |")
    for title, group in {"the eight": EIGHT, "tuned on": {*names} - {*UNTUNED}, "not tuned on": UNTUNED}.items():
        if rows := [row for row, name in enumerate(names) if name in group]:
            cells = " | ".join(f"{near:.2f} / {model:.2f}" for near, model in gmean(ratios[rows]))
            print(f"| Geometric mean, {title} | | {cells} | | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--bodies", nargs="+")
    parser.add_argument("--explorers", nargs="+")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--trials-only", action="store_true")
    options = parser.parse_args()
    names = options.bodies or (EIGHT if options.tuning else [*BODIES, *NOISY])
    chosen = options.explorers or [*(explorers.ALL if options.tuning else explorers.CHOSEN)]
    seeds = range(100, 101) if options.tuning else range(10)
    for folder in ("goals", "trials", "errors"):
        (options.out / folder).mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(options.jobs) as pool:
        [*pool.map(partial(goals_of, options.out, seed=seeds[0]), {NOISY.get(name, [name])[0] for name in names})]
        found = [*pool.map(partial(measure, options.out, not options.trials_only), product(names, chosen, seeds))]
    if not options.trials_only:
        tabulate(np.reshape(found, (len(names), len(chosen), len(seeds), 2)), names, chosen)
