"""One run of a study, as a worker carries it out."""

import traceback
from collections.abc import Sequence
from pathlib import Path

from attrs import frozen

import autotelic
from autotelic import InputError, Plugin, Run
from autotelic.tooling import STORE
from autotelic_plugins.studies.stored import extended


@frozen
class Job:
    scenario: Path
    seed: int
    plugins: Sequence[Plugin]

    @property
    def folder(self) -> Path:
        return self.scenario.parent / f"seed-{self.seed}"

    def carry_out(self) -> str | None:
        """Start or resume the run. Returns what went wrong, if anything did."""
        try:
            if not (self.folder / STORE).exists():
                autotelic.create(self.scenario, seed=self.seed, out=self.folder, plugins=self.plugins)
            if extended(Run(self.folder)):
                return f"{self.folder} was given another budget than its study's. Move it away, and it is run again."
            autotelic.resume(self.folder, plugins=self.plugins, threads=1)
        except InputError as error:
            return str(error)
        except (Exception, SystemExit):
            return traceback.format_exc().rstrip()
        return None
