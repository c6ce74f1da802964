"""For the tests of a plugin: a `world` in memory, the contract checker, and suites of tests to inherit."""

from autotelic.testing.checker import check_plugin
from autotelic.testing.rules import RULES
from autotelic.testing.suites import (
    BodySuite,
    EvaluationSuite,
    GoalSpaceSuite,
    MemorySuite,
    StrategySuite,
    TeacherSuite,
)
from autotelic.testing.worlds import world

__all__ = [
    "RULES",
    "BodySuite",
    "EvaluationSuite",
    "GoalSpaceSuite",
    "MemorySuite",
    "StrategySuite",
    "TeacherSuite",
    "check_plugin",
    "world",
]
