"""A Gymnasium environment, as the two bodies that wrap one use it."""

import traceback
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from autotelic import Array, Box, InputError, hint

try:
    import gymnasium
except ImportError:
    raise ImportError('it needs Gymnasium. In the project\'s folder, run: pip install ".[gym]"') from None

_BLOWN_UP = slice(3, 6)
"""MuJoCo's warnings of bad positions, speeds and accelerations."""


class Environment:
    def __init__(self, name: str, arguments: Mapping[str, Any], time_limit: bool = False) -> None:
        # Only ids that are registered already: Gymnasium would import the module that "module:Env-v0" names.
        if name not in gymnasium.registry:
            advice = (
                "A scenario may not name a module: import it in a --plugin file."
                if ":" in name
                else f"If a package registers it, import that in a --plugin file. {hint(name, gymnasium.registry)}"
            )
            raise InputError(f'env: Gymnasium has no environment "{name}". {advice}')
        self.spec = gymnasium.registry[name]
        try:
            limit: dict[str, Any] = {"max_episode_steps": None if time_limit else -1}
            self.env: Any = gymnasium.make(self.spec, **{**limit, **arguments})
            weakref.finalize(self, self.env.close)
            self.first = self.reset(0)
        except Exception as error:  # It is someone else's code, which may fail in any way.
            raise InputError(f'env: "{name}" cannot be made: {_cause(error)}') from None
        space = self.env.action_space
        if isinstance(space, gymnasium.spaces.Discrete):
            self.ranges = Box([space.start - 0.499], [space.start + space.n - 0.501])
        elif isinstance(space, gymnasium.spaces.Box) and space.is_bounded():
            self.ranges = Box(space.low.ravel(), space.high.ravel())
        else:
            raise InputError(f"env: the actions must be Discrete or a bounded Box, not {space}.")
        self.whole = bool(np.issubdtype(space.dtype, np.integer))
        """Whether its controls are whole numbers."""
        if self.physics is not None:
            from autotelic_plugins.bodies.simulation.simulator import keep_quiet  # Others do without MuJoCo.

            keep_quiet()

    @classmethod
    def registered(cls, spec: Any, arguments: Mapping[str, Any], time_limit: bool) -> "Environment":
        """From the `spec` of one in another process."""
        gymnasium.registry[spec.id] = spec
        return cls(spec.id, arguments, time_limit)

    @property
    def physics(self) -> Any:
        """The `MjData` of an environment that is built on MuJoCo."""
        data = getattr(self.env.unwrapped, "data", None)
        return data if type(data).__name__ == "MjData" else None

    def step_seconds(self) -> float | None:
        """How long a step takes, by the environment's own word or that of one inside it. None if neither tells."""
        env = self.env.unwrapped
        for own in (env, *(part for part in vars(env).values() if isinstance(part, gymnasium.Env))):
            if seconds := getattr(own, "dt", None) or getattr(own, "tau", None):
                return float(seconds)
        return None

    def layers(self) -> Iterator[object]:
        env = self.env
        while isinstance(env, gymnasium.Wrapper):
            yield env
            env = env.env
        yield env

    def entries(self, key: str, chosen: str | list[int]) -> list[int]:
        """Of the flattened observation. `key` is the parameter that chose them."""
        if isinstance(chosen, list):
            if not chosen or not 0 <= min(chosen) <= max(chosen) < len(self.first):
                raise InputError(f"{key} must list entries from 0 to {len(self.first) - 1}, the observation's last.")
            return chosen
        space, first = self.env.observation_space, 0
        words = chosen.split(".")
        while words:
            parts = space.spaces if isinstance(space, gymnasium.spaces.Dict) else {}
            # A dot leads into a nested Dict, unless it belongs to a key.
            count = next((count for count in range(len(words), 1, -1) if ".".join(words[:count]) in parts), 1)
            name, words = ".".join(words[:count]), words[count:]
            if name not in parts:
                advice = hint(name, parts) if parts else "List its entries, like [0, 1]."
                raise InputError(f'{key}: the observation has no key "{name}". {advice}')
            first += sum(gymnasium.spaces.flatdim(parts[other]) for other in [*parts][: [*parts].index(name)])
            space = parts[name]
        return [*range(first, first + gymnasium.spaces.flatdim(space))]

    def reset(self, seed: int) -> Array:
        return self._flat(self.env.reset(seed=seed)[0])

    def play(self, controls: Array) -> tuple[Array, bool, int | None]:
        """The last observation, whether the simulation diverged, and how many controls were left if it ended."""
        space, faults, left = self.env.action_space, self._faults(), None
        controls = self.ranges.clip(controls)  # Rounding can take a blend just past its range.
        controls = (controls.round() if self.whole else controls).astype(space.dtype).reshape(-1, *space.shape)
        for done, control in enumerate(controls, 1):
            observation, _, terminated, truncated, _ = self.env.step(control)
            if terminated or truncated:
                left = len(controls) - done
                break
        return self._flat(observation), self._faults() > faults, left

    def _faults(self) -> int:
        """MuJoCo answers a divergence with a warning and a reset, and the environment goes on as if all were well."""
        return 0 if (data := self.physics) is None else int(data.warning.number[_BLOWN_UP].sum())

    def _flat(self, observation: Any) -> Array:
        return np.array(gymnasium.spaces.flatten(self.env.observation_space, observation), dtype=float)


def _cause(error: Exception) -> str:
    """On one line. Gymnasium's own errors say enough, and others need the place where they arose."""
    text, last = " ".join(str(error).split()), traceback.extract_tb(error.__traceback__)[-1]
    if isinstance(error, gymnasium.error.Error | ImportError):
        return text
    place = "/".join(Path(last.filename).parts[-3:])
    advice = " Its package may need an older MuJoCo than Autotelic's 4.2." if "mujoco" in place else ""
    return f"{type(error).__name__} in {place}, line {last.lineno}: {text or last.line}.{advice}"
