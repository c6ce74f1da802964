"""The recommended learner against goal babbling, on two bodies that neither was tuned on.

Run as `python tests/benchmarks/other_bodies.py`. It needs the extra `gym`, whose pusher model it uses.
"""

import tempfile
from pathlib import Path

import gymnasium

import autotelic
from autotelic_plugins.studies import compare, statistics
from autotelic_plugins.survey.goals import cached_goals

PUSHER = Path(gymnasium.__file__).parent / "envs/mujoco/assets/pusher.xml"
BODIES = {
    "pusher": {"body.use": "mujoco", "body.model": PUSHER, "body.outcome": "tips_arm", "body.duration": 1.0},
    "pendulum": {"body.use": "gymnasium", "body.env": "Pendulum-v1", "body.outcome": [0, 2], "body.steps": 30},
}

if __name__ == "__main__":
    for name, body in BODIES.items():
        # Both learners are told the box around the test goals, since goal babbling needs one.
        parts = autotelic.check("arm-random", settings=body).components
        robot = parts["body"]
        goals = cached_goals(robot, slice(None), parts["evaluation"].search).goals(len(robot.rest))
        box = {"goals.low": goals.min(axis=0).tolist(), "goals.high": goals.max(axis=0).tolist()}
        with tempfile.TemporaryDirectory() as folder:
            settings = body | box | {"run.evaluate_every": 2000}
            runs = compare(
                "arm-best", "arm-goal-babbling", seeds="0-9", budget=2000, settings=settings, out=folder
            ).runs()
            best, babbling = statistics.results(runs)
        print(
            f"{name}: {best.mean:.4f} against {babbling.mean:.4f}, a ratio of {best.mean / babbling.mean:.2f}",
            flush=True,
        )
