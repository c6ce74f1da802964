"""Runs on a real robot, which a program of the user's own moves."""

from autotelic_plugins.asktell.loop import AskTell, Question

__all__ = ["AskTell", "Question"]
