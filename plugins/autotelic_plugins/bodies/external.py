"""A robot that lives outside this program."""

import numpy as np
from attrs import define

from autotelic import REQUIRED, Array, Body, Box, Delegated, Indices, InputError, Trials, parameter

_ABSENT = '"external" stands for a real robot, which only a Python program can move, through AskTell.'


@define
class External(Body, Delegated):
    """A real robot: the bounds of its actions, and its outcome at rest. `AskTell` drives it."""

    low: list[float] = parameter(REQUIRED, "The lowest value of each action.", at_least=-1e12, at_most=1e12)
    high: list[float] = parameter(REQUIRED, "The highest value of each action.", at_least=-1e12, at_most=1e12)
    at_rest: list[float] = parameter(REQUIRED, "The outcome of doing nothing.", at_least=-1e12, at_most=1e12)

    def __attrs_post_init__(self) -> None:
        if not 0 < len(self.low) == len(self.high) or (np.array(self.low) >= self.high).any():
            raise InputError("low and high must have one number for each action, with low below high.")
        if not self.at_rest:
            raise InputError("at_rest must have one number for each outcome.")

    @property
    def actions(self) -> Box:
        return Box(self.low, self.high)

    @property
    def rest(self) -> Array:
        return np.array(self.at_rest)

    @property
    def without_caller(self) -> str:
        return _ABSENT

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        raise InputError(f"{_ABSENT} Skill.suggest gives the learned actions without trying them.")
