"""The shipped scenarios learn. docs/results/learning.md has the full studies."""

import re
from pathlib import Path

import pytest

import autotelic
from autotelic.api.interfaces import kind_of


def error(scenario, **options):
    return (
        autotelic.run(scenario, settings={"run.evaluate_every": 10**6}, threads=1, **options)
        .evaluations()[-1]
        .metrics["error"]
    )


@pytest.mark.parametrize(
    "scenario", [name for name in autotelic.Registry().scenarios if name not in ("fishing-human", "recommended")]
)
def test_every_scenario_runs_and_spends_exactly_its_budget(scenario):
    assert autotelic.run(scenario, budget=41, settings={"run.evaluate_every": 0}).summary()["actions"] == 41


@pytest.mark.parametrize("scenario", ["arm-goal-babbling", "arm-sagg-riac"])
def test_the_arm_is_level_with_explauto(scenario):
    assert sum(error(scenario, seed=seed) for seed in range(2)) / 2 <= 0.015


def test_social_guidance_beats_curiosity_and_chance():
    errors = {name: error(f"fishing-{name}", budget=1500) for name in ("random", "sagg-riac", "sgim-d", "sgim-im")}
    assert max(errors["sgim-d"], errors["sgim-im"]) < min(errors["random"], errors["sagg-riac"])


def test_the_best_learner_is_far_ahead_on_the_arm():
    assert autotelic.run("arm-best", budget=1000).evaluations()[-1].metrics["error"] < 0.002


def test_a_space_of_pure_noise_is_left_alone():
    stored = autotelic.run("arm-spaces", settings={"run.evaluate_every": 5000})
    tables = [episode.table for episode in stored.episodes() if episode.parent is not None]
    assert tables.count("noise") / len(tables) < 0.12
    assert stored.evaluations()[-1].metrics["error_ball"] < 0.05


REGISTRY = autotelic.Registry()
MODEL = Path(__file__).parents[2] / "docs/examples/two-links.xml"
BODIES = {
    "mujoco": f"model = '{MODEL}'\noutcome = 'tip'\nduration = 0.1",
    "gymnasium": 'env = "Pendulum-v1"\noutcome = [0, 1]\nsteps = 5',
    "gymnasium-steps": 'env = "Pendulum-v1"',
    "external": "low = [0]\nhigh = [1]\nat_rest = [0, 0]",
}
STRATEGIES = {
    "sgim-im": "options = { explore = 1, copy = 2 }",
    "sgim-acts": "options = { explore = 1, copy = 2 }",
    "model-babbling": "options = { explore = 1 }",
    "active-model-babbling": 'bounds = { "*" = 1 }',
    "instant-replay": "train_at = [30]",
}
TABLES = """
teacher.use = "repertoire"
explore.use = "sagg-riac"
copy.use = "imitation"
babble.use = "motor-babbling"
networks.use = "replay-networks"
run = {{ budget = 40, evaluate_every = 0 }}
goals = {{ use = "box", low = {low}, high = {high} }}
memory.use = "{memory}"
evaluation.use = "{evaluation}"
"""


def of_kind(kind):
    return [name for name in REGISTRY.components if kind_of(REGISTRY.component(name)) == kind]


@pytest.mark.parametrize("body", of_kind("body"))
def test_every_strategy_on_every_body_runs_or_is_refused_at_load(body, write):
    width = {"rover": 19, "arm-and-ball": 6, "mujoco": 3, "gymnasium-steps": 3, "balls": 4, "tools": 155}.get(body, 2)
    stepped = body in ("rover", "gymnasium-steps")
    parts = (
        {"memory": "goal-memory", "evaluation": "revisit"} if stepped else {"memory": "nearest", "evaluation": "reach"}
    )
    write(
        "base.toml",
        TABLES.format(low=[-1] * width, high=[1] * width, **parts) + f'[body]\nuse = "{body}"\n{BODIES.get(body, "")}',
    )
    ran = set()
    for strategy in of_kind("strategy"):
        path = write("a.toml", f'extends = "base.toml"\n[strategy]\nuse = "{strategy}"\n{STRATEGIES.get(strategy, "")}')
        try:
            stored = autotelic.create(path)
        except autotelic.InputError as refusal:
            assert re.search("needs a|another body|real robot", str(refusal))
            continue
        assert autotelic.resume(stored.folder).summary()["actions"] == 40
        ran.add(strategy)
    assert ran >= {"random", "goal-babbling", "sagg-riac", "edge-babbling"} or body == "external"
    assert ("instant-replay" in ran, "sgim-im" in ran) == (stepped, body == "fishing")
