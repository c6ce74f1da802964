"""The steps between a scenario and a stored run, one by one, for those who write commands and interfaces."""

from autotelic.arrays import LARGEST
from autotelic.errors import printable
from autotelic.fingerprints import fingerprint, fingerprint_of, outside_classes
from autotelic.folders import LOCK, create_folder, locked, resolved
from autotelic.interfaces import KINDS, kind_of
from autotelic.parameters import Parameter, parameters_of
from autotelic.plan import Plan, ScenarioError, Schedule, make_plan, schedule_settings
from autotelic.repeats import Evidence, readable, repeats
from autotelic.running import carry_out, refuse_unattended
from autotelic.scenario import Origin, Scenario, Typed, load_scenario, read_toml, user_path
from autotelic.store import JOURNAL, STORE
from autotelic.streams import one_blas_thread
from autotelic.wiring import Wiring, wire

__all__ = [
    "JOURNAL",
    "KINDS",
    "LARGEST",
    "LOCK",
    "STORE",
    "Evidence",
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
    "fingerprint",
    "fingerprint_of",
    "kind_of",
    "load_scenario",
    "locked",
    "make_plan",
    "one_blas_thread",
    "outside_classes",
    "parameters_of",
    "printable",
    "read_toml",
    "readable",
    "refuse_unattended",
    "repeats",
    "resolved",
    "schedule_settings",
    "user_path",
    "wire",
]
