"""The one file in the agent that touches the relay's WebSocket: it keeps a Link connected."""

import random
from collections.abc import Callable
from typing import Any

from autobahn.twisted.websocket import WebSocketClientFactory, WebSocketClientProtocol
from twisted.application.internet import ClientService
from twisted.internet.defer import CancelledError, Deferred
from twisted.python.failure import Failure

from askahuman.agent.link import Link
from askahuman.protocol.limits import FRAME_BYTES
from askahuman.relay.websocket import Silent

PING_S = 20
MAX_RETRY_S = 10


class _Socket(WebSocketClientProtocol):
    log = Silent()
    factory: Any
    _opened = False

    def onOpen(self) -> None:
        self._opened = True
        if self.factory.stopped:
            self.hang_up()
        else:
            self.factory.link.connected(self)

    def onMessage(self, payload: bytes, isBinary: bool) -> None:
        self.factory.link.received(payload)

    def onClose(self, wasClean: bool, code: int | None, reason: str | None) -> None:
        self.factory.link.disconnected(
            "" if self._opened else f"{self.factory.host} is not answering as a relay: {reason}."
        )

    def send(self, frame: bytes) -> None:
        if self.state == self.STATE_OPEN:
            self.sendMessage(frame)

    def hang_up(self) -> None:
        self.dropConnection(abort=False)


class _Factory(WebSocketClientFactory):
    log = Silent()
    protocol = _Socket
    noisy = stopped = False

    def __init__(self, reactor: Any, url: str, link: Link, patience: int) -> None:
        super().__init__(url, reactor=reactor, useragent="")
        self.link = link
        self.setProtocolOptions(
            autoPingInterval=PING_S,
            autoPingTimeout=PING_S,
            openHandshakeTimeout=patience // 3,
            maxMessagePayloadSize=FRAME_BYTES,
        )


class _Reporting:
    """An endpoint that tells the link why it could not connect."""

    def __init__(self, endpoint: Any) -> None:
        self._endpoint = endpoint
        self.report: Callable[[Failure], Failure] = lambda failure: failure

    def connect(self, factory: Any) -> Deferred[Any]:
        connecting: Deferred[Any] = self._endpoint.connect(factory)
        return connecting.addErrback(self.report)


def dial(reactor: Any, endpoint: Any, url: str, link: Link, patience: int) -> Callable[[], None]:
    factory = _Factory(reactor, url, link, patience)

    def report(failure: Failure) -> Failure:
        if not failure.check(CancelledError):
            link.disconnected(f"Cannot connect to {factory.host}: {failure.getErrorMessage().rstrip('.')}.")
        return failure

    def delay(_: int) -> float:
        # Counted by the link, since a relay that accepts the socket may still refuse us.
        return float(min(0.05 * 2 ** min(link.failures, 10), MAX_RETRY_S) * random.uniform(0.5, 1))

    def stop() -> None:
        factory.stopped = True
        service.stopService()

    reporting: Any = _Reporting(endpoint)
    reporting.report = report
    service = ClientService(reporting, factory, retryPolicy=delay, clock=reactor)
    service.startService()
    return stop
