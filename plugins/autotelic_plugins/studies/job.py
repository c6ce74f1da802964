"""One run of a study, as a worker carries it out."""

import logging
import traceback
from collections.abc import Sequence
from pathlib import Path

from attrs import frozen

import autotelic
from autotelic import InputError, Run
from autotelic.scenarios import Plugin
from autotelic.storage import STORE
from autotelic_plugins.studies.stored import budget_of


@frozen
class Job:
    scenario: Path
    seed: int
    plugins: Sequence[Plugin]
    budget: int | None = None
    """By default, the scenario's."""

    @property
    def folder(self) -> Path:
        return self.scenario.parent / f"seed-{self.seed}"

    def execute(self) -> str | None:
        """Start or resume the run. Returns what went wrong, if anything did."""
        logging.getLogger("autotelic").setLevel(logging.ERROR)  # The study says it once, and not once for each seed.
        try:
            budget = self.budget or budget_of(self.scenario.parent)
            if not (self.folder / STORE).exists():
                autotelic.create(self.scenario, seed=self.seed, budget=budget, out=self.folder, plugins=self.plugins)
            if Run(self.folder).facts()["actions"] > (budget or 0):
                return f"{self.folder} was taken past its study's budget. Move it away, and it is run again."
            autotelic.resume(self.folder, budget=budget, plugins=self.plugins, threads=1)
        except InputError as error:
            return str(error)
        except (Exception, SystemExit):
            return traceback.format_exc().rstrip()
        return None
