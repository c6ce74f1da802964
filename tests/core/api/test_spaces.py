"""One distance for search, competence and the test."""

import numpy as np
import pytest
from attrs import define

import autotelic
from autotelic import InputError, Space, Trials, parameter
from autotelic_plugins.bodies import ArmAndBall, PlanarArm
from autotelic_plugins.files.goals import GoalFile

OFF = {"run.evaluate_every": 0}


def test_distances_worked_on_paper():
    space = Space("pose", slice(0, 2), [0, 0], ["x", "heading"], ["m", "rad"], [2, 3], angles=[1])
    goals, outcomes = np.array([[0, np.pi], [0, 0], [0, 0]]), np.array([[2, -np.pi], [4, np.pi], [np.nan, np.nan]])
    np.testing.assert_allclose(space.distance(goals, outcomes), [4, 10, np.nan])
    np.testing.assert_allclose(space.difference(np.array([1, 3.0]), np.array([0, -3.0])), [1, 6 - 2 * np.pi])
    assert space.labels == ["x (m)", "heading (rad)"]


@define
class Stretched(PlanarArm):
    factor: float = parameter(1.0, "Of y.")

    def perform(self, actions, seeds):
        return Trials(actions, super().perform(actions, seeds).outcomes * [1, self.factor])


@pytest.mark.parametrize(("strategy", "memory"), [("edge-babbling", "regression"), ("sagg-riac", "locality")])
def test_a_weight_undoes_a_change_of_units_on_one_axis(strategy, memory):
    def run(factor, **more):
        settings = {"body.use": "stretched", "body.factor": factor, "evaluation.search": 500} | more
        settings |= {"strategy.use": strategy, "memory.use": memory}
        settings |= {"bounds.low": [-1, -factor], "bounds.high": [1, factor], "goals.capacity": 1000}
        return autotelic.run("arm-sagg-riac", budget=200, settings=settings, plugins=[Stretched])

    plain, weighted = run(1), run(128, **{"spaces.outcome.weights": [1, 1 / 128]})
    np.testing.assert_allclose(weighted.trials().actions, plain.trials().actions, atol=1e-9)
    assert weighted.evaluations()[-1].metrics == pytest.approx(plain.evaluations()[-1].metrics)
    assert [e.competence for e in weighted.episodes()] == pytest.approx([e.competence for e in plain.episodes()])


def test_a_scenario_chooses_axes_and_a_goal_file_follows_their_names(write, same, cli):
    text = 'extends = "arm-best"\n[spaces.flipped]\naxes = ["y", "x"]\nunits = ["m", "m"]\n[memory]\nspace = "flipped"'
    run = autotelic.run(write("a.toml", text), budget=150)
    shipped = GoalFile.read(autotelic.Registry().data["arm7-goals"]).goals(2)
    np.testing.assert_array_equal(run.arrays()["evaluation"]["goals"], shipped[:, ::-1])
    assert {*run.history().goal_spaces} == {None, "flipped"}
    skill = autotelic.Skill(run)
    assert skill.space.labels == ["y (m)", "x (m)"]
    np.testing.assert_allclose(PlanarArm().perform(skill.suggest([0.2, 0.7]), None).outcomes, [[0.7, 0.2]], atol=0.02)
    assert "0.2000, 0.7000" in cli("reach", run.folder, "--goals", write("g.csv", "goal_x,goal_y\n0.7,0.2")).out
    same(run, autotelic.run(run.folder / "scenario.toml"))


@pytest.mark.parametrize(("axis", "column"), [("x", 0), ("y", 1)])
def test_a_space_of_fewer_axes_takes_just_those_from_a_goal_file(axis, column):
    run = autotelic.run("arm-random", budget=20, settings={"spaces.outcome.axes": [axis]})
    shipped = GoalFile.read(autotelic.Registry().data["arm7-goals"]).goals(2)
    np.testing.assert_array_equal(run.arrays()["evaluation"]["goals"], shipped[:, [column]])


class Dial(autotelic.Body):
    actions, rest, axis_names = autotelic.Box([-np.pi], [np.pi]), np.zeros(1), ("angle",)

    def perform(self, actions, seeds):
        return Trials(actions, (actions * 3 + np.pi) % (2 * np.pi) - np.pi)


def test_an_angle_is_reached_across_its_seam(write):
    settings = {"body.use": "dial", "spaces.outcome.angles": ["angle"], "memory.use": "regression"}
    settings["evaluation.test_goals"] = write("g.csv", f"angle\n3.14\n-3.14\n{2 * np.pi + 1}")
    run = autotelic.run("arm-random", budget=200, settings=settings, plugins=[Dial])
    assert run.evaluations()[-1].metrics["error"] < 0.005  # Without the angle, it would be above 1.


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[spaces.outcome]\naxes = ["x", "w"]', r'\[spaces.outcome\] axes: there is no axis "w"'),
        ("[spaces.outcome]\nweights = [1]", "one item for each of the axes x, y"),
        ("[spaces.outcome]\nweights = [1, 0]", "above 0"),
        ("[spaces.outcome]\nweight = [1, 2]", 'Did you mean "weights"'),
        ('[spaces.tip]\naxes = ["x"]', "used by no memory"),
        ("[spaces]\nweights = [1, 2]", "table of its own"),
    ],
)
def test_a_mistaken_space_is_explained(write, text, message):
    with pytest.raises(InputError, match=message):
        autotelic.check(write("a.toml", f'extends = "arm-random"\n{text}'))


class Occluded(ArmAndBall):
    def perform(self, actions, seeds):
        outcomes = super().perform(actions, seeds).outcomes
        outcomes[actions[:, 0] > 0, 2] = np.nan
        return Trials(actions, outcomes)


def test_a_miss_in_one_space_leaves_the_others_alone():
    settings = {"strategy.use": "random", "ball-test.search": 300, "hand-test.search": 300}
    whole = autotelic.run("arm-spaces", budget=100, settings=settings)
    run = autotelic.run("arm-spaces", budget=100, settings=settings | {"body.use": "occluded"}, plugins=[Occluded])
    trials = run.trials()
    assert np.isnan(trials.outcomes).tolist() == [[False] * 2 + [a > 0] * 2 + [False] * 2 for a in trials.actions[:, 0]]
    assert run.evaluations()[-1].metrics["error_hand"] == whole.evaluations()[-1].metrics["error_hand"]
    assert len(autotelic.Skill(run, space="hand").memory.nearest(np.zeros((1, 2)), 100).indices[0]) == 100
    assert len(autotelic.Skill(run).memory.nearest(np.zeros((1, 2)), 100).indices[0]) == (~trials.missed).sum()
