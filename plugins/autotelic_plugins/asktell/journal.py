"""The record of every question put to a real robot or withheld from it, and of every answer, each synced to disk."""

import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from autotelic import Trials
from autotelic.storage import sync


class Journal:
    """One JSON line per event. Test trials are here too, which the run's store does not hold.

    Nothing is ever taken out: a correction is a later answer to the same question.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self.asked: dict[str, dict[str, list[float]]] = defaultdict(dict)
        """The actions that were asked for, by their trial's seed and then by their key."""
        self.contexts: dict[str, list[float]] = {}
        """The latest in which each question was asked."""
        self.tests: set[str] = set()
        self.told: dict[str, dict[str, Any]] = {}
        """The latest answer to each question, with the latest of all last."""
        self.withheld: dict[str, dict[str, Any]] = {}
        """The latest movement of each trial's seed that was not asked for, with its hazard."""
        self.corrected: set[str] = set()
        self.taken_back: list[str] = []
        """The questions that wait to be answered again."""
        for line in path.read_text(encoding="utf-8", errors="replace").splitlines() if path.exists() else ():
            with suppress(ValueError):  # A crash may cut a line short. Its call had not returned.
                self._note(json.loads(line))

    def write(self, **event: Any) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write("\n" * bool(file.tell()) + json.dumps(event))  # The line before may have been cut short.
            file.flush()
            sync(file.fileno())
        self._note(event)

    def action(self, key: str) -> list[float]:
        """The one that was asked for."""
        return self.asked[seed_of(key)][key]

    def trial(self, key: str) -> Trials:
        """An answered question as one trial."""
        answer, asked = self.told[key], np.array([self.action(key)])
        context = np.array([self.contexts[key]]) if key in self.contexts else None
        made, intended = (np.array([answer["made"]]), asked) if "made" in answer else (asked, None)
        return Trials(made, np.array([answer["outcome"]]), contexts=context, intended=intended)

    def _note(self, event: dict[str, Any]) -> None:
        if key := event.get("withhold"):
            self.withheld[seed_of(key)] = event
            return
        if key := event.get("ask"):
            self.asked[seed_of(key)][key] = event["action"]
            self.contexts |= {key: event["context"]} if "context" in event else {}
            self.tests |= {key} if event["test"] else set()
            return
        if self.told.pop(key := event["tell"], None):
            self.corrected.add(key)
        self.told[key] = event
        self.taken_back = [other for other in self.taken_back if other != key] + [key] * ("taken_back" in event)


def seed_of(key: str) -> str:
    return key.partition("-")[0]
