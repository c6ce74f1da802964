"""`tui`."""

import sys

from autotelic import InputError
from autotelic_plugins.commands.options import Plugins


def tui(plugins: Plugins = None) -> None:
    """Compose, run, watch and teach, in the terminal."""
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        raise InputError("`autotelic tui` needs a terminal. In a script or a pipe, use `autotelic run`.")
    from autotelic_plugins.tui.app import Autotelic

    app = Autotelic(plugins or ())
    app.run()
    sys.exit(app.return_code)
