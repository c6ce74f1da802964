"""`new-scenario`: from a robot's model to a scenario that runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import autotelic
from autotelic import InputError
from autotelic.storage import user_path
from autotelic_plugins.commands.terminal import command_line, say, say_table
from autotelic_plugins.files.model_scenarios import scenario_text
from autotelic_plugins.points import listed, slug

_SHOWN = 6
"""Of each kind of outcome."""


def new_scenario(
    model: Annotated[Path, Argument(help="An MJCF or URDF file.")],
    to: Annotated[
        Path | None, Option(metavar="FILE.toml", help="A new file. By default, named after the model.")
    ] = None,
    outcome: Annotated[str | None, Option(metavar="NAME", help="By default, the first that is listed.")] = None,
    demonstrations: Annotated[
        Path | None, Option(metavar="FILE_OR_FOLDER", help="Recordings of the robot to learn from.")
    ] = None,
) -> None:
    """List what could be the outcome of a robot's model, and write a scenario for it."""
    from autotelic_plugins.bodies.models.candidates import PROBES, candidates_of

    model, to = user_path(model), user_path(to or f"{slug(model.stem)}.toml")
    if not model.exists():
        raise InputError(f"There is no file {model}.")
    if to.exists():
        raise InputError(f"{to} already exists. Name a new file with --to.")
    candidates, keyframes = candidates_of(model.resolve())
    text = scenario_text(to, model, outcome, candidates, keyframes, demonstrations and user_path(demonstrations))
    kinds = {one.kind: [other for other in candidates if other.kind == one.kind] for one in candidates}
    rows = [(one.outcome, one.kind, f"{one.spread:.3g} {one.unit}") for own in kinds.values() for one in own[:_SHOWN]]
    say_table(["outcome", "what it is", f"spread in {PROBES} random movements"], rows)
    for kind, own in kinds.items():
        if len(own) > _SHOWN:
            say(f"More of the kind {kind}: {listed([one.outcome for one in own[_SHOWN:]], 20)}")
    to.parent.mkdir(parents=True, exist_ok=True)
    to.write_text(text, encoding="utf-8")
    say(f'\nWrote {to}, with the outcome "{outcome or candidates[0].outcome}".')
    autotelic.check(to)
    say(f"Next:\n  {command_line('check', to)}\n  {command_line('run', to)}")
