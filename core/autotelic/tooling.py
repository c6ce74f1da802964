"""The steps between a scenario and a stored run, one by one, for those who write commands and interfaces."""

from autotelic.errors import printable
from autotelic.folders import LOCK, create_folder, locked, resolved
from autotelic.interfaces import KINDS, kind_of
from autotelic.parameters import Parameter, parameters_of
from autotelic.plan import Plan, ScenarioError, Schedule, make_plan, schedule_settings
from autotelic.running import carry_out, refuse_unattended
from autotelic.scenario import Origin, Scenario, Typed, load_scenario, read_toml, user_path
from autotelic.store import JOURNAL, STORE
from autotelic.streams import one_blas_thread
from autotelic.wiring import Wiring, wire

__all__ = [
    "JOURNAL",
    "KINDS",
    "LOCK",
    "STORE",
    "Origin",
    "Parameter",
    "Plan",
    "Scenario",
    "ScenarioError",
    "Schedule",
    "Typed",
    "Wiring",
    "carry_out",
    "create_folder",
    "kind_of",
    "load_scenario",
    "locked",
    "make_plan",
    "one_blas_thread",
    "parameters_of",
    "printable",
    "read_toml",
    "refuse_unattended",
    "resolved",
    "schedule_settings",
    "user_path",
    "wire",
]
