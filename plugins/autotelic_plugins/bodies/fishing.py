"""The fishing robot of the SGIM paper."""

from pathlib import Path

import mujoco
import numpy as np
from attrs import define, field

from autotelic import Array, Box, Trials, parameter
from autotelic_plugins.bodies.film import Film
from autotelic_plugins.bodies.line import hang_line
from autotelic_plugins.bodies.moving import Controls, MovingBody
from autotelic_plugins.bodies.primitive import Primitive
from autotelic_plugins.bodies.simulator import Simulator

HORIZON = 2.0
"""A hook that is still in the air after this many seconds is a miss."""
PIECE = 0.2
"""Casts are simulated this many seconds at a time, and dropped from the batch once they have landed."""


def splash(before: Array, after: Array) -> Array:
    """Where the straight path from a point above the water to one below it meets z = 0, (n, 2)."""
    share = before[:, 2:] / (before[:, 2:] - after[:, 2:])
    return before[:, :2] + share * (after[:, :2] - before[:, :2])


@define
class Fishing(MovingBody):
    """A six-joint arm that casts a hook with a flexible rod. The outcome is where the hook first meets the water."""

    noise: float = parameter(0.028, "Deviation of the noise on each of the 25 parameters.", at_least=0, at_most=1)
    line_segments: int = parameter(1, "1 is the fast, weightless line. 30 is the paper's.", at_least=1, at_most=60)
    substeps: int = parameter(1, "Divides the time step, to check the physics.", at_least=1, at_most=100)
    _hanging: Array = field(init=False)

    def __attrs_post_init__(self) -> None:
        spec = mujoco.MjSpec.from_string(Path(__file__).with_suffix(".xml").read_text(encoding="utf-8"))
        hang_line(spec, self.line_segments)
        spec.option.timestep /= self.substeps
        model = spec.compile()
        self._simulator = Simulator(model)
        self._primitive = Primitive(Box(*model.actuator_ctrlrange.T), shortest=0.5, longest=1.5)
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        self._hanging = data.site("eye").xpos.round(6) + 0.0

    @property
    def rest(self) -> Array:
        """The water below the hanging hook."""
        return self._hanging[:2].copy()

    def film(self, action: Array, seed: int, goal: Array) -> Film:
        poses, hooks = self._rehearse(action, seed, HORIZON)
        last = next(iter(np.flatnonzero(hooks[:, 2] <= 0)), len(poses) - 1)
        model = self._simulator.model
        stride = round(0.02 / model.opt.timestep)
        return Film(model, poses[last % stride : last + 1 : stride], 0.02, goal)

    def _simulate(self, actions: Array, controls: Controls) -> Trials:
        count, timestep = len(actions), self._simulator.model.opt.timestep
        outcomes, diverged = np.full((count, 2), np.nan), np.zeros(count, dtype=bool)
        flying, states, hooks = (
            np.arange(count),
            np.tile(self._simulator.start, (count, 1)),
            np.tile(self._hanging, (count, 1)),
        )
        steps = round(PIECE / timestep)
        for piece in range(round(HORIZON / PIECE)):
            times = (np.arange(piece * steps, (piece + 1) * steps) + 0.5) * timestep
            path, sensed, failed = self._simulator.advance(states, controls(flying, times))
            wet = sensed[:, :, 2] <= 0
            states, done = path[:, -1], failed | wet.any(axis=1)
            if done.any():
                rows = np.flatnonzero(done & ~failed)
                first = wet[rows].argmax(axis=1)
                before = np.where(first[:, None] > 0, sensed[rows, first - 1], hooks[rows])
                outcomes[flying[rows]] = splash(before, sensed[rows, first])
                diverged[flying[failed]] = True
                if done.all():
                    break
                flying, states, sensed = flying[~done], states[~done], sensed[~done]
            hooks = sensed[:, -1]
        return Trials(actions, outcomes, diverged)
