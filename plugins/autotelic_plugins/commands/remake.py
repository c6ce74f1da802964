"""`remake`: test goals and synthetic demonstrations for a new or changed body."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from autotelic import InputError, Puppet, Registry, Threaded
from autotelic.api.interfaces import kind_of
from autotelic.engine import one_blas_thread
from autotelic.scenarios import load_scenario, make_plan, wire
from autotelic_plugins.commands.options import Plugins, ScenarioName, Settings, Threads, read_settings
from autotelic_plugins.commands.terminal import say
from autotelic_plugins.files.demonstrations import write_demonstrations
from autotelic_plugins.files.goals import write_goals
from autotelic_plugins.files.made_for import made_for
from autotelic_plugins.points import slug
from autotelic_plugins.survey.goals import tile_goals
from autotelic_plugins.survey.teachers import learners_teachers, smooth_teacher


def remake(
    scenario: ScenarioName,
    to: Annotated[Path, Option(metavar="FOLDER", help="Where the files go. None is overwritten.")],
    trials: Annotated[
        int, Option(min=100, max=1_000_000, metavar="N", help="Trials in each of the three searches.")
    ] = 40_000,
    seed: Annotated[int, Option(min=0, metavar="N", help="The seed of the searches.")] = 0,
    goals_only: Annotated[bool, Option("--goals-only", help="Make no demonstrations.")] = False,
    settings: Settings = None,
    threads: Threads = None,
    plugins: Plugins = None,
) -> None:
    """Make test goals and the three teachers' demonstrations for a scenario's body."""
    registry = Registry(plugins or ())
    plan = make_plan(load_scenario(scenario, registry).with_settings(read_settings(settings)), registry)
    memories = [name for name, part in plan.only("evaluation").parts.items() if kind_of(part.component) == "memory"]
    wiring = wire(plan.only("body", *memories))
    body = wiring.components["body"]
    if body.context_names:
        raise InputError("This body has contexts. Its test makes its goals together with their starts, and keeps both.")
    if body.stepped:
        raise InputError("This body is stepped in closed loop, so it has no fixed area to tile.")
    if isinstance(body, Threaded):
        body.use_threads(threads or os.cpu_count() or 1)
    tested = [wiring.spaces()[table] for table in memories] or [wiring.description.outcome_space()]
    use, spaces = plan.parts["body"].use, {space.name: space for space in tested}
    goal_files = {to / f"{use}-{f'{slug(name)}-' * (len(spaces) > 1)}goals.csv": name for name in spaces}
    paths = [to / f"{use}-teacher-{number}.csv" for number in (1, 2, 3)]
    if taken := [path for path in (*goal_files, *paths) if path.exists()]:
        raise InputError(f"{taken[0]} already exists. Choose another folder.")
    to.mkdir(parents=True, exist_ok=True)
    with one_blas_thread():
        for path, name in goal_files.items():
            survey = tile_goals(body, spaces[name], trials, seed)
            write_goals(path, survey.goals(spaces[name]), spaces[name].axes, survey.side, made_for(body))
            say(f"{path}: {len(survey.chosen)} goals, one per tile of side {survey.side:g}")
        puppet: object = body
        if goals_only or not isinstance(puppet, Puppet):
            return
        for path, shown in zip(
            paths,
            (*learners_teachers(body, puppet.trajectory, trials, seed), smooth_teacher(puppet, trials, seed)),
            strict=True,
        ):
            if shown:
                write_demonstrations(path, shown, [made_for(body), "# synthetic: made by autotelic remake"])
            say(
                f"{path}: {len(shown)} synthetic demonstrations"
                if shown
                else f"{path} is left out: no movement repeats."
            )
