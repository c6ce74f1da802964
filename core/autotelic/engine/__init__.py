"""Carries a run out.

`running` starts and resumes. The `world` is what a strategy sees. The `loop` behind it takes its answers from a
`replay` of the stored run and then from one of the `sources`, asks the `clock` what is due, and tells the `recorder`.
`same_body` and `evidence` make sure that a run has one body.
"""

from autotelic.engine.evidence import Evidence, repeats
from autotelic.engine.outcomes import readable, roll_out, scored, try_all
from autotelic.engine.rescoring import rescore
from autotelic.engine.running import amend, execute, lay_out, plan_of, wire_for
from autotelic.engine.same_body import BodyCheck
from autotelic.engine.seeds import first_noise_seed, one_blas_thread
from autotelic.engine.sources import Caller
from autotelic.engine.trajectories import RATE, trajectory_of

__all__ = [
    "RATE",
    "BodyCheck",
    "Caller",
    "Evidence",
    "amend",
    "execute",
    "first_noise_seed",
    "lay_out",
    "one_blas_thread",
    "plan_of",
    "readable",
    "repeats",
    "rescore",
    "roll_out",
    "scored",
    "trajectory_of",
    "try_all",
    "wire_for",
]
