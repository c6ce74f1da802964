import sys

import pytest

import autotelic
from autotelic.scenarios import fingerprint

STRATEGY = """
import autotelic
{top}
class Mine(autotelic.Strategy):
    def episode(self, world):
        {inside}
"""
ENVIRONMENT = """
import gymnasium, numpy as np
class Cart(gymnasium.Env):
    action_space = observation_space = gymnasium.spaces.Box(-1, 1, (1,), float)
    def reset(self, *, seed=None, options=None):
        return np.zeros(1), {{}}
    gain = {gain}
gymnasium.registry.pop("Cart-v0", None)
gymnasium.register("Cart-v0", Cart, disable_env_checker=True)
"""


def of(table, plugins, **settings):
    settings = {f"{table}.{key}": value for key, value in settings.items()}
    return fingerprint(autotelic.check("arm-random", settings=settings, plugins=plugins).components[table])


@pytest.mark.parametrize(
    ("top", "inside"),
    [
        ("", "import lab.deep.helper"),
        ("", "from lab.deep import helper"),
        ("", "import lab.front"),
        ("try:\n    import missing, lab.front\nexcept ImportError:\n    pass", "pass"),
    ],
)
def test_an_edit_to_any_import_counts_and_one_to_another_file_does_not(write, monkeypatch, tmp_path, top, inside):
    monkeypatch.syspath_prepend(tmp_path)
    write("lab/__init__.py", "")
    write("lab/front.py", "def f():\n    from .deep.helper import GAIN")
    write("lab/deep/helper.py", "GAIN = 1")
    plugins = [write("p.py", STRATEGY.format(top=top, inside=inside))]
    first = of("strategy", plugins, use="mine")
    write("lab/other.py", "GAIN = 2")
    assert of("strategy", plugins, use="mine") == first
    write("lab/deep/helper.py", "GAIN = 2")
    assert of("strategy", plugins, use="mine") != first
    assert "lab" not in sys.modules


def test_a_notebooks_class_counts_with_the_values_and_functions_that_it_names():
    def cell(top):
        names = {"__name__": "__main__"}
        exec(STRATEGY.format(top=top, inside="return [scale() for _ in 'ab']"), names)
        return of("strategy", [names["Mine"]], use="mine")

    first = cell("GAIN = 1\nscale = lambda: GAIN")
    assert cell("OTHER = 5\n\nGAIN = 1\nscale = lambda: GAIN") == first
    assert len({first, cell("GAIN = 2\nscale = lambda: GAIN"), cell("GAIN = 1\nscale = lambda: -GAIN")}) == 3


def test_a_gymnasium_environment_counts(write):
    settings = {"use": "gymnasium", "env": "Cart-v0", "outcome": [0]}
    found = [of("body", [write("env.py", ENVIRONMENT.format(gain=gain))], **settings) for gain in (1, 1, 2)]
    assert found[0] == found[1] != found[2]
