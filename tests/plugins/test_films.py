from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import autotelic
from autotelic_plugins.bodies.mjcf import Mjcf
from autotelic_plugins.films import raster
from autotelic_plugins.films.animation import write_gif

TWO_LINKS = Path(__file__).parents[2] / "docs/examples/two-links.xml"


@pytest.mark.parametrize(("scenario", "width"), [("fishing-random", 840), ("arm-random", 600)])
def test_show_animates_what_reach_reports(cli, scenario, width):
    stored = autotelic.run(scenario, budget=100, settings={"run.evaluate_every": 0})
    result = cli("show", stored.folder, "--goal", "0.5,-0.2", "--to", "a.gif")
    assert f"error {autotelic.Skill(stored).reach([0.5, -0.2]).errors[0]:.4f}" in result.out
    with Image.open("a.gif") as gif:
        first = np.array(gif.convert("L"))[:400]
        gif.seek(gif.n_frames - 1)
        assert (gif.n_frames > 5, gif.width) == (True, width)
        assert (first != np.array(gif.convert("L"))[:400]).sum() > 500
    assert "needs a display" in cli("show", stored.folder, "--goal", "0,0", "--viewer").err


def test_the_filmed_cast_ends_where_the_trial_lands():
    stored = autotelic.run("fishing-random", budget=50, settings={"run.evaluate_every": 0})
    trials, body = stored.trials(), autotelic.check("fishing-random").components["body"]
    action = trials.actions[~trials.missed][0]
    film = body.film(action, 5, np.zeros(2))
    np.testing.assert_allclose(film.trail[-1, :2], body.perform(action[None], np.array([5])).outcomes[0], atol=0.03)


@pytest.mark.parametrize(("outcome", "axes"), [("tip", [0, 1, 2]), ("hand.xy", [0, 1]), ("tip.y", [1])])
def test_the_trail_follows_the_outcome(outcome, axes):
    body, action = Mjcf(model=TWO_LINKS, outcome=outcome), np.array([0.3, -0.6])
    film = body.film(action, 0, goal := np.full(len(axes), 0.1))
    np.testing.assert_allclose(
        film.trail[-1, axes], body.perform(action[None], np.zeros(1, int)).outcomes[0], atol=1e-6
    )
    np.testing.assert_array_equal(film.target[axes], goal)


def test_the_nearer_of_two_crossing_triangles_is_seen_and_none_from_behind():
    level = [[0, 0, 0], [0, 20, 0], [20, 0, 0]]
    tilted = [[0, 0, -4], [0, 20, -4], [20, 0, 16]]  # It comes through the other at x = 4.
    behind = [[0, 0, 99], [20, 0, 99], [0, 20, 99]]
    buffer = raster.blank(12, 10)
    raster.paint(buffer, np.array([level, tilted, behind], float), np.eye(3), np.zeros(3, bool))
    y, x = np.indices((10, 12)) + 0.5
    expected = np.where((x + y < 20)[..., None], np.where((x < 4)[..., None], [255, 0, 0], [0, 255, 0]), 255)
    np.testing.assert_array_equal(raster.colours_of(buffer), expected)


def test_a_mesh_is_drawn_in_its_material_and_hidden_groups_are_not(write):
    model = """<mujoco><asset><mesh name="m" vertex="0 0 0  .3 0 0  0 .3 0  0 0 .3"/>
    <material name="green" rgba="0 1 0 1"/></asset>
    <worldbody><body name="b"><joint name="j" axis="0 0 1" damping="1"/>
    <geom type="mesh" mesh="m" material="green" group="2"/>
    <geom size="0.5" rgba="0 0 1 1" group="3" mass="0"/></body></worldbody>
    <actuator><position joint="j" kp="30" ctrlrange="-1 1"/></actuator></mujoco>"""
    body = Mjcf(model=write("m.xml", model), outcome="j", movement="free", duration=0.02)
    write_gif(body.film(np.ones(4), 0, np.array([0.5])), Path("a.gif"))
    with Image.open("a.gif") as gif:
        red, green, blue = np.array(gif.convert("RGB"), int).T
    assert ((green > red + 60).mean() > 0.1, (blue > red + 60).sum()) == (True, 0)
