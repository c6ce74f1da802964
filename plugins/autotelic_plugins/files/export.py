"""Writes a run's trials for other programs."""

import csv
import zipfile
from pathlib import Path

import numpy as np

from autotelic import InputError, Run
from autotelic.tooling import user_path


def cell(text: str) -> str:
    """`text` for a CSV cell. A leading apostrophe keeps a spreadsheet from running it as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _is_export(path: Path) -> bool:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return {"trial.npy", "episode.npy", "strategy.npy"} <= set(archive.namelist())
    with path.open("rb") as file:
        start = file.read(23)
    return start in (b"", b"trial,episode,strategy,")


def export(run: Run, to: str | Path) -> None:
    """Write the trials to a .csv or .npz file."""
    path = user_path(to)
    if path.suffix.lower() not in (".csv", ".npz"):
        raise InputError(f"{path}: the name must end in .csv or .npz.")
    if path.resolve().is_relative_to((run.folder / "inputs").resolve()):
        raise InputError(f"{path} is among the run's own input files. Export to another place.")
    if path.exists() and not _is_export(path):
        raise InputError(f"{path} exists, and is not an earlier export. Choose another name, or delete it first.")
    history = run.history()
    trials, episodes = history.trials, {episode.number: episode for episode in run.episodes()}
    makers = [episodes[number] for number in history.episodes.tolist()]
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        if path.suffix.lower() == ".npz":
            with draft.open("wb") as archive:
                np.savez(
                    archive,
                    trial=np.arange(len(trials)),
                    episode=history.episodes,
                    strategy=np.array([maker.strategy for maker in makers], dtype=str),
                    actions=trials.actions,
                    outcomes=trials.outcomes,
                    goals=history.goals,
                    table=np.array([maker.table for maker in makers], dtype=str),
                    observed=history.observed,
                )
        else:
            with draft.open("w", newline="", encoding="utf-8") as file:
                writer = csv.writer(file)
                actions = [f"action_{i}" for i in range(trials.actions.shape[1])]
                outcomes = [f"outcome_{i}" for i in range(trials.outcomes.shape[1])]
                writer.writerow(["trial", "episode", "strategy", *actions, *outcomes, "table", "observed"])
                for row, (maker, missed) in enumerate(zip(makers, trials.missed, strict=True)):
                    outcome = [""] * len(outcomes) if missed else trials.outcomes[row].tolist()
                    numbers = [*trials.actions[row].tolist(), *outcome]
                    marks = [cell(maker.table), int(history.observed[row])]
                    writer.writerow([row, maker.number, cell(maker.strategy), *numbers, *marks])
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
