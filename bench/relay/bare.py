"""The yardstick: Autobahn with its default options, passing each message to the other socket of a pair."""

import sys

from autobahn.twisted.websocket import WebSocketServerFactory, WebSocketServerProtocol
from twisted.internet import reactor

waiting = {}


class Forwarder(WebSocketServerProtocol):
    other = None

    def onMessage(self, payload, isBinary):
        if self.other:
            self.other.sendMessage(payload)
            return
        if other := waiting.pop(payload, None):  # The first message names the pair.
            self.other, other.other = other, self
        else:
            waiting[payload] = self
        self.sendMessage(b"ready")


factory = WebSocketServerFactory()
factory.protocol = Forwarder
reactor.listenTCP(int(sys.argv[1]), factory, backlog=4_096, interface="127.0.0.1")
reactor.run()
