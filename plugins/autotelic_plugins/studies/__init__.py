"""Studies: scenarios × seeds, run on one machine or a cluster."""

from autotelic_plugins.studies.running import compare
from autotelic_plugins.studies.stored import Study

__all__ = ["Study", "compare"]
