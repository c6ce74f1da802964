"""Carries out jobs on Dask workers that share no files with this machine."""

import multiprocessing
import tempfile
from collections.abc import Generator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from autotelic import InputError
from autotelic.storage import LOCK, STORE, locked, replacing
from autotelic_plugins.studies.job import Job
from autotelic_plugins.studies.local import run_locally

Files = Mapping[str, bytes]

IN_FLIGHT = 1000
"""The most jobs that the scheduler holds at once, which bounds the memory that their inputs take."""


def run_on_cluster(jobs: Sequence[Job], address: str) -> Generator[tuple[Job, str | None], None, None]:
    """Yield each job as it ends, with its failure if any. Dask gives a lost worker's jobs to the others."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError('--scheduler needs Dask. In the project\'s folder, run: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        waiting, sent, ended = iter(jobs), {}, as_completed(loop=client.loop)

        def send(count: int) -> None:
            for job in islice(waiting, count):
                home = job.scenario.parent
                files = _pack(home, [job.scenario, *(home / "inputs").rglob("*"), *job.folder.rglob("*")])
                plugins = [p if isinstance(p, type) else (Path(p).name, Path(p).read_bytes()) for p in job.plugins]
                future = client.submit(_work, _Parcel(files, job, plugins), pure=False)
                sent[future.key] = job
                ended.add(future)

        send(IN_FLIGHT)
        for future in ended:
            job = sent.pop(future.key)
            try:
                files, failure = future.result()
            except Exception as error:
                failure = f"The cluster could not carry it out: {error!r}"
            else:
                _receive(job.folder, files)
            future.release()
            send(1)
            yield job, failure


class _Parcel:
    """A job's inputs. Dask would search a bare dictionary or list for tasks."""

    def __init__(self, files: Files, job: Job, plugins: Sequence[type | tuple[str, bytes]]) -> None:
        self.files, self.plugins = files, plugins
        self.scenario, self.seed, self.budget = job.scenario.name, job.seed, job.budget


def _work(parcel: _Parcel) -> tuple[Files, str | None]:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        _unpack(home, parcel.files)
        plugins: list[type | Path] = []
        for number, plugin in enumerate(parcel.plugins):
            if not isinstance(plugin, type):
                _unpack(home / "plugins" / str(number), dict([plugin]))
            plugins.append(plugin if isinstance(plugin, type) else home / "plugins" / str(number) / plugin[0])
        job = Job(home / parcel.scenario, parcel.seed, plugins, parcel.budget)
        # Dask blames every task of a worker that dies, so a run gets its own process. A daemon may start none.
        multiprocessing.current_process().daemon = False
        [(_, failure)] = run_locally([job], 1)
        if (job.folder / f"{STORE}-wal").exists():  # Its process died, and the store alone is not whole.
            return {}, failure
        return _pack(job.folder, list(job.folder.rglob("*"))), failure


def _receive(folder: Path, files: Files) -> None:
    """The store comes last and whole, so a kill leaves either the run as it was or the new one."""
    if STORE not in files:
        return
    folder.mkdir(exist_ok=True)
    with locked(folder):
        others = {name: content for name, content in files.items() if not name.startswith(STORE)}
        with replacing(folder / STORE) as draft:
            draft.write_bytes(files[STORE])
            _unpack(folder, others)
            for stale in folder.glob(f"{STORE}-*"):
                stale.unlink()


def _pack(root: Path, paths: Sequence[Path]) -> Files:
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and not path.name.endswith(LOCK)
    }


def _unpack(root: Path, files: Files) -> None:
    for name, content in files.items():
        if not (root / name).resolve().is_relative_to(root.resolve()):
            raise InputError(f"A worker sent the file {name}, which lies outside the run.")
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
