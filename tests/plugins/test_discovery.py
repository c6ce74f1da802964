"""The ball and tool worlds, and the learners that find out what they control."""

import json
import sqlite3

import numpy as np
import pytest
from attrs import define
from PIL import Image

import autotelic
from autotelic import Body, Box, InputError, Origin, Skill, Trials
from autotelic_plugins.bodies import Balls, MountedArm, PlanarArm, Tools
from autotelic_plugins.bodies.balls import picture_of
from autotelic_plugins.evaluations import Coverage
from autotelic_plugins.files.shipped import data_file
from autotelic_plugins.memories import Nearest, PerSpace

OFF = {"run.evaluate_every": 0}


def stepped_through(action):
    """The tool world's rules, one step at a time: the samples of the two sticks' tips and the two toys."""
    handles, angles, toys = [-0.75 + 0.25j, 0.75 + 0.25j], [0.75 * np.pi, 0.25 * np.pi], [-0.3 + 1.1j, 0.3 + 1.1j]
    held, stuck, was_open, samples = [False] * 2, [False] * 2, False, []
    for step in range(41):
        *joints, gripper = np.clip(np.exp(-((step - np.arange(9, 50, 10)) ** 2) / 50) @ action.reshape(5, 4), -1, 1)
        headings = np.pi * (0.5 + np.cumsum(joints))
        hand, tips = np.exp(1j * headings) @ [0.5, 0.3, 0.2], []
        for kind in (0, 1):
            held[kind] = gripper < 0 and (held[kind] or (was_open and abs(hand - handles[kind]) <= 0.03))
            if held[kind]:
                handles[kind], angles[kind] = hand, headings[-1]
            tips.append(handles[kind] + 0.5 * np.exp(1j * angles[kind]))
            stuck[kind] |= abs(tips[kind] - toys[kind]) <= 0.01
            toys[kind] = tips[kind] if stuck[kind] else toys[kind]
        was_open = gripper >= 0
        samples.append([*tips, *toys])
    return np.ascontiguousarray(np.transpose(samples[::10])).view(float).ravel()


def test_the_tool_world_follows_its_rules():
    shown = np.vstack([np.load(data_file(f"tools-teacher-{kind}"))["actions"][::2] for kind in ("magnetic", "velcro")])
    body = Tools()
    actions = np.vstack([shown, body.actions.perturb(shown, 0.02, np.random.default_rng(0))])
    outcomes = body.perform(actions, np.arange(len(actions))).outcomes
    np.testing.assert_allclose(outcomes[:, 15:55], [stepped_through(action) for action in actions], atol=1e-9)
    assert (outcomes[:, 35:55] != body.rest[35:55]).any(axis=1).sum() >= 15


def test_random_actions_cover_what_was_published():
    assert autotelic.run("balls-random", budget=5000).evaluations()[-1].metrics["coverage"] == pytest.approx(
        0.097, abs=0.02
    )


def test_coverage_counts_cells_of_the_learners_own_outcomes():
    test = Coverage(Balls(), low=[-1, -1], high=[1, 1], cells=2)
    outcomes = np.array([[0.1, 0.1, 0, 0], [1, 1, -1, 0], [2, -1, 0, -1], [-1, -1, np.nan, np.nan], [-1, 1, -1, -1]])
    test.observe(Trials(outcomes, outcomes, origin=np.array([0, 0, 0, 0, Origin.INHERITED], np.int8)))
    assert test.evaluate(None) == {"coverage": 0.625, "coverage_ball": 0.5, "coverage_distractor": 0.75}


@pytest.mark.parametrize("scenario", ["balls-best", "balls-active"])
def test_the_learners_cover_the_ball_and_their_skills_take_a_space(scenario, cli, same):
    settings = {"memory.each": "nearest", "run.evaluate_every": 1500}
    run = autotelic.run(scenario, budget=1500, settings=settings)
    assert run.evaluations()[-1].metrics["coverage"] > 0.15  # Random actions cover 0.03.
    if scenario == "balls-best":
        assert run.arrays()["strategy"]["control"].tolist() == [1, 0]
        assert run.arrays()["strategy"]["actions"][1] == 0
    same(run, autotelic.resume(autotelic.run(scenario, budget=333, settings=settings).folder, budget=1500))
    goal = ",".join(map(str, (trials := run.trials()).outcomes[7, 2:]))
    [tried] = json.loads(cli("reach", run.folder, "--space", "distractor", f"--goal={goal}", "--json").out)
    assert tried["action"] == trials.actions[7].tolist()


