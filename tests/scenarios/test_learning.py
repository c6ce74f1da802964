"""The shipped scenarios learn. docs/results.md has the full studies."""

import pytest

import autotelic


def error(scenario, **options):
    return (
        autotelic.run(scenario, settings={"run.evaluate_every": 10**6}, threads=1, **options)
        .evaluations()[-1]
        .metrics["error"]
    )


@pytest.mark.parametrize("scenario", list(autotelic.Registry().scenarios))
def test_every_scenario_runs_and_spends_exactly_its_budget(scenario):
    assert autotelic.run(scenario, budget=41, settings={"run.evaluate_every": 0}).summary()["actions"] == 41


@pytest.mark.parametrize("scenario", ["arm-goal-babbling", "arm-sagg-riac"])
def test_the_arm_is_level_with_explauto(scenario):
    assert sum(error(scenario, seed=seed) for seed in range(3)) / 3 <= 0.015


def test_social_guidance_beats_curiosity_and_chance():
    errors = {name: error(f"fishing-{name}", budget=2000) for name in ("random", "sagg-riac", "sgim-d", "sgim-im")}
    assert max(errors["sgim-d"], errors["sgim-im"]) < min(errors["random"], errors["sagg-riac"])
