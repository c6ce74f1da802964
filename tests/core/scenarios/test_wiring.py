"""What a component is handed, and components that are composed in Python."""

import numpy as np
import pytest
from attrs import define

import autotelic
from autotelic import Anatomy, Body, ContractError, Evaluation, InputError, Puppet, Request, Strategy, Teacher
from autotelic.testing import check_plugin
from autotelic_plugins.bodies import Fishing, PlanarArm
from autotelic_plugins.evaluations import Reach
from autotelic_plugins.goal_spaces import BoxGoals
from autotelic_plugins.memories import Nearest
from autotelic_plugins.strategies import GoalBabbling, Imitation, RandomActions, SgimIm
from autotelic_plugins.teachers import Repertoire

OFF = {"run.evaluate_every": 0}


def cheat(kind, free):
    @define
    class Cheat(Strategy):
        body: kind

        def episode(self, world):
            free(self.body, world)
            world.act(world.actions.sample(1, world.rng))

    return Cheat


@pytest.mark.parametrize("kind", [Anatomy, Body, PlanarArm, Puppet])
def test_a_learner_cannot_try_the_body(kind):
    assert check_plugin(cheat(kind, lambda body, _: (body.rest, body.actions, body.spaces)), "arm-random")
    with pytest.raises(ContractError, match=r"world\.act"):
        check_plugin(cheat(kind, lambda body, world: body.perform(world.actions.sample(2000, world.rng), None)))
    with pytest.raises(ContractError, match=r"world\.act"):
        check_plugin(cheat(kind, lambda body, _: body.follow([], None)), "arm-random")


@define
class Prying(Strategy):
    teacher: Teacher

    def episode(self, world):
        self.teacher.demonstrate(Request(np.empty((0, 2))), world.rng)


@define
class Peeking(Strategy):
    evaluation: Evaluation

    def episode(self, world):
        world.act([world.actions.centre])


def test_a_learner_reaches_neither_a_teacher_nor_the_test():
    with pytest.raises(ContractError, match=r"world\.watch"):
        autotelic.run("fishing-imitation", settings={"strategy.use": "prying"}, plugins=[Prying])
    with pytest.raises(InputError, match="may not see the evaluation"):
        autotelic.check("arm-random", settings={"strategy.use": "peeking"}, plugins=[Peeking])


class Helped(Body):
    """Has methods of three abilities, and declares none."""

    actions, rest, joint_count = autotelic.Box.unit(2), np.array([1.0, 0]), 2
    fit, trajectory = staticmethod(PlanarArm(joints=2).fit), staticmethod(PlanarArm(joints=2).trajectory)

    def place(self, actions):
        return PlanarArm(joints=2).perform(actions, None)

    def snapshot(self):
        raise AssertionError

    def perform(self, actions, seeds):
        return self.place(actions)


def test_an_ability_is_declared_or_asked_for_and_never_guessed(write, notices):
    casts = write("c.csv", "demo,time,joint_0,joint_1,x,y\na,0,0,0,,\na,1,1,0.5,0.306,0.919\n")
    settings = {"body.use": "helped", "strategy.use": "imitation", "evaluation.search": 100}
    settings |= {"teacher.use": "repertoire", "teacher.demonstrations": casts}
    run = autotelic.run("arm-goal-babbling", budget=10, settings=settings, plugins=[Helped])
    assert (len(run.demonstrations()), len(run.evaluations())) == (2, 1)
    assert "add autotelic.Recorded to the bases of Helped" in notices.text


def test_composed_objects_give_the_run_of_the_same_scenario_and_resume(same):
    arm = PlanarArm()
    memory = Nearest(arm)
    strategy = GoalBabbling(BoxGoals(low=[-1, -1], high=[1, 1]), memory)
    scenario = autotelic.compose(arm, strategy, Reach(arm, memory, test_goals="arm7-goals"))
    run = autotelic.resume(autotelic.run(scenario, seed=2, budget=40).folder, budget=90)
    same(run, autotelic.run("arm-goal-babbling", seed=2, budget=90))
    assert not memory.nearest(np.zeros((1, 2)), 1).indices.size
    with pytest.raises(InputError, match="one body"):
        autotelic.compose(PlanarArm(joints=3), strategy, Reach(arm, memory))


def test_a_composed_scenario_takes_options_teachers_and_classes_of_a_notebook():
    @define
    class Still(Strategy):
        def episode(self, world):
            world.act([world.actions.centre])

    rod = Fishing()
    memory, goals = Nearest(rod), BoxGoals(low=[-1, -1], high=[1, 1])
    options = [(Still(), 1), (RandomActions(batch=2), 1), (RandomActions(batch=3), 1)]
    options.append((Imitation(rod, Repertoire(rod), goals, memory), 2))
    scenario = autotelic.compose(rod, SgimIm(goals, memory, options=options), Reach(rod, memory), name="mine")
    [[run]] = autotelic.compare(scenario, seeds=[0], budget=60, settings=OFF).runs().values()
    assert {episode.table for episode in run.episodes()} == {"strategy", "still", "random", "random-2", "imitation"}
    assert autotelic.resume(run.folder, budget=70, plugins=[Still]).summary()["inexact_resumes"] == []
