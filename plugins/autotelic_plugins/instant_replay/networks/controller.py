"""What instant replay learns: two levels of network, and the closed loop that drives by them."""

from collections.abc import Callable, Mapping
from itertools import count

import numpy as np
from attrs import asdict, field, frozen

from autotelic import Array, Box, Indices, Rng
from autotelic_plugins.instant_replay.networks.network import Network, standards
from autotelic_plugins.instant_replay.networks.routes import Routes

Driver = Callable[[Indices, Array], Array]
"""Gives the next motors of some of the drives, from their latest moments."""

MAIN = "high"
_HOLD = 4
"""Steps for which a waypoint is kept."""
_PATIENCE, _ESCAPE = 8, 4
"""After this many steps with no new landmark, random motors are held for that many."""


@frozen
class Style:
    """How the networks are built and read."""

    box: Box
    relu: bool
    senses_only: bool
    """Whether the high-level network sees abstractions of the senses alone, with the motors at their centre."""
    gain: float


@frozen(eq=False)
class Controller:
    """A *moment* is a row of senses followed by the motors that led to them."""

    style: Style
    low: Network
    replays: Array
    """(goals, steps + 1, senses + motors)"""
    trials: Array
    """The trial at which each goal was found."""
    highs: dict[str, Network] = field(factory=dict)
    """The learner's high-level network, and those of the controls."""
    losses: dict[str, Array] = field(factory=dict)
    arbitrary: Array | None = None
    """Each goal's arbitrary code, if such are used."""
    routes: Routes | None = None

    def senses(self, moments: Array) -> Array:
        return moments[:, : -self.style.box.dimensions]

    def at_rest(self, senses: Array) -> Array:
        """Moments with these senses and idle motors."""
        return np.hstack([senses, np.tile(self.style.box.centre, (len(senses), 1))])

    def abstraction(self, moments: Array) -> Array:
        """The L1 abstraction, as the high-level network is given it: the low-level network's hidden layer."""
        return self.low.layers(self.at_rest(self.senses(moments)) if self.style.senses_only else moments)[1]

    def codes(self, goals: Array, network: str = MAIN) -> Array:
        """What `network` is told of these goal moments."""
        if network != MAIN:
            mean, deviation = standards(np.vstack(list(self.replays)))
            return self.senses((goals - mean) / deviation) if network == "raw_senses" else goals[:, :0]
        if self.arbitrary is None:
            return self.abstraction(goals)
        # An arbitrary code says nothing of the senses, so a goal that was never trained on gets an unrelated one.
        known = {senses.tobytes(): number for number, senses in enumerate(self.senses(self.replays[:, -1]))}
        numbers = np.array([known.get(senses.tobytes(), -1) for senses in self.senses(goals)])
        strangers = Box(self.arbitrary.min(axis=0), self.arbitrary.max(axis=0)).sample(
            len(goals), np.random.default_rng(0)
        )
        return np.where(numbers[:, None] >= 0, self.arbitrary[numbers], strangers)

    def motors(self, moments: Array, codes: Array, network: str = MAIN) -> Array:
        """Steps 2 to 4 of the poster's test: abstract, predict the next abstraction, and decode its motors."""
        following, box = self.highs[network].layers(np.hstack([codes, self.abstraction(moments)]))[-1], self.style.box
        return box.clip(box.centre + self.style.gain * (self.low.decode(following)[:, -box.dimensions :] - box.centre))

    def driver(self, goals: Array, network: str = MAIN) -> Driver:
        codes = self.codes(goals, network)
        return lambda rows, moments: self.motors(moments, codes[rows], network)

    def navigator(self, goals: Array, rng: Rng) -> Driver:
        """Head for the next landmark on the route, and at last for the goal. Back off at random when stuck."""
        if (routes := self.routes) is None:
            return self.driver(goals)
        table, marks, aims = routes.waypoints(self.senses(goals)), self.at_rest(routes.landmarks), goals.copy()
        clock, last_seen, stale = count(), np.full(table.shape, -np.inf), np.zeros(len(goals), dtype=int)

        def drive(rows: Indices, moments: Array) -> Array:
            now, here = next(clock), routes.locate(self.senses(moments))
            stale[rows] = np.where(now - last_seen[rows, here] > 3 * _PATIENCE, 0, stale[rows] + 1)
            last_seen[rows, here] = now
            if now % _HOLD == 0:
                aims[rows] = np.where(table[rows, here, None] >= 0, marks[table[rows, here]], goals[rows])
            motors, phase = self.motors(moments, self.codes(aims[rows])), stale[rows, None] % (_PATIENCE + _ESCAPE)
            motors = np.where(phase == _PATIENCE, self.style.box.sample(len(rows), rng), motors)
            return np.where(phase > _PATIENCE, moments[:, -motors.shape[1] :], motors)

        return drive

    def arrays(self) -> dict[str, Array]:
        networks = {"low": self.low, **self.highs}
        found = {f"weights_{name}_{i}": array for name, net in networks.items() for i, array in enumerate(net.weights)}
        found |= {"replays": self.replays, "trials": self.trials}
        found |= {} if self.arbitrary is None else {"codes": self.arbitrary}
        return found | (asdict(self.routes) if self.routes else {})

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], style: Style) -> "Controller":
        def network(name: str) -> Network:
            size = sum(key.startswith(f"weights_{name}_") for key in arrays)
            stored = [arrays[f"weights_{name}_{i}"] for i in range(size)]
            weights = [single if ((single := array.astype(np.float32)) == array).all() else array for array in stored]
            return Network(weights, style.relu and name != "low")

        losses = {name.removeprefix("loss_"): loss for name, loss in arrays.items() if name.startswith("loss_")}
        routes = Routes(arrays["landmarks"], arrays["scale"], arrays["passages"]) if "landmarks" in arrays else None
        highs = {name: network(name) for name in losses if name != "low"}
        return cls(
            style, network("low"), arrays["replays"], arrays["trials"], highs, losses, arrays.get("codes"), routes
        )
