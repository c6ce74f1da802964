"""Carries a run out.

`running` starts and resumes. The `world` is what a strategy sees. The `loop` behind it takes its answers from a
`replay` of the stored run and then from one of the `sources`, asks the `clock` what is due, and tells the `recorder`.
`same_body` and `evidence` make sure that a run has one body.
"""

from autotelic.engine.evidence import Evidence, repeats
from autotelic.engine.gate import RATE, Gate
from autotelic.engine.inheriting import digest_of, inherited, read_trials, source_places, write_trials
from autotelic.engine.outcomes import readable, roll_out, scored, try_all, try_from
from autotelic.engine.rescoring import rescore
from autotelic.engine.running import StartFrom, amend, described, execute, lay_out, plan_of, source_paths, wire_for
from autotelic.engine.same_body import BodyCheck
from autotelic.engine.seeds import first_noise_seed
from autotelic.engine.sources import Caller
from autotelic.engine.threads import one_blas_thread, own_blas_threads

__all__ = [
    "RATE",
    "BodyCheck",
    "Caller",
    "Evidence",
    "Gate",
    "StartFrom",
    "amend",
    "described",
    "digest_of",
    "execute",
    "first_noise_seed",
    "inherited",
    "lay_out",
    "one_blas_thread",
    "own_blas_threads",
    "plan_of",
    "read_trials",
    "readable",
    "repeats",
    "rescore",
    "roll_out",
    "scored",
    "source_paths",
    "source_places",
    "try_all",
    "try_from",
    "wire_for",
    "write_trials",
]
