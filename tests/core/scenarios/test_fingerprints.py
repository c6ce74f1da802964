import sys
from importlib import metadata
from pathlib import Path

import pytest

import autotelic
from autotelic.scenarios import fingerprint, fingerprints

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


def test_a_run_records_its_plugins_source_and_libraries(write):
    plugin = write(
        "mine.py", STRATEGY.format(top="import pandas", inside="world.act(world.actions.sample(1, world.rng))")
    )
    run = autotelic.create("arm-random", settings={"strategy.use": "mine"}, plugins=[plugin])
    assert [copy.read_text() for copy in run.folder.rglob("*.py")] == [plugin.read_text()]
    assert run.facts()["versions"]["pandas"] == metadata.version("pandas")


def test_an_edit_to_what_only_shows_results_changes_no_fingerprint(write, monkeypatch):
    def after_editing(file):
        write(f"ours/{file}", "# A comment.")
        return fingerprints._installation.__wrapped__()

    monkeypatch.setattr(fingerprints, "_file_of", lambda _: Path("ours/__init__.py"))
    assert after_editing("__init__.py") == after_editing("tui/app.py") != after_editing("bodies/arm.py")


def test_a_fault_in_a_plugins_constructor_keeps_its_traceback(write):
    text = STRATEGY.format(
        top="import attrs\n@attrs.define", inside="pass\n    def __attrs_post_init__(self): int('x')"
    )
    with pytest.raises(ValueError, match="invalid literal") as caught:
        autotelic.check("arm-random", settings={"strategy.use": "mine"}, plugins=[write("mine.py", text)])
    assert caught.traceback[-1].name == "__attrs_post_init__"
