"""Robots that choose their own goals. Everything that a script or a component needs is importable from here."""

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
    Upgrading,
    Wrapping,
)
from autotelic.arrays import Array, Box, Indices, Mask, Rng, Rows
from autotelic.errors import ContractError, InputError, hint
from autotelic.interfaces import Body, Evaluation, GoalSpace, Memory, Strategy, Teacher
from autotelic.ledger import Observer, Status
from autotelic.parameters import REQUIRED, Options, parameter
from autotelic.records import Attempts, Demonstration, Episode, Neighbours, Request, Score, Trajectory, Trials
from autotelic.registry import Plugin, Registry, hookimpl
from autotelic.running import check, create, resume, run
from autotelic.runs import Asked, History, Run
from autotelic.skill import Skill
from autotelic.streams import draw_seeds, stream
from autotelic.world import World

__all__ = [
    "REQUIRED",
    "Anatomy",
    "Array",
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
    "Plugin",
    "Puppet",
    "Reaching",
    "Recorded",
    "Registry",
    "Request",
    "Restored",
    "Rng",
    "Rows",
    "Run",
    "Score",
    "Skill",
    "Status",
    "Stepped",
    "Strategy",
    "Teacher",
    "Threaded",
    "Trajectory",
    "Trials",
    "Upgrading",
    "World",
    "Wrapping",
    "check",
    "create",
    "draw_seeds",
    "hint",
    "hookimpl",
    "parameter",
    "resume",
    "run",
    "stream",
]
