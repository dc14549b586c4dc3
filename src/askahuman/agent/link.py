"""Our side of one box at the relay. Knows no socket and no key.

Invariant: `_slots` is the truth and the relay only a copy, so every connect sends all of it again.
"""

from collections.abc import Callable
from typing import Protocol

from twisted.internet.interfaces import IReactorTime

from askahuman.agent.timer import Timer
from askahuman.protocol import VERSION, frames
from askahuman.protocol.frames import Side

RETRY_REFUSED_S = 30


class Wire(Protocol):
    def send(self, frame: bytes) -> None: ...

    def hang_up(self) -> None: ...


class Listener(Protocol):
    def slot_changed(self, slot: str, body: bytes | None) -> None: ...

    def presence(self, online: bool) -> None:
        """We hold the box, and the other side is there or not."""

    def refused(self, error: frames.Error) -> None: ...


class Link:
    def __init__(self, clock: IReactorTime, box: str, listener: Listener, token: str = "", side: Side = "agent"):
        self._box, self._side, self._listener, self._token = box, side, listener, token
        self._wire: Wire | None = None
        self._slots: dict[str, bytes] = {}
        self._theirs: set[str] = set()
        self._refused: set[str] = set()
        self._retry = Timer(clock)
        self._unconfirmed: dict[str, Callable[[], None]] = {}
        self._confirming: dict[str, Callable[[], None]] | None = None  # Those put before the ping now out.
        self.open = self.peer_online = False
        self.problem = "The relay has not answered."
        self.failures = 0  # Since the box was last held; the dialler waits accordingly.

    def put(self, slot: str, body: bytes, when_held: Callable[[], None] | None = None) -> None:
        self._forget(slot)
        self._slots[slot] = frames.encode(frames.Put(self._box, slot, body))
        if when_held:
            self._unconfirmed[slot] = when_held
        if self._wire:
            self._wire.send(self._slots[slot])
            self._confirm()

    def delete(self, slot: str) -> None:
        self._forget(slot)
        if self._slots.pop(slot, None):
            self._send(frames.Del(self._box, slot))

    def clear(self) -> None:
        for slot in list(self._slots):
            self.delete(slot)

    def close(self) -> None:
        self._retry.stop()
        self._send(frames.Close(self._box))
        self._wire = None

    def connected(self, wire: Wire) -> None:
        self._wire = wire
        self._refused.clear()
        self._send(frames.Hello(VERSION, self._token))
        self._send(frames.Open(self._box, self._side, tuple(self._slots)))
        for frame in self._slots.values():
            wire.send(frame)
        self._confirm()

    def disconnected(self, problem: str) -> None:
        """Also told of each attempt that fails."""
        self._unconfirmed |= self._confirming or {}
        self._wire = self._confirming = None
        self.open = self.peer_online = False
        self.failures += 1
        self.problem = problem or self.problem

    def received(self, payload: bytes) -> None:
        if not self._wire:
            return
        try:
            frame = frames.from_relay.decode(payload)
        except frames.MALFORMED:
            return
        match frame:
            case frames.Put(self._box, slot, body):
                self._theirs.add(slot)
                self._listener.slot_changed(slot, body)
            case frames.Del(self._box, slot):
                self._drop_theirs({slot})
            case frames.Peer(self._box, online, names):
                self.open, self.peer_online, self.failures = True, online, 0
                self.problem = "The connection to the relay was lost."
                if names is not None:
                    self._drop_theirs(self._theirs.difference(names))
                self._listener.presence(online)
            case frames.Pong():
                confirmed, self._confirming = self._confirming or {}, None
                for when_held in confirmed.values():
                    when_held()
                self._confirm()
            case frames.Error():
                self._error(frame)

    def _error(self, error: frames.Error) -> None:
        self.problem = f"The relay refused: {error.message}"
        if error.slot in self._slots:
            if when_held := (self._confirming or {}).pop(error.slot, None):
                self._unconfirmed[error.slot] = when_held
            self._refused.add(error.slot)
            if not self._retry.running:
                self._retry.start(RETRY_REFUSED_S, self._put_refused)
        elif not error.slot and (wire := self._wire):
            self.failures += 10  # Dialling straight back would only be refused again.
            self._wire = None
            wire.hang_up()
        self._listener.refused(error)

    def _put_refused(self) -> None:
        refused, self._refused = self._refused, set()
        if self._wire:
            for slot in refused:
                self._wire.send(self._slots[slot])
            self._confirm()

    def _confirm(self) -> None:
        """Frames are handled in order, so one pong vouches for every put before its ping."""
        if self._wire and self._confirming is None and (slots := self._unconfirmed.keys() - self._refused):
            self._confirming = {slot: self._unconfirmed.pop(slot) for slot in slots}
            self._send(frames.Ping(0))

    def _forget(self, slot: str) -> None:
        self._refused.discard(slot)
        self._unconfirmed.pop(slot, None)
        (self._confirming or {}).pop(slot, None)

    def _drop_theirs(self, slots: set[str]) -> None:
        self._theirs -= slots
        for slot in slots:
            self._listener.slot_changed(slot, None)

    def _send(self, frame: frames.ToRelay) -> None:
        if self._wire:
            self._wire.send(frames.encode(frame))
