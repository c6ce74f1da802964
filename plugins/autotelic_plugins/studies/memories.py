"""The grid of explorers × memories: each condition's stored trials, tested through other memories."""

from collections.abc import Sequence
from pathlib import Path

from loky import cpu_count

from autotelic import Registry, Run
from autotelic.engine import rescore
from autotelic.scenarios import Plugin
from autotelic_plugins.studies.local import worker_pool
from autotelic_plugins.studies.stored import Study

Grid = dict[str, dict[str, list[dict[str, float]]]]
"""For each condition and memory, the metrics of each finished run."""


def rescored(study: Study, memories: Sequence[str], plugins: Sequence[Plugin] = (), jobs: int | None = None) -> Grid:
    runs, pool = study.runs(), worker_pool(jobs or cpu_count())
    started = {
        name: {memory: [pool.submit(_rescore, run.folder, memory, plugins) for run in own] for memory in memories}
        for name, own in runs.items()
    }
    try:
        return {
            name: {memory: [future.result() for future in futures] for memory, futures in own.items()}
            for name, own in started.items()
        }
    finally:
        pool.shutdown(kill_workers=True)


def _rescore(folder: Path, memory: str, plugins: Sequence[Plugin]) -> dict[str, float]:
    return rescore(Run(folder), memory, Registry(plugins))
