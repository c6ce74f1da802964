"""Other tools on the same goals.

Run as `python tests/benchmarks/peers.py EXPLAUTO_PYTHON`, after `pip install ribs`.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from ribs.archives import GridArchive
from ribs.emitters import EvolutionStrategyEmitter
from ribs.schedulers import Scheduler

import autotelic

SEEDS = range(10)
MARKS = (1000, 5000)


def explauto(python, joints, interest, model, seed, marks):
    """Error and seconds per action at each mark."""
    goals = autotelic.Registry().data[f"arm{joints}-goals"]
    words = [python, Path(__file__).with_name("explauto_peer.py"), goals, joints, interest, model, seed, *marks]
    printed = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=True).stdout
    return list(json.loads(printed.splitlines()[-1]).values())


def cma_me(body, budget, seed):
    """Batches of 100 trials from pyribs's CMA-ME. All outcomes are equally good, so it seeks new cells."""
    width, rng = body.actions.dimensions, np.random.default_rng(seed)
    archive = GridArchive(solution_dim=width, dims=[50, 50], ranges=[(-1.2, 1.2)] * 2, seed=seed)
    emitters = [
        EvolutionStrategyEmitter(
            archive, x0=np.zeros(width), sigma0=0.4, ranker="2imp", batch_size=20, seed=5 * seed + n
        )
        for n in range(5)
    ]
    scheduler = Scheduler(archive, emitters)
    for _ in range(budget // 100):
        trials = body.perform(body.actions.clip(scheduler.ask()), autotelic.draw_seeds(100, rng))
        scheduler.tell(-1.0 * trials.missed, np.where(np.isnan(trials.outcomes), body.rest, trials.outcomes))
        yield trials


def cma_me_errors(scenario, settings, seed):
    """It answers from its whole history, through the scenario's own memory."""
    parts, errors = autotelic.check(scenario, settings=settings).components, []
    for number, trials in enumerate(cma_me(parts["body"], MARKS[-1], seed), 1):
        parts["memory"].add(trials)
        if number * 100 in MARKS:
            errors.append(parts["evaluation"].evaluate(np.random.default_rng(seed))["error"])
    return errors


def cma_me_seconds(budget):
    """Per action, after its compilation."""
    body = autotelic.check("arm-random").components["body"]
    list(cma_me(body, 500, 0))
    started = time.perf_counter()
    list(cma_me(body, budget, 0))
    return (time.perf_counter() - started) / budget


if __name__ == "__main__":
    print(f"Mean error at {MARKS} actions, seeds {SEEDS[0]}-{SEEDS[-1]}")
    for joints in (7, 20):
        for interest in ("random", "tree"):
            errors = [
                [mark["error"] for mark in explauto(sys.argv[1], joints, interest, "nearest_neighbor", seed, MARKS)]
                for seed in SEEDS
            ]
            print(f"{joints} joints, explauto {interest}:", np.mean(errors, axis=0).round(4), flush=True)
        settings = {"body.joints": joints, "evaluation.test_goals": f"arm{joints}-goals"}
        print(
            f"{joints} joints, pyribs:",
            np.mean([cma_me_errors("arm-random", settings, seed) for seed in SEEDS], axis=0).round(4),
            flush=True,
        )
    print("fishing, pyribs:", np.mean([cma_me_errors("fishing-random", {}, seed) for seed in SEEDS], axis=0).round(4))
