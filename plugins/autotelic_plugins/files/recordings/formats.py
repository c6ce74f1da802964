"""Finds the recordings in a folder, and tells the format of each by its first bytes."""

import logging
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from autotelic import InputError
from autotelic_plugins.files.recordings.binary import LEROBOT_INFO, lerobot_files, read_bag, read_npz, read_parquet
from autotelic_plugins.files.recordings.log import Log
from autotelic_plugins.files.recordings.text import read_text
from autotelic_plugins.points import listed

MAX_FILES = 10_000
MAX_BYTES = 2_000_000_000
"""Of one recording in any format. Each is copied into the stored run."""
_BAG_INFO = "metadata.yaml"
_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".log", ".npz", ".bag", ".db3", ".mcap", ".parquet")
_NO_RECORDING = re.compile(r"\.|(readme|licen[cs]e|notes?)\b", re.IGNORECASE)
_BAGS = {rb"#ROSBAG": ".bag", rb"SQLite format 3": ".db3", rb"\x89MCAP": ".mcap"}
_OTHERS = {
    rb"\x89HDF": "an HDF5 file",
    rb"MATLAB": "a MATLAB file",
    rb"\x93NUMPY": "a bare NumPy array, with no names for its columns",
    rb"\x80[\x02-\x05]": "a Python pickle, which is not safe to open",
    rb"\xd0\xcf\x11\xe0|PK.*(xl/|\[Content_Types|opendocument)": "a spreadsheet's own file",
    rb"PK\x03\x04|\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "an archive, which must be unpacked first",
    rb"\x89PNG|\xff\xd8\xff|....ftyp": "a picture or a video",
    rb"ARROW1": "an Arrow file",
    rb"version https://git-lfs": "a Git LFS pointer, whose data `git lfs pull` fetches",
    rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[\[{])': "JSON",
    rb"(\xef\xbb\xbf)?\s*<[?!]?\w+[\s>]": "XML",
    rb"\s*(---\s*)?header:\s": "YAML, as `rostopic echo` prints without -p",
}


def recordings_in(path: Path) -> list[Path]:
    """A file, a ROS 2 bag's folder and a LeRobot data set are each one recording."""
    if _is_whole(path):
        return [path]
    found = list(islice(_walk(path, set()), MAX_FILES + 1))
    if len(found) > MAX_FILES:
        raise InputError(f"{path} holds more than {MAX_FILES:,} files, the limit for a folder of recordings.")
    if not found:
        raise InputError(f"{path} holds no recordings.")
    usual = dict.fromkeys(entry for entry in found if entry.is_dir() or entry.suffix.lower() in _SUFFIXES)
    if usual and (others := [entry.name for entry in found if entry not in usual]):
        logging.getLogger("autotelic").warning(f"{path.name}: not used: {listed(others, 4)}.")
    return [*usual] or found


def files_of(recording: Path) -> list[Path]:
    """Those that are read. A data set's videos are not."""
    if (recording / LEROBOT_INFO).is_file():
        return [recording / LEROBOT_INFO, *lerobot_files(recording)]
    if recording.is_dir():
        return sorted(file for file in recording.iterdir() if file.is_file())
    infos = [folder / LEROBOT_INFO for folder in recording.parents[:3] if recording.suffix == ".parquet"]
    return [recording, *filter(Path.is_file, infos)]


def read_log(path: Path, known: Callable[[list[str]], int]) -> Log:
    if sum(file.stat().st_size for file in files_of(path)) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes, the limit for a recording.")
    if path.is_dir():
        return read_bag(path) if (path / _BAG_INFO).is_file() else read_parquet(path)
    with path.open("rb") as file:
        start = file.read(2000)
    if suffix := next((suffix for magic, suffix in _BAGS.items() if re.match(magic, start)), None):
        if path.suffix != suffix:
            raise InputError(f"{path} may be a ROS bag. If it is, end its name in {suffix}.")
        return read_bag(path)
    if start.startswith(b"PAR1"):
        return read_parquet(path)
    if start.startswith(b"PK") and (b".npy" in start or path.suffix.lower() == ".npz"):
        return read_npz(path)
    if kind := next((kind for magic, kind in _OTHERS.items() if re.match(magic, start, re.DOTALL)), None):
        raise InputError(
            f"{path} is {kind}. Recordings are read from CSV, NPZ, ROS bags, Parquet and LeRobot data sets."
        )
    return read_text(path, known)


def _is_whole(path: Path) -> bool:
    return not path.is_dir() or (path / _BAG_INFO).is_file() or (path / LEROBOT_INFO).is_file()


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    seen.add(folder.resolve())  # A link may lead back.
    for entry in sorted(folder.iterdir()):
        if not _NO_RECORDING.match(entry.name) and entry.exists():
            yield from [entry] if _is_whole(entry) else () if entry.resolve() in seen else _walk(entry, seen)
