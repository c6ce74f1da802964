"""Any Gymnasium environment as a body."""

import traceback
import weakref
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import define, field

from autotelic import (
    REQUIRED,
    Array,
    Box,
    Indices,
    InputError,
    Primitive,
    Puppet,
    Trajectory,
    Trials,
    Upgrading,
    Wrapping,
    hint,
    parameter,
)
from autotelic_plugins.bodies.articulated import PrimitiveBody

try:
    import gymnasium
except ImportError:
    raise ImportError('it needs Gymnasium. In the project\'s folder, run: pip install ".[gym]"') from None

_BLOWN_UP = slice(3, 6)
"""MuJoCo's warnings of bad positions, speeds and accelerations."""


@define
class Gym(PrimitiveBody, Puppet, Upgrading, Wrapping):
    """A Gymnasium environment. An action is one episode, played in open loop through a few values per control."""

    env: str = parameter(REQUIRED, 'The id of a registered environment, like "Pendulum-v1".')
    outcome: str | list[int] = parameter(
        REQUIRED, 'Of the final observation: a key like "achieved_goal", or entries when it is flattened, from 0.'
    )
    arguments: dict[str, Any] = parameter({}, "Passed to `gymnasium.make`, like { g = 3.7 }.")
    steps: int = parameter(
        50, "Steps in an episode, unless the environment ends it sooner.", at_least=1, at_most=100_000
    )
    knots: int = parameter(4, "Values per control, evenly spaced in time.", at_least=1, at_most=100)
    random_start: bool = parameter(
        False, "Reset the environment with another seed for each episode. By default, all begin alike."
    )
    time_limit: bool = parameter(False, "Let the environment's registered time limit end an episode before `steps`.")
    _seeds: int = field(init=False, default=2**63)
    _env: Any = field(init=False)
    _entries: list[int] = field(init=False)
    _rest: Array = field(init=False)

    def __attrs_post_init__(self) -> None:
        # Only ids that are registered already: Gymnasium would import the module that "module:Env-v0" names.
        if self.env not in gymnasium.registry:
            advice = (
                "A scenario may not name a module: import it in a --plugin file."
                if ":" in self.env
                else f"If a package registers it, import that in a --plugin file. {hint(self.env, gymnasium.registry)}"
            )
            raise InputError(f'env: Gymnasium has no environment "{self.env}". {advice}')
        try:
            limit: dict[str, Any] = {"max_episode_steps": None if self.time_limit else -1}
            self._env = gymnasium.make(gymnasium.registry[self.env], **limit | self.arguments)
            weakref.finalize(self, self._env.close)
            first = self._flat(self._env.reset(seed=0)[0])
        except Exception as error:  # It is someone else's code, which may fail in any way.
            raise InputError(f'env: "{self.env}" cannot be made: {_cause(error)}') from None
        space = self._env.action_space
        if isinstance(space, gymnasium.spaces.Discrete):
            ranges = Box([space.start - 0.499], [space.start + space.n - 0.501])
        elif isinstance(space, gymnasium.spaces.Box) and space.is_bounded():
            ranges = Box(space.low.ravel(), space.high.ravel())
        else:
            raise InputError(f"env: the actions must be Discrete or a bounded Box, not {space}.")
        self._entries = self._entries_among(len(first))
        self._primitive, self._rest = self._primitive_over(ranges), first[self._entries]
        if self._physics is not None:
            from autotelic_plugins.bodies.simulation.simulator import (
                keep_quiet,  # Imports MuJoCo, which others do without.
            )

            keep_quiet()
        if self.random_start:
            try:
                self._env.reset(seed=2**62)
            except (ValueError, OverflowError, TypeError):  # RandomState and many C libraries take 32 bits.
                self._seeds = 2**31

    @classmethod
    def upgraded_values(cls, values: dict[str, Any], version: str) -> dict[str, Any]:
        return values | {"time_limit": True} if version == "0.1.0" else values

    def wrapped_objects(self) -> Iterator[object]:
        env = self._env
        while isinstance(env, gymnasium.Wrapper):
            yield env
            env = env.env
        yield env

    @property
    def rest(self) -> Array:
        """The outcome's entries in the first observation."""
        return self._rest.copy()

    @property
    def axis_names(self) -> Sequence[str]:
        """After the entries of the observation, unless a key names them or one is taken twice."""
        distinct = isinstance(self.outcome, list) and len({*self.outcome}) == len(self.outcome)
        return [f"observation_{entry}" for entry in self.outcome] if distinct else super().axis_names

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        phases = np.linspace(0, 1, self.steps)[None]
        return self._play(actions, (self._primitive.positions(action[None], phases)[0] for action in actions), seeds)

    def follow(self, trajectories: Sequence[Trajectory], seeds: Indices) -> Array:
        """Each takes the episode's own time."""
        controls = (path.at(np.linspace(0, path.times[-1], self.steps)) for path in trajectories)
        return self._play(np.empty((len(seeds), 0)), controls, seeds).outcomes

    def _entries_among(self, count: int) -> list[int]:
        if isinstance(self.outcome, list):
            if not self.outcome or not 0 <= min(self.outcome) <= max(self.outcome) < count:
                raise InputError(f"outcome must list entries from 0 to {count - 1}, the observation's last.")
            return self.outcome
        space, first = self._env.observation_space, 0
        for key in self.outcome.split("."):
            parts = space.spaces if isinstance(space, gymnasium.spaces.Dict) else {}
            if key not in parts:
                advice = hint(key, parts) if parts else "List its entries, like [0, 1]."
                raise InputError(f'outcome: the observation has no key "{key}". {advice}')
            first += sum(gymnasium.spaces.flatdim(parts[other]) for other in [*parts][: [*parts].index(key)])
            space = parts[key]
        return [*range(first, first + gymnasium.spaces.flatdim(space))]

    def _primitive_over(self, ranges: Box) -> Primitive:
        env, count = self._env.unwrapped, ranges.dimensions
        step = getattr(env, "dt", None) or getattr(env, "tau", None) or 1 / (env.metadata.get("render_fps") or 1)
        seconds = float(step) * max(self.steps - 1, 1)
        whole = np.issubdtype(self._env.action_space.dtype, np.integer)
        unit = "choice" if whole else "action" if self._physics is None else "ctrl"
        names = [f"action_{number}" for number in range(count)]
        return Primitive(ranges, seconds, seconds, self.knots, joints=names, units=[unit] * count)

    def _play(self, actions: Array, controls: Iterable[Array], seeds: Indices) -> Trials:
        episodes = [self._episode(own, int(seed)) for own, seed in zip(controls, seeds, strict=True)]
        outcomes, diverged, early = map(np.array, zip(*episodes, strict=True))
        return Trials(actions, np.where(diverged[:, None], np.nan, outcomes), diverged, ended_early=early & ~diverged)

    def _episode(self, controls: Array, seed: int) -> tuple[Array, bool, bool]:
        """The outcome, whether the simulation diverged, and whether the environment ended the episode early."""
        space = self._env.action_space
        controls = self._primitive.ranges.clip(controls)  # Rounding can take a blend just past its range.
        if np.issubdtype(space.dtype, np.integer):
            controls = controls.round()
        observation, _ = self._env.reset(seed=seed % self._seeds if self.random_start else 0)
        faults, left = self._faults(), self.steps
        for control in controls.astype(space.dtype).reshape(self.steps, *space.shape):
            observation, _, terminated, truncated, _ = self._env.step(control)
            left -= 1
            if terminated or truncated:
                break
        return self._flat(observation)[self._entries], self._faults() > faults, left > 0

    @property
    def _physics(self) -> Any:
        """The `MjData` of an environment that is built on MuJoCo."""
        data = getattr(self._env.unwrapped, "data", None)
        return data if type(data).__name__ == "MjData" else None

    def _faults(self) -> int:
        """MuJoCo answers a divergence with a warning and a reset, and the environment goes on as if all were well."""
        return 0 if (data := self._physics) is None else int(data.warning.number[_BLOWN_UP].sum())

    def _flat(self, observation: Any) -> Array:
        return np.array(gymnasium.spaces.flatten(self._env.observation_space, observation), dtype=float)


def _cause(error: Exception) -> str:
    """On one line. Gymnasium's own errors say enough, and others need the place where they arose."""
    text, last = " ".join(str(error).split()), traceback.extract_tb(error.__traceback__)[-1]
    if isinstance(error, gymnasium.error.Error | ImportError):
        return text
    place = "/".join(Path(last.filename).parts[-3:])
    advice = " Its package may need an older MuJoCo than Autotelic's 4.2." if "mujoco" in place else ""
    return f"{type(error).__name__} in {place}, line {last.lineno}: {text or last.line}.{advice}"
