"""Checks what a caller tells of a movement."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autotelic import Anatomy, Array, InputError, Mimic, Trajectory
from autotelic.api.arrays import LARGEST
from autotelic.engine import readable
from autotelic_plugins.files.recordings.samples import Joints
from autotelic_plugins.files.units import factor
from autotelic_plugins.outliers import around
from autotelic_plugins.points import listed

_JITTER = 0.02
_DETOUR = 0.25
"""A log may stray from its action by the first share of a joint's range, and the second of its own longest way."""


def answer_of(body: Anatomy, outcome: ArrayLike | None, action: ArrayLike | Trajectory | None) -> dict[str, Any]:
    """As the journal keeps it."""
    answer = {"outcome": _outcome(body, outcome)}
    return answer if action is None else answer | {"made": _action(body, action)}


def context_of(body: Anatomy, context: ArrayLike | None) -> dict[str, list[float]]:
    """As the journal keeps it."""
    if not (names := body.context_names):
        if context is not None:
            raise InputError('This body has no context. To give one, name its numbers in [body], like context = ["x"].')
        return {}
    try:
        seen = np.array(context, dtype=float, ndmin=1)
    except (TypeError, ValueError, OverflowError):
        seen = np.empty(0)
    if seen.shape != (len(names),) or not (np.abs(seen) <= LARGEST).all():
        raise InputError(f"Call ask(context) with finite numbers for {listed(names)}, and not {context!r:.80}.")
    return {"context": seen.tolist()}


def _outcome(body: Anatomy, outcome: ArrayLike | None) -> list[float]:
    width = len(body.rest)
    try:
        told: Any = np.ma.array([np.nan] * width if outcome is None else outcome, dtype=float, ndmin=1)
    except (TypeError, ValueError, OverflowError):
        told = np.ma.empty(0)
    if told.shape != (width,):
        raise InputError(f"An outcome is {width} numbers or None, not {outcome!r:.80}. Tell it again.")
    if (np.abs(np.nan_to_num(told.filled(0), posinf=0, neginf=0)) > LARGEST).any():
        raise InputError(
            f"An outcome's numbers are at most {LARGEST:g}, not {outcome!r:.80}. "
            "Tell it again, or tell None if the reading failed."
        )
    return [*readable(told[None], body)[0].tolist()]


def _action(body: Anatomy, action: ArrayLike | Trajectory) -> list[float]:
    box = body.actions
    if isinstance(action, Trajectory):
        return [*_fitted(body, action)]
    try:
        made = np.array(action, dtype=float, ndmin=1)
    except (TypeError, ValueError, OverflowError):
        made = np.empty(0)
    if made.shape != (box.dimensions,) or not box.contains(made):
        raise InputError(
            f"An action is {box.dimensions} numbers within the body's bounds, like question.action, or else a "
            f"Trajectory of the joints. It is not {action!r:.80}. Tell it again."
        )
    return [*made.tolist()]


def _fitted(body: object, made: Trajectory) -> list[float]:
    if not isinstance(body, Mimic):
        raise InputError("This body has no joints, so no action can be fitted to a trajectory. Tell the action.")
    times, positions, own = made.times, made.positions, Joints.of(body)
    shaped = (
        times.ndim == 1 and len(times) > 1 and positions.shape == (len(times), len(made.joints) or body.joint_count)
    )
    if not (shaped and np.isfinite(positions).all() and (np.diff(times) > 0).all()):
        raise InputError(f"A trajectory has rising times, and a row of {body.joint_count} positions for each.")
    told = [name if name in own.names else name.removesuffix("_ctrl") for name in made.joints]
    if missing := [joint for joint in own.names if told and joint not in told]:
        raise InputError(f"The trajectory has no joint {missing[0]}. Tell it again.")
    columns = [told.index(joint) for joint in own.names] if told else [*range(body.joint_count)]
    units = [made.units[column] for column in columns] if len(made.units) == positions.shape[1] else own.units
    factors = [factor(unit or target, target) for unit, target in zip(units, own.units, strict=True)]
    positions = positions[:, columns] * np.array(factors, dtype=float)
    if not (np.abs(positions - (own.low + own.high) / 2) <= 0.55 * (own.high - own.low)).all():
        raise InputError("The trajectory leaves the joints' ranges, or is in units that are not theirs. Tell it again.")
    action = body.fit(Trajectory(times - times[0], positions))
    _refuse_misfit(positions, body.trajectory(action).positions, own)
    return [*action.tolist()]


def _refuse_misfit(told: Array, fitted: Array, joints: Joints) -> None:
    """Refuse a log that goes far beyond all that its action commands. Timing and lag do not count."""
    spans = joints.high - joints.low
    commanded = around(np.vstack([fitted, told[:1]]))
    beyond = np.abs(told - commanded.clip(told)).max(axis=0)
    allowed = spans * (_JITTER + _DETOUR * (np.ptp(told, axis=0) / spans).max())
    if (beyond > allowed).any():
        joint = int(np.argmax(beyond > allowed))
        raise InputError(
            f"No action is like this trajectory: {joints.names[joint]} goes {beyond[joint]:.3g} {joints.units[joint]} "
            "beyond the nearest one's movement. Cut the log at the moment of the outcome, without the way back. "
            "Tell it again."
        )
