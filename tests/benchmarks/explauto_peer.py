"""Runs explauto on the planar arm, for peers.py and speed.py. It needs Python 3.7 with explauto 1.4.0.

Usage: explauto_peer.py GOALS.csv JOINTS INTEREST MODEL SEED ACTIONS... Prints one JSON value.
"""

import json
import random
import sys
import time

import numpy as np
from explauto import InterestModel, SensorimotorModel
from explauto.utils.config import make_configuration


def tip(action):
    headings = np.cumsum(np.clip(action, -1, 1) * np.pi / 3)
    return np.array([np.cos(headings).mean(), np.sin(headings).mean()])


def main(goals, joints, interest, model, seed, *marks):
    goals, joints, marks = np.loadtxt(goals, delimiter=",", skiprows=2), int(joints), [int(mark) for mark in marks]
    random.seed(int(seed))
    np.random.seed(int(seed))  # noqa: NPY002 - explauto has no other random state.
    space = make_configuration([-1] * joints, [1] * joints, [-1, -1], [1, 1])
    skill = SensorimotorModel.from_configuration(space, model, "default")
    chooser = InterestModel.from_configuration(space, space.s_dims, interest)
    results, seconds = {}, 0
    for number in range(1, marks[-1] + 1):
        started = time.perf_counter()
        goal = chooser.sample()
        action = np.random.uniform(-1, 1, joints) if number <= 10 else skill.inverse_prediction(goal)  # noqa: NPY002
        outcome = tip(action)
        skill.update(action, outcome)
        chooser.update(np.hstack([action, goal]), np.hstack([action, outcome]))
        seconds += time.perf_counter() - started
        if number in marks:
            skill.mode = "exploit"
            error = np.mean([np.linalg.norm(tip(skill.inverse_prediction(goal)) - goal) for goal in goals])
            skill.mode = "explore"
            results[number] = {"error": error, "seconds": seconds / number}
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
