"""Any MuJoCo model as a body."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import mujoco
import numpy as np
from attrs import define, evolve, field

from autotelic import (
    REQUIRED,
    Array,
    Bundled,
    Checked,
    Film,
    Guarded,
    Indices,
    InputError,
    Primitive,
    Rehearsal,
    Starts,
    Stateful,
    Trajectory,
    Trials,
    Upgrading,
    parameter,
)
from autotelic_plugins.bodies.models import chains
from autotelic_plugins.bodies.models.collisions import arm_pairs
from autotelic_plugins.bodies.models.contacts import Contacts, named_pair, unchecked_links
from autotelic_plugins.bodies.models.contexts import RandomStart, Span, random_start
from autotelic_plugins.bodies.models.controls import Control, mostly_servos
from autotelic_plugins.bodies.models.events import Crossing, Direction, Touch
from autotelic_plugins.bodies.models.guard import FirstHazards, Guard
from autotelic_plugins.bodies.models.outcomes import (
    SENSOR,
    Outcome,
    Readings,
    add_outcome,
    posed_body,
    readings_of,
    things_in,
)
from autotelic_plugins.bodies.models.performing import GLANCE, Endings, Performer
from autotelic_plugins.bodies.models.ranges import beyond_ranges, command_ranges, jumping, narrowed, speed_limits
from autotelic_plugins.bodies.models.robot import Robot
from autotelic_plugins.bodies.models.roles import Roles
from autotelic_plugins.bodies.models.start import hold, report_faults
from autotelic_plugins.bodies.simulation.alterations import Alterable
from autotelic_plugins.bodies.simulation.filming import film_poses, place_of
from autotelic_plugins.bodies.simulation.moving import Movements
from autotelic_plugins.bodies.simulation.simulator import Simulator
from autotelic_plugins.points import listed

MAX_STEPS = 200_000
_CLEARANCE = 0.005
"""Metres, by default. A robot that is shorter than half a metre keeps a hundredth of its length."""


@define
class Mjcf(Stateful, Alterable, Guarded, Bundled, Checked, Upgrading):
    """A MuJoCo model from an MJCF or URDF file. An action moves each actuator through a few values within its range."""

    model: Path = parameter(REQUIRED, "The MJCF or URDF file.")
    outcome: str = parameter(
        REQUIRED,
        'A sensor, a joint, or the position of a site, body or geom. Add ".xy" or the like for some of its axes, '
        'or ".orientation" or ".velocity".',
    )
    also: list[str] = parameter([], "Further outcomes. Each becomes an outcome space of its own.")
    keyframe: str | None = parameter(
        None, 'Where movements start. By default "home", or the only one. With "", the model\'s own zero pose.'
    )
    start: dict[str, float] = parameter({}, "Other start positions, by a joint's name or pattern.")
    actuators: list[str] | None = parameter(
        None, 'Names of actuators or their joints, or patterns like "arm_*". The others hold still. By default, all.'
    )
    servos: bool = parameter(
        False, "Put position servos in the place of the joints' motors. A model with no actuators always gets them."
    )
    ranges: dict[str, tuple[float, float]] = parameter(
        {}, "Narrower [low, high] of commands, by name or pattern. By default, a smooth hinge keeps to one turn."
    )
    control_range: tuple[float, float] | None = parameter(
        None, "The lowest and highest command of each actuator that has no ctrlrange.", at_least=-1e9, at_most=1e9
    )
    movement: Literal["smooth", "free"] | None = parameter(
        None,
        'From the start pose to rest within speed limits, or "free" to jump and throw. '
        'By default "smooth" if most driven actuators are position servos.',
    )
    duration: float = parameter(
        1.0, "Seconds that a movement lasts. A smooth one takes longer if it would be too fast.", above=0, at_most=600
    )
    max_speed: float | None = parameter(
        None, "Of each joint in a smooth movement, in rad/s or m/s. A URDF's limits hold too. With neither, 1.", above=0
    )
    knots: int | None = parameter(
        None,
        "Values per actuator, evenly spaced in time. By default 4, or 1 if the last pose alone decides the outcome.",
        at_least=1,
        at_most=100,
    )
    settle: float | None = parameter(
        None,
        "Seconds from a movement's end to the reading. By default 0 for a free movement. A smooth one, or one "
        "with an event, is given until the model rests, and at most 5.",
        at_least=0,
        at_most=600,
    )
    at_contact: list[str] | None = parameter(
        None, "Read the outcome when these two bodies or geoms first touch, or when this one touches anything."
    )
    at_height: float | None = parameter(None, "Read the outcome when what it belongs to first crosses this height.")
    crossing: Direction = parameter("either", "The direction in which `at_height` must be crossed.")
    forbidden_contacts: list[list[str]] | None = parameter(
        None,
        "Further contacts, each written like `at_contact`, that make a trial a miss. An empty list stands for "
        "guarded = false.",
    )
    allowed_contacts: list[list[str]] = parameter(
        [],
        "Contacts that are no collision, each written like `at_contact`. A joint's name alone lets it hit its stops.",
    )
    clearance: float | None = parameter(
        None,
        "Metres that the robot keeps from itself and from fixed things. By default 1 % of its length, at most 0.005.",
        at_least=0,
        at_most=10,
    )
    guarded: bool | None = parameter(
        None,
        "Make a trial a miss if it collides or passes a limit. By default, on a fixed base with servos. Either way, "
        "no such movement is exported or asked of a real robot.",
    )
    floor: float | None = parameter(None, 'Add a plane called "floor" at this height, such as the table under a URDF.')
    noise: float = parameter(
        0.0,
        "Standard deviation of the noise on each number of an action, whose range is -1 to 1.",
        at_least=0,
        at_most=1,
    )
    sensor_noise: float = parameter(
        0.0, "Standard deviation of the noise on each number of an outcome, in its own unit.", at_least=0, at_most=1e9
    )
    raw_sensors: bool = parameter(
        False,
        "Take a rangefinder's -1 and a quaternion as plain numbers, and the first reading as the outcome at rest.",
    )
    context: dict[str, Span | dict[str, Span]] = parameter(
        {},
        "The [low, high] within which each trial starts at random, and which the learner sees: by a hinge's or slide's "
        'name, or for a free body like { "cube.x" = [0.4, 0.6] }, with x, y, z or yaw.',
    )
    legacy: bool = parameter(
        False, "Learn with the limits and collisions of versions before 0.3, as the runs that they stored must."
    )
    _size: float = field(init=False)
    _first_hazards: FirstHazards = field(init=False, factory=FirstHazards)
    _unfit: str | None = field(init=False)
    """Why no movement of this model may go to a robot, if none may."""
    _strict: "Mjcf | None" = field(init=False, default=None)
    """This body under all of today's rules and without noise, once a movement has been rehearsed."""
    _random: RandomStart = field(init=False)
    _places: Mapping[Path, Path] = field(init=False)
    _readings: Readings = field(init=False)
    _performer: Performer = field(init=False)
    _start: Array = field(init=False)
    """The commands of doing nothing."""
    _posed_only: bool = field(init=False)
    _rest: Array = field(init=False)

    def __attrs_post_init__(self) -> None:
        robot = Robot(self.model, self.keyframe, self.start, self.legacy)
        names = robot.drive(self.actuators, self.servos)
        if self.floor is not None:
            robot.add_floor(self.floor)
        things = things_in(robot.spec)
        outcomes = [add_outcome(robot.spec, name, things) for name in dict.fromkeys([self.outcome, *self.also])]
        robot.compile()
        driven = self._driven(robot.named(names))
        posed = self._posed(robot, outcomes)
        roles = Roles.of(robot)
        self._size = roles.size
        watched = self._watched(robot, roles, outcomes, driven, posed)
        self.knots, self._posed_only = self.knots or (1 if posed else 4), bool(posed)
        self._places, self._readings = robot.files.places, readings_of(robot.model, outcomes, self.raw_sensors)
        self._prepare(robot, driven, self.knots)
        self._performer = self._performer_with(*watched)
        self._rest = self._at_rest(robot)

    @classmethod
    def upgraded_values(cls, values: dict[str, Any], version: str) -> dict[str, Any]:
        if version == "0.1.0":
            values |= {"keyframe": "", "movement": "free", "raw_sensors": True}
        return values | {"legacy": True} if version in ("0.1.0", "0.2.0") else values

    @property
    def rest(self) -> Array:
        """The outcome when the start is held. Where that is a miss, the reading at the start."""
        return self._rest.copy()

    @property
    def spaces(self) -> Mapping[str, slice]:
        return self._readings.spaces

    @property
    def axis_names(self) -> Sequence[str]:
        return self._readings.names

    @property
    def axis_units(self) -> Sequence[str]:
        return self._readings.units

    @property
    def size(self) -> float:
        return self._size

    @property
    def context_names(self) -> Sequence[str]:
        return self._random.names

    def reset(self, seeds: Indices) -> Starts:
        """A state is its context."""
        drawn = [self._random.box.sample(1, np.random.default_rng(seed)) for seed in seeds.tolist() if self.context]
        contexts = np.reshape(drawn, (len(seeds), len(self._random.names)))
        return Starts(contexts, contexts.copy())

    def states_in(self, contexts: Array) -> Array:
        return contexts

    def step(self, states: Array, actions: Array, seeds: Indices) -> Trials:
        return self._simulate(actions, self._movements_from(states, actions, seeds), seeds)

    def companions(self) -> Sequence[Path]:
        """Included files, meshes and textures."""
        return [self._places[place] for place in sorted(self._places)]

    def places(self) -> Mapping[Path, Path]:
        return self._places

    def findings(self) -> Sequence[Mapping[str, str]]:
        primitive, rows = self._primitive, []
        for number, (joint, unit) in enumerate(zip(primitive.joints, primitive.units, strict=True)):
            low, high = primitive.ranges.low[number], primitive.ranges.high[number]
            rows.append({"driven": joint, "unit": unit, "range": f"{low:.4g} to {high:.4g}"})
            if primitive.speeds is not None:
                speed = primitive.speeds[number]
                rows[-1] |= {"start": f"{self._start[number]:.4g}", "top speed": f"{speed:.4g}" * bool(speed < 1e12)}
        return rows

    def follow(self, trajectories: Sequence[Trajectory], seeds: Indices) -> Array:
        """The robot has made the movement, so a broken rule would only show that the model is rough.

        Where the last pose alone decides, the body goes straight there, and through whatever is in its way.
        """
        options = self._simulator.model.opt
        flags, performer = options.disableflags, self._performer
        self._performer = evolve(performer, guard=None)
        if self._posed_only:
            options.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
            trajectories = [Trajectory([0], path.positions[-1:]) for path in trajectories]
        try:
            return super().follow(trajectories, seeds)
        finally:
            options.disableflags, self._performer = flags, performer

    def rehearse(self, action: Array, context: Array, samples: Trajectory | None = None) -> Rehearsal:
        if self._strict is None:
            is_strict = self._performer.guard and not (self.legacy or self.noise or self.sensor_noise)
            self._strict = self if is_strict else evolve(self, guarded=True, legacy=False, noise=0, sensor_noise=0)
        strict, performer = self._strict, self._strict._performer
        if strict._unfit:
            raise InputError(f"No movement of this model may go to a robot: {strict._unfit}")
        if hazard := beyond_ranges(self._primitive.trajectory(action), strict.primitive):
            return Rehearsal(np.full(len(self._rest), np.nan), hazard)
        movement = self._commanded(action[None])
        if samples and performer.guard:
            movement = Movements.played(samples, self._simulator.model.opt.timestep)
            performer = evolve(performer, guard=performer.guard.eased())
        endings = performer.run(evolve(movement, poses=strict._poses(context[None])))
        hazard = "the simulation would diverge" if endings.diverged[0] else endings.hazards[0]
        if hazard and not self._performer.guard:
            hazard += " (with guarded = true in [body], the learner avoids that)"
        return Rehearsal(strict._outcomes(endings)[0], hazard)

    def film(self, action: Array, seed: int, goal: Array) -> Film:
        return self.film_from(self.starts(np.array([seed])).states[0], action, seed, goal)

    def film_from(self, state: Array, action: Array, seed: int, goal: Array) -> Film:
        model, movement = self._simulator.model, self._movements_from(state[None], action[None], np.array([seed]))
        steps = int(self._performer.run(movement).steps[0])
        poses, _ = self._trace(action, seed, (steps + 1) * model.opt.timestep, movement.poses)
        given, stride = ~np.isnan(goal), steps // 50 + 1
        columns = self._readings.columns[given if given.any() else [0]]
        sensor = int(np.searchsorted(model.sensor_adr, columns[0], side="right")) - 1
        film = film_poses(
            model, poses[steps % stride :: stride], stride * model.opt.timestep, place_of(model, sensor), None
        )
        axes = columns - model.sensor_adr[sensor]
        in_world = SENSOR(model.sensor_type[sensor]) == SENSOR.mjSENS_FRAMEPOS and model.sensor_refid[sensor] < 0
        if not (in_world and given.any() and all(0 <= axis < 3 for axis in axes)):
            return film
        target = film.trail[-1].copy()  # On an axis that the goal leaves free, it lies where the outcome does.
        target[axes] = goal[given]
        return evolve(film, target=target)

    def _commanded(self, actions: Array) -> Movements:
        """A guarded body learns from the very samples that it would export, so that a played file ends the same."""
        if not self._performer.guard:
            return super()._commanded(actions)
        return Movements.sampled(self._primitive, actions, self._simulator.model.opt.timestep)

    def _movements_from(self, states: Array, actions: Array, seeds: Indices) -> Movements:
        return evolve(self._movements(actions, seeds), poses=self._poses(states))

    def _poses(self, contexts: Array) -> Array | None:
        """The `qpos` that each context starts in, if the body has any."""
        return self._random.poses(self._simulator.poses(self._simulator.start), contexts) if self.context else None

    def _outcomes(self, endings: Endings) -> Array:
        outcomes = self._readings.of(endings.sensed)
        outcomes[endings.diverged | endings.spoilt] = np.nan
        return outcomes

    def _simulate(self, actions: Array, movements: Movements, seeds: Indices) -> Trials:
        endings = self._performer.run(movements)
        outcomes = self._outcomes(endings)
        self._first_hazards.note(endings.hazards)
        if self.sensor_noise:
            draws = [np.random.default_rng([seed, 1]).standard_normal(outcomes.shape[1]) for seed in seeds.tolist()]
            outcomes += self.sensor_noise * np.array(draws)
        return Trials(actions, outcomes, endings.diverged)

    def _driven(self, chosen: list[Control]) -> list[Control]:
        """Settles `movement`. A smooth one leaves a servo's further inputs, such as its target speed, at rest."""
        servos = {control.actuator for control in chosen if control.is_servo}
        self.movement = self.movement or ("smooth" if mostly_servos(chosen) else "free")
        if self.max_speed and not (self.movement == "smooth" and servos):
            raise InputError('max_speed needs position servos, which servos = true adds, and movement = "smooth".')
        if self.movement == "free":
            return chosen
        return [control for control in chosen if control.is_servo or control.actuator not in servos]

    def _posed(self, robot: Robot, outcomes: Sequence[Outcome]) -> list[int]:
        """The outcomes' bodies, if the servos' last commands alone decide all outcomes."""
        if self.movement == "free" or self.settle == 0 or self.at_contact or self.at_height is not None:
            return []
        found = [posed_body(robot.model, outcome) for outcome in outcomes]
        bodies = [body for body in found if body and chains.is_held(robot.model, robot.start, robot.controls, body)]
        return bodies if len(bodies) == len(outcomes) else []

    def _watched(
        self, robot: Robot, roles: Roles, outcomes: Sequence[Outcome], driven: Sequence[Control], posed: Sequence[int]
    ) -> tuple[Touch | Crossing | None, Contacts | None, Guard | None]:
        """Add the sensors for the event that ends a movement, for the forbidden contacts, and for the guard."""
        if self.at_contact is not None and self.at_height is not None:
            raise InputError("at_contact and at_height are two moments to read the outcome at. Keep one.")
        event: Touch | Crossing | None = None
        if self.at_contact is not None:
            event = Touch(Contacts.sensing(robot, [named_pair(robot.model, "at_contact", self.at_contact)]))
        elif self.at_height is not None:
            event = Crossing.sensing(robot, outcomes[0].sensor, self.at_height, self.crossing)

        pairs = [named_pair(robot.model, "forbidden_contacts", names) for names in self.forbidden_contacts or ()]
        if self.legacy and self.forbidden_contacts is None and posed:
            arm = chains.single_arm(robot.model, robot.start, driven, posed)
            pairs = arm_pairs(robot, *arm) if arm else []
        forbidden = Contacts.sensing(robot, pairs) if pairs else None
        if forbidden and forbidden.made(robot.first_readings()).any():
            raise InputError("forbidden_contacts: one of them is there at the start, so every trial would miss.")

        usual = roles.has_fixed_base and mostly_servos(driven) and self.forbidden_contacts != [] and not self.legacy
        if not (usual if self.guarded is None else self.guarded):
            return event, forbidden, None
        clearance = min(_CLEARANCE, roles.size / 100) if self.clearance is None else self.clearance
        if any(robot.model.sensor(one.sensor).type[0] == int(SENSOR.mjSENS_CONTACT) for one in outcomes):
            clearance = 0  # Such a sensor would report all that comes within the clearance.
        return event, forbidden, Guard.of(robot, roles, clearance, self.allowed_contacts, spare_objects=bool(posed))

    def _prepare(self, robot: Robot, driven: Sequence[Control], knots: int) -> None:
        model, start, smooth = robot.model, robot.start, self.movement == "smooth"
        steps = round(self.duration / model.opt.timestep) if model.opt.timestep > 0 else 0
        if not 1 <= steps <= MAX_STEPS:
            raise InputError(
                f"duration must be from 1 to {MAX_STEPS:,} of the model's time steps of {model.opt.timestep:g} s."
            )
        report_faults(model, start)
        numbers, joints = np.array([control.number for control in driven]), [control.joint for control in driven]
        gripping = start.ctrl.any() and not self.start  # A keyframe's commands may differ from its pose on purpose.
        hold(model, start, driven if gripping else robot.controls, filters=smooth)
        self._start = start.ctrl[numbers]
        first = self._start if smooth else None
        ranges = command_ranges(model, driven, self.control_range, smooth or not self.legacy)
        self._unfit = None
        if links := unchecked_links(robot, self.allowed_contacts):
            self._unfit = (
                f"the collision meshes of {listed(links, 3)} are missing, so nothing can check it. Put them where the "
                f'model names them or, to do without that check, set allowed_contacts = [["{links[0]}"]].'
            )
        if first is not None and (outside := jumping(first, ranges, driven)):
            self._unfit = f"{listed(outside, 3)} would start outside of its range, and jump. Set `start` within range."
            logging.getLogger("autotelic").warning(f"In each movement, {self._unfit}")
        self._primitive = Primitive(
            narrowed(ranges, driven, self.ranges, first),
            self.duration,
            self.duration,
            knots,
            first,
            speed_limits(model, driven, robot.speeds, self.max_speed) if smooth else None,
            [control.name for control in driven],
            [control.unit for control in driven],
            in_order=(known := [joint for joint in joints if joint is not None]) == sorted(known),
        )
        if (longest := self._primitive.durations(np.ones((1, len(driven) * knots)))[0]) > 3600:
            raise InputError(f"A movement would take {longest:,.0f} s. Raise max_speed, or narrow the `ranges`.")
        held = [control.joint for control in robot.controls if control.is_servo and (smooth or control not in driven)]
        self._random = random_start(model, self.context, held)
        self._alter(model, start)
        self._simulator = Simulator(model, start, numbers)

    def _performer_with(
        self, event: Touch | Crossing | None, forbidden: Contacts | None, guard: Guard | None
    ) -> Performer:
        timestep = self._simulator.model.opt.timestep
        if self.movement == "smooth" or event:
            wait = self.settle
            piece = max(round(GLANCE / timestep), 2)
        else:
            wait = self.settle or 0
            piece = min(round((self.duration + wait) / timestep), MAX_STEPS) + 1
        return Performer(self._simulator, wait, piece, event, forbidden, guard)

    def _at_rest(self, robot: Robot) -> Array:
        first = robot.first_readings()[self._readings.columns]
        if self.raw_sensors:
            return first
        idle = Movements(np.array([self.duration]), lambda _, phases: np.tile(self._start, (*phases.shape, 1)))
        found = self._outcomes(evolve(self._performer, guard=None).run(idle))[0]
        return np.where(np.isnan(found), first, found)
