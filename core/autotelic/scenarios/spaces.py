"""The outcome spaces that a scenario defines under [spaces.NAME]."""

import numpy as np
from attrs import frozen

from autotelic.api.errors import InputError, hint
from autotelic.api.interfaces import WHOLE, Anatomy
from autotelic.api.parameters import parameter
from autotelic.api.spaces import Space, as_columns
from autotelic.api.units import default_weights, radians_in


@frozen
class SpaceSettings:
    """Changes the body's outcome space of this name, or makes a new one. "outcome" is the default of every memory."""

    of: str | None = parameter(None, "The body's space to start from. By default the one of this name, or all axes.")
    axes: list[str] | None = parameter(None, "The names of the axes to keep, in this order. By default, all.")
    weights: list[float] | None = parameter(
        None, "What one unit of each kept axis counts for in the distance. By default, the units decide.", above=0
    )
    angles: list[str] | None = parameter(
        None, "The kept axes that are angles which wrap around. Without a unit, in radians."
    )
    units: list[str] | None = parameter(None, "The unit that each kept axis is in, where the body does not say.")

    def build(self, name: str, body: Anatomy) -> Space:
        if self.of is not None and self.of not in (*body.spaces, WHOLE):
            raise InputError(f'of: the body has no outcome space "{self.of}". {hint(self.of, body.spaces)}')
        base = body.outcome_space(self.of or (name if name in body.spaces else None))
        axes = [*base.axes] if self.axes is None else self.axes
        if not axes or len({*axes}) < len(axes):
            raise InputError("axes must name at least one axis, and each only once.")
        kept, angles = _numbers("axes", axes, [*base.axes]), _numbers("angles", self.angles or [], axes)
        for key, values in {"weights": self.weights, "units": self.units}.items():
            if values is not None and len(values) != len(axes):
                raise InputError(f"{key} must have one item for each of the axes {', '.join(axes[:10])}.")
        columns = as_columns(np.arange(len(body.rest))[base.columns][kept].tolist())
        units = self.units or [base.units[number] for number in kept]
        for axis in angles:
            if radians_in(units[axis]) is None and body.size is not None:
                raise InputError(f'angles: {axes[axis]} is in "{units[axis]}", which is no unit of an angle.')
        stated = [unit or "rad" * (axis in angles) for axis, unit in enumerate(units)]
        weights = default_weights(stated, body.size) if self.weights is None else self.weights
        return Space(name, columns, base.rest[kept], axes, units, weights, sorted({*angles}))


def _numbers(key: str, names: list[str], among: list[str]) -> list[int]:
    numbers = {name: number for number, name in enumerate(among)}
    for name in names:
        if name not in numbers:
            raise InputError(f'{key}: there is no axis "{name}". {hint(name, among[:50])}')
    return [numbers[name] for name in names]
