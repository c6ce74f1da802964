"""Runs batches of movements through `mujoco.rollout`."""

import mujoco
import numpy as np
from mujoco.rollout import Rollout

from autotelic import Array, Mask

STATE = mujoco.mjtState.mjSTATE_FULLPHYSICS
_HIDING = int(mujoco.mjtEnableBit.mjENBL_SLEEP) | int(mujoco.mjtEnableBit.mjENBL_IPC)


def keep_quiet() -> None:
    """MuJoCo would print each divergence and leave MUJOCO_LOG.TXT in the working folder. We count them instead."""
    settings = mujoco.MjLogConfig.get()
    settings.logto_file = settings.logto_console = False
    settings.set()


class Simulator:
    """One model, with the threads to step many copies of it. A state begins with its time."""

    def __init__(self, model: mujoco.MjModel) -> None:
        keep_quiet()
        self.model = model
        self._data = [mujoco.MjData(model)]
        self._alone = self._together = Rollout(nthread=0)
        # Which trees are asleep, and the contacts of IPC flexes, are part of no state that a rollout restores.
        self._hides_state = bool(model.opt.enableflags & _HIDING or model.flex_ipc.any())
        self.start = np.empty(mujoco.mj_stateSize(model, STATE))
        mujoco.mj_getState(model, self._data[0], self.start, STATE)

    def use_threads(self, count: int) -> None:
        self._data = [mujoco.MjData(self.model) for _ in range(count)]
        self._together = Rollout(nthread=count) if count > 1 else self._alone

    def advance(self, states: Array, controls: Array) -> tuple[Array, Array, Mask]:
        """Apply `controls` (n, steps, actuators) from `states`.

        Returns the state after each step, the sensors before each step, and which simulations diverged.
        """
        count, steps, _ = controls.shape
        path, sensors = np.empty((count, steps, len(self.start))), np.empty((count, steps, self.model.nsensordata))
        if self._hides_state:
            for row in range(count):
                mujoco.mj_resetData(self.model, self._data[0])
                self._roll(*(array[row : row + 1] for array in (states, controls, path, sensors)))
        else:
            self._roll(states, controls, path, sensors)
        # A diverged simulation resets and freezes with finite values, so only its clock gives it away.
        timestep = self.model.opt.timestep
        diverged = ~(np.abs(path[:, -1, 0] - states[:, 0] - steps * timestep) < timestep / 2)
        return path, sensors, diverged

    def poses(self, states: Array) -> Array:
        """The joint positions (`qpos`) within states."""
        return states[..., 1 : 1 + self.model.nq]

    def _roll(self, states: Array, controls: Array, path: Array, sensors: Array) -> None:
        """One rollout, which fills `path` and `sensors`."""
        count, steps, _ = controls.shape
        pool, data = (self._together, self._data) if count > 1 else (self._alone, self._data[:1])
        pool.rollout(
            [self.model] * count,
            data,
            np.ascontiguousarray(states),
            np.ascontiguousarray(controls),
            skip_checks=True,
            nstep=steps,
            state=path,
            sensordata=sensors,
            chunk_size=1,
        )
