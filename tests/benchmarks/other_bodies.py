"""The recommended learner against goal babbling, on two bodies that it was not tuned on, and three that it was.

Run as `python tests/benchmarks/other_bodies.py`. It needs the extra `gym`, whose MJCF models it uses.
"""

import tempfile
from pathlib import Path

import gymnasium

import autotelic
from autotelic_plugins.studies import compare, statistics
from autotelic_plugins.survey.cache import cached_goals

MODELS = Path(gymnasium.__file__).parent / "envs/mujoco/assets"


def model(name, outcome, duration):
    return {"body.use": "mujoco", "body.model": MODELS / name, "body.outcome": outcome, "body.duration": duration}


def environment(name, outcome, steps):
    return {"body.use": "gymnasium", "body.env": name, "body.outcome": outcome, "body.steps": steps}


BODIES = {
    "reacher": model("reacher.xml", "fingertip", 0.2),
    "swimmer": model("swimmer.xml", "torso", 2.0),
    "mountain car, tuned on": environment("MountainCarContinuous-v0", [0, 1], 100),
    "pusher, tuned on": model("pusher.xml", "tips_arm", 1.0),
    "pendulum, tuned on": environment("Pendulum-v1", [0, 2], 30),
}

if __name__ == "__main__":
    for name, body in BODIES.items():
        # Both learners are told the box around the test goals, since goal babbling needs one.
        parts = autotelic.check("arm-random", settings=body).components
        robot = parts["body"]
        goals = cached_goals(robot, robot.outcome_space(), parts["evaluation"].search).goals(robot.outcome_space())
        box = {"goals.low": goals.min(axis=0).tolist(), "goals.high": (goals.max(axis=0) + 1e-9).tolist()}
        with tempfile.TemporaryDirectory() as folder:
            settings = body | box | {"run.evaluate_every": 2000}
            runs = compare(
                "arm-best", "arm-goal-babbling", seeds="0-9", budget=2000, settings=settings, out=folder
            ).runs()
            best, babbling = statistics.results(runs, None, 10)
        print(
            f"{name}: {best.mean:.3g} against {babbling.mean:.3g}, a ratio of {best.mean / babbling.mean:.2f}",
            flush=True,
        )
