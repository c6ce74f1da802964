"""Searches what a body can reach, to make test goals and synthetic teachers. No learner sees these trials."""
