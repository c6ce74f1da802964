"""Runs batches of movements through `mujoco.rollout`."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import mujoco
import numpy as np
from mujoco.rollout import Rollout

from autotelic import Array, Indices, InputError, Mask

STATE = mujoco.mjtState.mjSTATE_FULLPHYSICS
_FULL = mujoco.mjtWarning.mjWARN_CONTACTFULL, mujoco.mjtWarning.mjWARN_CNSTRFULL


def keep_quiet() -> None:
    """MuJoCo would print each divergence and leave MUJOCO_LOG.TXT in the working folder. We count them instead."""
    settings = mujoco.MjLogConfig.get()
    settings.logto_file = settings.logto_console = False
    settings.set()


def hides_state(model: mujoco.MjModel) -> bool:
    """Which trees are asleep, and the contacts of IPC flexes, are part of no state that a rollout restores.

    MuJoCo means to drop the IPC flag, so neither it nor its array is taken for granted.
    """
    flags = (int(getattr(mujoco.mjtEnableBit, name, 0)) for name in ("mjENBL_SLEEP", "mjENBL_IPC"))
    return bool(model.opt.enableflags & sum(flags) or np.any(getattr(model, "flex_ipc", False)))


class Simulator:
    """One model, with the threads to step many copies of it. A state begins with its time."""

    def __init__(
        self, model: mujoco.MjModel, start: mujoco.MjData | None = None, driven: Indices | None = None
    ) -> None:
        """Movements begin at `start`, and command the `driven` controls. The others keep the values of `start`."""
        keep_quiet()
        start = start or mujoco.MjData(model)
        self.model, self._held = model, start.ctrl.copy()
        self._driven = None if driven is None or len(driven) == model.nu else driven
        self.use_threads(1)
        self._hides_state = hides_state(model)
        self.start = np.empty(mujoco.mj_stateSize(model, STATE))
        mujoco.mj_getState(model, start, self.start, STATE)

    def use_threads(self, count: int) -> None:
        """The threads are Python's, since an error in one of MuJoCo's own ends the whole process."""
        self._lanes = [(Rollout(nthread=0), mujoco.MjData(self.model)) for _ in range(count)]
        self._threads = ThreadPoolExecutor(count)

    def advance(self, states: Array, commands: Array) -> tuple[Array, Array, Mask]:
        """Apply `commands` (n, steps, driven controls) from `states`.

        Returns the state after each step, the sensors before each step, and which simulations diverged.
        """
        (count, steps, _), controls = commands.shape, commands
        if self._driven is not None:
            controls = np.tile(self._held, (count, steps, 1))
            controls[..., self._driven] = commands
        path, sensors = np.empty((count, steps, len(self.start))), np.empty((count, steps, self.model.nsensordata))
        arrays = np.ascontiguousarray(states), np.ascontiguousarray(controls), path, sensors
        lanes = min(len(self._lanes), count)
        own, *others = pairwise(count * lane // lanes for lane in range(lanes + 1))
        running = [self._threads.submit(self._roll, lane, *rows, arrays) for lane, rows in enumerate(others, 1)]
        try:
            self._roll(0, *own, arrays)
        finally:
            for future in running:
                future.result()
        # A simulation that MuJoCo warns about freezes with finite values, so only its clock gives it away.
        timestep = self.model.opt.timestep
        stopped = ~(np.abs(path[:, -1, 0] - states[:, 0] - steps * timestep) < timestep / 2)
        for row in np.flatnonzero(stopped).tolist():
            self._roll(0, row, row + 1, arrays)  # Only the latest rollout's warnings are kept.
            self._refuse_if_full(self._lanes[0][1])
        return path, sensors, stopped

    def starts(self, count: int, poses: Array | None = None) -> Array:
        """States to begin from, perhaps with other joint positions."""
        states = np.tile(self.start, (count, 1))
        if poses is not None:
            self.poses(states)[:] = poses
        return states

    def poses(self, states: Array) -> Array:
        """The joint positions (`qpos`) within states."""
        return states[..., 1 : 1 + self.model.nq]

    def _roll(self, lane: int, start: int, stop: int, arrays: tuple[Array, ...]) -> None:
        """From some rows of the states and controls in `arrays`, fill those of the path and the sensors."""
        rollout, data = self._lanes[lane]
        for first, last in pairwise(range(start, stop + 1)) if self._hides_state else [(start, stop)]:
            states, controls, path, sensors = (array[first:last] for array in arrays)
            if self._hides_state:
                mujoco.mj_resetData(self.model, data)
            try:
                rollout.rollout(
                    [self.model] * len(states),
                    [data],
                    states,
                    controls,
                    skip_checks=True,
                    nstep=controls.shape[1],
                    state=path,
                    sensordata=sensors,
                )
            except mujoco.FatalError as error:
                raise cannot_simulate(error) from None

    def _refuse_if_full(self, data: mujoco.MjData) -> None:
        """Too little memory is a fault of the model file, and no outcome of the action."""
        for kind in map(int, _FULL):
            if data.warning[kind].number:
                raise cannot_simulate(mujoco.mju_warningText(kind, data.warning[kind].lastinfo))


def cannot_simulate(cause: object) -> InputError:
    text = " ".join(str(cause).split())
    advice = ' Raise <size memory="..."/> in the model, or take it out.' if "memory" in text else ""
    return InputError(f"MuJoCo cannot simulate the model: {text}{advice}")
