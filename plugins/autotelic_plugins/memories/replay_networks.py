"""The two networks of instant-replay learning, and their training."""

import math
from collections.abc import Mapping
from typing import Literal

import numpy as np
from attrs import define, evolve, field

from autotelic import Array, Box, InputError, Memory, Neighbours, Rng, Stepped, Trials, parameter
from autotelic_plugins.memories.goal_memory import GoalMemory
from autotelic_plugins.replay.examples import BATCH, Examples
from autotelic_plugins.replay.network import Floats, Loss, Network, squared_error, standards, with_motor_error
from autotelic_plugins.replay.routes import Routes
from autotelic_plugins.replay.skill import MAIN, Skill, Style


@define
class ReplayNetworks(Memory):
    """A low-level network that abstracts senses and motors, and a high-level one that steers toward a goal's code."""

    body: Stepped
    memory: GoalMemory
    code: Literal["learned", "arbitrary"] = parameter(
        "learned", "A goal's L1 abstraction, or random numbers of that size and range."
    )
    low_units: int = parameter(32, "Size of the L1 abstraction.", at_least=1, at_most=1024)
    high_units: list[int] = parameter([128], "The high-level network's hidden layers.", at_least=1, at_most=2048)
    relu: bool = parameter(False, "ReLU units in the high-level network, in place of tanh.")
    own_motor: bool = parameter(False, "The low-level network gives back its input motors, not the next ones.")
    motor_weight: float = parameter(0.0, "Weight of an extra loss on the decoded motors.", at_least=0, at_most=1000)
    gain: float = parameter(1.0, "Scales the decoded motors, which averaging makes too timid.", above=0, at_most=100)
    hindsight: float = parameter(
        0.0, "Share of examples whose goal is any state a few steps ahead.", at_least=0, at_most=1
    )
    landmarks: int = parameter(0, "States in the graph that chains drives. 0 for no graph.", at_least=0, at_most=20_000)
    updates: int = parameter(6000, "The fewest updates of a network in one training.", at_least=1, at_most=10_000_000)
    epochs: float = parameter(
        18.0, "With hindsight, passes over all steps, if that makes more updates.", at_least=0, at_most=10_000
    )
    rate: float = parameter(0.005, "Adam's first learning rate.", above=0, at_most=0.1)
    controls: bool = parameter(True, "Also train networks with no goal, and with the goal's raw senses, for the test.")
    skill: Skill | None = field(init=False, default=None)
    _latest: Array = field(init=False)

    def __attrs_post_init__(self) -> None:
        if not 1 <= len(self.high_units) <= 10:
            raise InputError("high_units must list from 1 to 10 layers.")
        if self.hindsight and self.code == "arbitrary":
            raise InputError('hindsight needs code = "learned": most states have no arbitrary code.')
        if self.landmarks and not self.hindsight:
            raise InputError("landmarks needs hindsight above 0, or the networks cannot drive to a landmark.")
        self._latest = np.append(self.body.rest, self.body.actions.centre)

    def add(self, trials: Trials) -> None:
        if not trials.missed[-1]:
            self._latest = np.append(trials.outcomes[-1], trials.actions[-1])

    def nearest(self, goals: Array, k: int) -> Neighbours:
        return self.memory.nearest(goals, k)

    def suggest(self, goals: Array) -> Array:
        """The next motors toward each goal, from the latest step."""
        if not self.skill:
            return np.tile(self.body.actions.centre, (len(goals), 1))
        return self.skill.motors(np.tile(self._latest, (len(goals), 1)), self.skill.codes(self.skill.at_rest(goals)))

    def snapshot(self) -> Mapping[str, Array]:
        return self.skill.arrays() if self.skill else {}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self.skill = Skill.from_arrays(arrays, self._style) if arrays else None

    def train(self, rng: Rng) -> None:
        """Steps 2 to 4 of the poster's training, afresh, on the goals found so far."""
        if not self.memory.found:
            return
        replays = np.array([goal.replay for goal in self.memory.found])
        examples = Examples.gather(replays, self.memory.experience(), self.hindsight)
        low, loss = self._train_low(examples, rng)
        skill = Skill(self._style, low, replays, np.array([goal.trial for goal in self.memory.found], dtype=float))
        skill.losses["low"] = loss
        if self.code == "arbitrary":
            learned = skill.codes(replays[:, -1])
            skill = evolve(skill, arbitrary=Box(learned.min(axis=0), learned.max(axis=0)).sample(len(learned), rng))
        for name in [MAIN, *(["no_goal", "raw_senses"] if self.controls else [])]:
            skill.highs[name], skill.losses[name] = self._train_high(name, skill, examples, rng)
        if self.landmarks:
            routes = Routes.survey(skill.senses(examples.babbled), self.landmarks, examples.steps // 2 + 1, rng)
            skill = evolve(skill, routes=routes)
        self.skill = skill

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

    def _train_high(self, name: str, skill: Skill, examples: Examples, rng: Rng) -> tuple[Network, Array]:
        moments, motors = examples.moments, self.body.actions.dimensions
        inputs, targets = skill.abstraction(moments), skill.low.layers(moments)[1]
        if name == MAIN and skill.arbitrary is not None:
            codes = skill.arbitrary.repeat(examples.steps + 1, axis=0)
        else:
            codes = skill.codes(moments, name)

        def batch() -> tuple[Floats, Loss]:
            rows, goals = examples.draw(rng)
            loss = squared_error(targets[rows + 1])
            if self.motor_weight:
                loss = with_motor_error(loss, skill.low, moments[rows + 1, -motors:], self.motor_weight)
            return np.hstack([codes[goals], inputs[rows]]), loss

        network = Network.fresh([codes.shape[1] + self.low_units, *self.high_units, self.low_units], self.relu, rng)
        updates = max(self.updates, math.ceil(self.epochs * len(examples.babbled) / BATCH))
        return network, network.train(batch, updates, self.rate)
