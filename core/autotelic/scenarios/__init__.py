"""From a scenario's name or file to its components: find (`registry`), read, check (`plan`) and build (`wiring`).

For those who write commands and interfaces. The author of a component needs none of it.
"""

from autotelic.scenarios.changes import ChangeSettings
from autotelic.scenarios.description import Description
from autotelic.scenarios.fields import Parameter, parameters_of
from autotelic.scenarios.fingerprints import fingerprint, fingerprint_of, outside_classes
from autotelic.scenarios.objects import compose
from autotelic.scenarios.plan import ROOTS, Plan, ScenarioError, Schedule, make_plan, schedule_settings
from autotelic.scenarios.reading import (
    CHANGES,
    SPACES,
    Origin,
    Scenario,
    Typed,
    drafted_scenario,
    load_scenario,
    read_toml,
)
from autotelic.scenarios.registry import Plugin, Registry
from autotelic.scenarios.resolving import condition_of, resolved, stored_plan
from autotelic.scenarios.spaces import SpaceSettings
from autotelic.scenarios.wiring import Wiring, wire

__all__ = [
    "CHANGES",
    "ROOTS",
    "SPACES",
    "ChangeSettings",
    "Description",
    "Origin",
    "Parameter",
    "Plan",
    "Plugin",
    "Registry",
    "Scenario",
    "ScenarioError",
    "Schedule",
    "SpaceSettings",
    "Typed",
    "Wiring",
    "compose",
    "condition_of",
    "drafted_scenario",
    "fingerprint",
    "fingerprint_of",
    "load_scenario",
    "make_plan",
    "outside_classes",
    "parameters_of",
    "read_toml",
    "resolved",
    "schedule_settings",
    "stored_plan",
    "wire",
]
