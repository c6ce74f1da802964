"""The recommended explorer: it needs no bounds, and finds out which ways of exploring suit the body."""

from collections.abc import Sequence

import numpy as np
from attrs import define, field

from autotelic import (
    Anatomy,
    Array,
    Box,
    GoalSpace,
    Indices,
    LearnedSpace,
    Mask,
    Memory,
    Space,
    Strategy,
    Trials,
    World,
    parameter,
)
from autotelic_plugins.goal_spaces.box import Bounded
from autotelic_plugins.memories.regression import Forecasting
from autotelic_plugins.strategies.shared.aims import around_known, in_gaps
from autotelic_plugins.strategies.shared.bandit import Bandit
from autotelic_plugins.strategies.shared.competence import update_competence
from autotelic_plugins.strategies.shared.forecasts import forecast
from autotelic_plugins.strategies.shared.frontier import Frontier
from autotelic_plugins.strategies.shared.moves import AIM_SPARSE, AIM_WITHIN, RANDOM, Move, moves_for
from autotelic_plugins.strategies.shared.sparseness import NEIGHBOURS, Sparseness

_BANDS = {"within": (0, 0.3), "edge": (0.25, 1), "known": (0, 0.05)}
"""How far from known outcomes such goals lie, as shares of the margin."""
_PRECISION = 1.5
"""An aimed trial that lands on its goal earns this much more, since it also shows the model a slope that holds."""
_RESTLESS = 0.06
"""Under noise, an action that will scatter twice as much as the others is varied this much, to find a steadier one."""
_IN_CONTEXT = 0.7
"""The least share of aimed moves where there are contexts. Only a model carries an action over to a new one."""
_RECHECKS = 3
"""The most in one episode."""
_CHECKS = 100
"""Actions after which checking an earlier body's trials soon gives way to exploring, however unsure they still are."""
_HEAD_START = 200
"""For the share of random actions, a warm start counts as this many, for as long as its trials serve as parents."""


