"""The bodies of the suite. The public models come from their own packages, or from the folder that ROBOTS names."""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from attrs import define

from autotelic import Body, Box, Trials
from autotelic_plugins.bodies import Gym, Mjcf


@define
class Toy(Body):
    """An arm of three joints must touch a stick's handle, and then a toy with the stick. The toy is the outcome."""

    actions, rest = Box.unit(12), np.array([0.4, 1.25])

    def perform(self, actions, seeds):
        times = np.linspace(0, 1, 30)[:, None]
        weights = np.exp(-((times - np.linspace(0.2, 1, 4)) ** 2) / 0.04)
        weights *= np.minimum(1, 5 * times) / weights.sum(axis=1, keepdims=True)
        headings = 1j * np.exp(1j * np.pi * (weights @ actions.reshape(-1, 3, 4).mT).cumsum(axis=2))
        hand = headings @ [0.5, 0.3, 0.2]
        held = np.maximum.accumulate(abs(hand - (-0.6 + 0.35j)) < 0.1, axis=1)
        tip = hand + 0.5 * headings[..., 2]
        caught = (held & (abs(tip - complex(*self.rest)) < 0.1)).any(axis=1)
        return Trials(actions, np.where(caught[:, None], np.c_[tip[:, -1].real, tip[:, -1].imag], self.rest))


def model(package, file, outcome, duration=1.0, **values):
    def make(**more):
        spec = find_spec(package) if package != "ROBOTS" else None
        folder = Path(spec.submodule_search_locations[0] if spec else os.environ[package])
        [path] = sorted(folder.rglob(file))[:1]
        return Mjcf(model=path, outcome=outcome, duration=duration, **values | more)

    return make


BODIES = {
    "half cheetah": model("gymnasium", "half_cheetah.xml", "torso", 1.5),
    "ant": model("gymnasium", "ant.xml", "torso"),
    "pusher": model("gymnasium", "pusher_v5.xml", "tips_arm"),
    "swimmer": model("gymnasium", "swimmer.xml", "torso", 2.0),
    "acrobot": model("dm_control", "acrobot.xml", "tip", 2.0),
    "fish": model("dm_control", "fish.xml", "torso", 1.5, movement="free"),
    "ball in cup": model("dm_control", "ball_in_cup.xml", "ball", 0.8),
    "myofinger": model("myo_sim", "myofinger_v0.xml", "IFtip", 0.5),
    "iiwa reaching": model("ROBOTS", "iiwa14.xml", "attachment_site", max_speed=4),
    "iiwa pushing": model("ROBOTS", "push.xml", "cube", movement="free", guarded=False),
    "toy": Toy,
}
EIGHT = [*BODIES][:8]
UNTUNED = {
    "myo elbow": model("myo_sim", "myoelbow_2dof6muscles.xml", "wrist", 0.5),
    "Sawyer, by torques": model("robosuite", "sawyer/robot.xml", "right_hand", 0.6),
    "Kinova Gen3, by servos": model("robosuite", "kinova3/robot.xml", "right_hand", 0.5, servos=True, max_speed=8),
    "lunar lander": lambda: Gym(env="LunarLander-v3", outcome=[0, 1], steps=80, arguments={"continuous": True}),
}
"""These were chosen, and first run, after the learner's defaults were frozen."""
BODIES |= UNTUNED
NOISY = {
    "half cheetah, noisy": ("half cheetah", {"noise": 0.02}),
    "pusher, noisy": ("pusher", {"noise": 0.05}),
    "acrobot, noisy sensor": ("acrobot", {"sensor_noise": 0.05}),
}
"""Each has the goals of the body without noise."""


@cache
def body_of(name):
    plain, noise = NOISY.get(name, (name, {}))
    return BODIES[plain](**noise)
