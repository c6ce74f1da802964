"""A run is one body: what is stored about it, and the check that today's body is still that one."""

import hashlib
import logging
import math
from pathlib import Path
from typing import Any

import numpy as np

from autotelic.abilities import Compound, Threaded
from autotelic.arrays import Array
from autotelic.fingerprints import fingerprint
from autotelic.plan import Plan
from autotelic.repeats import LAST_BITS, Evidence, repeats
from autotelic.runs import History
from autotelic.streams import first_noise_seed
from autotelic.wiring import Wiring, wire

UNREPEATABLE = (
    "[body] does not repeat: the same action and seed gave different outcomes. It keeps state between trials, or "
    "draws from a global random generator. So this run cannot be reproduced, and a resumed run differs from a "
    "straight one."
)
_SHARE = 0.05
"""Of a run's own time, spent on performing its trials again although the body's code is unchanged."""


def outline(wiring: Wiring) -> dict[str, Any]:
    """The facts that describe a run's body."""
    body = wiring.components["body"]
    files = [value for value in wiring.plan.parts["body"].values.values() if isinstance(value, Path)]
    files += body.companions() if isinstance(body, Compound) else []
    contents = sorted(hashlib.sha256(file.read_bytes()).hexdigest()[:16] for file in files)
    return {
        "action_dimensions": body.actions.dimensions,
        "bounds": [body.actions.low.tolist(), body.actions.high.tolist()],
        "rest": [float(value) for value in body.rest],
        "spaces": {space: list(range(len(body.rest))[columns]) for space, columns in body.spaces.items()},
        "body_code": " ".join([fingerprint(body), *contents]),
    }


class BodyCheck:
    """Holds a fresh copy of a plan's body against a stored run's `facts` and `history`."""

    def __init__(self, plan: Plan, facts: dict[str, Any], history: History, threads: int = 1) -> None:
        wiring = wire(plan.only("body"))
        self._body, self._facts, self._history = wiring.components["body"], facts, history
        self._seed, self._outline = plan.schedule.seed, outline(wiring)
        if isinstance(self._body, Threaded):
            self._body.use_threads(threads)
        self.edited: bool = self._outline["body_code"] != facts.get("body_code")
        self.repeats: bool = facts.get("repeats", True) and repeats(self._body)

    def change(self, thorough: bool) -> str | None:
        """How the body differs, if it does. If `thorough`, an edited body has to give every stored trial again."""
        facts, today = self._facts, self._outline
        if (facts["action_dimensions"], len(facts["rest"])) != (today["action_dimensions"], len(today["rest"])):
            return "its actions or outcomes have another size"
        if facts["spaces"] != today["spaces"]:
            return "it has other outcome spaces"
        if _differ(np.array(facts.get("bounds", today["bounds"])), np.array(today["bounds"])):
            return "its actions have other bounds"
        if self.edited and facts.get("repeats") and not self.repeats:
            return "it was edited, and no longer gives one outcome for one action and seed"
        rows = np.flatnonzero(~self._history.observed)
        evidence = Evidence(self._body, self._history.trials[rows], first_noise_seed(self._seed) + rows)
        if not self.repeats:
            change = evidence.drift() if self.edited and "body_code" in facts else None
        elif thorough and self.edited:
            if facts["seconds"] > 10:
                logging.getLogger("autotelic").info(
                    f"The body's code or libraries may have changed. Checking it against all {len(rows):,} trials."
                )
            change = evidence.change(math.inf)
        else:
            change = evidence.change(_SHARE * facts["seconds"] * thorough)
        if change:
            return f"trial {rows[change.row]:,} gave {_text(change.stored)}, and now gives {_text(change.found)}"
        if self.repeats and _differ(np.array(facts["rest"]), np.array(today["rest"]), self._history.practised):
            return f"it rested at {_text(facts['rest'])}, and now rests at {_text(today['rest'])}"
        return None


def _differ(one: Array, other: Array, among: Array | None = None) -> bool:
    """By more than the last bits of the extent of `among` or, by default, of their own."""
    extent = np.ptp(one if among is None else np.vstack([one, among]), axis=0).max()
    return not np.allclose(one, other, rtol=1e-12, atol=LAST_BITS * extent)


def _text(outcome: Array) -> str:
    if np.isnan(outcome[0]):
        return "no outcome"
    return f"({', '.join(f'{value:.10g}' for value in outcome[:6])}{', …' * (len(outcome) > 6)})"
