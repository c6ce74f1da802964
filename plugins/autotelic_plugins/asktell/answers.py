"""Checks what a caller tells of a movement."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from autotelic import Anatomy, InputError, Mimic, Trajectory
from autotelic.api.arrays import LARGEST
from autotelic.engine import readable


def answer_of(body: Anatomy, outcome: ArrayLike | None, action: ArrayLike | Trajectory | None) -> dict[str, Any]:
    """As the journal keeps it."""
    answer = {"outcome": _outcome(body, outcome)}
    return answer if action is None else answer | {"made": _action(body, action)}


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
    times, positions, joints = made.times, made.positions, [*body.trajectory(body.actions.centre).joints]
    shaped = (
        times.ndim == 1 and len(times) > 1 and positions.shape == (len(times), len(made.joints) or body.joint_count)
    )
    if not (shaped and np.isfinite(positions).all() and (np.diff(times) > 0).all()):
        raise InputError(f"A trajectory has rising times, and a row of {body.joint_count} positions for each.")
    if made.joints and joints:
        if missing := [joint for joint in joints if joint not in made.joints]:
            raise InputError(f"The trajectory has no joint {missing[0]}. Tell it again.")
        positions = positions[:, [[*made.joints].index(joint) for joint in joints]]
    return [*body.fit(Trajectory(times - times[0], positions)).tolist()]
