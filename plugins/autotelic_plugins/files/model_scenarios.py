"""The first scenario for a robot's model."""

import os
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from autotelic import InputError
from autotelic.api.errors import printable
from autotelic_plugins.catalogue import as_toml

if TYPE_CHECKING:
    from autotelic_plugins.bodies.models.candidates import Candidate

_TEMPLATE = Path(__file__).parents[1] / "templates" / "scenario.toml.txt"


def scenario_text(
    to: Path,
    model: Path,
    outcome: str | None,
    candidates: Sequence["Candidate"],
    keyframes: Sequence[str],
    demonstrations: Path | None = None,
) -> str:
    """For the file `to`. By default, the outcome is the first candidate."""
    if not (candidates or outcome):
        raise InputError(
            f"Nothing with a name moves in {model}. Give a site or a body a name, to serve as the outcome."
        )
    outcome = outcome or candidates[0].outcome
    movers = next((one.actuators for one in candidates if one.outcome == outcome), None)
    return Template(_TEMPLATE.read_text(encoding="utf-8")).substitute(
        model=as_toml(path_from(to.parent, model)),
        outcome=as_toml(outcome),
        actuators=f"actuators = {as_toml(movers)}" if movers else '# actuators = ["arm_*"]',
        keyframe=f"# keyframe = {as_toml(printable(keyframes[0]))}\n" if keyframes else "",
        off="" if demonstrations else "# ",
        demonstrations=as_toml(path_from(to.parent, demonstrations) if demonstrations else "recordings"),
    )


def path_from(folder: Path, file: Path) -> str:
    """Relative if they share a folder, so that both can be moved together."""
    folder, file = folder.resolve(), file.resolve()
    shared = folder.parts[:2] == file.parts[:2]
    return Path(os.path.relpath(file, folder) if shared else file).as_posix()
