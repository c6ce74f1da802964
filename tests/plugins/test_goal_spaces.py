import numpy as np
import pytest

from autotelic_plugins.goal_spaces.box import BoxGoals
from autotelic_plugins.goal_spaces.regions import Regions, best_cut, interest, region_odds


def regions(**parameters):
    return Regions(BoxGoals(low=[-1, -1], high=[1, 1]), **parameters)


@pytest.mark.parametrize(
    ("competences", "window", "expected"),
    [
        ([], 4, 0),
        ([-1], 4, 0),
        ([-1, -0.8, -0.4, -0.2], 4, 0.3),
        ([-0.2, -0.4, -0.8, -1], 4, 0.3),
        ([0, 0, -1, -1, -1, -1], 4, 0),
        ([0, -1, -0.5], 10, 0.05),
    ],
)
def test_interest_worked_on_paper(competences, window, expected):
    assert interest(competences, window) == pytest.approx(expected)


def test_odds_worked_on_paper():
    np.testing.assert_allclose(region_odds(np.array([0.1, 0.2, 0.4])), [0, 0.25, 0.75])
    np.testing.assert_allclose(region_odds(np.array([0.2, 0.2])), [0.5, 0.5])


def test_a_cut_parts_progress_from_stagnation():
    goals = np.array([[0, -1], [0, 1]] * 4, dtype=float)
    axis, cut = best_cut(goals, np.array([-1, -1, -1, -1, 0, -1, 0, -1.0]), 4)
    assert axis == 1
    assert -1 < cut <= 1
    assert best_cut(np.zeros((8, 2)), np.zeros(8), 4) is None


def test_goals_gather_where_competence_rises():
    space, rng, inside = regions(), np.random.default_rng(0), []
    for _ in range(600):
        goal = space.sample(1, rng)
        inside.append((goal > 0).all())
        space.update(goal, np.array([-1 + sum(inside) / 600 * inside[-1]]))
    assert np.mean(inside[200:]) > 0.55  # The quadrant is a quarter of the box.


def test_regions_tile_the_box():
    space, rng = regions(capacity=5), np.random.default_rng(0)
    space.update(rng.uniform(-3, 3, (300, 2)), -rng.random(300))
    boxes = space.snapshot()["region"]
    assert len(boxes.interest) > 30
    assert (boxes.high - boxes.low).prod(axis=1).sum() == pytest.approx(4)
    assert (np.abs(space.sample(500, rng)) <= 1).all()


def test_the_third_mode_stays_near_the_worst_goal():
    space = regions(modes=(0, 0, 1), nearness=0.01)
    space.update(np.array([[0.5, 0.5], [-0.5, 0.2], [0, 0]]), np.array([-0.1, -0.9, -0.2]))
    np.testing.assert_allclose(space.sample(50, np.random.default_rng(0)), [[-0.5, 0.2]] * 50, atol=0.1)
