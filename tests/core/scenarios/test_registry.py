import json
import sys

import pytest

PLUGIN = """
import autotelic
class Mine(autotelic.Strategy):
    def episode(self, world):
        world.act([world.actions.centre])
@autotelic.hookimpl
def autotelic_components():
    return {{"{name}": Mine}}
"""


@pytest.fixture
def install(write, monkeypatch, tmp_path):
    """Lays out a distribution as pip would. All use the same entry-point name."""
    monkeypatch.syspath_prepend(tmp_path / "site")

    def make(package, code):
        write(f"site/{package}.py", code)
        write(f"site/{package}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        write(f"site/{package}-1.0.dist-info/entry_points.txt", f"[autotelic]\nplugins = {package}\n")
        monkeypatch.delitem(sys.modules, package, raising=False)

    return make


def test_an_outside_strategy_is_found_and_runs(install, cli):
    install("lab_one", PLUGIN.format(name="mine"))
    assert "lab_one" in cli("describe", "mine").out
    assert cli("run", "arm-random", "--budget", 5, "--set", "strategy.use=mine").status == 0


def test_a_broken_package_is_named_and_the_rest_works(install, cli):
    install("lab_broken", "raise RuntimeError('no licence')")
    result = cli("run", "arm-random", "--budget", 5, "--json")
    assert json.loads(result.out)["actions"] == 5
    assert "lab_broken" in result.err
    assert "no licence" in result.err


def test_a_shared_name_is_never_resolved(install, cli):
    install("lab_a", PLUGIN.format(name="mine"))
    install("lab_b", PLUGIN.format(name="mine"))
    result = cli("run", "arm-random", "--set", "strategy.use=mine")
    assert result.status == 2
    assert "lab_a" in result.err
    assert "lab_b" in result.err
    assert cli("run", "arm-random", "--budget", 5).status == 0
    assert "shared by" in cli("list").err
