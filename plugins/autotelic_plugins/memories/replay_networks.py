"""The two networks of instant-replay learning, and their training."""

import math
from collections.abc import Mapping
from typing import Literal

import numpy as np
from attrs import define, evolve, field

from autotelic import Array, InputError, Memory, Neighbours, Rng, Stepped, Trials, parameter
from autotelic_plugins.memories.goal_memory import GoalMemory
from autotelic_plugins.replay.network import Floats, Loss, Network, squared_error, with_motor_error
from autotelic_plugins.replay.routes import Routes
from autotelic_plugins.replay.skill import MAIN, Skill

_BATCH = 128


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
    hindsight: float = parameter(
        0.0, "Share of examples whose goal is any state a few steps ahead.", at_least=0, at_most=1
    )
    landmarks: int = parameter(0, "States in the graph that chains drives. 0 for no graph.", at_least=0, at_most=20_000)
    updates: int = parameter(6000, "The fewest updates of a network in one training.", at_least=1, at_most=10_000_000)
    epochs: float = parameter(
        30.0, "With hindsight, passes over all steps, if that makes more updates.", at_least=0, at_most=10_000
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
        still = np.tile(self.body.actions.centre, (len(goals), 1))
        if not self.skill:
            return still
        drive = self.skill.driver(np.hstack([goals, still]), self.body.actions)
        return drive(np.arange(len(goals)), np.tile(self._latest, (len(goals), 1)))

    def snapshot(self) -> Mapping[str, Array]:
        return self.skill.arrays() if self.skill else {}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self.skill = Skill.from_arrays(arrays, self.relu) if arrays else None

    def train(self, rng: Rng) -> None:
        """Steps 2 to 4 of the poster's training, afresh, on the goals found so far."""
        if not self.memory.found:
            return
        replays, steps = np.array([goal.replay for goal in self.memory.found]), self.memory.steps
        babbled = self.memory.experience() if self.hindsight else replays[0, :0]
        moments = np.vstack([*replays, babbled[~np.isnan(babbled[:, 0])]]).astype(np.float32)
        in_replays = len(replays) * (steps + 1)

        def examples() -> tuple[Floats, Floats]:
            """The rows of a batch of moments, and of their goals."""
            late = round(_BATCH * self.hindsight)
            firsts = rng.integers(len(replays), size=_BATCH - late) * (steps + 1)
            anywhere = rng.integers(in_replays, max(len(moments) - steps, in_replays + 1), size=late)
            rows = np.append(firsts + rng.integers(steps, size=len(firsts)), anywhere)
            return rows, np.append(firsts + steps, anywhere + rng.integers(1, steps + 1, size=late))

        def low_batch() -> tuple[Floats, Loss]:
            rows, _ = examples()
            targets = moments[rows + 1]
            if self.own_motor:
                targets[:, -motors:] = moments[rows, -motors:]
            return moments[rows], squared_error(targets)

        motors, width = self.body.actions.dimensions, moments.shape[1]
        low = Network.fresh([width, self.low_units, width], False, rng)
        losses = {"low": low.train(low_batch, self.updates, self.rate)}
        skill = Skill(
            low, {}, replays, np.array([goal.trial for goal in self.memory.found], dtype=float), None, None, losses
        )
        if self.code == "arbitrary":
            learned = skill.abstraction(replays[:, -1])
            skill = evolve(skill, arbitrary=rng.uniform(learned.min(axis=0), learned.max(axis=0), learned.shape))

        # A second copy of each moment has no motors, as a landmark has none. Half of the hindsight examples use it.
        both = np.vstack([moments, moments * (np.arange(width) < width - motors)]) if self.hindsight else moments
        abstractions = skill.abstraction(both)
        shift = len(moments) * (np.arange(_BATCH) >= _BATCH - round(_BATCH * self.hindsight) // 2)
        updates = max(self.updates, math.ceil(self.epochs * len(babbled) / _BATCH))
        highs = {}
        for name in [MAIN, *(["no_goal", "raw_senses"] if self.controls else [])]:
            codes = (
                skill.codes(both, name, motors)
                if name != MAIN or self.code == "learned"
                else np.repeat(skill.codes(replays[:, -1], name, motors), steps + 1, axis=0)
            )

            def high_batch(codes: Array = codes) -> tuple[Floats, Loss]:
                rows, goals = examples()
                loss = squared_error(abstractions[rows + 1])
                if self.motor_weight:
                    loss = with_motor_error(loss, low, moments[rows + 1, -motors:], self.motor_weight)
                return np.hstack([codes[goals + shift], abstractions[rows + shift]]), loss

            highs[name] = Network.fresh(
                [codes.shape[1] + self.low_units, *self.high_units, self.low_units], self.relu, rng
            )
            losses[name] = highs[name].train(high_batch, updates, self.rate)
        routes = Routes.survey(moments[in_replays:, :-motors], self.landmarks, rng) if self.landmarks else None
        self.skill = evolve(skill, highs=highs, routes=routes)
