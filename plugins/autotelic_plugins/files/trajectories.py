"""A movement as a CSV file for a robot's controller."""

import csv
from pathlib import Path

from autotelic import InputError, Trajectory
from autotelic.storage import replacing
from autotelic_plugins.files.export import cell


def write_trajectory(path: Path, trajectory: Trajectory) -> None:
    """Over nothing but an earlier trajectory of the same joints."""
    header = ["time" if trajectory.timed else "step", *map(cell, trajectory.joints)]
    if path.suffix.lower() != ".csv":
        raise InputError(f"{path}: the name must end in .csv.")
    if path.exists() and not _is_trajectory(path, header):
        raise InputError(f"{path} exists, and is not an earlier trajectory. Choose another name, or delete it first.")
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(
            [f"{time:.7f}", *row] for time, row in zip(trajectory.times, trajectory.positions.tolist(), strict=True)
        )


def _is_trajectory(path: Path, header: list[str]) -> bool:
    """A recording may have the same header, but not times that are exactly even and written as ours."""
    with path.open(newline="", encoding="utf-8", errors="replace") as file:
        rows = csv.reader(file)
        try:
            times = [row[0] for row in rows] if next(rows, header) == header else ["other"]
            step = float(times[-1]) / (len(times) - 1) if times else 0
            return all(f"{float(t):.7f}" == t and abs(float(t) - n * step) < 2e-7 for n, t in enumerate(times))
        except (ValueError, IndexError, ZeroDivisionError, csv.Error):
            return False
