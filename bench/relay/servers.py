"""The three servers, each as a real process, and how to speak to each."""

import json
import socket
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from bench.rig import scratch_machine
from tests.support import eventually
from tests.support.processes import ASKAHUMAN, free_port

FRAME_BYTES = 750
MARKS = {"agent": "AAAAAAAA", "device": "DDDDDDDD"}  # Each side's bodies start so, to tell them from echoes.


def encode(**fields):
    return json.dumps(fields, separators=(",", ":")).encode()


def sized(side, **fields):
    """A message of exactly FRAME_BYTES, whose body is valid as base64 and as hex."""
    room = FRAME_BYTES - len(encode(**fields, body=""))
    return encode(**fields, body=MARKS[side].ljust(room // 4 * 4, "0")).ljust(FRAME_BYTES)


class Server:
    """A subclass gives the command, the path, a client's greeting, a message, and the reply that means ready."""

    def __init__(self, machine):
        self.machine, self.port = machine, free_port()

    @classmethod
    @contextmanager
    def running(cls):
        with scratch_machine() as machine:
            yield cls(machine).start()

    def start(self):
        self.process = self.machine.spawn(*self.command())
        self.pid = self.process.pid
        eventually(self._is_up)
        return self

    def _is_up(self):
        assert self.process.poll() is None, self.process.output
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True


class Relay(Server):
    """With every limit at its default."""

    path, ready = "/ws?shard=0123456789abcdef", b'"peer"'

    def command(self):
        return [ASKAHUMAN, "relay", "--port", self.port]

    def greeting(self, box, side):
        return [encode(t="hello", v=1), encode(t="open", box=box, side=side, slots=[])]

    def message(self, box, side, slot):
        return sized(side, t="put", box=box, slot=f"{slot:032x}")


class Bare(Relay):
    ready = b"ready"

    def command(self):
        return [sys.executable, Path(__file__).with_name("bare.py"), self.port]

    def greeting(self, box, side):
        return [box.encode()]


class Wormhole(Server):
    """At its fastest: its database in memory, no request log and a long accept queue."""

    path, ready = "/v1", b'"pong"'

    def command(self):
        port = f"--port=tcp:{self.port}:interface=127.0.0.1:backlog=4096"
        twist = Path(sys.executable).with_name("twist")
        return [twist, "wormhole-mailbox", port, "--channel-db=:memory:", "--blur-usage=3600"]

    def greeting(self, box, side):
        return [
            encode(type="bind", appid="bench", side=side),
            encode(type="open", mailbox=box),
            encode(type="ping", ping=0),
        ]

    def message(self, box, side, slot):
        return sized(side, type="add", phase=str(slot))
