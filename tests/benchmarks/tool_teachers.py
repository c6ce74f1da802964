"""Makes the synthetic teachers of tools-taught: python tests/benchmarks/tool_teachers.py TO RUN...

The shipped files come from two runs of tools-best, on seeds 101 and 102.
"""

import sys
from pathlib import Path

import numpy as np

from autotelic import Run, Trials
from autotelic_plugins.bodies import Tools


def spread_out(trials, columns, rest, count):
    """Of the trials that moved a thing, each next one that leaves it farthest from all before."""
    trials = trials[(trials.outcomes[:, columns] != rest[columns]).any(axis=1)]
    ends, gaps, chosen = trials.outcomes[:, columns][:, -2:], np.full(len(trials), np.inf), []
    for _ in range(count):
        chosen.append(gaps.argmax())
        gaps = np.minimum(gaps, np.linalg.norm(ends - ends[chosen[-1]], axis=1))
    return trials[np.array(chosen)]


body, to = Tools(), Path(sys.argv[1])
known = Trials.join([Run(folder).trials() for folder in sys.argv[2:]])
stocks = {"useless": body.perform(body.actions.sample(30, np.random.default_rng(100)), np.arange(30))}
for kind in ("magnetic", "velcro"):
    parts = [spread_out(known, body.spaces[f"{thing}_{kind}"], body.rest, 15) for thing in ("stick", "toy")]
    stocks[kind] = Trials.join(parts)
for name, trials in stocks.items():
    np.savez_compressed(to / f"tools-teacher-{name}.npz", actions=trials.actions, outcomes=trials.outcomes)
