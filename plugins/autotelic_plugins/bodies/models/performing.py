"""Carries out a batch of movements, each until the moment at which its outcome is read."""

import numpy as np
from attrs import define, frozen

from autotelic import Array, Indices, Mask
from autotelic_plugins.bodies.models.events import Events
from autotelic_plugins.bodies.simulation.moving import Movements
from autotelic_plugins.bodies.simulation.simulator import Simulator

LONGEST_WAIT = 5.0
"""Seconds after a movement, for the model to come to rest or for an event to happen."""
GLANCE = 0.1
"""Seconds between looks at which movements of a batch are over."""
_STILL = 1e-4
"""A model is at rest when no joint moves farther than this within a glance, in rad or m.

From a second after the movement, ten times as far counts too, since joints with dry friction creep for long.
"""
_ROOM = 4_000_000
"""How many numbers of state are held at once, which sets the size of a batch."""


@define(eq=False)
class Endings:
    """How each movement of a batch ended."""

    sensed: Array
    steps: Indices
    diverged: Mask
    spoilt: Mask
    """By a forbidden contact, or because the awaited event never came."""


@frozen(eq=False)
class Performer:
    """`wait` is the seconds from a movement's end to the reading, or None to wait for rest. An event comes first."""

    simulator: Simulator
    events: Events
    wait: float | None
    piece: int
    """The steps that are simulated at a time. It is the same in every batch, since the last bits depend on it."""

    def run(self, movements: Movements) -> Endings:
        count, model = len(movements.durations), self.simulator.model
        flags = np.zeros(count, dtype=bool)
        endings = Endings(np.empty((count, model.nsensordata)), np.zeros(count, np.int64), flags, flags.copy())
        each = max(_ROOM // (self.piece * (len(self.simulator.start) + model.nsensordata + 4 * model.nu)), 1)
        for rows in np.array_split(np.arange(count), -(-count // each)):
            self._run(movements, rows, endings)
        return endings

    def _run(self, movements: Movements, rows: Indices, endings: Endings) -> None:
        """Sensors are read before each step, so the reading after n steps takes one step more."""
        simulator, events, timestep = self.simulator, self.events, self.simulator.model.opt.timestep
        poses = None if movements.poses is None else movements.poses[rows]
        states, first, latest = simulator.starts(len(rows), poses), 0, None
        while len(rows):
            steps, each, durations = first + np.arange(self.piece), np.arange(len(rows)), movements.durations[rows]
            path, sensed, failed = simulator.advance(states, movements.at(rows, (steps + 0.5) * timestep))
            over = (
                steps >= np.rint((durations + (LONGEST_WAIT if self.wait is None else self.wait)) / timestep)[:, None]
            )
            if self.wait is None:
                moved = np.ptp(simulator.poses(path), axis=1).max(axis=1, initial=0)
                waited = steps[-1] * timestep - durations
                over[:, -1] |= (waited >= 0) & (moved < np.where(waited < 1, _STILL, 10 * _STILL))
            if events.ending is None:
                moment = np.where(over.any(axis=1), over.argmax(axis=1), self.piece - 1)
                endings.sensed[rows] = sensed[each, moment]
            else:
                joined = np.concatenate([sensed[:, :1] if latest is None else latest, sensed], axis=1)
                crossed, shares = events.crossings(joined)
                over |= crossed
                moment = np.where(over.any(axis=1), over.argmax(axis=1), self.piece - 1)
                before, after = joined[each, moment], sensed[each, moment]
                endings.sensed[rows] = before + shares[each, moment, None] * (after - before)
                endings.spoilt[rows] |= over.any(axis=1) & ~crossed[each, moment]
            if events.forbidden is not None:
                touched = (np.nan_to_num(sensed) @ events.forbidden > 0.5) & (steps <= first + moment[:, None])
                endings.spoilt[rows] |= touched.any(axis=1)
            endings.steps[rows], endings.diverged[rows] = first + moment, failed
            going = ~(over.any(axis=1) | failed | endings.spoilt[rows])
            rows, states, latest, first = rows[going], path[going, -1], sensed[going, -1:], first + self.piece
