"""Thousands of WebSocket clients in one thread. A library's client would cost more than the server that it loads."""

import functools
import ipaddress
import select
import socket
import struct
import time

from bench.relay.servers import MARKS

CONNECTING_AT_ONCE = 1_000
_TEXT, _PING, _PONG = 1, 9, 10
_FIRST_ADDRESS = ipaddress.IPv4Address("127.1.0.1")
_HANDSHAKE = (
    "GET {} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nOrigin: http://127.0.0.1\r\n"
    "Pragma: no-cache\r\nCache-Control: no-cache\r\nAccept-Encoding: gzip, deflate, br\r\nAccept-Language: en\r\n"
    "User-Agent: Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Mobile Safari/537.36\r\n"
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
    "Sec-WebSocket-Extensions: permessage-deflate; client_max_window_bits\r\n\r\n"
)


def framed(payload, opcode=_TEXT):
    """Masked with zeros, which costs the server as much as any other key."""
    length = bytes([0x80 | len(payload)]) if len(payload) < 126 else struct.pack("!BH", 0xFE, len(payload))
    return bytes([0x80 | opcode]) + length + bytes(4) + payload


class End:
    """One side of a pair, on a loopback address of its own."""

    def __init__(self, crowd, number):
        self.crowd, self.server, self.box = crowd, crowd.server, f"{number // 2:064x}"
        self.side, other = ("device", "agent") if number % 2 else ("agent", "device")
        self.theirs = MARKS[other].encode()
        self.buffer, self.upgraded, self.ready, self.sent = b"", False, False, 0
        self.frame = functools.cache(lambda slot: framed(self.server.message(self.box, self.side, slot)))
        self.socket = socket.socket()
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.bind((str(_FIRST_ADDRESS + number), 0))
        self.socket.connect(("127.0.0.1", self.server.port))
        self.socket.sendall(_HANDSHAKE.format(self.server.path).encode())

    def say(self, slots=1):
        self.sent += 1
        self.socket.sendall(self.frame(self.sent % slots))

    def readable(self):
        data = self.socket.recv(65_536)
        assert data, f"the server hung up: {self.server.process.output}"
        self.buffer += data
        if not self.upgraded:
            head, found, rest = self.buffer.partition(b"\r\n\r\n")
            if not found:
                return
            assert head.startswith(b"HTTP/1.1 101"), head
            self.upgraded, self.buffer = True, rest
            self.socket.sendall(b"".join(map(framed, self.server.greeting(self.box, self.side))))
        while len(buffer := self.buffer) >= 2:
            start, length = (4, int.from_bytes(buffer[2:4])) if buffer[1] == 126 else (2, buffer[1])
            if len(buffer) < start + length:
                return
            self.buffer = buffer[start + length :]
            self._received(buffer[0] & 0x0F, buffer[start : start + length])

    def _received(self, opcode, payload):
        if opcode == _PING:
            self.socket.sendall(framed(payload, _PONG))
        elif self.theirs in payload:
            self.crowd.heard += 1
            self.crowd.on_message(self)
        elif not self.ready and self.server.ready in payload:
            self.ready = True
            self.crowd.ready += 1
            self.crowd.on_ready(self)
        else:
            assert b'"error"' not in payload, payload


class Crowd:
    def __init__(self, server):
        self.server, self.ends, self.ready, self.heard = server, [], 0, 0
        self.on_ready = self.on_message = lambda end: None
        self._poller, self._by_number = select.epoll(), {}

    def connect(self, count):
        """Returns once so many are in their mailboxes."""
        while len(self.ends) < count:
            self.run_until(lambda: len(self.ends) - self.ready < CONNECTING_AT_ONCE)
            self.ends.append(end := End(self, len(self.ends)))
            self._by_number[end.socket.fileno()] = end
            self._poller.register(end.socket, select.EPOLLIN)
        self.run_until(lambda: self.ready == count)
        return self

    def poll(self, seconds):
        for number, _ in self._poller.poll(seconds):
            self._by_number[number].readable()

    def run_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "the server stopped answering"
            self.poll(1)

    def rally(self, messages, slots=1):
        """Each pair passes one message back and forth, so the server never gets two in one read."""
        servers, goal = self.ends[::2], self.heard + messages
        self.on_message = lambda end: self.heard + len(servers) <= goal and end.say(slots)
        for end in servers:
            end.say(slots)
        self.run_until(lambda: self.heard == goal)

    def close(self):
        self._poller.close()
        for end in self.ends:
            end.socket.close()
