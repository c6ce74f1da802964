"""Arguments and options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from autotelic import Array, InputError, LearnedSpace, Points, Run, Skill
from autotelic.scenarios import Typed
from autotelic_plugins.files.goals import GoalFile

ScenarioName = Annotated[str, Argument(metavar="SCENARIO", help="A built-in name, or a TOML file.")]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A stored run's folder.")]
Budget = Annotated[int | None, Option(metavar="N", help="Actions to spend in all.")]
Threads = Annotated[
    int | None, Option(min=1, max=1024, metavar="N", help="Threads for the simulator. By default, one per core.")
]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="TABLE.KEY=VALUE", help="Change a parameter. May be repeated.")
]
Plugins = Annotated[
    list[Path] | None, Option("--plugin", metavar="FILE.py", help="Use the components in this file. May be repeated.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON value and nothing else.")]
Goal = Annotated[list[str] | None, Option(metavar="X,Y", help="A goal, or a picture of one.")]
Context = Annotated[
    list[str] | None, Option(metavar="A,B", help="What is seen before the movement, if the body has contexts.")
]
StartFrom = Annotated[
    list[str] | None,
    Option(
        "--from", metavar="RUN_OR_FILE", help="Start from a stored run, a skill or a file of trials. May be repeated."
    ),
]
Metric = Annotated[
    str | None, Option(metavar="NAME", help="The metric to compare. By default, the evaluation's first.")
]
GoalIndex = Annotated[int | None, Option(min=0, metavar="N", help="A goal that the learner discovered, from 0.")]
SpaceName = Annotated[
    str | None, Option(metavar="NAME", help="The outcome space of the goals. By default, the one tested first.")
]


def read_settings(settings: list[str] | None, option: str = "--set") -> dict[str, Typed]:
    pairs = [setting.partition("=") for setting in settings or ()]
    for address, sign, _ in pairs:
        if not sign:
            raise InputError(f'{option} {address}: write TABLE.KEY=VALUE, like "body.noise=0.01".')
    return {address.strip(): Typed(value.strip()) for address, _, value in pairs}


def chosen_goals(
    folder: Path, skill: Skill, texts: list[str] | None, index: int | None, file: Path | None = None
) -> Array:
    """The goals that --goal, --goal-index or --goals names, one per row."""
    if [texts or None, index, file].count(None) != 2:
        raise InputError("Name the goal in one way, such as --goal X,Y or --goal-index N.")
    if file:
        if isinstance(skill.space, LearnedSpace):
            raise InputError("This skill has learned from pictures. Give one as --goal FILE.png.")
        return GoalFile.read(file, skill.body.context_names).goals(
            skill.dimensions, skill.space.axes, skill.space.units
        )
    if index is not None:
        marks = [mark for own in Run(folder).snapshots().values() for mark in own.values() if isinstance(mark, Points)]
        offered = [
            mark.goals for mark in marks if mark.goals is not None and mark.goals.shape[1:] == (skill.dimensions,)
        ]
        found = offered[-1] if offered else np.empty(0)
        if index >= len(found):
            raise InputError(f"--goal-index {index}: this run has {len(found)} discovered goals, counted from 0.")
        return found[[index]]
    if isinstance(skill.space, LearnedSpace):
        return np.vstack([skill.goals_of(_picture(Path(text))) for text in texts or ()])
    return _numbers("--goal", texts or ())


def chosen_contexts(skill: Skill, texts: list[str] | None, file: Path | None = None) -> Array | None:
    """The context that --context gives, or else those beside the goals in their file."""
    if texts:
        return _numbers("--context", texts)
    return GoalFile.read(file, names).contexts() if file and (names := skill.body.context_names) else None


def _picture(path: Path) -> Array:
    from PIL import Image  # Slow to import, and `--help` does without it.

    try:
        with Image.open(path) as image:
            return np.asarray(image if image.mode == "L" else image.convert("RGB"))
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(
            f"--goal {path}: this skill takes a picture, and that cannot be read as one: {error}."
        ) from None


def _numbers(option: str, texts: Sequence[str]) -> Array:
    """One row for each time that the option was given."""
    rows = []
    for text in texts:
        try:
            rows.append([float(number) for number in text.strip("()[] ").split(",")])
        except ValueError:
            raise InputError(f'{option} {text}: write numbers with commas between them, like "0.3,-0.5".') from None
        if len(rows[-1]) != len(rows[0]):
            raise InputError(
                f"{option} {text} has {len(rows[-1])} numbers, and {option} {texts[0]} has {len(rows[0])}."
            )
    return np.array(rows)
