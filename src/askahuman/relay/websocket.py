"""The Autobahn side of the relay: a thin adapter between a WebSocket and a Session."""

from typing import Any

from autobahn.twisted.resource import WebSocketResource
from autobahn.twisted.websocket import WebSocketServerFactory, WebSocketServerProtocol
from twisted.internet.interfaces import IDelayedCall
from twisted.web.server import Request

from askahuman.relay.boxes import Boxes
from askahuman.relay.budget import Refusal, over_limit
from askahuman.relay.session import Session

PING_S = 25


class Silent:
    """Stands in for Autobahn's logger, whose messages name the peer's address."""

    def _nothing(self, *args: object, **kwargs: object) -> None:
        pass

    trace = debug = info = warn = error = critical = failure = _nothing


class _Socket(WebSocketServerProtocol):
    log = Silent()
    factory: Any
    _session: Session | None = None
    _deadline: IDelayedCall | None = None

    def begin(self, boxes: Boxes, address: str) -> None:
        self._session = session = Session(boxes, address, self)
        refusal = over_limit("No hello came in time.", "handshake-seconds")
        self._deadline = boxes.clock.callLater(boxes.limits.handshake_seconds, session.refuse, refusal)

    def onOpen(self) -> None:
        self.registerProducer(self, streaming=True)

    def onMessageFrameBegin(self, length: int) -> None:
        super().onMessageFrameBegin(length)
        # Checked here, and not by Autobahn's own option, so that the client is told why.
        if self.message_data_total_length > self.factory.boxes.limits.frame_bytes and self._session:
            self._session.refuse(over_limit("A frame is too large.", "frame-bytes"))

    def onMessage(self, payload: bytes, isBinary: bool) -> None:
        assert self._session
        if isBinary:
            self._session.refuse(Refusal("bad_frame", "Frames are text."))
        self._session.received(payload)
        if self._deadline:
            self._cancel_deadline()

    def onClose(self, wasClean: bool, code: int | None, reason: str | None) -> None:
        self._cancel_deadline()
        if self._session:
            self._session.lost()

    def _cancel_deadline(self) -> None:
        if self._deadline and self._deadline.active():
            self._deadline.cancel()
        self._deadline = None

    def send(self, frame: bytes) -> None:
        if self.state == self.STATE_OPEN:
            self.sendMessage(frame)

    def hang_up(self) -> None:
        self.failedByMe = True  # Autobahn then throws away whatever still arrives.
        if self.state == self.STATE_OPEN:
            self.sendClose()

    def pauseProducing(self) -> None:
        assert self._session
        self._session.pause()

    def resumeProducing(self) -> None:
        assert self._session
        self._session.resume()

    def stopProducing(self) -> None:
        pass


class _Factory(WebSocketServerFactory):
    log = Silent()
    protocol = _Socket

    def __init__(self, boxes: Boxes) -> None:
        super().__init__(reactor=boxes.clock, server="")
        self.boxes = boxes
        self.next_address = ""
        # Compression is off by default, and must stay so: it breaks Safari.
        self.setProtocolOptions(autoPingInterval=PING_S, autoPingTimeout=PING_S, webStatus=False)

    def buildProtocol(self, addr: object) -> _Socket:
        socket = _Socket()
        socket.factory = self
        socket.begin(self.boxes, self.next_address)
        return socket


class Sockets(WebSocketResource):
    """The resource at /ws."""

    def __init__(self, boxes: Boxes, address_of: Any) -> None:
        super().__init__(_Factory(boxes))
        self._address_of = address_of

    def render(self, request: Request) -> Any:
        self._factory.next_address = self._address_of(request)
        # Cut the HTTP channel loose, or its timer and its memory would last as long as the socket.
        channel: Any = request.channel
        channel.setTimeout(None)
        channel.transport.unregisterProducer()
        return super().render(request)
