"""Recordings as NPZ files, ROS bags, Parquet files and LeRobot data sets."""

import json
import logging
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from autotelic import Array, InputError
from autotelic.api.errors import printable
from autotelic.storage import opened_npz
from autotelic_plugins.files.recordings.log import MAX_SAMPLES, Arrays, by_name, needs_extra
from autotelic_plugins.points import listed

MAX_UNPACKED = 200_000_000
LEROBOT_INFO = Path("meta", "info.json")
_STATE = "observation.state"


def read_npz(path: Path) -> Arrays:
    expected = "time (rows,) and joints (rows, joints), with demonstration (rows,) and outcome (rows, numbers) if any"
    axes = {"demonstration": 1, "time": 1, "joints": 2, "outcome": 2}
    try:
        with opened_npz(path, MAX_UNPACKED) as file:
            arrays, others = {key: file[key] for key in axes if key in file}, sorted({*file} - {*axes})
    except InputError:
        raise
    except (OSError, ValueError, TypeError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}. Expected the arrays {expected}.") from None
    shaped = all(array.ndim == axes[key] and array.size for key, array in arrays.items())
    if "joints" not in arrays or not shaped or len({*map(len, arrays.values())}) > 1:
        found = listed([*(f"{key} {array.shape}" for key, array in arrays.items()), *others])
        raise InputError(f"{path} has the arrays {found}. Expected {expected}.")
    _refuse_if_long(path, len(arrays["joints"]))
    if others:
        logging.getLogger("autotelic").warning(printable(f"{path.name}: not used: {listed(others)}."))
    columns = {key: array for key, array in arrays.items() if array.ndim == 1}
    for key, stem in (("joints", "joint"), ("outcome", "outcome")):
        columns |= {f"{stem}_{number}": column for number, column in enumerate(np.transpose(arrays.get(key, [])))}
    return Arrays.of(path, columns)


def read_bag(path: Path) -> Arrays:
    """Every `JointState` topic, with a column "TOPIC/JOINT" for each of its joints."""
    try:
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise needs_extra(path, "a ROS bag") from None
    topics: dict[str, list[tuple[int, Any]]] = {}
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.LATEST)) as reader:
            wanted = [line for line in reader.connections if line.msgtype == "sensor_msgs/msg/JointState"]
            held = sorted({f"{line.topic} ({line.msgtype})" for line in reader.connections})
            _refuse_if_long(path, sum(line.msgcount for line in wanted))
            for line, received, raw in reader.messages(wanted) if wanted else ():
                message: Any = reader.deserialize(raw, line.msgtype)
                stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
                topics.setdefault(line.topic, []).append((received, (stamp, tuple(message.name), message.position)))
    except InputError:
        raise
    except Exception as error:  # Each storage format and compression fails in its own ways.
        raise InputError(f"{path} is a ROS bag, but cannot be read: {error or type(error).__name__}") from None
    if not topics:
        raise InputError(f"{path} holds no sensor_msgs/JointState messages. Its topics: {listed(held, 4) or 'none'}.")
    total = sum(map(len, topics.values()))
    columns, first = {"time": np.empty(total)}, 0
    for topic, messages in topics.items():
        rows, stamps = slice(first, first := first + len(messages)), np.array([own[0] for _, own in messages])
        # A stamp tells when the joints were measured, but many drivers leave it at 0.
        stamped = np.ptp(stamps) > 0 and stamps[1:].all()
        columns["time"][rows] = stamps if stamped else [received / 1e9 for received, _ in messages]
        for name, column in by_name([own[1:] for _, own in messages]).items():
            columns.setdefault(f"{topic}/{name}", np.full(total, np.nan))[rows] = column
    return Arrays.of(path, columns)


def lerobot_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("data/**/*.parquet") if not file.name.startswith("."))


def read_parquet(path: Path) -> Arrays:
    """A file, or a LeRobot data set's folder. A column of lists becomes a column for each item."""
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise needs_extra(path, "a LeRobot data set" if path.is_dir() else "a Parquet file") from None
    if not (files := lerobot_files(path) if path.is_dir() else [path]):
        raise InputError(f"{path} is a LeRobot data set, but has no Parquet file under data/.")
    try:
        _refuse_if_long(path, sum(parquet.read_metadata(file).num_rows for file in files))
        schema = parquet.read_schema(files[0])
        lerobot = _STATE in schema.names
        kept = [name for name in schema.names if not lerobot or name in ("episode_index", "timestamp", _STATE)]
        table = pyarrow.concat_tables([parquet.read_table(file, columns=kept) for file in files])
        columns: dict[str, Array] = {}
        for name, column in zip(kept, table.columns, strict=True):
            if hasattr(column.type, "value_type") and not pyarrow.types.is_dictionary(column.type):
                items = column.combine_chunks().flatten().to_numpy(False).reshape(len(table), -1).T
                own = _state_names(path) if name == _STATE else []
                names = own if len(own) == len(items) else [f"{name}_{number}" for number in range(len(items))]
                columns |= zip(names, items, strict=True)
            else:
                values = column.to_numpy()
                columns[name] = values.astype("datetime64[ns]").astype(float) if values.dtype.kind == "M" else values
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from None
    return Arrays.of(path, columns, headed_by_hand=not lerobot)


def _state_names(path: Path) -> list[str]:
    """LeRobot lists them plainly, within a list, or under "motors"."""
    info = next((file for folder in (path, *path.parents[:3]) if (file := folder / LEROBOT_INFO).is_file()), None)
    try:
        names = json.loads(info.read_text(encoding="utf-8"))["features"][_STATE]["names"] if info else None
    except (KeyError, TypeError):
        names = None
    return [str(name) for name in np.ravel([*names.values()] if isinstance(names, dict) else names or [])]


def _refuse_if_long(path: Path, samples: int) -> None:
    if samples > MAX_SAMPLES:
        raise InputError(f"{path} has more than {MAX_SAMPLES:,} samples, the limit for a recording.")
