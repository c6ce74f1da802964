"""Any Gymnasium environment as a body."""

from typing import Any

import numpy as np
from attrs import define, field

from autotelic import REQUIRED, Array, Body, Box, Indices, InputError, Trials, hint, parameter
from autotelic_plugins.bodies.primitive import Primitive

try:
    import gymnasium
except ImportError:
    raise ImportError('it needs Gymnasium. In the project\'s folder, run: pip install ".[gym]"') from None


@define
class Gym(Body):
    """A Gymnasium environment. An action is one episode, played in open loop through a few values per control."""

    env: str = parameter(REQUIRED, 'The id of a registered environment, like "Pendulum-v1".')
    outcome: list[int] = parameter(
        REQUIRED, "Entries of the final observation, flattened and counted from 0.", at_least=0
    )
    steps: int = parameter(
        50, "Steps in an episode, unless the environment ends it sooner.", at_least=1, at_most=100_000
    )
    knots: int = parameter(4, "Values per control, evenly spaced in time.", at_least=1, at_most=100)
    random_start: bool = parameter(False, "Seed each episode anew. By default, all begin alike.")
    _env: Any = field(init=False)
    _primitive: Primitive = field(init=False)
    _rest: Array = field(init=False)

    def __attrs_post_init__(self) -> None:
        # Only ids that are registered already: Gymnasium would import the module that "module:Env-v0" names.
        if self.env not in gymnasium.registry:
            advice = (
                "A scenario may not name a module: import it in a --plugin file."
                if ":" in self.env
                else hint(self.env, gymnasium.registry)
            )
            raise InputError(f'env: Gymnasium has no environment "{self.env}". {advice}')
        try:
            self._env = gymnasium.make(gymnasium.registry[self.env])
            first = self._flat(self._env.reset(seed=0)[0])
        except (gymnasium.error.Error, ImportError, TypeError, NotImplementedError) as error:
            raise InputError(f'env: "{self.env}" cannot be made: {error}') from None
        space = self._env.action_space
        if isinstance(space, gymnasium.spaces.Discrete):
            ranges = Box([space.start - 0.499], [space.start + space.n - 0.501])
        elif isinstance(space, gymnasium.spaces.Box) and space.is_bounded():
            ranges = Box(space.low.ravel(), space.high.ravel())
        else:
            raise InputError(f"env: the actions must be Discrete or a bounded Box, not {space}.")
        if not self.outcome or max(self.outcome) >= len(first):
            raise InputError(f"outcome must list entries from 0 to {len(first) - 1}, the observation's last.")
        self._primitive, self._rest = Primitive(ranges, 1, 1, self.knots), first[self.outcome]

    @property
    def actions(self) -> Box:
        return self._primitive.actions

    @property
    def rest(self) -> Array:
        """The outcome's entries in the first observation."""
        return self._rest.copy()

    def perform(self, actions: Array, seeds: Indices) -> Trials:
        return Trials(
            actions, np.array([self._episode(action, int(seed)) for action, seed in zip(actions, seeds, strict=True)])
        )

    def _episode(self, action: Array, seed: int) -> Array:
        space = self._env.action_space
        controls = self._primitive.positions(action[None], np.linspace(0, 1, self.steps)[None])[0]
        if np.issubdtype(space.dtype, np.integer):
            controls = controls.round()
        observation, _ = self._env.reset(seed=seed if self.random_start else 0)
        for control in controls.astype(space.dtype).reshape(self.steps, *space.shape):
            observation, _, terminated, truncated, _ = self._env.step(control)
            if terminated or truncated:
                break
        return self._flat(observation)[self.outcome]

    def _flat(self, observation: Any) -> Array:
        return np.array(gymnasium.spaces.flatten(self._env.observation_space, observation), dtype=float)