@define
class EdgeBabbling(Strategy):
    """Aim at gaps, push the edge of what is known, or vary known actions: whichever has been earning most."""

    memory: Memory
    goals: GoalSpace | None = None
    body: Anatomy | None = None
    margin: float = parameter(
        0.4, "How far from a known outcome a goal may lie, as a share of the extent reached.", above=0, at_most=1e6
    )
    edge: float = parameter(
        0.5,
        "The share of moves that start from the edge of the known outcomes, before any has earned more than another.",
        at_least=0,
        at_most=1,
    )
    tolerance: float = parameter(
        0.01,
        "An action that is expected to end farther from its goal than this share of the extent is varied boldly.",
        at_least=0,
    )
    spread: float = parameter(
        0.003,
        "Standard deviation of an aimed action's fine variation, as a share of its range.",
        at_least=0,
        at_most=10,
    )
    bold_spread: float = parameter(0.03, "Standard deviation of a bold variation.", at_least=0, at_most=10)
    opening: int = parameter(
        20,
        "Number of random actions at the start. Afterwards, action n is random with probability opening / n.",
        at_least=0,
    )
    batch: int = parameter(10, "Actions per episode.", at_least=1, at_most=10_000)
    _version: int = field(init=False, default=0)
    _space: Space = field(init=False)
    _moves: Sequence[Move] = field(init=False, default=())
    _bandit: Bandit = field(init=False)
    _frontier: Frontier = field(init=False)
    """Of the outcomes times their weights."""
    _sparseness: Sparseness = field(init=False)
    _judge: Forecasting | None = field(init=False, default=None)
    _novelty: float = field(init=False, default=0.0)
    """The recent mean of the squared distance from a new outcome to the nearest other."""
    _spent: int = field(init=False, default=0)
    _checked: int = field(init=False, default=0)
    _inherited: int = field(init=False, default=0)
    _head_start: float = field(init=False, default=0)

    def episode(self, world: World) -> None:
        if not self._moves:
            self._begin(world)
        if isinstance(self._space, LearnedSpace) and self._version != (version := self._space.version()):
            self._version = version
            self._survey()
        if news := world.news():
            self.notice(news, world)
        reached, contexts = self._frontier.box, world.contexts(self.batch)
        for _ in range(_RECHECKS):
            if not self._judge or (action := self._judge.recheck()) is None:
                break
            self._repeat(action, world)
        if (
            self._spent + self._head_start < self.opening
            or not reached
            or not reached.span.any()
            or self._has_forgotten()
        ):
            self._act(world.actions.sample(len(contexts), world.rng), None, world)
        elif self._is_unsure(world):
            goals = self._around("known", len(contexts), world) if world.goal is None else world.goal
            goals = np.broadcast_to(goals, (len(contexts), self._space.dimensions))
            self._act(forecast(self.memory, goals, contexts).actions, goals, world)
        else:
            self._explore(contexts, world)
        while not contexts.size and (doubt := self._frontier.next_doubt(self._spent)):
            self._frontier.settle(doubt, self._space.weighted(self._repeat(doubt.action, world)), self._spent)

    def notice(self, trials: Trials, world: World) -> None:
        """Start from these trials too, which another strategy made and the memory has."""
        if not self._moves:
            self._begin(world)
        self._note(trials.actions, self._space.of(trials), trials.contexts)

    def _survey(self) -> None:
        """A learned space has changed, so all that was reached lies elsewhere."""
        self._forget()
        known = self.memory.nearest(self._space.rest[None], self._spent + self._inherited)
        self._note(known.actions[0], known.outcomes[0], None)

    def _forget(self) -> None:
        self._frontier = Frontier(self._space.dimensions, self.margin)
        self._sparseness = Sparseness(self._space.dimensions)

    def _begin(self, world: World) -> None:
        memory: object = self.memory
        self._space, self._judge = world.space(self.memory), memory if isinstance(memory, Forecasting) else None
        self._moves = moves_for(self.body.action_phases if self.body else np.zeros(world.actions.dimensions), self.edge)
        self._bandit = Bandit(np.array([move.prior for move in self._moves]))
        self._forget()
        if inherited := world.inherited:
            self._inherited, self._head_start = len(inherited), min(len(inherited), _HEAD_START)
            self.notice(inherited, world)

    def _has_forgotten(self) -> bool:
        """Whether the memory holds no outcome, since all that it knew has turned out to be of another body."""
        return not self.memory.nearest(self._space.rest[None], 1).indices.size

    def _is_unsure(self, world: World) -> bool:
        """It checks what it knew of an earlier body, for as long as that is in more doubt than exploring would mend."""
        if not self._judge or not (doubt := self._judge.doubt):
            self._checked = 0
            return False
        odds = min(_CHECKS / (self._checked or 1), 1) ** 4 / (
            1 + (self._judge.noise + self._novelty / 4) ** 2 / doubt**2
        )
        self._checked += self.batch * (unsure := bool(world.rng.random() < odds))
        if (
            self._checked > _CHECKS and self._head_start > 0
        ):  # The source is so far off that it opens as if it had none.
            self._head_start = -self._spent
        return unsure

    def _explore(self, contexts: Array, world: World) -> None:
        rng, box, arms = world.rng, world.actions, self._choose(contexts, world)
        moves = [self._moves[arm] for arm in arms]
        aimed, sparse = np.array([(move.kind == "aim", move.place == "sparse") for move in moves]).T
        goals = self._goals(moves, world) if world.goal is None else world.goal.repeat(len(moves), axis=0)
        near = self.memory.nearest_in(goals, contexts, NEIGHBOURS)
        if self._head_start > 0 and not (near.indices < self._inherited).any():
            self._head_start /= 2
        actions = np.array([move.varied(own[0], own, box, rng) for move, own in zip(moves, near.actions, strict=True)])
        noise = rng.standard_normal(actions[aimed].shape)
        if aimed.any():
            actions[aimed] = self._aim(goals[aimed], contexts[aimed], sparse[aimed], noise, box)

        outcomes, gaps = self._act(box.clip(actions), goals, world)
        before = near.distances[:, 0]
        closed = np.fmax(before - self._space.distance(goals, outcomes), 0) / (before + 1e-300)
        self._bandit.reward(arms, gaps**2 * (1 + _PRECISION * aimed * closed))
        if self.goals:
            update_competence(goals, self.goals, self.memory, world)

    def _choose(self, contexts: Array, world: World) -> Indices:
        """Where noise is larger than the gaps, a new outcome is mere luck, and only aimed practice teaches."""
        arms = self._bandit.choose(count := len(contexts), world.rng)
        if contexts.size:
            arms[world.rng.random(count) < _IN_CONTEXT] = AIM_SPARSE
        if self._judge and (noise := self._judge.noise):
            arms[world.rng.random(count) < noise / (noise + self._novelty / 4)] = AIM_WITHIN
        arms[world.rng.random(count) < self.opening / (self._spent + self._head_start or 1)] = RANDOM
        return arms

    def _aim(self, goals: Array, contexts: Array, sparse: Mask, noise: Array, box: Box) -> Array:
        actions, shortfalls, variances = forecast(self.memory, goals, contexts)
        short = ~sparse & (shortfalls > self.tolerance * self._reached.span.mean())
        spreads = np.where(short, self.bold_spread, self.spread)
        if self._judge and self._judge.noise and (usual := np.median(variances)):
            spreads = np.hypot(spreads, _RESTLESS * np.clip(np.sqrt(variances / usual) - 1, 0, 1))
        return np.asarray(actions + spreads[:, None] * box.span * noise)

    def _goals(self, moves: Sequence[Move], world: World) -> Array:
        space, goals = self._space, np.empty((len(moves), self._space.dimensions))
        places, aimed = np.array([move.place for move in moves]), np.array([move.kind == "aim" for move in moves])
        for place in _BANDS:
            if count := int(np.count_nonzero(places == place)):
                goals[places == place] = self._around(place, count, world)
        if (sparse := places == "sparse").any():
            goals[sparse] = self._sparseness.draw(int(sparse.sum()), self.memory, self._wanted, world.rng)
        if (sparse & aimed).any():
            goals[sparse & aimed] = in_gaps(
                self.memory.nearest(goals[sparse & aimed], NEIGHBOURS), space, self.memory, world.rng
            )
        return goals

    def _around(self, place: str, count: int, world: World) -> Array:
        space, reached, (least, most) = self._space, self._reached, _BANDS[place]
        weights, margins = space.weighted(np.ones(space.dimensions)), self.margin * reached.span
        near = Box((reached.low - margins) / weights, (reached.high + margins) / weights)
        band = least * margins.mean(), most * margins.mean()
        return around_known(count, band, near, self.goals, self.memory, world.rng)

    def _act(self, actions: Array, goals: Array | None, world: World) -> tuple[Array, Array]:
        """The outcomes, and how far each lies from all others. A miss is no news, nor is one outside the goals."""
        trials = world.act(actions, goals, self._space)
        self._spent += len(trials)
        gaps = self._note(trials.actions, outcomes := self._space.of(trials), trials.contexts)
        gaps *= self._among_goals(outcomes)
        self._novelty += (np.mean(gaps**2) - self._novelty) / 10 if goals is not None else 0
        return outcomes, gaps

    def _note(self, actions: Array, outcomes: Array, contexts: Array | None) -> Array:
        gaps = np.zeros(len(outcomes))
        self._frontier.add(actions, self._space.weighted(outcomes), self._spent)
        if (landed := ~np.isnan(outcomes[:, 0])).any():
            near = self.memory.nearest(outcomes[landed], NEIGHBOURS).distances
            self._sparseness.add(outcomes[landed], near[:, -1])
            if contexts is not None:
                near = self.memory.nearest_in(outcomes[landed], contexts[landed], 2).distances
            gaps[landed] = np.minimum(near[:, :2].max(axis=1), self.margin * self._reached.span.max())
        return gaps

    def _repeat(self, action: Array, world: World) -> Array:
        self._spent += 1
        return np.asarray(self._space.of(world.act(action[None]))[0])

    def _among_goals(self, outcomes: Array) -> Mask:
        bounded: object = self.goals
        return bounded.box.contains(outcomes) if isinstance(bounded, Bounded) else np.ones(len(outcomes), dtype=bool)

    def _wanted(self, outcomes: Array) -> Mask:
        """As parents. One beyond the frontier may be a wrong reading."""
        return self._among_goals(outcomes) & self._reached.contains(self._space.weighted(outcomes))

    @property
    def _reached(self) -> Box:
        assert self._frontier.box
        return self._frontier.box
