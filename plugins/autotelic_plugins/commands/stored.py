"""`reach` and `export`: what a stored run can do, and what it did."""

from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from autotelic import Array, Attempts, InputError, Registry, Run, Skill
from autotelic.engine import RATE, plan_of
from autotelic.scenarios import wire
from autotelic.storage import user_path
from autotelic_plugins.commands.options import Goal, GoalIndex, Json, Plugins, RunFolder, SpaceName, chosen_goals
from autotelic_plugins.commands.terminal import only_json, say, say_json, say_table
from autotelic_plugins.files.demonstrations import write_demonstrations
from autotelic_plugins.files.made_for import made_for
from autotelic_plugins.points import extent_of, point_text, score_text


def reach(
    folder: RunFolder,
    goal: Goal = None,
    goal_index: GoalIndex = None,
    goals: Annotated[Path | None, Option(metavar="FILE", help="A CSV file with one goal per row.")] = None,
    trajectory: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write the movement to one goal: times and each joint's commands.")
    ] = None,
    rate: Annotated[float, Option(metavar="HZ", help="Rows per second of the trajectory.")] = RATE,
    space: SpaceName = None,
    plugins: Plugins = None,
    as_json: Json = False,
) -> None:
    """Try a run's learned skill on goals of your own."""
    with only_json(as_json):
        skill = Skill(folder, plugins or (), space=space)
        chosen = chosen_goals(folder, skill, goal, goal_index, goals)
        untried = trajectory and Run(folder).is_real
        attempts = _predicted(skill, chosen) if untried else skill.reach(chosen)
        if trajectory:
            _write_movement(user_path(trajectory), skill, attempts, rate)
    rows = list(zip(attempts.goals, attempts.actions, attempts.outcomes, attempts.errors.tolist(), strict=True))
    if as_json:
        say_json(
            [
                {
                    "goal": aim.tolist(),
                    "action": action.tolist(),
                    "outcome": None if np.isnan(outcome[0]) else outcome.tolist(),
                    "error": error,
                }
                for aim, action, outcome, error in rows
            ]
        )
    else:
        size = extent_of(attempts.goals, attempts.outcomes, skill.space.rest)
        say_table(
            ["goal", "predicted outcome" if untried else "outcome", "error"],
            [(_point(aim, size), _point(outcome, size), score_text(error)) for aim, _, outcome, error in rows],
        )
        say(f"Mean error {score_text(attempts.errors.mean())}. --json also gives the actions.")


def export(
    folder: Annotated[Path, Argument(metavar="RUN_OR_STUDY", help="A stored run's or study's folder.")],
    to: Annotated[Path, Option(metavar="FILE", help="A .csv or .npz file.")],
    demonstrations: Annotated[
        bool, Option("--demonstrations", help="Write what teachers showed, as a teacher's CSV file.")
    ] = False,
    plugins: Plugins = None,
) -> None:
    """Write a run's trials, or a study's results, to a file."""
    from autotelic_plugins.files import export as exporting

    if not demonstrations:
        exporting.export(folder, to)
    elif to.suffix.lower() != ".csv" or to.exists():
        raise InputError(f"{to}: demonstrations go to a new file whose name ends in .csv.")
    elif shown := Run(folder).demonstrations():
        body = wire(plan_of(Run(folder), Registry(plugins or ()), ["body"])).components["body"]
        to.parent.mkdir(parents=True, exist_ok=True)
        write_demonstrations(to, shown, [made_for(body)])
    else:
        raise InputError(f"{folder} has no demonstrations.")
    say(f"Wrote {to}")


def _predicted(skill: Skill, goals: Array) -> Attempts:
    """Nothing here can move a real robot."""
    outcomes = skill.predict(actions := skill.suggest(goals)).outcomes
    return Attempts(goals, actions, outcomes, skill.space.distance(goals, outcomes))


def _write_movement(path: Path, skill: Skill, attempts: Attempts, rate: float) -> None:
    from autotelic_plugins.files.trajectories import write_trajectory

    movement = skill.trajectory(attempts.goals, rate)
    if np.isnan(attempts.outcomes).any():
        raise InputError(
            f"{path} is not written, since the movement to this goal has no outcome, as after a forbidden contact. "
            "Try a goal nearby, or learn for longer."
        )
    write_trajectory(path, movement)
    say(f"Wrote {path}: {len(movement.joints)} joints for {movement.times[-1]:.3g} s, at {rate:g} Hz.", stderr=True)


def _point(point: Array, size: float) -> str:
    return "none" if np.isnan(point[0]) else point_text(point, size, 4)
