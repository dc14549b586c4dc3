"""The private Tor network, for as long as a `with` block."""

import json
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

from tests.support import private_tor


@contextmanager
def private_network():
    """Gives its `socks_port`, `control_port` and `client_torrc`."""
    with subprocess.Popen([sys.executable, private_tor.__file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        yield SimpleNamespace(**json.loads(run.stdout.readline()))
