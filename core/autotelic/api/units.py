"""The units of lengths and angles that an outcome's axes may have, and what they weigh in a distance."""

import math
from collections.abc import Sequence

import numpy as np

from autotelic.api.arrays import Array

QUATERNION = "quaternion"
_DEGREE = math.pi / 180
_METRES = {"km": 1e3, "m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 1e-3, "um": 1e-6, "µm": 1e-6, "μm": 1e-6}
_METRES |= {"in": 0.0254, "inch": 0.0254, "inches": 0.0254, "ft": 0.3048, "feet": 0.3048}
_METRES |= {
    f"{prefix}{name}{plural}": size
    for prefix, size in (("", 1.0), ("centi", 0.01), ("milli", 1e-3))
    for name in ("metre", "meter")
    for plural in ("", "s")
}
_RADIANS = {"rad": 1.0, "radian": 1.0, "radians": 1.0, "mrad": 1e-3, QUATERNION: 1.0}
_RADIANS |= {"deg": _DEGREE, "degree": _DEGREE, "degrees": _DEGREE, "°": _DEGREE}
_RADIANS |= {"turn": math.tau, "turns": math.tau, "rev": math.tau}
_LEVER = 0.25
"""A turn weighs as much as the arc that it makes at this share of the body's size from its axis."""


def radians_in(unit: str) -> float | None:
    """How many radians one `unit` is, if it is an angle. An axis without a unit is taken to be in radians."""
    return _RADIANS.get(unit.strip().lower() or "rad")


def kind_of_unit(unit: str) -> tuple[str, float]:
    """The unit that errors of this kind are given in, and how many of that one `unit` is.

    >>> kind_of_unit("cm"), kind_of_unit("mm/s"), kind_of_unit("N")
    (('m', 0.01), ('m/s', 0.001), ('N', 1.0))
    """
    name, per, time = unit.strip().lower().partition("/")
    if time in ("", "s"):
        if name in _METRES:
            return f"m{per}{time}", _METRES[name]
        if name in _RADIANS:
            return f"deg{per}{time}", _RADIANS[name] / _DEGREE
    return unit, 1.0


def default_weights(units: Sequence[str], size: float | None) -> Array | None:
    """The weight of one unit of each axis, in the first unit of length, or else of angle. None if all count alike.

    A speed counts as the way that it makes in a second. Any other unit counts as 1, as all do without a `size`.
    """
    if size is None:
        return None
    metres = {"m": 1.0, "deg": _DEGREE * _LEVER * size}
    kinds = [kind_of_unit(unit) for unit in units]
    bases = np.array([kind.removesuffix("/s") for kind, _ in kinds])
    known = np.isin(bases, [*metres])
    if not known.any():
        return None
    lengths = np.array([metres.get(base, 1) * factor for base, (_, factor) in zip(bases, kinds, strict=True)])
    first = np.argmax(bases == "m") if "m" in bases else np.argmax(known)
    weights = np.where(known, lengths / lengths[first], 1)
    return None if (weights == 1).all() else weights


def unrelated_kinds(units: Sequence[str]) -> list[str]:
    """The kinds among these units, if nothing tells how some of them weigh against the others."""
    kinds = [*dict.fromkeys(kind_of_unit(unit)[0] for unit in units if unit)]
    related = all(kind.removesuffix("/s") in ("m", "deg") for kind in kinds)
    return [] if related or len(kinds) < 2 else kinds
