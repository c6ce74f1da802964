"""The seeds of a study, as people write them."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import numpy as np

from autotelic import InputError

MAX_RUNS = 100_000


def read_seeds(seeds: str | int | Iterable[int]) -> list[int]:
    """From numbers, or from text like "0-9" or "1,4,10-12"."""
    if isinstance(seeds, str | int):
        numbers: list[Any] = []
        for piece in str(seeds).replace("–", "-").split(","):
            match = re.fullmatch(r"\s*(\d{1,18})\s*(?:-\s*(\d{1,18})\s*)?", piece)
            span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
            if not span:
                raise InputError(f'seeds: "{seeds}" is not a list of rising ranges and numbers, like 0-9 or 1,4,10-12.')
            if len(numbers) + len(span) > MAX_RUNS:
                raise InputError(f"A study is limited to {MAX_RUNS:,} runs.")
            numbers += span
    else:
        numbers = (
            [seed.item() if isinstance(seed, np.generic) else seed for seed in seeds]
            if isinstance(seeds, Iterable)
            else []
        )
    if not numbers or any(type(seed) is not int or not 0 <= seed < 2**63 for seed in numbers):
        raise InputError('seeds must be whole numbers from 0 up, like [0, 1, 2] or "0-9".')
    return sorted(set(numbers))


def seeds_text(seeds: Iterable[int]) -> str:
    """As `read_seeds` takes them: "0-4,7"."""
    runs = ([seed for _, seed in run] for _, run in groupby(enumerate(sorted(seeds)), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
