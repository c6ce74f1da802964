"""The test of the instant-replay poster, with its controls."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
from attrs import define, evolve, field

from autotelic import (
    Array,
    Attempts,
    Driving,
    Evaluation,
    Film,
    InputError,
    Outlines,
    Points,
    Recorded,
    Rng,
    Rows,
    Snapshot,
    Stateful,
    Trials,
    draw_seeds,
    parameter,
)
from autotelic_plugins.bodies.rover import ROOM, Roaming
from autotelic_plugins.instant_replay.arena import Arena
from autotelic_plugins.instant_replay.babbling import REDRAW, babble, babbling
from autotelic_plugins.instant_replay.networks.controller import Controller, Driver
from autotelic_plugins.instant_replay.replay_networks import ReplayNetworks

_OFFSETS = {"_near": False, "_far": True}
_SEARCH = 20_000
"""The most steps of sealed babbling that are spent on finding unseen goals."""


@define
class Revisit(Evaluation, Driving, Recorded):
    """Drive in closed loop to each discovered goal. Every metric is the share of goals that are revisited."""

    body: Stateful
    networks: ReplayNetworks
    tolerance: float = parameter(
        0.035,
        "A goal is revisited when the senses differ from its own by at most this share of their range, on average.",
        above=0,
    )
    steps: int = parameter(15, "Steps allowed from a goal's own start, or near it.", at_least=1, at_most=10_000)
    anywhere_steps: int = parameter(200, "Steps allowed from a random place.", at_least=1, at_most=10_000)
    _states: Rows = field(init=False)
    _arena: Roaming = field(init=False)

    def __attrs_post_init__(self) -> None:
        if not (isinstance(self.body, Stateful) and self.body.stepped):
            raise InputError('body: "revisit" needs a Stateful body that is stepped in closed loop.')
        self._states = Rows(self.body.reset(np.zeros(1, np.int64)).states.shape[1])
        self._arena = self.body if isinstance(self.body, Roaming) else Arena(self.body)

    @cached_property
    def dimensions(self) -> int:
        return len(self.body.rest)

    def observe(self, trials: Trials) -> None:
        """One row for each trial. Those that were only watched have no state."""
        unknown = np.full((len(trials), self._states.array.shape[1]), np.nan)
        self._states.extend(unknown if trials.states is None else trials.states)

    def evaluate(self, rng: Rng) -> Mapping[str, float]:
        """Before the first training there is no controller, and nothing is revisited."""
        if not (controller := self.networks.controller):
            return {f"revisited{start}": 0.0 for start in ("", *_OFFSETS, "_unseen", "_anywhere")}
        replays, starts = controller.replays, self._paths(controller)[:, 0]
        if (unknown := np.isnan(starts[:, 0])).any():  # Goals that were inherited from a file.
            starts[unknown] = self._arena.scattered(int(unknown.sum()), rng)[0]
        tests = {"": (replays, starts, replays[:, 0])}
        for name, far in _OFFSETS.items():
            moved, senses = self._arena.displaced(starts, far, rng)
            tests[name] = replays, moved, np.hstack([senses, replays[:, 0, self.dimensions :]])
        if unseen := self._unseen(rng):
            tests["_unseen"] = *unseen, unseen[0][:, 0]
        rates = {"revisited_unseen": math.nan}
        for name, (goals, states, moments) in tests.items():
            for label, driver in self._drivers(controller, goals, rng).items():
                rates[label + name] = self._rate(driver, states, moments, goals[:, -1], self.steps, rng)
        states, moments = self._anywhere(len(replays), rng)
        for label, driver in {
            "revisited": controller.navigator(replays[:, -1], rng),
            "babbling": self._babbler(rng),
        }.items():
            rates[f"{label}_anywhere"] = self._rate(driver, states, moments, replays[:, -1], self.anywhere_steps, rng)
        return {
            name: rates[name]
            for name in sorted(rates, key=lambda name: (not name.startswith("revisited"), name != "revisited"))
        }

    def attempt(self, goals: Array, rng: Rng) -> Attempts:
        """The action is the first of the drive, the outcome is the senses at its end, and the error their distance."""
        drives = [self._drive_to(goal, rng)[1] for goal in goals]
        actions = np.array([moments[1, self.dimensions :] for moments in drives])
        outcomes = np.array([moments[-1, : self.dimensions] for moments in drives])
        return Attempts(goals, actions, outcomes, self.body.outcome_space().distance(goals, outcomes))

    def film(self, goal: Array, rng: Rng) -> Film:
        states, moments, place = self._drive_to(goal[0], rng)
        arrived = self._arena.unlikeness(moments[-1, : self.dimensions], goal[0]) <= self.tolerance
        return self._arena.film_states(
            states, place, f"{'revisited after' if arrived else 'not revisited in'} {len(states) - 1} steps"
        )

    def snapshot(self) -> Mapping[str, Snapshot]:
        """Where the replays truly ran."""
        if not (controller := self.networks.controller) or isinstance(self._arena, Arena):
            return {}
        paths, goals = self._paths(controller)[..., :3], controller.replays[:, -1, : self.dimensions]
        return {
            "replay_places": Outlines(paths, "replay", ROOM),
            "goal_places": Points(paths[:, -1], "goal", ROOM, "x", goals),
        }

    def _paths(self, controller: Controller) -> Array:
        return np.asarray(
            self._states.array[controller.trials.astype(int)[:, None] + np.arange(1 - controller.replays.shape[1], 1)]
        )

    def _drivers(self, controller: Controller, replays: Array, rng: Rng) -> dict[str, Driver]:
        goals, box = replays[:, -1], self.body.actions
        order = rng.permutation(len(goals))
        others = np.roll(order, 1)[order.argsort()]
        recorded = iter(replays[:, 1:, self.dimensions :].swapaxes(0, 1))
        still = np.tile(box.centre, (len(goals), 1))
        drivers = {"revisited": controller.driver(goals), "shuffled": controller.driver(goals[others])}
        drivers |= {"babbling": self._babbler(rng), "open_loop": lambda rows, _: next(recorded, still)[rows]}
        return drivers | {
            name: controller.driver(goals, name) for name in ("no_goal", "raw_senses") if name in controller.highs
        }

    def _babbler(self, rng: Rng) -> Driver:
        odds = iter([1.0])
        return lambda _, moments: babble(moments[:, self.dimensions :], self.body.actions, next(odds, REDRAW), rng)

    def _anywhere(self, count: int, rng: Rng) -> tuple[Array, Array]:
        states, senses = self._arena.scattered(count, rng)
        return states, np.hstack([senses, np.tile(self.body.actions.centre, (count, 1))])

    def _unseen(self, rng: Rng) -> tuple[Array, Array] | None:
        """Replays and their first states, from fresh babbling into a goal memory of the test's own."""
        memory, box = evolve(self.networks.memory, renew=False), self.body.actions
        states, motors, noise = Rows(self._states.array.shape[1]), box.sample(1, rng), rng.spawn(1)[0]
        while len(memory.found) < memory.capacity and len(states) < _SEARCH:
            motors = babbling(motors[-1:], 500, box, REDRAW, rng)
            state = states.array[-1] if len(states) else self._arena.scattered(1, rng)[0][0]
            trials = self.body.drive(state, motors, draw_seeds(len(motors), noise))
            memory.add(trials.without_states())
            states.extend(np.asarray(trials.states))
        starts = states.array[[goal.trial - memory.steps for goal in memory.found]]
        return (np.array([goal.replay for goal in memory.found]), starts) if memory.found else None

    def _rate(self, driver: Driver, states: Array, moments: Array, goals: Array, steps: int, rng: Rng) -> float:
        return 1 - len(self._drive(driver, states, moments, goals, steps, rng)[0]) / len(goals)

    def _drive(
        self, driver: Driver, states: Array, moments: Array, goals: Array, steps: int, rng: Rng
    ) -> tuple[Array, list[tuple[Array, Array]]]:
        """Returns the drives that never arrived, and the states and moments of those under way at each step."""
        rows, log = np.arange(len(goals)), [(states, moments)]
        noise = rng.spawn(1)[0]
        while len(rows) and len(log) <= steps:
            motors = driver(rows, moments)
            trials = self.body.step(states, motors, draw_seeds(len(rows), noise))
            states, senses = (
                np.asarray(trials.states),
                np.where(np.isnan(trials.outcomes), self.body.rest, trials.outcomes),
            )
            log.append((states, np.hstack([senses, motors])))
            away = trials.missed | (self._arena.unlikeness(senses, goals[rows, : self.dimensions]) > self.tolerance)
            rows, states, moments = rows[away], states[away], log[-1][1][away]
        return goals[rows], log

    def _drive_to(self, goal: Array, rng: Rng) -> tuple[Array, Array, Array | None]:
        """States, moments and the goal's place if known: from its own start or, given a graph, from anywhere."""
        if not (controller := self.networks.controller):
            raise InputError("This run has not trained its networks yet. Resume it with a larger --budget.")
        known = next(iter(np.flatnonzero((controller.replays[:, -1, : self.dimensions] == goal).all(axis=1))), None)
        aim = np.append(goal, self.body.actions.centre)[None] if known is None else controller.replays[[known], -1]
        if known is not None and np.isnan(self._paths(controller)[known]).any():
            known = None
        start, steps = (
            self._anywhere(1, np.random.default_rng(np.frombuffer(goal.tobytes(), np.uint32))),
            self.anywhere_steps,
        )
        if known is not None and not controller.routes:
            start, steps = (self._paths(controller)[[known], 0], controller.replays[[known], 0]), self.steps
        _, log = self._drive(controller.navigator(aim, rng), *start, aim, steps, rng)
        states, moments = (np.vstack(column) for column in zip(*log, strict=True))
        return states, moments, None if known is None else self._paths(controller)[known, -1, :2]
