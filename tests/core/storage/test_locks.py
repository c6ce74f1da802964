import errno
import os
import subprocess
import sys
import time

import pytest

from autotelic import InputError
from autotelic.storage import is_locked, locked, locks, names_in

fcntl = pytest.importorskip("fcntl")
HOLD = """
import errno, fcntl, pathlib, socket
def flock(*_): raise OSError(errno.ENOSYS, "Function not implemented")
fcntl.flock, socket.gethostname = flock, lambda: "another-node"
from autotelic.storage import locked, locks
locks._LEASE_SECONDS = 0.6
with locked(pathlib.Path()):
    print(flush=True)
    input()
"""


def test_without_flock_a_live_writer_is_respected_and_a_dead_one_is_not(tmp_path, monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    monkeypatch.setattr(fcntl, "flock", flock)
    monkeypatch.setattr(locks, "_LEASE_SECONDS", 0.6)
    with subprocess.Popen([sys.executable, "-c", HOLD], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        with pytest.raises(InputError, match="another process"), locked(tmp_path):
            pass
        assert is_locked(tmp_path)
        writer.kill()
    time.sleep(1.2)
    assert not is_locked(tmp_path)
    with locked(tmp_path):
        assert names_in(tmp_path) <= {".lock"}
