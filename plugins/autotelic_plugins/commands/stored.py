"""`reach` and `export`: what a stored run can do, and what it did."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from autotelic import Array, Attempts, InputError, Registry, Run, Skill, Trajectory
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
from autotelic_plugins.points import errors_by_kind, extent_of, listed, point_texts, score_text


def reach(
    folder: RunFolder,
    goal: Goal = None,
    goal_index: GoalIndex = None,
    goals: Annotated[Path | None, Option(metavar="FILE", help="A CSV file with one goal per row.")] = None,
    trajectory: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write the movement to one goal: times and each joint's commands.")
    ] = None,
    rate: Annotated[float, Option(metavar="HZ", help="Rows per second of the trajectory.")] = RATE,
    tolerance: Annotated[
        float | None,
        Option(metavar="D", help="How far from its goal the trajectory may end. By default, 1/20 of the workspace."),
    ] = None,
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
        if trajectory:
            if contexts is None and skill.body.context_names and not Run(folder).is_real:
                contexts = skill.reach(chosen[:1]).contexts
            movement, attempts = skill.checked_movement(chosen, rate, contexts, tolerance)
            _write_movement(user_path(trajectory), movement, rate)
        elif tolerance is not None:
            raise InputError("--tolerance decides whether a --trajectory is written. Give both, or neither.")
        else:
            attempts = skill.reach(chosen, contexts=contexts)
        by_kind = errors_by_kind(skill.space, attempts)
    if as_json:
        say_json([_as_plain(attempts, by_kind, row) for row in range(len(attempts.goals))])
        return
    size = extent_of(attempts.goals, attempts.outcomes, skill.space.rest)
    columns = {"goal": _points(attempts.goals, size)}
    if attempts.contexts is not None:
        columns["context"] = _points(attempts.contexts, extent_of(attempts.contexts))
    columns["predicted outcome" if trajectory else "outcome"] = _points(attempts.outcomes, size)
    for name, errors in {"error": attempts.errors, **by_kind}.items():
        columns[name] = list(map(score_text, errors.tolist()))
    say_table([*columns], list(zip(*columns.values(), strict=True)))
    say(f"Mean error {score_text(attempts.errors.mean())}. --json also gives the actions.")
    if skill.body.stepped:
        say("Each was a drive in closed loop. The outcome is where it ended, and the action is only its first step.")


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


def _as_plain(attempts: Attempts, by_kind: Mapping[str, Array], row: int) -> dict[str, object]:
    outcome = None if np.isnan(attempts.outcomes[row, 0]) else attempts.outcomes[row].tolist()
    plain = {"goal": attempts.goals[row].tolist(), "action": attempts.actions[row].tolist(), "outcome": outcome}
    context = {} if attempts.contexts is None else {"context": attempts.contexts[row].tolist()}
    return (
        plain
        | {"error": attempts.errors[row].item()}
        | {name: own[row].item() for name, own in by_kind.items()}
        | context
    )


def _write_movement(path: Path, movement: Trajectory, rate: float) -> None:
    from autotelic_plugins.files.trajectories import write_trajectory

    write_trajectory(path, movement)
    length = f"{movement.times[-1]:.3g} s, at {rate:g} Hz" if movement.timed else f"{len(movement.times)} steps"
    say(f"Wrote {path}: {len(movement.joints)} joints for {length}.", stderr=True)
    pairs = zip(movement.joints, movement.units, strict=False)
    if controls := [name for name, unit in pairs if unit in ("ctrl", "action", "choice")]:
        say(f"These are not positions, but torques or other controls: {listed(controls)}.", stderr=True)


def _points(points: Array, size: float) -> list[str]:
    return ["none" if text.startswith("nan") else text for text in point_texts(points, size, 4)]
