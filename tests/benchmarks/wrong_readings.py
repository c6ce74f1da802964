"""The recommended learner's error with three wrong readings in 1,500 actions, as a multiple of its clean error.

Usage: wrong_readings.py [FIRST_SEED [SEEDS]]. The robot is the planar arm. Only what the
learner is told is wrong, and the error is that of its answers on the true arm.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from attrs import define

import autotelic
from autotelic import Trials, parameter
from autotelic_plugins.bodies.planar_arm import PlanarArm
from autotelic_plugins.files.goals import GoalFile

BUDGET = 1500
WRONG = {
    "none": lambda true: true,
    "0.05 off": lambda true: true + 0.05,
    "(0, 0)": lambda true: 0 * true,
    "mirrored": lambda true: -true,
    "(2.5, 2.5)": lambda true: 0 * true + 2.5,
    "(30, 30)": lambda true: 0 * true + 30,
    "(-999, -999)": lambda true: 0 * true - 999,
    "times 1e9": lambda true: true * 1e9,
    "first three": lambda true: 0 * true + 999,
    "three in a row": lambda true: 0 * true + 999,
}


@define
class Tracked(PlanarArm):
    """Its tracker is wrong in some trials. A trial's seed is one more than that of the trial before."""

    wrong: str = parameter("none", "How.")
    when: list[int] = parameter([], "The seeds of those trials.")

    def perform(self, actions, seeds):
        true = super().perform(actions, seeds).outcomes
        return Trials(actions, np.where(np.isin(seeds, self.when)[:, None], WRONG[self.wrong](true), true))


def error(wrong, seed):
    rng = np.random.default_rng(seed)
    trials = [rng.integers(50), *rng.integers(50, BUDGET, 2)]  # One comes while little is known.
    trials = {"first three": [0, 1, 2], "three in a row": trials[1] % (BUDGET - 3) + np.arange(3)}.get(wrong, trials)
    first = int(autotelic.draw_seeds(1, autotelic.random_stream(seed, "noise"))[0])
    settings = {"body.use": "tracked", "body.wrong": wrong, "body.when": [first + int(trial) for trial in trials]}
    settings |= {"memory.use": "regression", "strategy.use": "edge-babbling", "run.evaluate_every": 0}
    with tempfile.TemporaryDirectory() as out:
        run = autotelic.run("arm-random", seed=seed, budget=BUDGET, settings=settings, plugins=[Tracked], out=out)
        skill = autotelic.Skill(run, [Tracked])
    goals = GoalFile.read(autotelic.Registry().data["arm7-goals"]).goals(2)
    if seed >= 100:  # Tuning never sees the test goals.
        goals = goals @ [[1, 0], [0, -1]]
    return np.linalg.norm(PlanarArm().perform(skill.suggest(goals), None).outcomes - goals, axis=1).mean()


if __name__ == "__main__":
    first, count = [*map(int, sys.argv[1:]), *(0, 10)[len(sys.argv) - 1 :]]
    seeds = range(first, first + count)
    with ProcessPoolExecutor() as pool:
        errors = {wrong: np.array(list(pool.map(error, [wrong] * count, seeds))) for wrong in WRONG}
    for wrong, found in errors.items():
        ratio, worst = found.mean() / errors["none"].mean(), (found / errors["none"]).max()
        print(f"{wrong:14} error {found.mean():.1e}, {ratio:.2f} times clean; worst seed {worst:.2f} times")
