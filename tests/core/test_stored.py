"""Runs that earlier versions stored. Every later version must open them whole."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import autotelic

# Trials, the sums of their actions and outcomes, episodes, demonstrations and arrays; and a goal to reach.
STORED = {
    "format-1-fishing": ((40, -38.30741885669252, 5.011918732801004, 8, 2, 8), ["--goal", "0.5,0.5"]),
    "format-1-rover": ((400, -49.17767594988226, 3081.189847020732, 8, 0, 28), ["--goal-index", 1]),
}


@pytest.mark.parametrize("name", STORED)
def test_a_stored_run_opens_reports_and_goes_on(cli, name, monkeypatch):
    monkeypatch.setattr("autotelic_plugins.reports.page._DPI", 30)
    run, (contents, goal) = autotelic.Run(shutil.copytree(Path(__file__).parent / "stored" / name, "run")), STORED[name]
    trials, arrays = run.trials(), sum(map(len, run.arrays().values()))
    found = (
        len(trials),
        trials.actions.sum(),
        np.nansum(trials.outcomes),
        len(run.episodes()),
        len(run.demonstrations()),
    )
    assert (*found, arrays) == pytest.approx(contents)
    assert run.evaluations()[-1].actions == len(trials)
    for words in (["reach", *goal], ["export", "--to", "a.csv"], ["report"], ["resume", "--budget", len(trials) + 20]):
        assert cli(words[0], "run", *words[1:]).status == 0
    np.testing.assert_array_equal(run.trials().actions[:-20], trials.actions)
