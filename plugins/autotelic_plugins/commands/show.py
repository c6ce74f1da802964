"""`show`: a learned movement, as a GIF or in MuJoCo's viewer."""

from pathlib import Path
from typing import Annotated

from typer import Option

from autotelic import InputError, Skill
from autotelic_plugins.commands.options import (
    Context,
    Goal,
    GoalIndex,
    Plugins,
    RunFolder,
    SpaceName,
    chosen_contexts,
    chosen_goals,
)
from autotelic_plugins.commands.terminal import say
from autotelic_plugins.progress import show_progress


def show(
    folder: RunFolder,
    goal: Goal = None,
    goal_index: GoalIndex = None,
    to: Annotated[Path | None, Option(metavar="FILE.gif", help="By default, a new file in the run's folder.")] = None,
    viewer: Annotated[bool, Option("--viewer", help="Play it in MuJoCo's viewer instead.")] = False,
    context: Context = None,
    space: SpaceName = None,
    plugins: Plugins = None,
) -> None:
    """Animate the learned movement toward a goal."""
    from autotelic_plugins.films.animation import captioned, play, write_gif

    if to and to.suffix.lower() != ".gif":
        raise InputError(f"{to}: the name must end in .gif.")
    with show_progress("show"):
        skill = Skill(folder, plugins or (), space=space)
        goals = chosen_goals(folder, skill, goal, goal_index)
        if len(goals) > 1:
            raise InputError(f"A film shows the way to one goal, not to {len(goals)}.")
        film = captioned(skill, goals, chosen_contexts(skill, context))
    if viewer:
        play(film)
        return
    if to is None:
        name = f"index-{goal_index}" if not goal else "_".join(f"{value:.15g}" for value in goals[0, :4])
        to = folder / f"show-{name}.gif"
        to.unlink(missing_ok=True)
    to.parent.mkdir(parents=True, exist_ok=True)
    with show_progress("show"):
        write_gif(film, to)
    say(f"{film.caption}\nWrote {to}")
