"""A world in memory, with no scenario, folder or database."""

import sys
from collections.abc import Iterator

from autotelic.api.abilities import Listening, Streaming
from autotelic.api.interfaces import Body, Memory, Strategy, Teacher, World, kind_of
from autotelic.engine.clock import Clock
from autotelic.engine.loop import Loop
from autotelic.engine.recorder import Recorder
from autotelic.engine.replay import Replay
from autotelic.engine.seeds import Streams
from autotelic.engine.sources import Caller, Source
from autotelic.engine.world import RunningWorld
from autotelic.scenarios.description import Description
from autotelic.scenarios.fields import parameters_of


def world(body: Body, *components: Strategy | Memory | Teacher, seed: int = 0) -> World:
    """The world of a run, with an endless budget, for unit tests. `world.run(strategy)` gives an episode's record.

    Args:
        body: Performs the actions.
        components: The strategy under test. Its memories, teachers and other strategies are found in its fields.
        seed: Of all randomness.

    >>> from autotelic_plugins.bodies import PlanarArm
    >>> from autotelic_plugins.strategies import RandomActions
    >>> strategy = RandomActions(batch=4)
    >>> world(PlanarArm(), strategy).run(strategy).spent
    4
    """
    found = {id(part): part for part in _within(components) if not isinstance(part, Body)}
    tables = {f"{kind_of(type(part))}-{number}": part for number, part in enumerate(found.values())}
    if isinstance(body, Streaming) and any(isinstance(part, Listening) for part in tables.values()):
        body.start_streaming()
    streams = Streams(seed)
    source = Source(
        [body], {name: part for name, part in tables.items() if isinstance(part, Teacher)}, streams, Caller()
    )
    loop = Loop(
        Description.of(body), {"strategy": None, **tables}, streams, Clock(sys.maxsize), source, Replay(), Recorder()
    )
    return RunningWorld(
        loop, tables, {"strategy": "strategy"} | {name: type(part).__name__ for name, part in tables.items()}, {}
    )


def _within(part: object) -> Iterator[object]:
    """Components, and those in their fields."""
    if isinstance(part, list | tuple):
        yield from (found for item in part for found in _within(item))
    elif kind_of(type(part)):
        yield part
        yield from _within([getattr(part, key, None) for key, spec in parameters_of(type(part)).items() if spec.needs])
