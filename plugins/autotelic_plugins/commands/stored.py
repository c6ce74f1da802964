"""`reach` and `export`: what a stored run can do, and what it did."""

from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from autotelic import Array, Attempts, InputError, Registry, Run, Skill
from autotelic.engine import RATE, plan_of
from autotelic.scenarios import wire
from autotelic.storage import user_path
from autotelic_plugins.commands.options import (
    Context,
    Goal,
    GoalIndex,
    Json,
    Plugins,
    RunFolder,
    SpaceName,
    chosen_contexts,
    chosen_goals,
)
from autotelic_plugins.commands.terminal import only_json, say, say_json, say_table
from autotelic_plugins.files.demonstrations import write_demonstrations
from autotelic_plugins.files.made_for import made_for
from autotelic_plugins.points import extent_of, point_texts, score_text


def reach(
    folder: RunFolder,
    goal: Goal = None,
    goal_index: GoalIndex = None,
    goals: Annotated[Path | None, Option(metavar="FILE", help="A CSV file with one goal per row.")] = None,
    trajectory: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write the movement to one goal: times and each joint's commands.")
    ] = None,
    rate: Annotated[float, Option(metavar="HZ", help="Rows per second of the trajectory.")] = RATE,
    context: Context = None,
    space: SpaceName = None,
    plugins: Plugins = None,
    as_json: Json = False,
) -> None:
    """Try a run's learned skill on goals of your own."""
    with only_json(as_json):
        skill = Skill(folder, plugins or (), space=space)
        chosen = chosen_goals(folder, skill, goal, goal_index, goals)
        contexts = chosen_contexts(skill, context, goals)
        untried = trajectory and (Run(folder).is_real or (contexts is not None and not skill.can_try(contexts)))
        attempts = _predicted(skill, chosen, contexts) if untried else skill.reach(chosen, contexts=contexts)
        if trajectory:
            _write_movement(user_path(trajectory), skill, attempts, rate)
    if as_json:
        say_json([_as_plain(attempts, row) for row in range(len(attempts.goals))])
        return
    size = extent_of(attempts.goals, attempts.outcomes, skill.space.rest)
    columns = {"goal": _points(attempts.goals, size)}
    if attempts.contexts is not None:
        columns["context"] = _points(attempts.contexts, extent_of(attempts.contexts))
    columns["predicted outcome" if untried else "outcome"] = _points(attempts.outcomes, size)
    columns["error"] = list(map(score_text, attempts.errors.tolist()))
    say_table([*columns], list(zip(*columns.values(), strict=True)))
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


def _as_plain(attempts: Attempts, row: int) -> dict[str, object]:
    outcome = None if np.isnan(attempts.outcomes[row, 0]) else attempts.outcomes[row].tolist()
    plain = {"goal": attempts.goals[row].tolist(), "action": attempts.actions[row].tolist(), "outcome": outcome}
    context = {} if attempts.contexts is None else {"context": attempts.contexts[row].tolist()}
    return plain | {"error": attempts.errors[row].item()} | context


def _predicted(skill: Skill, goals: Array, contexts: Array | None) -> Attempts:
    """Where nothing here can try the movement."""
    outcomes = skill.predict(actions := skill.suggest(goals, contexts), contexts).outcomes
    return Attempts(goals, actions, outcomes, skill.space.distance(goals, outcomes), contexts)


def _write_movement(path: Path, skill: Skill, attempts: Attempts, rate: float) -> None:
    from autotelic_plugins.files.trajectories import write_trajectory

    movement = skill.trajectory(attempts.goals, rate, attempts.contexts)
    if np.isnan(attempts.outcomes).any():
        raise InputError(
            f"{path} is not written, since the movement to this goal has no outcome, as after a forbidden contact. "
            "Try a goal nearby, or learn for longer."
        )
    write_trajectory(path, movement)
    say(f"Wrote {path}: {len(movement.joints)} joints for {movement.times[-1]:.3g} s, at {rate:g} Hz.", stderr=True)


def _points(points: Array, size: float) -> list[str]:
    return ["none" if text.startswith("nan") else text for text in point_texts(points, size, 4)]
