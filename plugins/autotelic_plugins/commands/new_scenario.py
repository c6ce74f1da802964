"""`new-scenario`: from a robot's model to a scenario that runs."""

import os
from pathlib import Path
from string import Template
from typing import Annotated

from typer import Argument, Option

import autotelic
from autotelic import InputError
from autotelic.api.errors import printable
from autotelic.storage import user_path
from autotelic_plugins.catalogue import as_toml
from autotelic_plugins.commands.terminal import command_line, say, say_table
from autotelic_plugins.points import listed, slug

_TEMPLATE = Path(__file__).parents[1] / "templates" / "scenario.toml.txt"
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
    if not (candidates or outcome):
        raise InputError(
            f"Nothing with a name moves in {model}. Give a site or a body a name, to serve as the outcome."
        )
    kinds = {one.kind: [other for other in candidates if other.kind == one.kind] for one in candidates}
    rows = [(one.outcome, one.kind, f"{one.spread:.3g} {one.unit}") for own in kinds.values() for one in own[:_SHOWN]]
    say_table(["outcome", "what it is", f"spread in {PROBES} random movements"], rows)
    for kind, own in kinds.items():
        if len(own) > _SHOWN:
            say(f"More of the kind {kind}: {listed([one.outcome for one in own[_SHOWN:]], 20)}")
    outcome = outcome or candidates[0].outcome
    movers = next((one.actuators for one in candidates if one.outcome == outcome), None)
    text = Template(_TEMPLATE.read_text(encoding="utf-8")).substitute(
        model=as_toml(_from(to, model)),
        outcome=as_toml(outcome),
        actuators=f"actuators = {as_toml(movers)}" if movers else '# actuators = ["arm_*"]',
        keyframe=f"# keyframe = {as_toml(printable(keyframes[0]))}\n" if keyframes else "",
        off="" if demonstrations else "# ",
        demonstrations=as_toml(_from(to, user_path(demonstrations)) if demonstrations else "recordings"),
    )
    to.parent.mkdir(parents=True, exist_ok=True)
    to.write_text(text, encoding="utf-8")
    say(f'\nWrote {to}, with the outcome "{outcome}".')
    autotelic.check(to)
    say(f"Next:\n  {command_line('check', to)}\n  {command_line('run', to)}")


def _from(scenario: Path, file: Path) -> str:
    """A path from the scenario's folder if they share one, so that both can be moved together."""
    folder, file = scenario.resolve().parent, file.resolve()
    shared = folder.parts[:2] == file.parts[:2]
    return Path(os.path.relpath(file, folder) if shared else file).as_posix()
