"""A model file, loaded and ready to move."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path

import mujoco
import numpy as np

from autotelic import Array, InputError
from autotelic_plugins.bodies.models.chains import chain
from autotelic_plugins.bodies.models.controls import Control, controls_of, matching, names_of
from autotelic_plugins.bodies.models.files import ModelFiles
from autotelic_plugins.bodies.models.servos import add_servos, joints_to_drive
from autotelic_plugins.bodies.models.start import keyframe_number, start_state
from autotelic_plugins.bodies.models.urdf import exclude_overlaps, read_urdf
from autotelic_plugins.bodies.simulation.simulator import cannot_simulate, keep_quiet
from autotelic_plugins.points import listed

_NEEDED = int(mujoco.mjtDisableBit.mjDSBL_SENSOR) | int(mujoco.mjtDisableBit.mjDSBL_AUTORESET)


class Robot:
    """`spec` may be edited further. `compile` then brings `model`, its `start` and its `controls` up to date."""

    def __init__(
        self,
        path: Path,
        keyframe: str | None = None,
        positions: Mapping[str, float] | None = None,
        legacy: bool = False,
    ) -> None:
        keep_quiet()
        self.files, self._keyframe, self._positions = ModelFiles(path.absolute()), keyframe, positions or {}
        self.speeds: dict[str, float] = {}
        """The file's own limits, by joint."""
        self.shapeless: list[str] = []
        """The links whose collision meshes are missing."""
        # Before 0.3, a URDF with a default namespace was left to MuJoCo's own reader.
        self._is_urdf = self.files.is_urdf and not (legacy and self.files.document.tag != "robot")
        with self._explained():
            if self._is_urdf:
                self.spec, self.speeds, self.shapeless = read_urdf(self.files, legacy)
                self._served = None
            else:
                self.spec, self._served = self.files.read_mjcf()
        self.spec.option.disableflags &= ~_NEEDED
        self.compile()
        if self._is_urdf:
            exclude_overlaps(self.spec, self.model, self.start, legacy)

    def compile(self) -> None:
        with self._explained():
            self.model = self.spec.compile(vfs=self._served)
        self.key, self.controls = keyframe_number(self.model, self._keyframe), controls_of(self.model)
        try:
            self.start = start_state(self.model, self.key, self._positions, self._is_urdf)
        except mujoco.FatalError as error:
            raise cannot_simulate(error) from None

    def drive(self, actuators: Sequence[str] | None, servos: bool) -> list[str]:
        """Add the servos that it takes to drive these actuators and hold the other joints. Returns those driven."""
        if servos or not self.controls:
            self._add_servos(joints_to_drive(self.model, self.controls))
        if not self.controls:
            raise InputError(
                f"model: {self.files.path.name} has no actuator, and no hinge or slide that its limits let move."
            )
        if actuators is None:
            return [control.name for control in self.controls]
        driven = [self.controls[number] for _, number in matching("actuators", actuators, names_of(self.controls))]
        if not driven:
            raise InputError("actuators must name at least one.")
        loose = {control.joint for control in self.controls if not control.is_servo}
        loose -= {control.joint for control in self.controls if control.is_servo or control in driven}
        self._add_servos(sorted(joint for joint in loose if joint is not None))
        return [control.name for control in driven]

    def add_floor(self, height: float) -> None:
        if self.spec.geom("floor"):
            raise InputError('floor: the model has a geom "floor" of its own.')
        plane = self.spec.worldbody.add_geom(name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, contype=1, conaffinity=1)
        plane.size, plane.pos = [0, 0, 1], [0, 0, height]
        self.compile()
        model, pairs = self.model, self.start.contact.geom
        bodies = model.geom_bodyid[pairs[(pairs == plane.id).any(axis=1)]].max(axis=1).tolist()
        fixed = [
            body for body in bodies if int(mujoco.mjtJoint.mjJNT_FREE) not in model.jnt_type[[*chain(model, body)]]
        ]
        if fixed:
            names = listed([*dict.fromkeys(model.body(body).name for body in fixed)], 3)
            raise InputError(f"floor: {names} would start in it. Lower it, or lift the arm with `start`.")

    def first_readings(self) -> Array:
        """Without delays, since a delayed sensor reads 0 until its first sample arrives."""
        prompt, data = copy(self.model), copy(self.start)
        prompt.sensor_delay[:] = 0
        data.ctrl = 0
        try:
            mujoco.mj_forward(prompt, data)
        except mujoco.FatalError as error:
            raise cannot_simulate(error) from None
        return np.array(data.sensordata)

    def named(self, names: Sequence[str]) -> list[Control]:
        return [control for control in self.controls if control.name in names]

    def _add_servos(self, joints: Sequence[int]) -> None:
        if joints:
            add_servos(self.spec, self.model, self.start, self.controls, joints)
            self.compile()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore"):  # They are for the model's author, as of deprecations.
                yield
        except InputError:
            raise
        except (ValueError, mujoco.FatalError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"model: MuJoCo cannot load {self.files.path.name}: {cause}") from None
