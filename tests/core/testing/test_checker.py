"""Each rule of the conformance kit, on a plugin that breaks it."""

import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from attrs import define, evolve, field

from autotelic import ContractError, InputError, Memory, Registry, Strategy, Trials, parameter
from autotelic.testing import RULES, check_plugin, checker, rules
from autotelic_plugins.bodies.planar_arm import PlanarArm
from autotelic_plugins.goal_spaces.box import BoxGoals
from autotelic_plugins.memories.nearest import Nearest


class Flat(Nearest):
    def suggest(self, goals):
        return super().suggest(goals)[0]


class Wild(Nearest):
    def suggest(self, goals):
        return super().suggest(goals) + 5


class Void(Nearest):
    def suggest(self, goals):
        return super().suggest(goals) * np.nan


class Unseeded(Strategy):
    def episode(self, world):
        world.act(world.actions.sample(9, np.random.default_rng()))


class Global(Strategy):
    def episode(self, world):
        world.act([world.actions.centre + random.random()])


class Lazy(Strategy):
    def episode(self, world):
        if world.rng.random() < 0.5:
            world.act([world.actions.centre])


class Scribbling(PlanarArm):
    def perform(self, actions, seeds):
        actions *= 0.5
        return super().perform(actions, seeds)


class Meddling(Nearest):
    def suggest(self, goals):
        goals += 0.01
        return super().suggest(goals)


@define
class Sharing(Nearest):
    _buffer: np.ndarray = field(init=False, factory=lambda: np.zeros((1000, 7)))

    def suggest(self, goals):
        self._buffer.clip(-1, 1, out=self._buffer)
        return self._buffer[: len(goals)]


@define
class Drifting(Nearest):
    _asked: int = field(init=False, default=0)

    def suggest(self, goals):
        self._asked += 1
        return super().suggest(goals) / self._asked


@define
class Tiring(PlanarArm):
    _count: int = field(init=False, default=0)

    def perform(self, actions, seeds):
        self._count += len(actions)
        return Trials(actions, super().perform(actions, seeds).outcomes / self._count)


class Batchy(PlanarArm):
    def perform(self, actions, seeds):
        return Trials(
            actions,
            super().perform(actions, seeds).outcomes + np.random.default_rng(seeds[0]).random((len(actions), 2)),
        )


@define
class Narrow(BoxGoals):
    low: list[float] = field(factory=lambda: [-1, -1])
    high: list[float] = field(factory=lambda: [1, 1])

    def sample(self, count, rng):
        return super().sample(1, rng)


@define
class Ageing(PlanarArm):
    after: int = parameter(1000, "Actions before a joint slips.")
    _count: int = field(init=False, default=0)

    def perform(self, actions, seeds):
        slipped = self._count + np.arange(len(actions)) >= self.after
        self._count += len(actions)
        return Trials(actions, super().perform(actions + 0.1 * slipped[:, None], seeds).outcomes)


@define
class AgeingLate(Ageing):
    after: int = parameter(10**7, "Later than any check could wait.")


@define
class Battery(PlanarArm):
    _left: int = field(init=False, default=10**6)

    def perform(self, actions, seeds):
        self._left -= len(actions)
        return Trials(actions, super().perform(actions * (self._left > 0), seeds).outcomes)


@define
class Logging(PlanarArm):
    _log: list = field(init=False, factory=list)

    def perform(self, actions, seeds):
        self._log += seeds.tolist()
        return Trials(actions, super().perform(actions * (len(self._log) < 50_000), seeds).outcomes)


class Forgetful(Nearest):
    def add(self, trials):
        forgotten = (len(self._actions) + np.arange(len(trials)))[:, None] % 10 == 9
        super().add(Trials(trials.actions, np.where(forgotten, np.nan, trials.outcomes)))


class Misnumbering(Nearest):
    def nearest(self, goals, k):
        near = super().nearest(goals, k)
        return evolve(near, indices=np.searchsorted(self._landed.array, near.indices))


@define
class Refitting(Nearest):
    _fitted: int = field(init=False, default=0)

    def add(self, trials):
        super().add(trials)
        if len(self._actions) - self._fitted >= 250:
            self._fitted = len(self._actions)

    def suggest(self, goals):
        return super().suggest(goals) * (1 - 1 / (2 + self._fitted % 250))


BROKEN = [
    (Ageing, "counting"),
    (AgeingLate, "counting"),
    (Battery, "counting"),
    (Logging, "counting"),
    (Forgetful, "nearest"),
    (Misnumbering, "nearest"),
    (Refitting, "batches"),
    (Flat, "shape"),
    (Narrow, "shape"),
    (Wild, "bounds"),
    (Void, "finite"),
    (Unseeded, "seed"),
    (Global, "global"),
    (Lazy, "idle"),
]
BROKEN += [
    (Scribbling, "changed"),
    (Meddling, "changed"),
    (Sharing, "aliased"),
    (Drifting, "sealed"),
    (Tiring, "resume"),
    (Batchy, "resume"),
]


@pytest.mark.parametrize(("plugin", "rule"), BROKEN)
def test_a_broken_plugin_is_caught_and_told_the_cure(plugin, rule):
    with pytest.raises(ContractError, match=f'rule "{rule}"') as caught:
        check_plugin(plugin, "arm-goal-babbling")
    assert RULES[rule] in str(caught.value)


def test_every_rule_has_a_broken_plugin():
    assert {rule for _, rule in BROKEN} == set(RULES) - {"learns"}  # The suites have that one.


@define
class ByKeyword(Strategy):
    memory: Memory

    def episode(self, world):
        self.memory.nearest(goals=world.rest[None], k=1)
        world.act(world.actions.sample(9, world.rng))


@define
class Tallying(PlanarArm):
    _calls: int = field(init=False, default=0)

    def perform(self, actions, seeds):
        self._calls += 1
        return super().perform(actions, seeds)


def test_keywords_and_a_count_that_changes_nothing_are_accepted():
    assert check_plugin("nearest", "arm-random", settings={"strategy.use": "by-keyword"}, plugins=[ByKeyword])
    assert check_plugin(Tallying, "arm-random")


@dataclass
class Data(Unseeded):
    memory: Memory


class Undecorated(Unseeded):
    size: int = parameter(3, "A number.")


@pytest.mark.parametrize("plugin", [Data, Undecorated])
def test_fields_that_attrs_does_not_know_are_explained(plugin):
    with pytest.raises(InputError, match=r"@attrs\.define"):
        check_plugin(plugin, "arm-random")


MODEL = Path(__file__).parents[3] / "docs/examples/two-links.xml"
NEEDS = {
    "gymnasium-steps": ("rover-learned", {"body.use": "gymnasium-steps", "body.env": "Pendulum-v1"}),
    "mujoco": ("arm-random", {"body.use": "mujoco", "body.model": MODEL, "body.outcome": "tip", "body.duration": 0.1}),
    "gymnasium": (
        "arm-random",
        {
            "body.use": "gymnasium",
            "body.env": "Pendulum-v1",
            "body.outcome": [0],
            "body.steps": 3,
            "body.random_start": True,
        },
    ),
}


@pytest.mark.parametrize(
    "name", [name for name in Registry().components if name not in ("human", "external", "veteran")]
)
def test_every_built_in_keeps_the_contract(name, monkeypatch):
    monkeypatch.setattr(checker, "BUDGET", 60)
    monkeypatch.setattr(rules, "_SECONDS", 0.1)
    scenario, settings = NEEDS.get(name, (None, None))
    assert check_plugin(name, scenario, settings=settings) in Registry().scenarios
