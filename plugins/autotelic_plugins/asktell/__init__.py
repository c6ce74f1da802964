"""Runs on a real robot, which a program of the user's own moves."""

from autotelic_plugins.asktell.exchange import Question
from autotelic_plugins.asktell.loop import AskTell

__all__ = ["AskTell", "Question"]
