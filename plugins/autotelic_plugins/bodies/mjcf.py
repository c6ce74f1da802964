"""Any MuJoCo model as a body."""

from collections.abc import Mapping, Sequence
from copy import copy
from itertools import pairwise
from pathlib import Path

import mujoco
import numpy as np
from attrs import define, field

from autotelic import REQUIRED, Array, Box, Bundled, Film, InputError, Trials, hint, parameter
from autotelic_plugins.bodies.simulation.filming import film_poses
from autotelic_plugins.bodies.simulation.moving import Controls, MovingBody
from autotelic_plugins.bodies.simulation.primitive import Primitive
from autotelic_plugins.bodies.simulation.simulator import Simulator, cannot_simulate, keep_quiet

MAX_STEPS = 200_000
_ROOM = 4_000_000
"""How many numbers of state are held at once, which sets the size of a batch."""
_OBJECT = mujoco.mjtObj


@define
class Mjcf(MovingBody, Bundled):
    """A MuJoCo model from an MJCF file. An action moves each actuator through a few values within its range."""

    model: Path = parameter(REQUIRED, "The MJCF file.")
    outcome: str = parameter(REQUIRED, "A sensor, or a site, body or geom for its position, read at the end.")
    also: list[str] = parameter(
        [], "Further sensors, sites, bodies or geoms to read. Each becomes an outcome space of its own."
    )
    duration: float = parameter(1.0, "Seconds that a movement lasts.", above=0, at_most=600)
    knots: int = parameter(4, "Values per actuator, evenly spaced in time.", at_least=1, at_most=100)
    noise: float = parameter(
        0.0,
        "Standard deviation of the noise on each number of an action, whose range is -1 to 1.",
        at_least=0,
        at_most=1,
    )
    control_range: tuple[float, float] | None = parameter(
        None, "The lowest and highest command of each actuator that has no ctrlrange.", at_least=-1e9, at_most=1e9
    )
    _columns: list[int] = field(init=False, factory=list)
    _spaces: dict[str, slice] = field(init=False)
    _axes: dict[str, str] = field(init=False, factory=dict)
    """The unit of each axis, by its name."""
    _rest: Array = field(init=False)
    _steps: int = field(init=False)

    def __attrs_post_init__(self) -> None:
        keep_quiet()
        try:
            spec = mujoco.MjSpec.from_file(str(self.model))
            sensors = {name: _sensor(spec, name) for name in (self.outcome, *self.also)}
            spec.option.disableflags &= ~int(mujoco.mjtDisableBit.mjDSBL_SENSOR) & ~int(
                mujoco.mjtDisableBit.mjDSBL_AUTORESET
            )
            model = spec.compile()
        except InputError:
            raise
        except (ValueError, mujoco.FatalError) as error:
            raise InputError(f"model: MuJoCo cannot load {self.model.name}: {' '.join(str(error).split())}") from None
        self._steps = round(self.duration / model.opt.timestep) if model.opt.timestep > 0 else 0
        if not 1 <= self._steps <= MAX_STEPS:
            raise InputError(
                f"duration must be from 1 to {MAX_STEPS:,} of the model's time steps of {model.opt.timestep:g} s."
            )
        self._simulator = Simulator(model)
        self._primitive = Primitive(self._ranges(model), self.duration, self.duration, self.knots)
        edges = [0]
        for sensor in map(model.sensor, sensors.values()):
            self._columns += range(sensor.adr[0], sensor.adr[0] + sensor.dim[0])
            edges.append(len(self._columns))
            if sensor.type[0] == int(mujoco.mjtSensor.mjSENS_FRAMEPOS):
                self._axes |= {f"{sensor.name}_{axis}" if len(sensors) > 1 else axis: "m" for axis in "xyz"}
            else:
                self._axes |= {f"{sensor.name}_{number}": "" for number in range(sensor.dim[0])}
        self._spaces = {name: slice(*span) for name, span in zip(sensors, pairwise(edges), strict=True)}
        try:
            self._rest = _first_readings(model)[self._columns]
        except mujoco.FatalError as error:
            raise cannot_simulate(error) from None

    @property
    def rest(self) -> Array:
        """The outcome before the model moves."""
        return self._rest.copy()

    @property
    def spaces(self) -> Mapping[str, slice]:
        return self._spaces

    @property
    def axis_names(self) -> Sequence[str]:
        return [*self._axes]

    @property
    def axis_units(self) -> Sequence[str]:
        return [*self._axes.values()]

    def companions(self) -> Sequence[Path]:
        """Included files, meshes and textures."""
        return sorted(
            {Path(name).resolve() for name in mujoco.mju_getXMLDependencies(str(self.model)) if Path(name).is_file()}
        )

    def film(self, action: Array, seed: int, goal: Array) -> Film:
        model, stride = self._simulator.model, self._steps // 50 + 1
        poses, _ = self._rehearse(action, seed, (self._steps + 1) * model.opt.timestep)
        place = goal[~np.isnan(goal)]
        return film_poses(
            model,
            poses[self._steps % stride :: stride],
            stride * model.opt.timestep,
            place if len(place) == 3 else None,
        )

    def _simulate(self, actions: Array, controls: Controls) -> Trials:
        simulator, model = self._simulator, self._simulator.model
        # Sensors are read before each step, so the reading at the end takes one step more.
        times = (np.arange(self._steps + 1) + 0.5) * model.opt.timestep
        each = max(_ROOM // (len(times) * (len(simulator.start) + model.nsensordata + self.knots)), 1)
        outcomes, diverged = np.empty((len(actions), len(self._columns))), np.empty(len(actions), dtype=bool)
        for rows in np.array_split(np.arange(len(actions)), -(-len(actions) // each)):
            _, sensed, diverged[rows] = simulator.advance(
                np.tile(simulator.start, (len(rows), 1)), controls(rows, times)
            )
            outcomes[rows] = sensed[:, -1, self._columns]
        outcomes[diverged] = np.nan
        return Trials(actions, outcomes, diverged)

    def _ranges(self, model: mujoco.MjModel) -> Box:
        if not model.nu:
            raise InputError(f"model: {self.model.name} has no actuator, so nothing can move it.")
        ranges = model.actuator_ctrlrange.copy()
        open_ended = ranges[:, 0] >= ranges[:, 1]
        if open_ended.any():
            if not self.control_range or self.control_range[0] >= self.control_range[1]:
                raise InputError(
                    f"control_range must be set to [low, high], since {open_ended.sum()} actuators have no ctrlrange."
                )
            ranges[open_ended] = self.control_range
        return Box(*ranges.T)


def _first_readings(model: mujoco.MjModel) -> Array:
    """Without delays, since a delayed sensor reads 0 until its first sample arrives."""
    prompt = copy(model)
    prompt.sensor_delay[:] = 0
    data = mujoco.MjData(prompt)
    mujoco.mj_forward(prompt, data)
    return np.array(data.sensordata)


def _sensor(spec: mujoco.MjSpec, name: str) -> str:
    """The sensor called `name`, or else a new one of the position of what is called so."""
    things = {
        _OBJECT.mjOBJ_SENSOR: spec.sensors,
        _OBJECT.mjOBJ_SITE: spec.sites,
        _OBJECT.mjOBJ_XBODY: spec.bodies,
        _OBJECT.mjOBJ_GEOM: spec.geoms,
    }
    names = {thing.name: kind for kind, found in reversed(things.items()) for thing in found if thing.name}
    if name not in names:
        raise InputError(f'outcome: the model has no sensor, site, body or geom "{name}". {hint(name, names)}')
    if names[name] != _OBJECT.mjOBJ_SENSOR:
        spec.add_sensor(name=name, type=mujoco.mjtSensor.mjSENS_FRAMEPOS, objtype=names[name], objname=name)
    return name
