"""`askahuman relay`: the twistd service, in the foreground."""

import sys

from twisted.internet import reactor
from twisted.logger import globalLogBeginner, textFileLogObserver
from twisted.python import usage

from askahuman.relay.service import Options, makeService


def main(argv: list[str]) -> int:
    options = Options()
    try:
        options.parseOptions(argv)
    except usage.UsageError as error:
        print(f"askahuman relay: {error}", file=sys.stderr)
        return 2
    globalLogBeginner.beginLoggingTo([textFileLogObserver(sys.stderr)], redirectStandardIO=False)
    service = makeService(options)
    service.startService()
    reactor.addSystemEventTrigger("before", "shutdown", service.stopService)
    reactor.run()
    return 0
