"""The built-in commands. Each imports its heavy libraries only when it runs, so that `--help` is quick."""

from collections.abc import Callable

from autotelic_plugins.commands import authors, browse, compare, new_scenario, remake, report, run, show, stored, tui
from autotelic_plugins.progress import show_progress

_WAITED_FOR: dict[str, Callable[..., None]] = {
    "run": run.run,
    "resume": run.resume,
    "reach": stored.reach,
    "export": stored.export,
    "compare": compare.compare,
    "report": report.report,
    "list": browse.list_all,
    "describe": browse.describe,
    "check": browse.check,
    "new-scenario": new_scenario.new_scenario,
    "new-plugin": authors.new_plugin,
    "check-plugin": authors.check_plugin,
    "remake": remake.remake,
}
COMMANDS = {name: show_progress(name)(command) for name, command in _WAITED_FOR.items()}
COMMANDS |= {"show": show.show, "tui": tui.tui}  # These may open a window or a screen of their own.
