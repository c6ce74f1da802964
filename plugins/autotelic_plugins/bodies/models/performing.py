"""Carries out a batch of movements, each until the moment at which its outcome is read."""

from collections.abc import Sequence

import numpy as np
from attrs import define, frozen

from autotelic import Array, Indices, Mask
from autotelic_plugins.bodies.models.contacts import Contacts
from autotelic_plugins.bodies.models.events import Crossing, Touch
from autotelic_plugins.bodies.models.guard import Guard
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
    """By a hazard, or because the awaited event never came."""
    hazards: list[str | None]
    """The forbidden contact or the broken rule that ended each movement, in words."""

    def note(self, rows: Indices, first: int, broken: Mask, hazards: Sequence[str]) -> None:
        """End those of `rows` that break a rule in `broken` (rows, steps from `first` on, hazards)."""
        for place in np.flatnonzero(broken.any(axis=(1, 2))):
            step, rule = np.argwhere(broken[place])[0]
            row = rows[place]
            self.spoilt[row] = True
            self.steps[row] = first + step
            self.hazards[row] = hazards[rule]


@frozen(eq=False)
class Performer:
    """Simulates movements piece by piece, and drops each from the batch once it is over."""

    simulator: Simulator
    wait: float | None
    """Seconds from a movement's end to the reading, or None to wait for rest."""
    piece: int
    """The steps that are simulated at a time. It is the same in every batch, since the last bits depend on it."""
    event: Touch | Crossing | None = None
    """Brings the reading forward. If it never comes, there is no outcome."""
    forbidden: Contacts | None = None
    """Contacts that spoil a movement until its outcome is read."""
    guard: Guard | None = None
    """Its rules hold beyond the reading, until the movement has ended and the servos have arrived."""

    def run(self, movements: Movements) -> Endings:
        count, model = len(movements.durations), self.simulator.model
        flags = np.zeros(count, dtype=bool)
        sensed = np.empty((count, model.nsensordata))
        endings = Endings(sensed, np.zeros(count, np.int64), flags, flags.copy(), [None] * count)
        each = max(_ROOM // (self.piece * (len(self.simulator.start) + model.nsensordata + 4 * model.nu)), 1)
        for rows in np.array_split(np.arange(count), -(-count // each)):
            self._run(movements, rows, endings)
        return endings

    def _run(self, movements: Movements, rows: Indices, endings: Endings) -> None:
        """Sensors are read before each step, so the reading after n steps takes one step more."""
        timestep = self.simulator.model.opt.timestep
        states = self.simulator.starts(len(rows), None if movements.poses is None else movements.poses[rows])
        unread = np.ones(len(rows), dtype=bool)
        latest = None
        steps = np.arange(self.piece)
        while len(rows):
            durations = movements.durations[rows]
            path, sensed, failed = self.simulator.advance(states, movements.at(rows, (steps + 0.5) * timestep))
            endings.diverged[rows] = failed
            over = self._is_over(steps, durations, path)
            previous = sensed[:, :1] if latest is None else latest
            unread = unread & ~self._read(rows, unread, steps, over, previous, sensed, endings)
            going = unread
            if self.guard:
                endings.note(rows, steps[0], self.guard.broken(path, sensed), self.guard.hazards)
                waited = steps[-1] * timestep - durations
                calm = self.guard.is_calm(path[:, -round(GLANCE / timestep) :])
                going = unread | (waited < -timestep) | (~calm & (waited < LONGEST_WAIT))
            going = going & ~failed & ~endings.spoilt[rows]
            rows, unread = rows[going], unread[going]
            states, latest = path[going, -1], sensed[going, -1:]
            steps = steps + self.piece

    def _is_over(self, steps: Indices, durations: Array, path: Array) -> Mask:
        """At which steps of this piece the wait for each movement's reading has run out, (n, steps)."""
        timestep = self.simulator.model.opt.timestep
        wait = LONGEST_WAIT if self.wait is None else self.wait
        over = steps >= np.rint((durations + wait) / timestep)[:, None]
        if self.wait is None:
            moved = np.ptp(self.simulator.poses(path), axis=1).max(axis=1, initial=0)
            waited = steps[-1] * timestep - durations
            over[:, -1] |= (waited >= 0) & (moved < np.where(waited < 1, _STILL, 10 * _STILL))
        return np.asarray(over)

    def _read(
        self, rows: Indices, unread: Mask, steps: Indices, over: Mask, previous: Array, sensed: Array, endings: Endings
    ) -> Mask:
        """Take the reading of the `unread` movements. Returns those for which it is final."""
        each = np.arange(len(rows))
        if self.event:
            joined = np.concatenate([previous, sensed], axis=1)
            crossed, shares = self.event.crossings(joined)
            over = over | crossed
        done = np.asarray(over.any(axis=1))
        moment = np.where(done, over.argmax(axis=1), self.piece - 1)
        readings = sensed[each, moment]
        if self.event:
            before = joined[each, moment]
            readings = before + shares[each, moment, None] * (readings - before)
            endings.spoilt[rows] |= unread & done & ~crossed[each, moment]
        endings.sensed[rows[unread]] = readings[unread]
        endings.steps[rows[unread]] = steps[moment[unread]]
        if self.forbidden:
            in_time = unread[:, None] & (steps <= steps[moment, None])
            hazards = [f"{name} would touch" for name in self.forbidden.names]
            endings.note(rows, steps[0], self.forbidden.made(sensed) & in_time[..., None], hazards)
        return done
