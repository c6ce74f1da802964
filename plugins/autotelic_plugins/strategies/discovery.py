"""The recommended learner for a body with many outcome spaces, of which few may matter."""

from collections import defaultdict
from typing import Literal

import numpy as np
from attrs import define, field

from autotelic import (
    Anatomy,
    Array,
    Demonstration,
    InputError,
    Mimic,
    Recorded,
    Strategy,
    Teacher,
    Trials,
    World,
    parameter,
)
from autotelic_plugins.memories.per_space import PerSpace
from autotelic_plugins.outliers import around
from autotelic_plugins.strategies.edge_babbling import EdgeBabbling
from autotelic_plugins.strategies.shared.control import Control
from autotelic_plugins.strategies.shared.moves import DEVIATIONS

_COMMON = 0.1
"""The weight of a space that every action moves anyway, beside 1 for one that moves only when it is meant to."""
_LATEST = 4
"""Batches' worth of the trials that others made, which a space's explorer takes note of."""
_PATIENCE, _OPENING = 1000, 20
"""The least patience while some space has never moved, and that afterwards."""
_FIRST_REQUESTS = 2


@define
class Discovery(Strategy, Recorded):
    """Find out which spaces the actions control, and explore those by `edge-babbling`. Ask teachers where that pays."""

    memory: PerSpace
    body: Anatomy
    batch: int = parameter(
        20, "Actions per episode. It grows to a hundredth of the run, up to 200.", at_least=1, at_most=10_000
    )
    teachers: list[Teacher] = parameter([], "Those whom it may ask, about any space.")
    mimic: Mimic | None = parameter(None, 'With teachers: "body", which must be able to imitate.')
    cap: int = parameter(20, "The most demonstrations that it asks for.", at_least=0)
    asking: Literal["by gain", "at random", "only"] = parameter(
        "by gain",
        'The controls ask every `period` actions, whomever and whatever: "at random" explores in between, and "only" '
        "varies what was shown.",
    )
    period: int = parameter(
        200, "The fewest actions from one request to the next, after each teacher's first two.", at_least=1
    )
    _names: list[str] = field(init=False)
    _control: Control = field(init=False)
    _explorers: dict[int, EdgeBabbling] = field(init=False, factory=dict)
    _news: dict[int, list[Trials]] = field(init=False, factory=lambda: defaultdict(list))
    _actions: Array = field(init=False)
    """Spent on each space."""
    _spent: int = field(init=False, default=0)
    _patience: int = field(init=False, default=0)
    """Action n is random with probability this / n. It is how long the first rare event took, as others may too."""
    _gains: Array = field(init=False)
    """(teachers, spaces) Of each teacher's latest demonstrations."""
    _requests: Array = field(init=False)
    _asked_at: int = field(init=False, default=0)
    _copied: list[Array] = field(init=False, factory=list)

    def __attrs_post_init__(self) -> None:
        if self.teachers and not self.mimic:
            raise InputError('teachers needs mimic = "body", and a body that can turn a trajectory into an action.')
        if self.body.context_names or self.body.stepped:
            raise InputError('body: "discovery" repeats actions, so it needs a body that starts each one alike.')
        self._names = [*self.memory.part_spaces]
        self._control = Control(self.memory.part_spaces, self.memory.stillness)
        self._actions, self._requests = np.zeros(len(self._names)), np.zeros(len(self.teachers))
        self._gains = np.zeros((len(self.teachers), len(self._names)))

    def episode(self, world: World) -> None:
        if not self._spent and world.inherited:
            self._note(world.inherited, None)
        if news := world.news():
            self._note(news, None)
        unmoved = not self._control.ever_moved.all()
        if not (unmoved and (self._control.shares * (self._control.rarity > 0.9)).any()):
            self._patience = max(self._spent, _PATIENCE) if unmoved else _OPENING
        weights = self._control.shares * (self._control.rarity + _COMMON)
        batch = max(self.batch, min(self._spent // 100, 200))
        if request := self._request(world):
            self._imitate(*request, world)
        elif self.asking == "only" and self._copied:
            self._note(world.act(self._variations(batch, world)), None)
        elif weights.any() and world.rng.random() > min(0.5, self._patience / (self._spent or 1)):
            self._explore(int(world.rng.choice(len(weights), p=weights / weights.sum())), batch, world)
        else:
            self._note(world.act(world.actions.sample(batch, world.rng)), None)
        while first := self._control.to_repeat():
            self._control.compare(first, world.act(first.actions))
        self._spent += world.spent

    def snapshot(self) -> dict[str, Array]:
        """In the order of the memory's spaces."""
        return {"control": self._control.shares, "actions": self._actions, "requests": self._requests}

    def _explore(self, number: int, batch: int, world: World) -> None:
        memory = self.memory.part(self._names[number])
        if number not in self._explorers:
            self._explorers[number] = EdgeBabbling(memory, body=self.body, opening=0)
        explorer = self._explorers[number]
        explorer.batch = batch
        if news := self._news.pop(number, None):
            explorer.notice(Trials.join(news)[-_LATEST * batch :], world)
        episode = world.run(explorer)
        self._actions[number] += episode.spent
        self._note(Trials.join(episode.trials), number)

    def _variations(self, count: int, world: World) -> Array:
        """Of what was shown, each from some moment on."""
        rng, phases = world.rng, self.body.action_phases
        spreads = rng.choice(DEVIATIONS, (count, 1)) * (phases >= rng.choice(phases, (count, 1)))
        return world.actions.perturb(rng.choice(self._copied, count), spreads, rng)

    def _note(self, trials: Trials, meant: int | None) -> None:
        for number, own in enumerate(self._control.note(trials, meant)):
            if len(own) and number != meant:
                news = self._news[number]
                news.append(own)
                del news[: -_LATEST * 200 if len(own) < len(trials) else -_LATEST]

    def _request(self, world: World) -> tuple[int, int | None] | None:
        """Whom to ask, and about which space. Each is first asked for anything, which shows what they can move."""
        rng, due = world.rng, self._spent >= self._asked_at + self.period
        if not self.teachers or not self._spent or self._requests.sum() >= self.cap:
            return None
        if self.asking != "by gain":
            return (int(rng.integers(len(self.teachers))), int(rng.integers(len(self._names)))) if due else None
        if self._requests.min() < _FIRST_REQUESTS:
            return int(self._requests.argmin()), None
        worth = (self._gains * self._control.shares * self._control.rarity).ravel() ** 2
        if not (due and worth.any()):
            return None
        teacher, space = divmod(int(rng.choice(len(worth), p=worth / worth.sum())), len(self._names))
        return teacher, space

    def _imitate(self, teacher: int, number: int | None, world: World) -> None:
        goal = None if number is None else self._far_goal(self._names[number], world)
        self._requests[teacher], self._asked_at = self._requests[teacher] + 1, self._spent
        shown = world.watch(self.teachers[teacher], goal)
        self._gains[teacher] += ((self._novelty(shown) if shown else 0) - self._gains[teacher]) / 2
        if shown and self.mimic:
            self._copied.append(self.mimic.fit(shown.trajectory))
        self._note(world.act(self._copied[-1][None] if shown else world.actions.sample(1, world.rng)), None)

    def _far_goal(self, name: str, world: World) -> Array:
        """Of some points around what was reached there, the farthest from all of it."""
        memory, space = self.memory.part(name), self.memory.part_spaces[name]
        reached = around(memory.nearest(space.rest[None], 10_000).outcomes[0])
        goals = reached.centre + (reached.sample(20, world.rng) - reached.centre) * 1.5
        return space.whole(goals[[memory.nearest(goals, 1).distances[:, 0].argmax()]], len(world.rest))

    def _novelty(self, shown: Demonstration) -> Array:
        """In each space: how far the outcome lies from all known ones, as a share of its distance from rest."""
        gains = np.zeros(len(self._names))
        for number, (name, space) in enumerate(self.memory.part_spaces.items()):
            if self.memory.stillness.moved(name, outcome := shown.outcome[None, space.columns])[0]:
                gap = self.memory.part(name).nearest(outcome, 1).distances.min(initial=np.inf)
                gains[number] = min(gap / space.distance(outcome, space.rest)[0], 1)
        return gains
