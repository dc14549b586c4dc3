"""`askahuman relay`: the twistd service, in the foreground."""

import sys
from typing import Any

from twisted.internet import reactor as untyped
from twisted.logger import globalLogBeginner, textFileLogObserver

from askahuman.relay.standing.service import Options, makeService


def main(argv: list[str]) -> int:
    reactor: Any = untyped
    options = Options()
    options.parseOptions(argv)
    service = makeService(options)
    globalLogBeginner.beginLoggingTo([textFileLogObserver(sys.stderr)], redirectStandardIO=False)
    service.startService()
    reactor.addSystemEventTrigger("before", "shutdown", service.stopService)
    reactor.run()
    return 0
