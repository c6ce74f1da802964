"""What instant replay learns: two levels of network, and the closed loop that drives by them."""

from collections.abc import Callable, Mapping

import numpy as np
from attrs import frozen

from autotelic import Array, Box, Indices, Rng
from autotelic_plugins.replay.network import Network
from autotelic_plugins.replay.routes import Routes, nearest_rows

Driver = Callable[[Indices, Array], Array]
"""Gives the next motors of some of the drives, from their latest senses and motors."""

MAIN = "high"
_AHEAD, _PATIENCE = 4, 12


@frozen(eq=False)
class Skill:
    """A *moment* is a row of senses followed by the motors that led to them."""

    low: Network
    highs: Mapping[str, Network]
    """The learner's high-level network, and those of the controls."""
    replays: Array
    """(goals, steps + 1, senses + motors)"""
    trials: Array
    """The trial at which each goal was found."""
    arbitrary: Array | None
    """Each goal's arbitrary code, if such are used."""
    routes: Routes | None
    losses: Mapping[str, Array]

    def abstraction(self, moments: Array) -> Array:
        """The L1 abstraction: the low-level network's hidden layer."""
        return self.low.layers(moments)[1]

    def codes(self, goals: Array, network: str, motors: int) -> Array:
        """What `network` is told of these goal moments."""
        if network != MAIN:
            return goals[:, : -motors if network == "raw_senses" else 0]
        if self.arbitrary is None:
            return self.abstraction(goals)
        # An arbitrary code says nothing of the senses, so a goal that was never trained on gets an unrelated one.
        known = {replay[-1, :-motors].tobytes(): number for number, replay in enumerate(self.replays)}
        strangers = np.random.default_rng(0).uniform(
            self.arbitrary.min(axis=0), self.arbitrary.max(axis=0), (len(goals), self.arbitrary.shape[1])
        )
        numbers = np.array([known.get(goal[:-motors].tobytes(), -1) for goal in goals])
        return np.where(numbers[:, None] >= 0, self.arbitrary[numbers], strangers)

    def motors(self, moments: Array, codes: Array, network: str, box: Box) -> Array:
        """Steps 2 to 4 of the poster's test: abstract, predict the next abstraction, and decode its motors."""
        following = self.highs[network].layers(np.hstack([codes, self.abstraction(moments)]))[-1]
        return box.clip(self.low.decode(following)[:, -box.dimensions :])

    def driver(self, goals: Array, box: Box, network: str = MAIN) -> Driver:
        codes = self.codes(goals, network, box.dimensions)
        return lambda rows, moments: self.motors(moments, codes[rows], network, box)

    def navigator(self, goals: Array, box: Box, rng: Rng) -> Driver:
        """Head for a landmark a little way along the route, and at last for the goal. Back off at random when stuck."""
        if (routes := self.routes) is None:
            return self.driver(goals, box)
        senses = np.arange(goals.shape[1]) < goals.shape[1] - box.dimensions
        table = routes.waypoints(goals[:, senses], _AHEAD)
        marks = np.hstack([routes.landmarks, np.zeros((len(routes.landmarks), box.dimensions))])
        last_seen, stale = np.full(table.shape, -np.inf), np.zeros(len(goals), dtype=int)
        clock = iter(range(1 << 62))

        def drive(rows: Indices, moments: Array) -> Array:
            now, here = next(clock), nearest_rows(moments[:, senses], routes.landmarks)
            stale[rows] = np.where(now - last_seen[rows, here] > 2 * _PATIENCE, 0, stale[rows] + 1)
            last_seen[rows, here] = now
            ahead = table[rows, here]
            aims = np.where(ahead[:, None] >= 0, marks[ahead], goals[rows] * senses)
            motors = self.motors(moments * senses, self.abstraction(aims), MAIN, box)
            phase = stale[rows, None] % _PATIENCE
            motors = np.where(phase == _PATIENCE - 4, box.sample(len(rows), rng), motors)
            return np.where(phase > _PATIENCE - 4, moments[:, ~senses], motors)

        return drive

    def arrays(self) -> dict[str, Array]:
        networks = {"low": self.low, **self.highs}
        found = {f"weights_{name}_{i}": array for name, net in networks.items() for i, array in enumerate(net.weights)}
        found |= {f"loss_{name}": loss for name, loss in self.losses.items()} | {
            "replays": self.replays,
            "trials": self.trials,
        }
        found |= {} if self.arbitrary is None else {"codes": self.arbitrary}
        return found | ({"landmarks": self.routes.landmarks, "passages": self.routes.passages} if self.routes else {})

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], relu: bool) -> "Skill":
        losses = {name.removeprefix("loss_"): loss for name, loss in arrays.items() if name.startswith("loss_")}

        def network(name: str) -> Network:
            count = sum(key.startswith(f"weights_{name}_") for key in arrays)
            return Network(
                [arrays[f"weights_{name}_{i}"].astype(np.float32) for i in range(count)], relu and name != "low"
            )

        routes = Routes(arrays["landmarks"], arrays["passages"]) if "landmarks" in arrays else None
        highs = {name: network(name) for name in losses if name != "low"}
        return cls(network("low"), highs, arrays["replays"], arrays["trials"], arrays.get("codes"), routes, losses)
