"""Which columns of a recording hold the time, the demonstration's name, each joint and the outcome."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache

from attrs import frozen

from autotelic import InputError, hint
from autotelic_plugins.files.cells import name_of
from autotelic_plugins.files.recordings.log import Log
from autotelic_plugins.files.units import without_unit
from autotelic_plugins.points import listed

TIME, DEMONSTRATION = "time", "demonstration"
_WHOLE_SECONDS = ["seconds", "secs", "sec", "header_stamp_secs"]
_TIMES = [TIME, "t", "timestamp", "time_stamp", "timestamps", "stamp", "elapsed", "elapsed_time", "time_from_start"]
_TIMES += ["sim_time", "ros_time", "unix_time", "epoch", "datetime", *_WHOLE_SECONDS]
_NANOSECONDS = re.compile(r"(header_stamp_)?(nseconds|nsecs?|nanosecs?|nanoseconds)")
_NAMES = (DEMONSTRATION, "demo", "episode_index", "episode", "episode_id", "demo_id", "trajectory_id")
_POSITIONS = ["joint", "q", "actual_q", "j", "position", "field_position", "joint_position", "joint_positions"]
_POSITIONS += ["joint_pos", "qpos", "pos", "observation_state", "angle", "joint_angle", "theta", "axis", "a"]
COMMANDS = ("ctrl", "control", "command", "action")
_NO_POSITIONS = ("velocity", "velocities", "effort", "torque", "acceleration", "accelerations", "current")
_FILLERS = {"position", "positions", "pos", "angle", "q", "actual", "measured", "value", "rad", "m", "s", "sec"}


@lru_cache(maxsize=100_000)
def readings_of(heading: str) -> list[str]:
    """The names that a heading may stand for, the most literal first: "/arm/Elbow/position (deg)" ends in "elbow"."""
    steps = re.sub(r"\[(\d+)\]", r"_\1", re.sub(r"\((.*?)\)", "", heading[:300])).split("/")
    found: list[str] = []
    if len(steps) > 1 and any(name_of(step) in _NO_POSITIONS for step in steps):
        return found
    for first in range(len(steps)):
        for text in dict.fromkeys([whole := " ".join(steps[first:]), without_unit(whole)]):
            words = name_of(text).split("_")
            found.append("_".join(words))
            while len(words) > 1 and {words[0], words[-1]} & _FILLERS:
                words = words[:-1] if words[-1] in _FILLERS else words[1:]
                found.append("_".join(words))
    return [name for name in dict.fromkeys(found) if name and not (name in _FILLERS and len(steps) > 1)]


def is_known(name: str, joints: set[str]) -> bool:
    """Whether a heading, as `name_of` gives it, is one that a header would have."""
    stem = re.sub(r"_\d+$", "", name)
    numbered = stem != name and stem in (*_POSITIONS, *COMMANDS, "outcome")
    return numbered or not {*readings_of(name)}.isdisjoint({*_TIMES, *_NAMES, *joints})


@frozen(slots=False)
class Columns:
    """`mapped` has the scenario's own headings for some names. For joints, a * in both stands for the same text."""

    log: Log
    mapped: Mapping[str, str]

    def time(self) -> tuple[int | None, int | None]:
        """The column of the time, and one of nanoseconds to add to it."""
        time = self._first(TIME, _TIMES)
        if time is None or not {*readings_of(self.log.headings[time])} & {*_WHOLE_SECONDS}:
            return time, None
        return time, next((own[0][1] for name, own in self._index.items() if _NANOSECONDS.fullmatch(name)), None)

    def demonstration(self) -> int | None:
        return self._first(DEMONSTRATION, _NAMES)

    def by_name(self, joints: Sequence[str]) -> list[int | None]:
        """A model's "elbow_joint" is also a log's "elbow", and the other way round."""
        names = [name_of(joint) for joint in joints]
        return [
            self._first(joint, [name, name.removesuffix("_joint"), f"{name}_joint"])
            for joint, name in zip(joints, names, strict=True)
        ]

    def by_number(self) -> tuple[list[int], str]:
        """The first set of numbered columns that may be joints or commands, and the stem of their headings."""
        return next(((found, stem) for stem in (*_POSITIONS, *COMMANDS) if (found := self._numbered(stem))), ([], ""))

    def maps(self, names: Sequence[str]) -> bool:
        return any(map(self._given, names))

    def outcome(self, axes: Sequence[str], spaces: Sequence[str]) -> list[int]:
        """Some of a set of columns, if not all are there, so that the mistake can be named."""
        stems = [name_of(space.partition(".")[0]) for space in spaces]
        named = [
            self._first(axis * (axis in self.mapped), [name_of(axis), *(f"{stem}_{axis}" for stem in stems)], 0)
            for axis in axes
        ]
        found = [column for column in named if column is not None]
        letters = [column for axis in "xyz" if (column := self._first("", [axis], 0)) is not None]
        if len(found) == len(axes) and (axes != [*"xyz"[: len(axes)]] or not self._numbered("outcome")):
            return found
        return self._numbered("outcome") or (
            found if {*axes} < {*"xyz"} and axes != [*"xy"[: len(axes)]] else letters or found
        )

    @cached_property
    def _index(self) -> dict[str, list[tuple[int, int]]]:
        """For each name, the columns that may stand for it, each after how many steps stand before the name."""
        index: dict[str, list[tuple[int, int]]] = {}
        for column, heading in enumerate(self.log.headings):
            for rank, name in enumerate(readings_of(heading)):
                index.setdefault(name, []).append((heading.count("/") * 100 + rank, column))
        return {name: sorted(own) for name, own in index.items()}

    def _first(self, key: str, names: Sequence[str], depth: int = 99) -> int | None:
        """The most literal column for the first of these names that has one, at most `depth` steps into a path."""
        if given := self._given(key):
            exact = [column for column, heading in enumerate(self.log.headings) if heading == given]
            names, depth = [name_of(given.replace("[", "_"))], 99
            if not exact and names[0] not in self._index:
                advice = hint(given, self.log.headings[:40])
                raise InputError(f'{self.log.path} has no column "{given}", which `columns` names. {advice}')
            if exact:
                return exact[0]
        for name in names:
            if own := [entry for entry in self._index.get(name, ()) if entry[0] // 100 <= depth]:
                if len(own) > 1 and own[0][0] == own[1][0]:
                    both = listed([f'"{self.log.headings[column]}"' for _, column in own], 2)
                    raise InputError(f'{self.log.path}: two columns may be "{name}": {both}. Choose one in `columns`.')
                return own[0][1]
        return None

    def _given(self, key: str) -> str | None:
        for pattern, heading in self.mapped.items():
            literal = key in (TIME, DEMONSTRATION, "") and pattern != key
            if not literal and (match := re.fullmatch(re.escape(pattern).replace(r"\*", "(.*)", 1), key)):
                return heading.replace("*", "".join(match.groups()), 1)
        return None

    def _numbered(self, stem: str) -> list[int]:
        matches = (re.fullmatch(rf"{stem}_(\d{{1,6}})", name) for name in self._index)
        numbers = sorted(int(match[1]) for match in matches if match and match[0] == f"{stem}_{int(match[1])}")
        if numbers and (numbers[0] > 1 or numbers[-1] - numbers[0] >= len(numbers)):
            raise InputError(f"{self.log.path}: the {stem} columns are numbered {numbers}. Count up from 0 or 1.")
        return [column for number in numbers if (column := self._first("", [f"{stem}_{number}"])) is not None]
