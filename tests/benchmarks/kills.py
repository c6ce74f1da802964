"""Kills runs and studies at 100 seeded moments, and checks that each ends as an undisturbed one does.

Run as `python tests/benchmarks/kills.py`. Moments are drawn over the whole of each job, start-up included.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from autotelic import Run

FORMAT_1 = Path(__file__).resolve().parents[1] / "released/stored/format-1-fishing"
ROVER = "--set strategy.train_at=[1000,2000] --set networks.updates=1500"
ROVER += " --set memory.capacity=20 --set evaluation.anywhere_steps=20"
JOBS = {
    "fishing": ("run fishing-sgim-im --budget 1200 --set run.evaluate_every=300 --threads 1", 15),
    "rover": (f"run rover-learned --budget 2000 --set run.evaluate_every=1000 {ROVER}", 10),
    "study": ("compare arm-sagg-riac arm-random --seeds 0-1 --jobs 1", 10),
    "warm-start": ("run arm-best --budget 1000 --set body.offset.joint_1=0.3 --from source", 15),
    "contexts": ("run mounted-arm --budget 1000", 10),
    "change": ("run arm-slips --budget 1500 --set changes.slip.at=600", 15),
    "pictures": ("run balls-images --budget 1200", 10),
    "migration": ("resume --budget 600", 15),
}


def start(job, out):
    if job.startswith("resume"):
        if not Path(out).exists():
            shutil.copytree(FORMAT_1, out)
        words = [*job.split(), out]
    elif job.startswith("run") and Path(out, "run.sqlite").exists():
        words = ["resume", out, "--threads", "1"]
    else:
        words = [*job.split(), "--out", out]
    return subprocess.Popen(
        [sys.executable, "-m", "autotelic", *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


def contents(out):
    runs = [Run(file.parent) for file in sorted(Path(out).rglob("run.sqlite"))]
    assert runs
    assert all(run.facts()["finished"] for run in runs)
    return [
        (
            {name: column.tobytes() for name, column in run.trials().columns().items()},
            repr(run.evaluations()),
            run.facts()["inexact_resumes"],  # The run of format 1 has one, since its learner has changed.
        )
        for run in runs
    ]


def torment(name):
    (job, kills), rng, started = JOBS[name], random.Random(name), time.perf_counter()
    assert start(job, name).wait() == 0, job
    seconds, done, rounds = time.perf_counter() - started, 0, 0
    while done < kills:
        out, rounds = f"{name}-{rounds}", rounds + 1
        while True:
            process = start(job, out)
            try:
                status = process.wait(rng.uniform(0, seconds) if done < kills else None)
                break
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
                done += 1
                time.sleep(0.3 * job.startswith("compare"))  # Its worker takes a moment to notice.
        assert status == 0, f"{job}: exit status {status}"
        assert contents(out) == contents(name), job
    print(f"{name}: {done} kills over {rounds} jobs, all identical to the undisturbed one", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        os.chdir(folder)
        assert start("run arm-best --budget 1000", "source").wait() == 0
        list(pool.map(torment, JOBS))
