"""Started by the first caller: `python -m askahuman.agent FOLDER SOCKET_FD FORWARDED_FD`."""

import os
import sys

from askahuman.agent import importing

# Become no one's child, so that a client which kills its server's whole tree leaves us running.
if os.fork():
    os._exit(0)
os.umask(0o077)

with importing.for_good():
    from askahuman.agent.daemon import run

run(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
