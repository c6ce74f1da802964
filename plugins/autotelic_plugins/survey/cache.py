"""Keeps test goals in the user's cache, with the trials behind them, so that they can be held against the body."""

import hashlib
import logging
import math
import zipfile
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from autotelic import Body, Space, Trials
from autotelic.engine import Evidence, repeats
from autotelic.scenarios import fingerprint
from autotelic.storage import acquired
from autotelic_plugins.files.made_for import traits
from autotelic_plugins.survey.goals import Survey, tile_goals


def cached_goals(body: Body, space: Space, trials: int) -> Survey:
    """What `tile_goals` gives. It is reused only for the same code and parameters, and if its trials still hold."""
    identity = f"{fingerprint(body)} {traits(body)} {body.actions} {space.as_plain(len(body.rest))} {trials}"
    path = user_cache_path("autotelic") / f"goals-{hashlib.sha256(identity.encode()).hexdigest()[:24]}.npz"
    with ExitStack() as stack:
        with suppress(OSError):  # Without a cache, each run makes the goals again.
            stack.enter_context(
                acquired(path.with_suffix(".lock"), math.inf)
            )  # The runs of a study wait for the first.
        if (kept := _read(path)) and _holds(kept, body):
            return kept
        logging.getLogger("autotelic").info(
            f"Making test goals for this body, from {trials:,} trials that no learner sees."
        )
        made = tile_goals(body, space, trials)
        with suppress(OSError):
            actions, outcomes = made.trials.actions, made.trials.outcomes
            np.savez(
                path,
                actions=actions,
                outcomes=outcomes,
                seeds=made.seeds,
                chosen=made.chosen,
                side=made.side,
                scatter=made.scatter,
            )
        return made


def _read(path: Path) -> Survey | None:
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), np.load(path) as kept:
        trials = Trials(kept["actions"], kept["outcomes"])
        return Survey(trials, kept["seeds"], kept["chosen"], float(kept["side"]), float(kept["scatter"]))
    return None


def _holds(kept: Survey, body: Body) -> bool:
    if kept.trials.outcomes.shape[1] != len(body.rest):
        return False
    evidence = Evidence(body, kept.trials, kept.seeds)
    return not (evidence.change(0, first=kept.chosen, cheap=0.5) if repeats(body) else evidence.drift())
