"""The number of BLAS threads changes the last bits of a result, and with them the rest of a run. Learners get one."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController


class _Limit:
    """The setting belongs to the process, so it holds from the first thread that enters until the last has left."""

    def __init__(self) -> None:
        self._lock, self._users, self._modules = threading.RLock(), 0, 0
        self._libraries: list[Any] = []
        self._before: dict[str, tuple[Any, int]] = {}

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._modules != len(
                sys.modules
            ):  # Looking for libraries takes a millisecond, and only imports add any.
                self._modules = len(sys.modules)
                self._libraries = ThreadpoolController().select(user_api="blas").lib_controllers
            for library in self._libraries:
                if (count := library.get_num_threads()) != 1:
                    self._before.setdefault(library.filepath, (library, count))
                    library.set_num_threads(1)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            while self._before and not self._users:
                library, count = self._before.popitem()[1]
                library.set_num_threads(count)


_LIMIT = _Limit()


def one_blas_thread() -> _Limit:
    return _LIMIT


@contextmanager
def own_blas_threads() -> Iterator[None]:
    """Within `one_blas_thread`, while the user's own code runs."""
    _LIMIT.__exit__()
    try:
        yield
    finally:
        _LIMIT.__enter__()
