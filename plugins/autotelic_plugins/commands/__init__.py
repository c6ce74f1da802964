"""The built-in commands. Each imports its heavy libraries only when it runs, so that `--help` is quick."""

from collections.abc import Callable

from autotelic_plugins.commands import browse, remake, run, stored

COMMANDS: dict[str, Callable[..., None]] = {
    "run": run.run,
    "resume": run.resume,
    "reach": stored.reach,
    "export": stored.export,
    "list": browse.list_all,
    "describe": browse.describe,
    "check": browse.check,
    "remake": remake.remake,
}
