"""The rover of the instant-replay poster."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path

import mujoco
import numpy as np
from attrs import define, field

from autotelic import (
    Ability,
    Array,
    Box,
    Film,
    Indices,
    InputError,
    Mask,
    Outlines,
    Points,
    Recorded,
    Rng,
    Snapshot,
    Starts,
    Stateful,
    Trials,
    parameter,
)
from autotelic_plugins.bodies.simulation.filming import film_poses
from autotelic_plugins.bodies.simulation.simulator import keep_quiet

RADIUS = 0.15
RAYS = 16
SECONDS = 0.2
"""Of one control step."""
TOP_SPEED = np.array([0.6, 0.75])
"""Metres and radians a second, which is 0.12 m and 0.15 rad a step."""
ROOM = "room"
"""The name of the plane that it drives in, for snapshots."""
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]]) / 2
_WALLS_ONLY = np.array([1, 0, 0, 0, 0, 0], dtype=np.uint8)


_DISPLACEMENTS = (0.1, math.radians(10)), (0.3, math.radians(30))


class Roaming(Ability):
    """A stepped body that tells `revisit` where to start its drives, and when it has arrived."""

    @abstractmethod
    def unlikeness(self, senses: Array, others: Array) -> Array:
        """How far readings lie from each other, (...,)."""

    @abstractmethod
    def displaced(self, states: Array, far: bool, rng: Rng) -> tuple[Array, Array]:
        """States near these, or farther off, and their senses."""

    @abstractmethod
    def scattered(self, count: int, rng: Rng) -> tuple[Array, Array]:
        """States anywhere, and their senses."""

    @abstractmethod
    def film_states(self, states: Array, target: Array | None, caption: str) -> Film:
        """A drive through these states, whose first two numbers are a place in the plane "room"."""


@define
class Rover(Stateful, Roaming, Recorded):
    """A rover in a walled room. An action drives and turns it for one step. It senses 16 ranges, 2 lights and stall."""

    room: tuple[float, float] = parameter(
        (4.0, 4.0), "The room's width and depth in metres. Its centre is at (0, 0).", at_least=1, at_most=100
    )
    obstacles: list[tuple[float, float, float, float]] = parameter(
        [(0.7, 0.6, 0.8, 0.6)], "Boxes, each as [x, y, width, depth].", at_least=-100, at_most=100
    )
    light: tuple[float, float] = parameter(
        (-1.3, 1.3), "Where the light is. Obstacles cast shadows.", at_least=-50, at_most=50
    )
    start: tuple[float, float, float] = parameter(
        (-1.0, -1.0, 0.0), "Where the rover starts: x, y, and its heading in radians.", at_least=-50, at_most=50
    )
    sight: float = parameter(3.0, "The longest range that is sensed.", at_least=0.1, at_most=200)
    _model: mujoco.MjModel = field(init=False)
    _data: mujoco.MjData = field(init=False)

    def __attrs_post_init__(self) -> None:
        if len(self.obstacles) > 100 or any(min(box[2:]) < 0.01 for box in self.obstacles):
            raise InputError("obstacles takes at most 100 boxes, each at least 0.01 wide and deep.")
        if not self.is_free(np.array([self.start]))[0]:
            raise InputError(f"start must be inside the room, and at least {RADIUS} m from walls and obstacles.")
        if (np.abs(self.light) >= np.divide(self.room, 2)).any():
            raise InputError("light must be inside the room.")
        keep_quiet()
        spec = mujoco.MjSpec.from_string(Path(__file__).with_suffix(".xml").read_text(encoding="utf-8"))
        (width, depth), thick = self.room, 0.1
        walls = [(side * (width + thick) / 2, 0.0, thick, depth + 2 * thick) for side in (-1, 1)]
        walls += [(0.0, side * (depth + thick) / 2, width, thick) for side in (-1, 1)]
        for x, y, across, along in [*walls, *self.obstacles]:
            spec.worldbody.add_geom(spec.find_default("wall"), pos=[x, y, 0.15], size=[across / 2, along / 2, 0.2])
        spec.worldbody.add_geom(
            spec.find_default("paint"), pos=[*self.light, 0.4], size=[0.08, 0, 0], rgba=[1, 0.85, 0, 1]
        )
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        mujoco.mj_forward(self._model, self._data)

    @property
    def actions(self) -> Box:
        return Box.unit(2)

    @property
    def first_state(self) -> Array:
        """A state is x, y and heading, and then their speeds."""
        return np.array([*self.start, 0, 0, 0], dtype=float)

    @property
    def rest(self) -> Array:
        return self.sense(self.first_state[None]).ravel()

    @property
    def axis_names(self) -> Sequence[str]:
        return [*(f"range_{ray}" for ray in range(RAYS)), "left_light", "right_light", "stall"]

    @property
    def stepped(self) -> bool:
        return True

    def reset(self, seeds: Indices) -> Starts:
        return Starts(np.tile(self.first_state, (len(seeds), 1)), np.empty((len(seeds), 0)))

    def step(self, states: Array, actions: Array, seeds: Indices) -> Trials:
        after = np.array([self._move(state, motor) for state, motor in zip(states, actions, strict=True)])
        return Trials(actions, self._sense_after(actions, after), states=after)

    def drive(self, state: Array, actions: Array, seeds: Indices) -> Trials:
        """It senses all steps at once, which is quicker."""
        path = np.array([*accumulate(actions, self._move, initial=state)])[1:]
        return Trials(actions, self._sense_after(actions, path), states=path)

    def sense(self, states: Array) -> Array:
        """The senses, each in [0, 1], of a rover that is not stalled."""
        places, headings = states[:, :2], states[:, 2:3]
        to_light = self.light - places
        distances, bearings = (
            np.linalg.norm(to_light, axis=1, keepdims=True),
            np.arctan2(to_light[:, 1:], to_light[:, :1]),
        )
        angles = np.hstack([headings + np.arange(RAYS) * (2 * math.pi / RAYS), bearings])
        rays = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=2).reshape(len(states), -1)
        hits, geoms = np.empty(angles.shape), np.empty(RAYS + 1, dtype=np.int32)
        for origin, directions, found in zip(
            np.column_stack([places, np.full(len(states), 0.15)]), rays, hits, strict=True
        ):
            mujoco.mj_multiRay(
                self._model,
                self._data,
                origin,
                directions,
                _WALLS_ONLY,
                True,
                -1,
                geoms,
                found,
                None,
                RAYS + 1,
                mujoco.mjMAXVAL,
            )
        ranges = np.clip((hits[:, :RAYS] - RADIUS) / self.sight, 0, 1)
        facing = (1 + np.cos(bearings - headings - [math.pi / 4, -math.pi / 4])) / 2
        lights = facing / (1 + distances**2 / 4) * (hits[:, RAYS:] >= distances)
        return np.hstack([ranges, lights, np.zeros_like(distances)])

    def unlikeness(self, senses: Array, others: Array) -> Array:
        """The mean absolute difference of the range and light readings."""
        return np.asarray(np.abs(senses - others)[..., :-1].mean(axis=-1))

    def is_free(self, states: Array) -> Mask:
        places = states[:, :2]
        free = (np.abs(places) <= np.divide(self.room, 2) - RADIUS + 0.01).all(axis=1)
        for box in np.array(self.obstacles).reshape(-1, 4):
            free &= np.linalg.norm(np.maximum(np.abs(places - box[:2]) - box[2:] / 2, 0), axis=1) >= RADIUS - 0.01
        return np.asarray(free)

    def displaced(self, states: Array, far: bool, rng: Rng) -> tuple[Array, Array]:
        """Each is moved in a random free direction, and turned either way."""
        distance, angle = _DISPLACEMENTS[far]
        directions = rng.uniform(0, 2 * math.pi, (32, len(states)))
        moved = states.copy()
        for direction in directions:
            tried = states[:, :2] + distance * np.column_stack([np.cos(direction), np.sin(direction)])
            moved[:, :2] = np.where(self.is_free(tried)[:, None], tried, moved[:, :2])
        moved[:, 2] += rng.choice([-angle, angle], len(states))
        return moved, self.sense(moved)

    def scattered(self, count: int, rng: Rng) -> tuple[Array, Array]:
        """States at rest, in random free places."""
        states = np.tile(self.first_state, (count, 1))
        for _ in range(32):
            tried = rng.uniform(-0.5, 0.5, (count, 3)) * [*self.room, 2 * math.pi]
            states[:, :3] = np.where(self.is_free(tried)[:, None], tried, states[:, :3])
        return states, self.sense(states)

    def film_states(self, states: Array, target: Array | None, caption: str) -> Film:
        return film_poses(self._model, states[:, :3], SECONDS, lambda data: data.geom("hull").xpos, target, caption)

    def snapshot(self) -> Mapping[str, Snapshot]:
        boxes = np.array([(0, 0, *self.room), *self.obstacles])[:, None]
        walls = boxes[..., :2] + _CORNERS * boxes[..., 2:]
        return {
            "walls": Outlines(walls, "wall", ROOM, "#"),
            "lights": Points(np.array([self.light]), "light", ROOM, "☼"),
        }

    def _move(self, state: Array, motor: Array) -> Array:
        data = self._data
        data.qpos, data.qvel, data.ctrl[:2] = state[:3], state[3:], motor * TOP_SPEED
        mujoco.mj_step(self._model, data, round(SECONDS / self._model.opt.timestep))
        return np.concatenate([data.qpos, data.qvel])

    def _sense_after(self, motors: Array, after: Array) -> Array:
        """Stalled means ending a step at under half of the commanded speed."""
        senses, commanded = self.sense(after), np.abs(motors[:, 0]) * TOP_SPEED[0]
        senses[:, -1] = np.linalg.norm(after[:, 3:5], axis=1) < commanded / 2 - 0.02
        return senses
