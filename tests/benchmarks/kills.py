"""Kills runs and studies at 100 seeded moments, and checks that each ends as an undisturbed one does.

Run as `python tests/benchmarks/kills.py`. Moments are drawn over the whole of each job, start-up included.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from autotelic import Run

ROVER = "--set strategy.train_at=[1000,2000] --set networks.updates=1500"
ROVER += " --set memory.capacity=20 --set evaluation.anywhere_steps=20"
JOBS = [
    ("run fishing-sgim-im --budget 1200 --set run.evaluate_every=300 --threads 1", 45),
    (f"run rover-learned --budget 2000 --set run.evaluate_every=1000 {ROVER}", 35),
    ("compare arm-sagg-riac arm-random --seeds 0-1 --jobs 1", 20),
]


def start(job, out):
    resuming = job.startswith("run") and Path(out, "run.sqlite").exists()
    words = ["resume", out, "--threads", "1"] if resuming else [*job.split(), "--out", out]
    return subprocess.Popen(
        [sys.executable, "-m", "autotelic", *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def contents(out):
    runs = [Run(file.parent) for file in sorted(Path(out).rglob("run.sqlite"))]
    assert runs
    assert all(run.facts()["finished"] and not run.facts()["inexact_resumes"] for run in runs)
    return [(run.trials().actions.tobytes(), run.trials().outcomes.tobytes(), repr(run.evaluations())) for run in runs]


def torment(number):
    (job, kills), rng, started = JOBS[number], random.Random(number), time.perf_counter()
    assert start(job, f"calm{number}").wait() == 0
    seconds, done, rounds = time.perf_counter() - started, 0, 0
    while done < kills:
        out, rounds = f"killed{number}-{rounds}", rounds + 1
        while True:
            process = start(job, out)
            try:
                status = process.wait(rng.uniform(0, 0.8 * seconds) if done < kills else None)
                break
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
                done += 1
                time.sleep(0.3 * job.startswith("compare"))  # Its worker takes a moment to notice.
        assert status == 0, f"{job}: exit status {status}"
        assert contents(out) == contents(f"calm{number}"), job
    return f"{job}: {done} kills over {rounds} jobs, all identical to the undisturbed one"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        os.chdir(folder)
        print(*pool.map(torment, range(len(JOBS))), sep="\n")
