"""What is compared: the conditions of studies, and loose runs that differ only in their seed."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from autotelic import InputError, Run, hint
from autotelic.storage import STORE, user_path
from autotelic_plugins.catalogue import as_toml
from autotelic_plugins.points import listed
from autotelic_plugins.studies.design import flat
from autotelic_plugins.studies.stored import Study

Source = str | Path | Run | Study


@frozen(eq=False)
class Comparison:
    title: str
    description: str
    groups: Mapping[str, Sequence[Run]]
    """The finished runs of each condition."""
    seeds: Mapping[str, int]
    """How many each should have."""
    notes: Sequence[str] = field(factory=list)

    @classmethod
    def of(cls, sources: Source | Iterable[Source], unfinished: bool = False) -> "Comparison":
        """Loose runs that are `unfinished` are missing seeds, unless they are asked for or there is only one."""
        folders = folders_of(sources)
        parts = {folder: cls._of_study(Study(folder)) for folder in folders if Study.is_in(folder)}
        if loose := [Run(folder) for folder in folders if folder not in parts]:
            parts[loose[0].folder] = cls._of_runs(loose, unfinished or len(folders) == 1)
        if len(parts) == 1:
            return next(iter(parts.values()))
        names, groups, seeds = [name for part in parts.values() for name in part.groups], {}, {}
        for folder, part in parts.items():
            for name, runs in part.groups.items():
                label = f"{name} in {folder}" if names.count(name) > 1 else name
                groups[label], seeds[label] = runs, part.seeds[name]
        notes = [note for part in parts.values() for note in part.notes]
        return cls(listed([part.title for part in parts.values()]), "", groups, seeds, notes)

    @property
    def runs(self) -> list[Run]:
        return [run for runs in self.groups.values() for run in runs]

    def only(self, names: Iterable[str]) -> "Comparison":
        """With these conditions, in this order."""
        names = [names] if isinstance(names, str) else [*names]
        if unknown := [name for name in names if name not in self.groups]:
            raise InputError(f'There is no condition "{unknown[0]}". {hint(unknown[0], self.groups)}')
        return evolve(self, groups={name: self.groups[name] for name in names})

    @classmethod
    def _of_study(cls, study: Study) -> "Comparison":
        manifest, groups = study.manifest(), study.runs()
        seeds = dict.fromkeys(groups, len(manifest["seeds"]))
        return cls(manifest["name"], str(manifest.get("description", "")), groups, seeds)

    @classmethod
    def _of_runs(cls, runs: Sequence[Run], unfinished: bool) -> "Comparison":
        alike: dict[str, dict[int, Run]] = {}
        notes = []
        for run in sorted(runs, key=lambda run: not run.facts()["finished"]):
            scenario = run.scenario()
            first = alike.setdefault(condition_key(run.facts(), scenario), {}).setdefault(scenario["run"]["seed"], run)
            if first is not run:
                notes.append(f"{run.folder} has the scenario and seed of {first.folder}, and is left out.")
        every = [[own[seed] for seed in sorted(own)] for own in alike.values()]
        named = dict(zip(_labels([own[0] for own in every]), every, strict=True))
        groups = {name: [run for run in own if unfinished or run.facts()["finished"]] for name, own in named.items()}
        description = runs[0].scenario().get("description", "") if len(groups) == 1 else ""
        title = listed([*dict.fromkeys(run.facts()["name"] for run in runs)])
        return cls(title, description, groups, {name: len(own) for name, own in named.items()}, notes)


def folders_of(sources: Source | Iterable[Source]) -> list[Path]:
    """Each once. A folder that only holds runs or studies, like runs/, stands for them."""
    every = [sources] if isinstance(sources, Source) else sources
    folders = [source.folder if isinstance(source, Run | Study) else user_path(source) for source in every]
    folders = [found for folder in folders for found in _within(folder)]
    if not folders:
        raise InputError("Name at least one run or study.")
    return [*{folder.resolve(): folder for folder in folders}.values()]


def _within(folder: Path) -> list[Path]:
    inner = [] if is_stored(folder) or not folder.is_dir() else sorted(filter(is_stored, folder.glob("[!.]*")))
    return inner or [folder]


def is_stored(folder: Path) -> bool:
    """Whether it holds a run or a study."""
    return (folder / STORE).is_file() or Study.is_in(folder)


def condition_key(facts: Mapping[str, Any], scenario: Mapping[str, Any]) -> str:
    """Is the same for runs that differ only in their seed."""
    inherited = 0 if "inheritance" in facts else facts.get("inherited", 0)  # Before 0.3, the hash left this out.
    return repr((facts["name"], facts.get("condition") or facts.get("body_code"), inherited, _values(scenario)))


def _values(scenario: Mapping[str, Any]) -> dict[str, Any]:
    return {address: value for address, value in flat(scenario).items() if address not in ("description", "run.seed")}


def _labels(runs: Sequence[Run]) -> list[str]:
    """Each run's scenario, with the values that tell it from others of that name or, failing those, its folder."""
    names, values = [run.facts()["name"] for run in runs], [_values(run.scenario()) for run in runs]
    labels = []
    for name, own in zip(names, values, strict=True):
        others = [other for known, other in zip(names, values, strict=True) if known == name]
        unlike = [key for key, value in own.items() if any(other.get(key) != value for other in others)]
        settings = [f"{key}={own[key] if isinstance(own[key], str) else as_toml(own[key])}" for key in unlike[:2]]
        labels.append(" ".join([name, *settings]))
    return [
        f"{label} ({run.folder})" if labels.count(label) > 1 else label for label, run in zip(labels, runs, strict=True)
    ]
