"""Robots that choose their own goals. Everything that a script or a component needs is importable from here.

>>> import autotelic
>>> run = autotelic.run("arm-best", budget=300)
>>> autotelic.Skill(run).suggest([[0.5, 0.5]]).shape
(1, 7)
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from autotelic.api.abilities import (
    Ability,
    Articulated,
    Bundled,
    Checked,
    Delegated,
    Divided,
    Driving,
    Filmed,
    Guarded,
    Listening,
    Mimic,
    Predicting,
    Puppet,
    Recorded,
    Restored,
    Stepped,
    Streaming,
    Surveying,
    Threaded,
    Upgrading,
    Wrapping,
)
from autotelic.api.arrays import Array, Box, Indices, Mask, Rng, Rows
from autotelic.api.errors import ContractError, InputError, hint
from autotelic.api.films import Film, Stroke
from autotelic.api.interfaces import (
    Anatomy,
    Body,
    Evaluation,
    GoalSpace,
    Memory,
    Request,
    Strategy,
    Teacher,
    World,
    space_of,
)
from autotelic.api.parameters import REQUIRED, Options, parameter
from autotelic.api.primitives import Primitive
from autotelic.api.progress import tracked
from autotelic.api.randomness import draw_seeds, random_stream
from autotelic.api.records import (
    Attempts,
    Demonstration,
    Episode,
    Neighbours,
    Origin,
    Prediction,
    Rehearsal,
    Score,
    Trajectory,
    Trials,
)
from autotelic.api.snapshots import Boxes, Curve, Errors, Outlines, Points, Snapshot
from autotelic.api.spaces import LearnedSpace, Space
from autotelic.api.states import Starts, Stateful
from autotelic.engine.outcomes import roll_out
from autotelic.engine.recorder import Status
from autotelic.engine.running import check, create, resume, run
from autotelic.scenarios.objects import compose
from autotelic.scenarios.registry import Registry, hookimpl
from autotelic.skill import Skill
from autotelic.storage.history import History
from autotelic.storage.reader import Run

if TYPE_CHECKING:
    from autotelic_plugins.asktell import AskTell
    from autotelic_plugins.files.export import export
    from autotelic_plugins.progress import show_progress
    from autotelic_plugins.reports.drawing import figure
    from autotelic_plugins.reports.page import write_report
    from autotelic_plugins.studies import Study, compare

_FROM_PLUGINS = {
    "AskTell": "asktell",
    "Study": "studies",
    "compare": "studies",
    "export": "files.export",
    "figure": "reports.drawing",
    "show_progress": "progress",
    "write_report": "reports.page",
}
"""Everyday tools that are built as plugins. Each is imported when it is first used."""


def __getattr__(name: str) -> Any:
    if name not in _FROM_PLUGINS:
        raise AttributeError(f"module 'autotelic' has no attribute '{name}'. {hint(name, __all__)}")
    return resolve_name(f"autotelic_plugins.{_FROM_PLUGINS[name]}:{name}")


def __dir__() -> list[str]:
    return __all__


__all__ = [
    "REQUIRED",
    "Ability",
    "Anatomy",
    "Array",
    "Articulated",
    "AskTell",
    "Attempts",
    "Body",
    "Box",
    "Boxes",
    "Bundled",
    "Checked",
    "ContractError",
    "Curve",
    "Delegated",
    "Demonstration",
    "Divided",
    "Driving",
    "Episode",
    "Errors",
    "Evaluation",
    "Film",
    "Filmed",
    "GoalSpace",
    "Guarded",
    "History",
    "Indices",
    "InputError",
    "LearnedSpace",
    "Listening",
    "Mask",
    "Memory",
    "Mimic",
    "Neighbours",
    "Options",
    "Origin",
    "Outlines",
    "Points",
    "Predicting",
    "Prediction",
    "Primitive",
    "Puppet",
    "Recorded",
    "Registry",
    "Rehearsal",
    "Request",
    "Restored",
    "Rng",
    "Rows",
    "Run",
    "Score",
    "Skill",
    "Snapshot",
    "Space",
    "Starts",
    "Stateful",
    "Status",
    "Stepped",
    "Strategy",
    "Streaming",
    "Stroke",
    "Study",
    "Surveying",
    "Teacher",
    "Threaded",
    "Trajectory",
    "Trials",
    "Upgrading",
    "World",
    "Wrapping",
    "check",
    "compare",
    "compose",
    "create",
    "draw_seeds",
    "export",
    "figure",
    "hint",
    "hookimpl",
    "parameter",
    "random_stream",
    "resume",
    "roll_out",
    "run",
    "show_progress",
    "space_of",
    "tracked",
    "write_report",
]
