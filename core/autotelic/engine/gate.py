"""The one gate for every command that leaves for a robot: a written or returned trajectory, and each question."""

import numpy as np
from attrs import evolve, frozen

from autotelic.api.abilities import Articulated, Guarded, Mimic
from autotelic.api.arrays import Array
from autotelic.api.errors import InputError
from autotelic.api.primitives import Primitive, ticks
from autotelic.api.records import Trajectory, Trials
from autotelic.api.spaces import Space

RATE = 100.0
"""Samples per second, by default."""
_TOLERANCE = 0.05
"""How far from its goal a trajectory may end by default, as a share of the extent of the outcomes that were reached."""
_ROUNDING = 1e-9


class HazardError(InputError):
    """A movement that would harm the model. The first argument says how."""

    def __str__(self) -> str:
        return f"This movement must not go to a robot: in the model, {self.args[0]}."


@frozen
class Gate:
    """Turns actions into commands, and refuses those that break a rule in the `model`, where there is one.

    `mover` is a body or its primitive.
    """

    mover: object
    model: Guarded | None = None

    def release(self, action: Array, context: Array, rate: float = RATE) -> tuple[Trajectory, list[Array]]:
        """The commands, and the model's outcomes: of the action itself, and then of playing its samples."""
        samples = _sampled(self.mover, action, rate)
        outcomes = []
        if self.model:
            for played, how in ((None, ""), (samples, f"at {rate:g} samples per second, ")):
                rehearsal = self.model.rehearse(action, context, played)
                if rehearsal.hazard:
                    raise HazardError(how + rehearsal.hazard)
                outcomes.append(rehearsal.outcome)
        return evolve(samples, joints=_headings_of(samples)), outcomes

    def hazard(self, action: Array, context: Array) -> str | None:
        """Return the reason why this action must not be asked of a robot, or None if it may be."""
        if not self.model:
            return None
        try:
            self.release(action, context)
        except HazardError as error:
            return str(error.args[0])
        return None


def refuse_if_far(error: float, tolerance: float | None, space: Space, trials: Trials) -> None:
    """Refuse a movement whose expected `error` is above the tolerance. By default, the `trials` decide that."""
    if np.isnan(error):
        raise InputError("The movement to this goal is expected to have no outcome. Try another, or learn longer.")
    if tolerance is None:
        reached = space.embed(space.of(trials))
        points = np.vstack([reached[~np.isnan(reached[:, 0])], space.embed(space.rest)])
        tolerance = _TOLERANCE * np.ptp(np.quantile(points, [0.02, 0.98], axis=0), axis=0).max()
        if tolerance < _ROUNDING * (1 + np.abs(points).max()):
            raise InputError("Hardly any trial has moved the outcome yet, so no goal can be reached. Learn longer.")
    if error > tolerance:
        units = {*space.units}
        unit = f" {units.pop()}".rstrip() if len(units) == 1 and space.weights is None else ""
        raise InputError(
            f"The movement is expected to end {error:.3g}{unit} from its goal, and the tolerance is "
            f"{tolerance:.3g}{unit}. The goal may be out of reach, or in other units than "
            f"{', '.join(space.labels[:7])}. If not, learn longer or give a wider tolerance."
        )


def _headings_of(commands: Trajectory) -> list[str]:
    """A joint's name alone always stands for its position. A torque or another control gets the ending "_ctrl"."""
    units = commands.units or [""] * len(commands.joints)
    return [
        f"{name}_ctrl" if unit == "ctrl" and not name.startswith(("action", "actuator")) else name
        for name, unit in zip(commands.joints, units, strict=True)
    ]


def _sampled(mover: object, action: Array, rate: float) -> Trajectory:
    """A body that has no primitive is taken to go straight between its own samples."""
    primitive = mover.primitive if isinstance(mover, Articulated) else mover
    if isinstance(primitive, Primitive):
        return primitive.trajectory(action, rate)
    if not isinstance(mover, Mimic):
        raise InputError("This body has no joints, so an action has no trajectory.")
    path = mover.trajectory(action)
    times = ticks(path.times[-1], rate)
    joints = path.joints or [f"joint_{number}" for number in range(mover.joint_count)]
    return evolve(path, times=times, positions=path.at(times), joints=joints)
