"""A run's folder and its SQLite file: the `schema` and its `migrations`, the one `writer`, and the `reader`.

It knows no scenario plan and no component. docs/reference/stored-runs.md describes the format.
"""

from autotelic.storage.files import names_in, opened_npz, replacing, sync, user_path
from autotelic.storage.folders import JOURNAL, copy_inputs
from autotelic.storage.history import History
from autotelic.storage.locks import LOCK, acquired, is_locked, locked
from autotelic.storage.reader import Asked, Run, Table
from autotelic.storage.schema import STORE
from autotelic.storage.skills import is_skill, read_skill

__all__ = [
    "JOURNAL",
    "LOCK",
    "STORE",
    "Asked",
    "History",
    "Run",
    "Table",
    "acquired",
    "copy_inputs",
    "is_locked",
    "is_skill",
    "locked",
    "names_in",
    "opened_npz",
    "read_skill",
    "replacing",
    "sync",
    "user_path",
]
