"""Measures the fishing body against the published facts. Run as `python tests/benchmarks/calibration.py`."""

import time

import numpy as np

from autotelic_plugins.bodies.fishing import Fishing


def cast(actions, first_seed=0, **parameters):
    body = Fishing(**parameters)
    body.use_threads(2)
    return body.perform(actions, first_seed + np.arange(len(actions)))


def compare(label, first, second):
    shifts = np.linalg.norm(first.outcomes - second.outcomes, axis=1)
    median, high = np.nanpercentile(shifts, [50, 90])
    agree = np.mean(first.missed == second.missed)
    print(f"{label}: median {median:.4f}, 90th percentile {high:.4f}; {agree:.0%} agree on landing or missing")


if __name__ == "__main__":
    actions = np.random.default_rng(0).uniform(-1, 1, (5000, 25))
    trials = cast(actions)
    landed = trials.outcomes[~trials.missed]
    centre = np.median(landed, axis=0)
    near = np.mean(np.linalg.norm(landed - centre, axis=1) < 0.5)
    print(f"random casts: {1 - trials.missed.mean():.0%} land; median {centre.round(2)}; {near:.0%} within 0.5 of it")
    print(f"extent: {landed.min(axis=0).round(2)} to {landed.max(axis=0).round(2)}")

    repeats = cast(np.repeat(actions[:300], 10, axis=0)).outcomes.reshape(300, 10, 2)
    repeats = repeats[np.isfinite(repeats[..., 0]).sum(axis=1) >= 5]
    spreads = np.sqrt(np.nanvar(repeats, axis=1, ddof=1).sum(axis=1))
    print(
        f"repeat spread: mean {spreads.mean():.3f}; "
        f"5th, 50th, 95th percentile {np.percentile(spreads, [5, 50, 95]).round(3)}"
    )

    fast = cast(actions[:300], noise=0)
    compare("half the time step", fast, cast(actions[:300], noise=0, substeps=2))
    started = time.perf_counter()
    chain = cast(actions[:300], noise=0, line_segments=30)
    print(
        f"30 segments: {chain.diverged.sum()} of 300 diverge; "
        f"{(time.perf_counter() - started) / 0.3:.0f} ms a cast on two threads"
    )
    compare("30 segments against the fast line", fast, chain)
    compare("30 segments, half the time step", chain[:100], cast(actions[:100], noise=0, line_segments=30, substeps=2))
