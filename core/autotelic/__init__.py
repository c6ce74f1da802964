"""Robots that choose their own goals. Everything that a script or a plugin needs is importable from here."""

from autotelic.abilities import (
    Anatomy,
    Attended,
    Compound,
    Mimic,
    Puppet,
    Reaching,
    Recorded,
    Restored,
    Stepped,
    Threaded,
)
from autotelic.arrays import Array, Box, Indices, Mask, Rng, Rows
from autotelic.asktell import AskTell, Question
from autotelic.errors import ContractError, InputError, hint, printable
from autotelic.export import cell
from autotelic.folders import locked, resolved
from autotelic.interfaces import KINDS, Body, Evaluation, GoalSpace, Memory, Strategy, Teacher, kind_of
from autotelic.ledger import Observer, Status
from autotelic.parameters import REQUIRED, Options, Parameter, parameter, parameters_of
from autotelic.plan import Plan, ScenarioError, Schedule, make_plan, schedule_settings
from autotelic.records import Attempts, Demonstration, Episode, Neighbours, Request, Score, Trajectory, Trials
from autotelic.registry import Plugin, Registry, hookimpl
from autotelic.running import carry_out, check, create, refuse_unattended, resume, run
from autotelic.runs import Asked, History, Run, attempt
from autotelic.scenario import Origin, Scenario, Typed, load_scenario, read_toml, user_path
from autotelic.streams import draw_seeds, one_blas_thread, stream
from autotelic.wiring import Wiring, wire
from autotelic.world import World

__all__ = [
    "KINDS",
    "REQUIRED",
    "Anatomy",
    "Array",
    "AskTell",
    "Asked",
    "Attempts",
    "Attended",
    "Body",
    "Box",
    "Compound",
    "ContractError",
    "Demonstration",
    "Episode",
    "Evaluation",
    "GoalSpace",
    "History",
    "Indices",
    "InputError",
    "Mask",
    "Memory",
    "Mimic",
    "Neighbours",
    "Observer",
    "Options",
    "Origin",
    "Parameter",
    "Plan",
    "Plugin",
    "Puppet",
    "Question",
    "Reaching",
    "Recorded",
    "Registry",
    "Request",
    "Restored",
    "Rng",
    "Rows",
    "Run",
    "Scenario",
    "ScenarioError",
    "Schedule",
    "Score",
    "Status",
    "Stepped",
    "Strategy",
    "Teacher",
    "Threaded",
    "Trajectory",
    "Trials",
    "Typed",
    "Wiring",
    "World",
    "attempt",
    "carry_out",
    "cell",
    "check",
    "create",
    "draw_seeds",
    "hint",
    "hookimpl",
    "kind_of",
    "load_scenario",
    "locked",
    "make_plan",
    "one_blas_thread",
    "parameter",
    "parameters_of",
    "printable",
    "read_toml",
    "refuse_unattended",
    "resolved",
    "resume",
    "run",
    "schedule_settings",
    "stream",
    "user_path",
    "wire",
]
