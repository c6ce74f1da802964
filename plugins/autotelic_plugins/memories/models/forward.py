"""A forward model: a local Gaussian process around each action that is asked about."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from attrs import frozen

from autotelic import Array, Indices, Prediction, Space
from autotelic_plugins.memories.models.kernels import Kernel
from autotelic_plugins.memories.models.local_models import LocalModels
from autotelic_plugins.memories.models.misses import MissChances
from autotelic_plugins.memories.models.neighbourhoods import ActionSearch, in_batches

_HELD_OUT = 512
"""Stored trials on which the deviations are calibrated. It puts their 95 % point within about 1 % of cases."""
_NEAR = 2
"""A power of the kernel, by which the residuals around an action are weighted. Noise varies faster than outcomes."""


class Expected(NamedTuple):
    """The deviations are not calibrated."""

    outcomes: Array
    deviations: Array
    slopes: Array
    """(n, outcome dimensions, input dimensions), by the scaled inputs."""


@frozen(slots=False)
class ForwardModel:
    """Predicts from the `members` stored trials whose actions are most like the one in question."""

    actions: Array
    outcomes: Array
    space: Space
    search: ActionSearch
    kernel: Kernel
    members: int

    def predict(self, actions: Array) -> Prediction:
        if not len(self.actions):
            unknown = np.full((len(actions), self.space.dimensions), np.nan)
            return Prediction(unknown, unknown.copy(), np.full(len(actions), 0.5))
        outcomes, deviations, _ = self.expect(actions)
        return Prediction(outcomes, (deviations + 1e-300) * self._calibration, self._misses.at(actions))

    def expect(self, actions: Array) -> Expected:
        parts = [
            self._local(batch, self.search.near(self.actions, batch, self.members)) for (batch,) in in_batches(actions)
        ]
        return Expected(*map(np.concatenate, zip(*parts, strict=True)))

    @cached_property
    def _misses(self) -> MissChances:
        return MissChances(self.actions, np.isnan(self.outcomes[:, 0]), self.search)

    @cached_property
    def _calibration(self) -> Array:
        """The factor for each axis by which 95 % of held-out trials lie within two deviations of their prediction."""
        landed = np.flatnonzero(~np.isnan(self.outcomes[:, 0]))
        if len(landed) < 3:
            return np.full(self.space.dimensions, np.inf)
        held, ratios = landed[np.unique(np.linspace(0, len(landed) - 1, _HELD_OUT).astype(int))], []
        for rows in np.array_split(held, len(held) // 16 + 1):
            others = self.search.around(self.actions, rows, self.members + 1)[:, 1:]
            outcomes, deviations, _ = self._local(self.actions[rows], others)
            ratios.append(np.abs(self.space.difference(self.outcomes[rows], outcomes)) / (deviations + 1e-300))
        return np.asarray(np.nanquantile(np.vstack(ratios), 0.95, axis=0) / 2)

    def _local(self, actions: Array, members: Indices) -> Expected:
        """The mean, and the deviation before calibration, with the signal's variance taken from nearby residuals."""
        steps = self.search.scaled(self.actions[members]) - self.search.scaled(actions)[:, None]
        outcomes = self.outcomes[members]
        apart = np.where(np.isnan(outcomes[..., 0]), np.inf, (self.kernel.place(steps) ** 2).sum(axis=2))
        order = np.arange(len(actions))[:, None], apart.argsort(axis=1, kind="stable")
        steps, outcomes, apart = steps[order], outcomes[order], apart[order]
        offsets = self.space.difference(outcomes, outcomes[:, :1])
        models = LocalModels.fit_robustly(steps, offsets, self.kernel, 0)
        means, variances = models.predict(np.zeros_like(actions))
        with np.errstate(invalid="ignore"):  # Where all members missed.
            weights = np.exp((apart[:, :1] - apart) * _NEAR / 2)[..., None]
        signal = (weights * models.left_out_by_axis()).sum(axis=1) / weights.sum(axis=1)
        slopes = models.jacobians(np.zeros_like(actions))[1]
        return Expected(outcomes[:, 0] + means, np.sqrt(signal * variances[:, None]), slopes)
