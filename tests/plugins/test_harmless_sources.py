"""A warm start never does clear harm: it is converted and adapted, or refused with the cause."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from attrs import define, evolve

import autotelic
from autotelic import AskTell, Body, Box, InputError, Origin, Skill, Trials
from autotelic_plugins.bodies import PlanarArm
from autotelic_plugins.memories import Regression
from autotelic_plugins.memories.models.prior import Prior

OFF = {"run.evaluate_every": 0}
NUMBERS = {"body.use": "external", "body.low": [-1.5, -1.5], "body.high": [1.5, 1.5], "body.at_rest": [1, 0]}
JOINTS = NUMBERS | {"body.joints": ["shoulder", "elbow"], "body.start": [0, 0], "body.outcome_unit": "m"}


@define
class Post(Body):
    """Four links. A movement that ends with a joint in the post is a miss."""

    radius: float = 0.0
    noise: float = 0.0
    actions, rest = Box.unit(4), np.array([1.0, 0])

    def perform(self, actions, seeds):
        places = np.exp(1j * np.cumsum(actions * np.pi / 3, axis=1)).cumsum(axis=1) / 4
        hit = (abs(places[:, :3] - (0.45 - 0.2j)) < self.radius).any(axis=1, keepdims=True)
        noise = [np.random.default_rng(seed).standard_normal(2) for seed in seeds.tolist()] if self.noise else 0
        tips = np.c_[places[:, -1].real, places[:, -1].imag] + self.noise * np.array(noise)
        return Trials(actions, np.where(hit, np.nan, tips))


def post(budget, source=None, settings=OFF, **body):
    own = {"body.use": "post"} | {f"body.{key}": value for key, value in body.items()}
    return autotelic.run("recommended", budget=budget, settings=own | settings, plugins=[Post], start_from=source)


def tip(angles):
    return np.array([np.cos(np.cumsum(angles)).mean(), np.sin(np.cumsum(angles)).mean()])


def real(out, settings, budget=1, **more):
    return AskTell("recommended", out, budget=budget, tests=False, settings=settings, **more)


def test_a_source_of_the_same_seed_is_not_drawn_again(same):
    first = autotelic.run("arm-random", budget=50, settings=OFF)
    second = autotelic.run("arm-random", budget=50, settings=OFF, start_from=first)
    third = autotelic.run("arm-random", budget=50, settings=OFF, start_from=second)
    assert len(np.unique(third.trials().actions, axis=0)) == 150
    same(second, autotelic.run(second.folder / "scenario.toml"))


def test_an_obstacle_that_the_first_repeat_passes_is_still_learned():
    warm, cold = (post(300, source, radius=0.1) for source in (post(800), None))
    body = Post(radius=0.1)
    trials = body.perform(body.actions.sample(300, np.random.default_rng(0)), np.arange(300))
    errors = [Skill(run).reach(trials.outcomes[~trials.missed], body).errors.mean() for run in (warm, cold)]
    assert not warm.history().practised.missed[0]
    assert errors[0] < 1.5 * errors[1]


def test_a_memory_that_cannot_adapt_is_refused_another_body_but_not_its_own():
    nearest = OFF | {"memory.use": "nearest"}
    source, noisy = post(200, settings=nearest), post(200, settings=nearest, noise=0.05, radius=0.1)
    autotelic.export(source, "source.csv")
    for given in (source, "source.csv"):
        with pytest.raises(InputError, match=r'another body: \d+ of 200 .* \[memory\] is "nearest"'):
            post(1, given, nearest, radius=0.1)
    with pytest.raises(InputError, match="not a run of this real robot"):
        real("real", nearest | {"body.use": "post"}, plugins=[Post], start_from=source)
    accepted = [
        post(1, source, nearest),
        post(1, noisy, nearest, noise=0.05, radius=0.1),
        post(1, source, nearest | {"run.trust_sources": True}, radius=0.1),
    ]
    assert [run.summary()["inherited"] for run in accepted] == [200] * 3


def test_misses_from_the_first_trial_on_leave_a_run_that_goes_on():
    arm = PlanarArm(joints=2)
    source = arm.perform(arm.actions.sample(2100, np.random.default_rng(0)), None)
    np.savez("source.npz", actions=source.actions, outcomes=source.outcomes)
    for budget in (25, 30):
        with real("real", {"body.use": "planar-arm", "body.joints": 2}, budget, start_from="source.npz") as loop:
            for question in loop:
                loop.tell(None if budget == 25 else arm.perform(question.action[None], None).outcomes[0])
        assert np.isfinite(Skill(loop.run).suggest([0.9, 0.1])).all()


@pytest.mark.parametrize("file", ["source", "trials.csv", "trials.npz"])
def test_an_export_is_converted_or_refused_like_its_run(file):
    with real("source", JOINTS, 20) as loop:
        for question in loop:
            loop.tell(tip(question.trajectory().positions[-1]))
    if file != "source":
        autotelic.export("source", file)
    other = {"body.joints": ["elbow", "shoulder"], "body.units": ["deg", "deg"], "body.outcome_unit": "mm"}
    with real("other", JOINTS | other | {"body.low": [-90, -170], "body.high": [120, 100]}, start_from=file) as loop:
        trials = loop.run.trials()
    angles = np.radians(np.array([15, -35]) + trials.actions * [105, 135])[:, ::-1]
    np.testing.assert_allclose(trials.outcomes, [1000 * tip(pose) for pose in angles])
    assert len(trials) == 20
    with pytest.raises(InputError, match="movements of named joints, and the body's plain numbers"):
        real("numbers", NUMBERS, start_from=file)


def test_an_npz_export_has_the_pictures_and_a_csv_file_is_refused_for_lack_of_them():
    source = autotelic.run("balls-images", budget=10, settings=OFF)
    for file in ("p.npz", "p.csv"):
        autotelic.export(source, file)
    copied = autotelic.create("balls-images", start_from="p.npz").trials()
    np.testing.assert_array_equal(copied.observations, source.trials().observations)
    with pytest.raises(InputError, match="sees only pictures"):
        autotelic.create("balls-images", start_from="p.csv", out="dead")
    assert not Path("dead").exists()


def test_a_format_1_run_of_free_movements_is_refused_by_a_smooth_body():
    old = shutil.copytree(Path(__file__).parents[1] / "released/stored/format-1-keyframe", "old")
    body = autotelic.Run(old).scenario()["body"]
    settings = {"body.use": "mujoco", "body.model": Path(old, body["model"]), "body.outcome": body["outcome"]}
    with pytest.raises(InputError, match="only one of the two moves"):
        autotelic.create("recommended", settings=settings | {"body.knots": 4}, start_from=old)


def test_a_longer_chain_of_runs_needs_no_more_priors(monkeypatch):
    body, made, build = Post(noise=0.01), [], Prior.__init__
    monkeypatch.setattr(Prior, "__init__", lambda *given: made.append(1) or build(*given))
    trials = body.perform(body.actions.sample(200, np.random.default_rng(0)), np.arange(200))
    Regression(body).add(evolve(trials, origin=np.full(200, Origin.INHERITED), generation=np.arange(200) // 20))
    assert len(made) == 2