def test_it_asks_those_who_know_and_moves_the_toys(cli):
    run = autotelic.run("tools-taught", budget=2000, settings={"strategy.period": 50})
    magnetic, velcro, useless = run.arrays()["strategy"]["requests"]
    assert (magnetic + velcro, useless) == (18, 2)
    assert min(run.evaluations()[-1].metrics.values()) > 0.001  # A toy at rest covers 0.0001.
    assert not run.arrays()["strategy"]["actions"][5:].any()
    goal = ",".join(map(str, run.demonstrations()[-1].outcome[15:25]))
    assert cli("show", run.folder, "--space", "stick_magnetic", f"--goal={goal}").status == 0


def test_from_pictures_alone_it_learns_where_the_ball_is(cli, same):
    run = autotelic.run("balls-images", budget=500, settings=OFF)
    trials, skill = run.trials(), Skill(run)
    np.testing.assert_array_equal(trials.observations, picture_of(trials.outcomes))
    with sqlite3.connect(run.folder / "run.sqlite") as database:
        assert database.execute("SELECT max(length(observations)) FROM trials").fetchone()[0] < 600
    caught = trials[(trials.outcomes[:, :2] != 0.6).any(axis=1)]
    elsewhere = picture_of(np.hstack([caught.outcomes[:, :2], -caught.outcomes[:, 2:]]))
    reached = Balls().perform(skill.suggest(skill.goals_of(elsewhere)), np.arange(len(caught))).outcomes
    assert len(caught) > 50
    assert np.median(np.linalg.norm((reached - caught.outcomes)[:, :2], axis=1)) < 0.05
    Image.fromarray(elsewhere[-1]).save("goal.png")
    [tried] = json.loads(cli("reach", run.folder, "--goal", "goal.png", "--json").out)
    assert tried["action"] == pytest.approx(skill.suggest(skill.goals_of(elsewhere[-1]))[0])
    short = autotelic.run("balls-images", budget=90, settings=OFF)
    same(short, autotelic.resume(autotelic.run("balls-images", budget=45, settings=OFF).folder, budget=90))


def test_no_learner_sees_hidden_outcomes():
    class Spy(autotelic.Strategy):
        def episode(self, world):
            assert np.isnan(world.act(world.actions.sample(2, world.rng)).outcomes).all()

    run = autotelic.run("balls-images", budget=4, settings={"strategy.use": "spy"}, plugins=[Spy])
    assert not run.trials().missed.any()
    with pytest.raises(InputError, match="hides its outcomes"):
        autotelic.check("balls-images", settings={"memory.use": "nearest"})


@define
class Cup(Body):
    """Two poses of an arm. The cup is carried along if the first is near it."""

    noise: float = 0.0
    actions, rest = Box.unit(6), np.array([1.0, 0, 0.3, 0.6])

    @property
    def spaces(self):
        return {"hand": slice(0, 2), "cup": slice(2, 4)}

    def perform(self, actions, seeds):
        arm = PlanarArm(joints=3, max_angle=np.pi / 2)
        first, second = (arm.perform(half, seeds).outcomes for half in np.hsplit(actions, 2))
        cup = np.where(np.linalg.norm(first - self.rest[2:], axis=1, keepdims=True) < 0.08, second, self.rest[2:])
        noise = [np.random.default_rng(seed).standard_normal(4) for seed in seeds.tolist()]
        return Trials(actions, np.c_[second, cup] + self.noise * np.array(noise))


@pytest.mark.parametrize("noise", [0, 1e-6, 1e-3])
def test_sensor_noise_does_not_hide_a_thing_that_seldom_moves(noise):
    settings = {"body.use": "cup", "body.noise": noise, "evaluation.spaces": ["cup"], "evaluation.cells": 21}
    run = autotelic.run("balls-best", budget=3000, settings=settings | {"memory.each": "nearest"}, plugins=[Cup])
    assert run.evaluations()[-1].metrics["coverage"] > 0.45  # Random actions get 0.03.


def test_a_memory_for_each_space_heeds_contexts():
    body, goal, context = MountedArm(), np.array([[0.5, 0.5]]), np.array([[0.3, 0.3, 0.8]])
    trials = body.perform(body.actions.sample(200, np.random.default_rng(0)), np.arange(200))
    divided, plain = PerSpace(body, each="nearest"), Nearest(body)
    for memory in (divided, plain):
        memory.add(trials)
    np.testing.assert_array_equal(
        divided.nearest_in(goal, context, 5).indices, plain.nearest_in(goal, context, 5).indices
    )
    assert not np.array_equal(divided.nearest_in(goal, context, 5).indices, divided.nearest(goal, 5).indices)
