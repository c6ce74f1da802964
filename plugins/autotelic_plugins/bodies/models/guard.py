"""The rules that a simulated movement must keep before it may go to a robot: no collision, and no limit passed."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np
from attrs import evolve, frozen

from autotelic import Array, Indices, Mask
from autotelic_plugins.bodies.models.collisions import collision_pairs
from autotelic_plugins.bodies.models.contacts import Contacts
from autotelic_plugins.bodies.models.controls import unit_of
from autotelic_plugins.bodies.models.robot import Robot
from autotelic_plugins.bodies.models.roles import Roles

_GIVE = 1e-3
"""How far a joint may sink into its stop, in rad or m. MuJoCo's stops are soft, so one that rests there does."""
_FIRST_TRIALS = 40
_CALM = 1e-2
"""The speed, in rad/s or m/s, below which a servo has arrived."""


@frozen(eq=False)
class Guard:
    """Watches the contacts, and some columns of the simulator's state: the joints' positions and speeds."""

    contacts: Contacts
    columns: Indices
    low: Array
    high: Array
    give: Array
    """How far each column may pass its limits."""
    hazards: Sequence[str]
    """What it means to break each rule: first those of the contacts, and then those of the columns."""
    servos: Indices
    """The columns of the speeds of the joints that servos hold."""

    @classmethod
    def of(
        cls, robot: Robot, roles: Roles, clearance: float, allowed: Sequence[Sequence[str]], spare_objects: bool
    ) -> "Guard":
        """Add the sensors to the robot's model. `allowed` has pairs that may touch, and joints that may hit a stop."""
        stops = {robot.model.joint(joint).name for joint in range(robot.model.njnt)}
        free_stops = {names[0] for names in allowed if len(names) == 1} & stops
        pairs = [names for names in allowed if not (len(names) == 1 and names[0] in free_stops)]
        contacts = Contacts.sensing(robot, collision_pairs(robot, roles, clearance, pairs, spare_objects))
        hazards = [f"{name} would collide, or come within their clearance" for name in contacts.names]

        model = robot.model
        speeds = 1 + model.nq + model.jnt_dofadr
        limits = []
        for joint in range(model.njnt):
            body = model.jnt_bodyid[joint]
            if not (roles.robot[body] and unit_of(model, joint)):
                continue
            name = model.joint(joint).name or f"joint {joint}"
            is_linkage = joint not in roles.actuated and any(gripper[body] for gripper in roles.grippers)
            if model.jnt_limited[joint] and not is_linkage and name not in free_stops:
                place = model.jnt_qposadr[joint]
                bounds = [*model.jnt_range[joint], robot.start.qpos[place]]
                limits.append((1 + place, min(bounds), max(bounds), _GIVE))
                hazards.append(f"{name} would hit the end of its range")
            if speed := robot.speeds.get(name):
                limits.append((speeds[joint], -speed, speed, 0))
                hazards.append(f"{name} would pass its speed limit of {speed:g} {unit_of(model, joint)}/s")
        columns, low, high, give = np.reshape(limits, (-1, 4)).T
        held = [control.joint for control in robot.controls if control.is_servo and control.joint is not None]
        return cls(contacts, columns.astype(np.int64), low, high, give, hazards, speeds[held])

    def eased(self) -> "Guard":
        """Give up half of each margin of safety, for a movement that differs from a checked one only by sampling."""
        contacts = evolve(self.contacts, distances=self.contacts.distances - self.contacts.leeways / 2)
        return evolve(self, contacts=contacts, give=1.5 * self.give)

    def broken(self, states: Array, sensed: Array) -> Mask:
        """Which rules are broken at each step, (n, steps, hazards)."""
        values = states[..., self.columns]
        beyond = (values < self.low - self.give) | (values > self.high + self.give)
        return np.concatenate([self.contacts.made(sensed), beyond], axis=-1)

    def is_calm(self, states: Array) -> Mask:
        """Tell for each movement whether its servos stand still throughout `states` (n, steps, state size)."""
        return np.asarray((np.abs(states[..., self.servos]) < _CALM).all(axis=(1, 2)))


class FirstHazards:
    """Says why, if nearly all of a body's first trials break a rule."""

    def __init__(self) -> None:
        self._hazards: list[str | None] = []

    def note(self, hazards: Sequence[str | None]) -> None:
        if len(self._hazards) >= _FIRST_TRIALS:
            return
        self._hazards += hazards
        broken = Counter(filter(None, self._hazards))
        if len(self._hazards) >= _FIRST_TRIALS and broken.total() > 0.9 * len(self._hazards):
            logging.getLogger("autotelic").warning(
                f"Nearly all movements are misses, most often because {broken.most_common(1)[0][0]}. "
                "Change `start` or `ranges` in [body] or, if that does no harm, name it in `allowed_contacts`."
            )
