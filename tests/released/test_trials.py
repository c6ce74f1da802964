"""The first trials of the papers' scenarios, and the frozen files, as 0.1.0 had them.

Another processor or BLAS changes the last bits of a trial, and so its hash. So each run is pinned twice: by weighted
sums, which hold within a tolerance everywhere, and by a hash, which holds where a probe finds the same arithmetic.
"""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

import autotelic

PINS = Path(__file__).with_name("trials.json")
PINNED = json.loads(PINS.read_text())


def digest(*arrays):
    return hashlib.sha256(b"".join(np.nan_to_num(array, nan=-9.0).tobytes() for array in arrays)).hexdigest()[:16]


@cache
def arithmetic():
    """Uses the libraries alone, so that no change of ours can switch the hashes off."""
    values = np.random.default_rng(0).normal(size=(60, 25))
    single = values.astype(np.float32)
    products = values @ values.T, single @ single.T, np.linalg.lstsq(values, values[:, 0] ** 2)[0]
    versions = " ".join(version(name) for name in ("numpy", "scipy", "mujoco"))
    return f"{versions} {digest(*products, np.exp(values), np.sin(values), np.cos(values))}"


def measure(scenario, seed):
    """With the skill's answers to a few goals, since a random explorer's trials say nothing of its memory."""
    rover = scenario.startswith("rover")
    run = autotelic.run(scenario, seed=seed, budget=150, settings={"run.evaluate_every": 0})
    answers = np.zeros(1) if rover else autotelic.Skill(run).suggest([[0.5, 0.5], [-0.3, 0.1], [0, -0.6]])
    arrays = run.trials().actions, run.trials().outcomes, answers
    sums = [float(np.nan_to_num(array, nan=-9.0).ravel() @ np.cos(np.arange(array.size))) for array in arrays]
    return {"hash": digest(*arrays), "sums": sums}


@pytest.mark.parametrize("case", PINNED["runs"])
def test_a_papers_scenario_gives_the_same_trials(case):
    scenario, seed = case.split()
    if not scenario.startswith("arm") and version("mujoco").split(".")[:2] != ["4", "2"]:
        pytest.skip("another version of MuJoCo has other physics")
    found, pinned = measure(scenario, int(seed)), PINNED["runs"][case]
    assert found["sums"] == pytest.approx(pinned["sums"], abs=1e-5)
    if arithmetic() == PINNED["arithmetic"]:
        assert found["hash"] == pinned["hash"]


def frozen(name):
    data = autotelic.Registry().data
    [path] = [data[name]] if name in data else Path(str(files("autotelic_plugins"))).rglob(name)
    return hashlib.sha256(path.read_text(encoding="utf-8").encode()).hexdigest()[:16]


@pytest.mark.parametrize("name", PINNED["files"])
def test_a_frozen_file_is_unchanged(name):
    assert frozen(name) == PINNED["files"][name]
