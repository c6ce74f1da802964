"""The two networks of instant-replay learning, and their training."""

import math
from collections.abc import Mapping
from typing import Literal

import numpy as np
from attrs import define, evolve, field

from autotelic import (
    Anatomy,
    Array,
    Box,
    Curve,
    InputError,
    Memory,
    Neighbours,
    Restored,
    Rng,
    Snapshot,
    Space,
    Trials,
    parameter,
)
from autotelic_plugins.instant_replay.goal_memory import GoalMemory
from autotelic_plugins.instant_replay.networks.controller import MAIN, Controller, Style
from autotelic_plugins.instant_replay.networks.examples import BATCH, Examples
from autotelic_plugins.instant_replay.networks.network import (
    Floats,
    Loss,
    Network,
    squared_error,
    standards,
    with_motor_error,
)
from autotelic_plugins.instant_replay.networks.routes import Routes


@define
class ReplayNetworks(Memory, Restored):
    """A low-level network that abstracts senses and motors, and a high-level one that steers toward a goal's code."""

    body: Anatomy
    memory: GoalMemory
    code: Literal["learned", "arbitrary"] = parameter(
        "learned", "How a goal is given to the high-level network: as its L1 abstraction, or as random numbers."
    )
    low_units: int = parameter(32, "Size of the L1 abstraction.", at_least=1, at_most=1024)
    high_units: list[int] = parameter([128], "The high-level network's hidden layers.", at_least=1, at_most=2048)
    relu: bool = parameter(False, "ReLU units in the high-level network, in place of tanh.")
    own_motor: bool = parameter(
        False, "Train the low-level network to give back its input motors, and not the next ones."
    )
    motor_weight: float = parameter(0.0, "Weight of an extra loss on the decoded motors.", at_least=0, at_most=1000)
    gain: float = parameter(
        1.0, "Multiplies the decoded motors, which regression to the mean makes too small.", above=0, at_most=100
    )
    hindsight: float = parameter(
        0.0, "Share of training examples whose goal is whatever state came a few steps later.", at_least=0, at_most=1
    )
    landmarks: int = parameter(0, "States in the graph that chains drives. 0 for no graph.", at_least=0, at_most=20_000)
    updates: int = parameter(6000, "The fewest updates of a network in one training.", at_least=1, at_most=10_000_000)
    epochs: float = parameter(
        18.0, "With hindsight, passes over all steps, if that makes more updates.", at_least=0, at_most=10_000
    )
    rate: float = parameter(0.005, "Adam's first learning rate.", above=0, at_most=0.1)
    controls: bool = parameter(True, "Also train networks with no goal, and with the goal's raw senses, for the test.")
    controller: Controller | None = field(init=False, default=None)
    _latest: Array = field(init=False)

    def __attrs_post_init__(self) -> None:
        if not self.body.stepped:
            raise InputError('body: "replay-networks" needs a body that is stepped in closed loop.')
        if not 1 <= len(self.high_units) <= 10:
            raise InputError("high_units must list from 1 to 10 layers.")
        if self.hindsight and self.code == "arbitrary":
            raise InputError('hindsight needs code = "learned": most states have no arbitrary code.')
        if self.landmarks and not self.hindsight:
            raise InputError("landmarks needs hindsight above 0, or the networks cannot drive to a landmark.")
        self._latest = np.append(self.body.rest, self.body.actions.centre)

    @property
    def outcome_space(self) -> Space:
        return self.memory.outcome_space

    def add(self, trials: Trials) -> None:
        if not trials.missed[-1]:
            self._latest = np.append(trials.outcomes[-1], trials.actions[-1])

    def nearest(self, goals: Array, k: int) -> Neighbours:
        return self.memory.nearest(goals, k)

    def suggest(self, goals: Array) -> Array:
        """The next motors toward each goal, from the latest step."""
        if not self.controller:
            return np.tile(self.body.actions.centre, (len(goals), 1))
        return self.controller.motors(
            np.tile(self._latest, (len(goals), 1)), self.controller.codes(self.controller.at_rest(goals))
        )

    def snapshot(self) -> Mapping[str, Array | Snapshot]:
        if not self.controller:
            return {}
        losses = {
            f"loss_{name}": Curve(loss, name.replace("_", " "), "losses", "updates", "mean squared error")
            for name, loss in self.controller.losses.items()
        }
        return {**self.controller.arrays(), **losses}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self.controller = Controller.from_arrays(arrays, self._style) if arrays else None

    def train(self, rng: Rng) -> None:
        """Steps 2 to 4 of the poster's training, afresh, on the goals found so far."""
        if not self.memory.found:
            return
        replays = np.array([goal.replay for goal in self.memory.found])
        examples = Examples.gather(replays, self.memory.experience(), self.hindsight)
        low, loss = self._train_low(examples, rng)
        controller = Controller(
            self._style, low, replays, np.array([goal.trial for goal in self.memory.found], dtype=float)
        )
        controller.losses["low"] = loss
        if self.code == "arbitrary":
            learned = controller.codes(replays[:, -1])
            controller = evolve(
                controller, arbitrary=Box(learned.min(axis=0), learned.max(axis=0)).sample(len(learned), rng)
            )
        for name in [MAIN, *(["no_goal", "raw_senses"] if self.controls else [])]:
            controller.highs[name], controller.losses[name] = self._train_high(name, controller, examples, rng)
        if self.landmarks:
            routes = Routes.survey(controller.senses(examples.babbled), self.landmarks, examples.steps // 2 + 1, rng)
            controller = evolve(controller, routes=routes)
        self.controller = controller

    @property
    def _style(self) -> Style:
        return Style(self.body.actions, self.relu, self.hindsight > 0, self.gain)

    def _train_low(self, examples: Examples, rng: Rng) -> tuple[Network, Array]:
        mean, deviation = standards(examples.moments)
        moments, motors = (examples.moments - mean) / deviation, self.body.actions.dimensions

        def batch() -> tuple[Floats, Loss]:
            rows, _ = examples.draw(rng)
            targets = moments[rows + 1]
            if self.own_motor:
                targets[:, -motors:] = moments[rows, -motors:]
            return moments[rows], squared_error(targets)

        network = Network.fresh([len(mean), self.low_units, len(mean)], False, rng)
        loss = network.train(batch, self.updates, self.rate)
        network.absorb(mean, deviation)
        return network, loss

    def _train_high(self, name: str, controller: Controller, examples: Examples, rng: Rng) -> tuple[Network, Array]:
        moments, motors = examples.moments, self.body.actions.dimensions
        inputs, targets = controller.abstraction(moments), controller.low.layers(moments)[1]
        if name == MAIN and controller.arbitrary is not None:
            codes = controller.arbitrary.repeat(examples.steps + 1, axis=0)
        else:
            codes = controller.codes(moments, name)

        def batch() -> tuple[Floats, Loss]:
            rows, goals = examples.draw(rng)
            loss = squared_error(targets[rows + 1])
            if self.motor_weight:
                loss = with_motor_error(loss, controller.low, moments[rows + 1, -motors:], self.motor_weight)
            return np.hstack([codes[goals], inputs[rows]]), loss

        network = Network.fresh([codes.shape[1] + self.low_units, *self.high_units, self.low_units], self.relu, rng)
        updates = max(self.updates, math.ceil(self.epochs * len(examples.babbled) / BATCH))
        return network, network.train(batch, updates, self.rate)
