"""Started by the first caller: `python -m askahuman.agent FOLDER SOCKET_FD FORWARDED_FD`."""

import gc
import os
import sys

# Become no one's child, so that a client which kills its server's whole tree leaves us running.
if os.fork():
    os._exit(0)
os.umask(0o077)

gc.disable()  # Imports make no garbage, and every caller is waiting for them.
from askahuman.agent.daemon import run  # noqa: E402

gc.freeze()
gc.enable()
run(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
