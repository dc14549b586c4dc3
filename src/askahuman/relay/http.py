"""An HTTP server that keeps no log, and whose memory a client cannot fill by sending on, or by not reading."""

from functools import partial
from typing import Any

from twisted.internet.interfaces import IDelayedCall
from twisted.web.resource import Resource
from twisted.web.server import Site

from askahuman.relay import doorway
from askahuman.relay.boxes import Boxes
from askahuman.relay.websocket import LINGER_S

_DRAIN_S = 60  # For the last response to get out over a slow link.


class QuietSite(Site):
    """Keeps no access log, and shows no traceback."""

    noisy = displayTracebacks = False

    def log(self, request: object) -> None:
        pass


def guarded_site(root: Resource, boxes: Boxes) -> Site:
    site = doorway.guard(QuietSite(root, reactor=boxes.clock), boxes)
    site.protocol = partial(_Channel, boxes, {})  # type: ignore[assignment]
    return site


class _Channel(doorway._Channel):
    _closing: IDelayedCall | None = None
    _sent_on = False

    def dataReceived(self, data: bytes) -> None:
        if not self._closing:
            super().dataReceived(data)
        elif not self._sent_on:  # TLS goes on delivering until the peer closes too.
            self._sent_on = True
            self._closing.reset(LINGER_S)

    def lineReceived(self, line: bytes) -> None:
        if self._waitingForTransport:
            # It asks for more without reading what it asked for, and the responses would pile up here.
            self.loseConnection()
        else:
            super().lineReceived(line)

    def lineLengthExceeded(self, line: bytes) -> None:
        self._say(b"431 Request Header Fields Too Large", "A line of the request is too long.")
        self.loseConnection()

    def loseConnection(self) -> None:
        if not self._closing:
            self._closing = self.callLater(_DRAIN_S, self.transport.abortConnection)
            super().loseConnection()

    def connectionLost(self, reason: Any = None) -> None:
        if self._closing and self._closing.active():
            self._closing.cancel()
        super().connectionLost(reason)
