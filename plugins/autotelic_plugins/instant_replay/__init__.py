"""Instant-replay learning: a robot discovers its own goals, and learns to return to them.

It has its own entry point, and nothing else imports it. So it does only what an outside package could.
"""

from collections.abc import Mapping

import lazy_loader

from autotelic import hookimpl

# pluggy reads every name of `dir()`, so these are left out of it.
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)

_COMPONENTS = {
    "goal-memory": "goal_memory:GoalMemory",
    "replay-networks": "replay_networks:ReplayNetworks",
    "motor-babbling": "babbling:MotorBabbling",
    "instant-replay": "strategy:InstantReplay",
    "revisit": "revisit:Revisit",
    "discovered": "discovered:Discovered",
}


@hookimpl
def autotelic_components() -> Mapping[str, str]:
    return {name: f"{__name__}.{place}" for name, place in _COMPONENTS.items()}


@hookimpl
def autotelic_figures() -> Mapping[str, str]:
    return {"rates": f"{__name__}.figures:rates"}
