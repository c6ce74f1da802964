from pathlib import Path

import pytest
from attrs import define
from hypothesis import given
from hypothesis import strategies as st

import autotelic
from autotelic import InputError, Strategy, parameter
from autotelic.scenarios import ScenarioError, Typed

ARM = 'extends = "arm-sagg-riac"\n'


def values(scenario, table, **options):
    return autotelic.check(scenario, **options).plan.parts[table].values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[memory]\nuse = "neerest"', '[memory] use: There is no plugin "neerest". Did you mean "nearest"?'),
        ("[goals]\nwindw = 3", 'my.toml: [goals] has no parameter "windw". Did you mean "window"?'),
        ("[goals]\nWindow = 3", 'Did you mean "window"?'),
        ('[goals]\nwindow = "3"', "window must be a whole number"),
        ("[goals]\nwindow = 2.5", "window must be a whole number"),
        ("[goals]\nwindow = true", "window must be a whole number"),
        ("[goals]\nwindow = 1", "at least 2, not 1"),
        ("[goals]\nmodes = [1, 2]", "a list of 3"),
        ("[strategy]\nspread = nan", "finite number"),
        ("[bounds]\nhigh = [inf, 1]", "finite number"),
        ("[bounds]\nlow = [2, 2]", "low must be below high"),
        ("[bounds]\nlow = [0, 0, 0]\nhigh = [1, 1, 1]", "have 3 numbers, but the outcomes have 2"),
        ('[goals]\nbounds = "goals"', "cycle: goals → goals"),
        ('[strategy]\ngoals = "memory"', 'needs a GoalSpace. [memory] is "nearest"'),
        ('[goals]\nbounds = "memory"', "needs a goal space with a box around it"),
        ('[strategy]\ngoals = "gaols"', 'no table "gaols". Did you mean "goals"?'),
        ('[strategy]\nuse = "imitation"', "needs a [teacher] table"),
        ('[strategy]\nuse = "sgim-im"', "needs options"),
        ('[strategy]\nuse = "sgim-im"\noptions = { a = 0 }\n[a]\nuse = "random"', "costs above 0"),
        ('[strategy]\nuse = "box"', "of the kind goal-space, not strategy"),
        ('[strategy]\nuse = "os:system"', "There is no plugin"),
        ('[spare]\nuse = "random"', "[spare] is not used"),
        ("[Body]\njoints = 3", 'Did you mean "body"?'),
        ("[run]\nbudget = 0", "budget must be a whole number, at least 1"),
        ("[run]\nseed = -1", "seed must be"),
        ("budget = 5", "Put it under [run]"),
        ('[evaluation]\ntest_goals = "gone.csv"', "there is no file"),
        ("[body", "not valid TOML"),
        ("x = " + "[" * 5000, "nests its values too deeply"),
        ("#" * 1_000_001, "the limit"),
        ("[body]\njoints = 100000000", "at most 10,000"),
        ('[strategy]\nuse = "imitation"\n[teacher]\nuse = "repertoire"', "autotelic remake"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_before_anything_runs(cli, write, text, message):
    result = cli("run", write("my.toml", ARM + text))
    assert result.status == 2
    assert message in result.err
    assert not Path("runs").exists()


def test_all_mistakes_come_together(write):
    with pytest.raises(ScenarioError) as caught:
        autotelic.check(write("my.toml", ARM + "[goals]\nwindow = 0\nx = 1\n[body]\njoints = 0"))
    assert {(m.table, m.key) for m in caught.value.mistakes} == {
        ("goals", "window"),
        ("goals", "x"),
        ("body", "joints"),
    }


def test_tables_merge_by_key_until_use_changes(write):
    write("base/parent.toml", ARM + "[strategy]\nlength = 7\nspread = 0.3")
    merged = values(
        write("a.toml", 'extends = "base/parent.toml"\n[strategy]\nuse = "sagg-riac"\nlength = 9'), "strategy"
    )
    assert (merged["length"], merged["spread"]) == (9, 0.3)
    assert (
        values(write("b.toml", 'extends = "base/parent.toml"\n[strategy]\nuse = "goal-babbling"'), "strategy")["spread"]
        != 0.3
    )


def test_an_inherited_table_that_nothing_uses_is_dropped(write):
    assert "goals" not in autotelic.check(write("a.toml", ARM + '[strategy]\nuse = "random"')).components


def test_paths_are_relative_to_the_file_that_names_them(write):
    goals = write("dé jà/goals.csv", "x,y\n0,1\n")
    write("dé jà/parent.toml", ARM + '[evaluation]\ntest_goals = "goals.csv"')
    assert (
        values(write("other/child.toml", 'extends = "../dé jà/parent.toml"'), "evaluation")["test_goals"]
        == goals.resolve()
    )


def test_a_file_saved_on_windows(write):
    assert (
        values(write("a.toml", "\ufeff" + (ARM + "[body]\njoints = 3\n").replace("\n", "\r\n")), "body")["joints"] == 3
    )


def test_a_loop_of_extends_is_named(write):
    write("b.toml", 'extends = "a.toml"')
    with pytest.raises(InputError, match=r"a\.toml → b\.toml → a\.toml"):
        autotelic.check(write("a.toml", 'extends = "b.toml"'))


@define
class Labelled(Strategy):
    label: str = parameter("", "Text.")
    rate: float = parameter(0.5, "A number.")

    def episode(self, world):
        world.act([world.actions.centre])


@pytest.mark.parametrize(
    ("key", "typed", "expected"),
    [
        ("label", "1E234", "1E234"),
        ("label", "true", "true"),
        ("label", '"a b"', "a b"),
        ("rate", "1e-3", 0.001),
        ("rate", "1", 1.0),
    ],
)
def test_set_keeps_text_as_text_and_numbers_as_numbers(key, typed, expected):
    settings = {f"strategy.{key}": Typed(typed), "strategy.use": Typed("labelled")}
    value = values("arm-random", "strategy", settings=settings, plugins=[Labelled])[key]
    assert (value, type(value)) == (expected, type(expected))


def test_set_changes_one_cost():
    assert values("fishing-sgim-im", "strategy", settings={"strategy.options.copy": Typed("4")})["options"] == {
        "explore": 1,
        "copy": 4,
    }


@pytest.mark.parametrize("setting", ["teacher.tiles=3", "nothing.x=1", "body", "body=1", "body.joints.x.y=1"])
def test_a_setting_that_affects_nothing_is_a_mistake(cli, setting):
    result = cli("check", "fishing-sgim-im", "--set", "strategy.use=random", "--set", setting)
    assert result.status == 2
    assert setting.partition("=")[0] in result.err


ADDRESSES = [
    *(
        "run.seed",
        "run.evaluate_every",
        "body.joints",
        "body.max_angle",
        "body.use",
        "bounds.low",
        "bounds.high",
        "goals.modes",
    ),
    *("goals.window", "goals.bounds", "strategy.length", "strategy.spread", "strategy.exploration", "strategy.use"),
    *("strategy.options.x", "memory.space", "evaluation.test_goals"),
]
SCALARS = st.one_of(
    st.integers(-3, 40), st.integers(), st.floats(), st.sampled_from(["true", "{}", "1979-05-27", "goals", "~x", "/"])
)
WORDS = st.one_of(
    SCALARS, st.lists(SCALARS, max_size=3).map(lambda items: f"[{', '.join(map(str, items))}]"), st.text(max_size=8)
)


@given(st.sampled_from(ADDRESSES), WORDS)
def test_any_setting_works_or_is_explained(cli, few_goals, address, value):
    goals = f"evaluation.test_goals={few_goals['evaluation.test_goals']}"
    result = cli("run", "arm-sagg-riac", "--budget", 12, "--set", goals, "--set", f"{address}={value}")
    assert (result.status == 0 and "Stored in" in result.out) or (result.status == 2 and 0 < len(result.err) < 1500)


@given(
    st.lists(
        st.sampled_from(
            [
                "[body]",
                "[goals]",
                "[[run]]",
                "[a.b]",
                "use = 1",
                'use = "box"',
                "low = 0",
                "extends = 3",
                "description = []",
                "=",
                '"\\u001b" = 1',
            ]
        ),
        max_size=5,
    )
)
def test_any_scenario_text_works_or_is_explained(cli, write, lines):
    result = cli("check", write("any.toml", ARM + "\n".join(lines)))
    assert (result.status == 0 and "No mistakes" in result.out) or (result.status == 2 and "any.toml" in result.err)
    assert "\x1b" not in result.err


def test_a_setting_may_put_a_table_out_of_use_but_hides_no_unused_one(write):
    assert "goals" not in autotelic.check("arm-goal-babbling", settings={"strategy.use": "random"}).components
    with pytest.raises(InputError, match=r"\[spare\] is not used"):
        autotelic.check(write("a.toml", ARM + '[spare]\nuse = "random"'), settings={"strategy.use": "random"})
