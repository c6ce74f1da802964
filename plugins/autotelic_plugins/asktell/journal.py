"""The record of every question put to a real robot, and of every answer, each on disk before the call returns."""

import json
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any


class Journal:
    """One JSON line per event. Test trials are here too, which the run's store does not hold."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.asked: dict[str, dict[str, list[float]]] = defaultdict(dict)
        """The actions that were asked for, by their trial's seed and then by their key."""
        self.told: dict[str, list[float]] = {}
        for line in path.read_text(encoding="utf-8", errors="replace").splitlines() if path.exists() else ():
            with suppress(ValueError):  # A crash may cut a line short. Its call had not returned.
                self._note(json.loads(line))

    def write(self, **event: Any) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(f"\n{json.dumps(event)}")
            file.flush()
            os.fsync(file.fileno())
        self._note(event)

    def _note(self, event: dict[str, Any]) -> None:
        if "ask" in event:
            self.asked[event["ask"].partition("-")[0]][event["ask"]] = event["action"]
        else:
            self.told[event["tell"]] = event["outcome"]
