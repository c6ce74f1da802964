"""The fishing robot of the SGIM paper."""

from collections.abc import Sequence
from pathlib import Path

import mujoco
import numpy as np
from attrs import define, field

from autotelic import Array, Box, Film, Indices, Mask, Primitive, Streaming, Trials, parameter
from autotelic_plugins.bodies.simulation.alterations import Alterable
from autotelic_plugins.bodies.simulation.filming import film_poses, place_of
from autotelic_plugins.bodies.simulation.line import hang_line
from autotelic_plugins.bodies.simulation.moving import Movements
from autotelic_plugins.bodies.simulation.simulator import Simulator

HORIZON = 2.0
"""A hook that is still in the air after this many seconds is a miss."""
PIECE = 0.2
"""Casts are simulated this many seconds at a time, and dropped from the batch once they have landed."""
_SAMPLES = 5
"""Of the stream, in each piece."""
_ANGLES = 8


def splash(before: Array, after: Array) -> Array:
    """Where the straight path from a point above the water to one below it meets z = 0, (n, 2)."""
    share = before[:, 2:] / (before[:, 2:] - after[:, 2:])
    return before[:, :2] + share * (after[:, :2] - before[:, :2])


@define
class Fishing(Alterable, Streaming):
    """A six-joint arm that casts a hook with a flexible rod. The outcome is where the hook first meets the water."""

    noise: float = parameter(
        0.028, "Standard deviation of the noise on each of an action's 25 numbers.", at_least=0, at_most=1
    )
    line_segments: int = parameter(
        1,
        "Links of the fishing line. 1 is a fast, weightless tendon, and 30 is the paper's line.",
        at_least=1,
        at_most=60,
    )
    substeps: int = parameter(
        1,
        "Physics steps in place of each normal one, to check that results do not depend on the time step.",
        at_least=1,
        at_most=100,
    )
    _hanging: Array = field(init=False)
    _streaming: bool = field(init=False, default=False)

    def __attrs_post_init__(self) -> None:
        spec = mujoco.MjSpec.from_string(Path(__file__).with_suffix(".xml").read_text(encoding="utf-8"))
        hang_line(spec, self.line_segments)
        spec.option.timestep /= self.substeps
        model = spec.compile()
        joints = [model.joint(number).name for number in model.actuator_trnid[:, 0]]
        self._primitive = Primitive(Box(*model.actuator_ctrlrange.T), 0.5, 1.5, joints=joints, units=["rad"] * model.nu)
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        tip = data.site("tip").xpos.copy()
        self._alter(model, data)
        mujoco.mj_kinematics(model, data)
        if self.line_segments == 1:  # The hook hangs from wherever the tip is now.
            data.qpos[-3:] += data.site("tip").xpos - tip
            mujoco.mj_kinematics(model, data)
        self._simulator = Simulator(model, data)
        self._hanging = data.site("eye").xpos.round(6) + 0.0

    @property
    def rest(self) -> Array:
        """The water below the hanging hook."""
        return self._hanging[:2].copy()

    def film(self, action: Array, seed: int, goal: Array) -> Film:
        poses, hooks = self._trace(action, seed, HORIZON)
        last = next(iter(np.flatnonzero(hooks[:, 2] <= 0)), len(poses) - 1)
        model = self._simulator.model
        stride = round(0.02 / model.opt.timestep)
        return film_poses(model, poses[last % stride : last + 1 : stride], 0.02, place_of(model, 0), goal)

    @property
    def axis_units(self) -> Sequence[str]:
        return ["m", "m"]

    @property
    def sense_count(self) -> int:
        """The angles of the arm and the rod, the hook's position, and whether it is wet."""
        return _ANGLES + 4

    def start_streaming(self) -> None:
        self._streaming = True

    def _simulate(self, actions: Array, movements: Movements, seeds: Indices) -> Trials:
        count, timestep = len(actions), self._simulator.model.opt.timestep
        outcomes, diverged = np.full((count, 2), np.nan), np.zeros(count, dtype=bool)
        flying, states, hooks = (
            np.arange(count),
            self._simulator.starts(count),
            self._hanging[None].repeat(count, 0),
        )
        steps, pieces = round(PIECE / timestep), round(HORIZON / PIECE)
        stream = np.full((count, pieces, _SAMPLES, _ANGLES + 4 + self.joint_count), np.nan) if self._streaming else None
        for piece in range(pieces):
            motors = movements.at(flying, np.arange(piece * steps + 0.5, (piece + 1) * steps) * timestep)
            path, sensed, failed = self._simulator.advance(states, motors)
            wet = sensed[:, :, 2] <= 0
            if stream is not None:
                stream[flying[~failed], piece] = _sampled(self._simulator.poses(path), sensed, motors, wet)[~failed]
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
        return Trials(
            actions, outcomes, diverged, None if stream is None else stream.reshape(count, pieces * _SAMPLES, -1)
        )


def _sampled(poses: Array, hooks: Array, motors: Array, wet: Mask) -> Array:
    """A piece of the stream. Its last sample is the moment of the splash, if there is one, and NaN follows."""
    count, steps = wet.shape
    ends = np.where(wet.any(axis=1), wet.argmax(axis=1), steps)[:, None]
    moments = np.arange(1, _SAMPLES + 1) * steps // _SAMPLES - 1
    every = np.concatenate([poses[..., :_ANGLES], hooks, wet[..., None], motors], axis=2)
    samples = every[np.arange(count)[:, None], np.minimum(moments, ends)]
    return np.where((moments - steps // _SAMPLES < ends)[..., None], samples, np.nan)
