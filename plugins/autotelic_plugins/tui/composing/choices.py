"""What a field can be chosen from, and the questions that lead from a model file to a scenario."""

import os
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args, get_origin

from autotelic import InputError
from autotelic.api.interfaces import kind_of
from autotelic.scenarios import Parameter, make_plan, wire
from autotelic.storage import STORE, user_path
from autotelic_plugins.files.model_scenarios import path_from, scenario_text
from autotelic_plugins.points import slug
from autotelic_plugins.tui.common import Edit, aside
from autotelic_plugins.tui.composing.draft import Draft
from autotelic_plugins.tui.dialogs import Choice, Prompt
from autotelic_plugins.tui.launcher import Launcher

if TYPE_CHECKING:
    from autotelic_plugins.bodies.models.candidates import Candidate

_MODELS = (".xml", ".urdf", ".mjcf")
_DATA = (".csv", ".tsv", ".txt", ".npz", ".json", ".parquet", ".bag", ".mcap", ".db3")
_MOST_FOLDERS = 2000
"""Are searched for files. Any other path can be typed."""


def has_choices(spec: Parameter) -> bool:
    listed = spec.type is bool or spec.type is spec.needs or get_origin(spec.type) is Literal
    return listed or spec.takes_paths or (spec.name in ("outcome", "space") and spec.type is str)


def choices_for(draft: Draft, spec: Parameter) -> dict[str, str]:
    """A line for each value, as it would be typed. It may take seconds."""
    tables = draft.tables()
    if spec.takes_paths:
        suffixes = _MODELS if spec.name == "model" else _DATA
        files = [path_from(draft.path.parent, file) for file in _files(suffixes, runs=spec.name != "model")]
        shipped = [name for name in draft.registry.data if draft.registry.data[name].suffix in suffixes]
        return {file: file for file in files} | {name: f"{name} (installed)" for name in shipped}
    if spec.needs:
        kinds = {name: draft.component(name, values) for name, values in tables.items() if "use" in values}
        fitting = [name for name, kind in kinds.items() if kind and issubclass(kind, spec.needs) and kind_of(kind)]
        return {name: f"[{name}] {tables[name]['use']}" for name in fitting}
    if spec.name == "space":
        body = wire(make_plan(draft.scenario(), draft.registry, ["body"])).description
        return {name: f"{name}: {', '.join(body.outcome_space(name).labels)}" for name in (*body.spaces, *body.defined)}
    if spec.name == "outcome" and "model" in tables["body"]:
        from autotelic_plugins.bodies.models.candidates import candidates_of  # MuJoCo is slow to import.

        table, data = draft.scenario().tables["body"], draft.registry.data
        name = str(table.values["model"])
        return _lines(candidates_of(data[name] if name in data else table.origins["model"].folder / user_path(name))[0])
    return {str(value): str(value) for value in (("true", "false") if spec.type is bool else get_args(spec.type))}


async def scenario_for_model(launcher: Launcher) -> None:
    """As `new-scenario` does."""
    from autotelic_plugins.bodies.models.candidates import candidates_of  # MuJoCo is slow to import.

    ask, files = launcher.app.push_screen_wait, {str(file): str(file) for file in await aside(lambda: _files(_MODELS))}
    if not (name := await ask(Choice("Which MJCF or URDF file? Choose one, or type its path.", files, free=True))):
        return
    if not (model := user_path(name)).is_file():
        raise InputError(f"There is no file {model}.")
    launcher.say("Moving the model at random, to see what could be its outcome…")
    candidates, keyframes = await aside(lambda: candidates_of(model.resolve()))
    launcher.app.clear_notifications()
    scenario_text(Path(), model, None, candidates, keyframes)  # It refuses a model in which nothing moves.
    if not (outcome := await ask(Choice("What is the robot to learn to control?", _lines(candidates), free=True))):
        return
    question = "Save the scenario as:"
    while name := await ask(Prompt(question, f"{slug(model.stem)}.toml")):
        if not (to := user_path(name.removesuffix(".toml") + ".toml")).exists():
            to.parent.mkdir(parents=True, exist_ok=True)
            to.write_text(scenario_text(to, model, outcome, candidates, keyframes), encoding="utf-8")
            launcher.app.post_message(Edit(str(to)))
            return
        question = f"{to} exists. Choose another name:"


def _lines(candidates: Sequence["Candidate"]) -> dict[str, str]:
    return {one.outcome: f"{one.outcome} ({one.kind}, moves {one.spread:.2g} {one.unit})" for one in candidates}


def _files(suffixes: Collection[str], runs: bool = False) -> list[Path]:
    """Under the working folder, the nearest first. Stored runs count as files if `runs`, and are not looked into."""
    found = []
    for folder, inner, names in islice(os.walk("."), _MOST_FOLDERS):
        if (is_run := STORE in names and folder != ".") or "pyvenv.cfg" in names:
            found += [Path(folder)] * (runs and is_run)
            inner.clear()
            continue
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        found += [Path(folder, name) for name in names if Path(name).suffix.lower() in suffixes and name[0] != "."]
    return sorted(found, key=lambda file: (len(file.parts), file))
