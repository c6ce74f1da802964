"""The built-in commands. Each imports its heavy libraries only when it runs, so that `--help` is quick."""

from collections.abc import Callable

from autotelic_plugins.commands import authors, browse, compare, new_scenario, remake, report, run, show, stored, tui

COMMANDS: dict[str, Callable[..., None]] = {
    "run": run.run,
    "resume": run.resume,
    "reach": stored.reach,
    "export": stored.export,
    "compare": compare.compare,
    "report": report.report,
    "show": show.show,
    "list": browse.list_all,
    "describe": browse.describe,
    "check": browse.check,
    "tui": tui.tui,
    "new-scenario": new_scenario.new_scenario,
    "new-plugin": authors.new_plugin,
    "check-plugin": authors.check_plugin,
    "remake": remake.remake,
}
