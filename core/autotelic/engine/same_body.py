"""A run is one body: what is stored about it, and the check that today's body is still that one."""

import hashlib
import logging
import math
from pathlib import Path
from typing import Any

import numpy as np

from autotelic.api.abilities import Bundled, Divided, Driving, Guarded, Threaded
from autotelic.api.arrays import Array, Indices
from autotelic.api.errors import InputError
from autotelic.api.interfaces import Body, Memory
from autotelic.engine.evidence import LAST_BITS, Evidence, repeats
from autotelic.engine.seeds import first_noise_seed
from autotelic.scenarios.fingerprints import fingerprint
from autotelic.scenarios.plan import Plan
from autotelic.scenarios.wiring import Wiring, wire
from autotelic.storage.folders import SCENARIO
from autotelic.storage.history import History
from autotelic.storage.reader import Run

UNREPEATABLE = (
    "[body] does not repeat: the same action and seed gave different outcomes. It keeps state between trials, or "
    "draws from a global random generator. So this run cannot be reproduced, and a resumed run differs from a "
    "straight one."
)
_SHARE = 0.05
"""Of a run's own time, spent on performing its trials again although the body's code is unchanged."""


def outline(wiring: Wiring) -> dict[str, Any]:
    """The facts that describe a run's body, and the spaces and memories that it is learned in."""
    body = wiring.components["body"]
    files = [value for value in wiring.plan.parts["body"].values.values() if isinstance(value, Path)]
    files += body.companions() if isinstance(body, Bundled) else []
    contents = sorted(hashlib.sha256(file.read_bytes()).hexdigest()[:16] for file in files if file.is_file())
    spaces, memories = wiring.spaces(), wiring.having(Memory)
    parts = {table: memory.part_spaces for table, memory in wiring.having(Divided).items()}
    tested = wiring.plan.only("evaluation").parts
    tables = sorted((table for table in wiring.plan.graph if table in memories), key=lambda table: table not in tested)
    return wiring.description.as_facts() | {
        "body_code": " ".join([fingerprint(body), *contents]),
        "memories": {table: spaces[table].name for table in tables},
        "parts": {name: table for table in reversed(tables) for name in parts.get(table, ())},
        "used_spaces": {space.name: space.as_plain(len(body.rest)) for space in spaces.values()},
        "guarded": isinstance(body, Guarded),
        "driving": isinstance(wiring.components.get("evaluation"), Driving),
    }


def check_body(stored: Run, wiring: Wiring, history: History, threads: int) -> dict[str, Any]:
    """Refuse a body that is not the run's. Returns what is now known of it."""
    facts, found = stored.facts(), outline(wiring)
    if history.performed.any() or any(facts.get(name) != value for name, value in found.items()):
        check = BodyCheck(wiring.plan, facts, threads)
        if change := check.change(history, thorough=True):
            raise InputError(
                f"{stored.folder} cannot go on, because its body has changed: {change}. Its code, files or libraries "
                "differ from those that made the run, or it keeps state between trials. The run is left as it was. "
                f"Put the body back, or run the scenario anew: it is in {stored.folder / SCENARIO}."
            )
        found["repeats"] = check.repeats
    if not (facts | found)["repeats"]:
        logging.getLogger("autotelic").warning(UNREPEATABLE)
    return found


class BodyCheck:
    """Holds a fresh copy of a plan's body against a stored run."""

    def __init__(self, plan: Plan, facts: dict[str, Any], threads: int = 1) -> None:
        wiring = wire(plan.only("body"))
        self._body, self._outline = wiring.components["body"], outline(wiring)
        self._facts, self._seed, self._wiring = facts, plan.schedule.seed, wiring
        for stage in wiring.stages:
            if isinstance(body := stage.components["body"], Threaded) and facts.get("repeats"):
                body.use_threads(threads)
        self.edited: bool = self._outline["body_code"] != facts.get("body_code")
        self.repeats: bool = facts.get("repeats", True)

    def change(self, history: History, thorough: bool) -> str | None:
        """How the body differs, if it does. If `thorough`, an edited body has to give every stored trial again."""
        facts, today = self._facts, self._outline
        if (facts["action_dimensions"], len(facts["rest"])) != (today["action_dimensions"], len(today["rest"])):
            return "its actions or outcomes have another size"
        if facts["spaces"] != today["spaces"]:
            return "it has other outcome spaces"
        if facts.get("context_names", []) != today["context_names"]:
            return "it shows other contexts"
        if _differ(np.array(facts.get("bounds", today["bounds"])), np.array(today["bounds"])):
            return "its actions have other bounds"
        if "repeats" not in facts or (self.edited and self.repeats):
            self.repeats = repeats(self._body)
        if self.edited and facts.get("repeats") and not self.repeats:
            return "it was edited, and no longer gives one outcome for one action and seed"
        stages = np.searchsorted([*self._wiring.later], history.times, side="right")
        for number, stage in enumerate(self._wiring.stages):
            rows = np.flatnonzero(history.performed & (stages == number))
            if moved := self._moved(stage.components["body"], history, rows, thorough):
                return moved
        if self.repeats and _differ(
            np.array(facts["rest"]), np.array(today["rest"]), history.trials.outcomes[~history.trials.missed]
        ):
            return f"it rested at {_text(facts['rest'])}, and now rests at {_text(today['rest'])}"
        return None

    def _moved(self, body: Body, history: History, rows: Indices, thorough: bool) -> str | None:
        facts = self._facts
        evidence = Evidence(body, history.trials[rows], first_noise_seed(self._seed) + rows)
        if not self.repeats:
            change = evidence.drift() if self.edited and "body_code" in facts else None
        elif thorough and self.edited:
            if facts["seconds"] > 10:
                logging.getLogger("autotelic").info(
                    f"The body's code or libraries may have changed. Checking it against all {len(rows):,} trials."
                )
            change = evidence.change(math.inf)
        else:
            change = evidence.change(_SHARE * facts["seconds"]) if thorough else evidence.change(0, cheap=0.2)
        if change and self.repeats and not self.edited and evidence.wavers(change.row):
            self.repeats, change = False, None  # It strays too seldom for the test at the start to have seen it.
        if change:
            return f"trial {rows[change.row]:,} gave {_text(change.stored)}, and now gives {_text(change.found)}"
        return None


def _differ(one: Array, other: Array, among: Array | None = None) -> bool:
    """By more than the last bits of the extent of `among` or, by default, of their own."""
    extent = np.ptp(one if among is None else np.vstack([one, among]), axis=0).max()
    return not np.allclose(one, other, rtol=1e-12, atol=LAST_BITS * extent)


def _text(outcome: Array) -> str:
    if np.isnan(outcome).all():
        return "no outcome"
    return f"({', '.join(f'{value:.10g}' for value in outcome[:6])}{', …' * (len(outcome) > 6)})"
