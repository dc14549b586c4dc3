"""One client's conversation with the relay: frames in, frames out. Knows no WebSocket."""

import hmac
from typing import Protocol

from askahuman.protocol import VERSION, frames, mismatch
from askahuman.protocol.frames import OTHER, Side, is_nameplate
from askahuman.relay.boxes import Box, Boxes, Half
from askahuman.relay.budget import Rate, Refusal, over_limit
from askahuman.relay.outbox import Outbox, latest

SESSION_COST = 15_000
_MODEST_FRAMES = 200  # In 10 seconds. So few get through even while a neighbour floods.
_GONE = "This code has expired or was already used. Get a new one from your computer."


class Wire(Protocol):
    def send(self, frame: bytes) -> None: ...

    def hang_up(self) -> None: ...


class Session:
    __slots__ = ("_backlog", "_boxes", "_frames", "_held", "_share", "_trusted", "_wire", "ended", "greeted")

    def __init__(self, boxes: Boxes, address: str, wire: Wire) -> None:
        self._boxes, self._wire, self._share = boxes, wire, boxes.share(address)
        self._held: dict[str, tuple[Box, Side]] = {}
        self._frames = Rate(10)
        self._backlog: Outbox | None = None
        self._trusted = self.greeted = self.ended = False
        boxes.counts["connections"] += 1

    def received(self, payload: bytes) -> None:
        if self.ended:
            return
        self._boxes.counts["frames"] += 1
        try:
            now = self._boxes.clock.seconds()
            ours, theirs = self._frames.add(now), self._share.frames.add(now)
            if theirs > self._share.max_frames and ours > _MODEST_FRAMES:
                raise over_limit("Too many frames, too fast.", f"{self._share.kind}-frames")
            self._handle(frames.to_relay.decode(payload), payload)
        except frames.MALFORMED:
            self.refuse(Refusal("bad_frame", "That is not a frame of the askahuman protocol."))
        except Refusal as refusal:
            self.refuse(refusal)

    def refuse(self, refusal: Refusal) -> None:
        """Ends the session, saying why."""
        if not self.ended:
            self.lost()
            self._wire.send(frames.encode(self._error(refusal)))
            self._wire.hang_up()

    def lost(self) -> None:
        if not self.ended:
            self.ended, self._backlog = True, None
            self._boxes.counts["connections"] -= 1
            for box_id in list(self._held):
                self._leave(box_id)
            if self.greeted:
                self._boxes.charge(self._share, -SESSION_COST)

    def pause(self) -> None:
        """The socket's buffer is full."""
        if self._backlog is None and not self.ended:
            self._backlog = Outbox()

    def resume(self) -> None:
        backlog, self._backlog = self._backlog, None
        while backlog and not self.ended:
            self._wire.send(backlog.pop())
            if self._backlog is not None:  # Full again.
                self._backlog = backlog
                return

    def _handle(self, frame: frames.ToRelay, payload: bytes) -> None:
        if not self.greeted:
            self._hello(frame)
            return
        match frame:
            case frames.Put() | frames.Del():
                self._change(frame, payload)
            case frames.Ping():
                self._send(frames.Pong(frame.n))
            case frames.Open():
                if frame.side == "agent" and not self._trusted:
                    raise Refusal("token", "This relay is private: give its access token with --token-file.")
                try:
                    self._open(frame)
                except Refusal as refusal:
                    self._send(self._error(refusal, frame.box))
            case frames.Close() if frame.box in self._held:
                if is_nameplate(frame.box) and self._held[frame.box][1] == "agent":
                    self._boxes.bury(frame.box)
                self._leave(frame.box)

    def _hello(self, frame: frames.ToRelay) -> None:
        if not isinstance(frame, frames.Hello):
            raise Refusal("bad_frame", "The first frame must be hello.")
        if frame.v != VERSION:
            raise Refusal("version", mismatch("the relay", "this client", frame.v))
        self._boxes.charge(self._share, SESSION_COST, modest=True)
        self.greeted = True
        token = self._boxes.token
        self._trusted = not token or hmac.compare_digest(frame.token.encode(), token.encode())

    def _open(self, frame: frames.Open) -> None:
        boxes, side = self._boxes, frame.side
        if frame.box in self._held:
            self._leave(frame.box)
        if len(self._held) >= boxes.limits.socket_mailboxes:
            raise over_limit("Too many mailboxes are open on one socket.", "socket-mailboxes")
        table = boxes.nameplates if is_nameplate(frame.box) else boxes.mailboxes
        if table is boxes.nameplates:
            self._check_nameplate(frame.box, side)
        box = table.get(frame.box) or Box(frame.box, boxes.clock.seconds())
        half = boxes.take(box, side, self._share)
        table[box.id] = box

        older, half.session = half.session, self
        self._held[box.id] = (box, side)
        if older:
            del older._held[box.id]
            older._send(frames.Error("replaced", "A newer connection took over.", box.id))
        for slot in half.slots.keys() - frame.slots:
            boxes.remove(half, slot)

        other = box.halves.get(OTHER[side])
        if other is None:
            self._send(frames.Peer(box.id, online=False))
            return
        if other.session:
            other.session._send(frames.Peer(box.id, online=True, slots=frame.slots))
        self._send(frames.Peer(box.id, other.session is not None, tuple(other.slots)))
        for slot in list(other.slots):
            self._send_slot(box.id, other, slot)

    def _check_nameplate(self, nameplate: str, side: Side) -> None:
        boxes, share = self._boxes, self._share
        if share.guesses.add(now := boxes.clock.seconds(), 0) >= share.max_guesses:
            raise over_limit("Too many wrong codes.", f"{share.kind}-guesses")
        box = boxes.nameplates.get(nameplate)
        if side == "agent":
            if not box and not boxes.is_buried(nameplate):
                return
            refusal = Refusal("nameplate_taken", "That nameplate is in use.")
        elif box and "device" not in box.halves and not boxes.is_expired(box):
            return
        elif box or boxes.is_buried(nameplate):
            refusal = Refusal("nameplate_gone", _GONE)
        else:
            refusal = Refusal("nameplate_unknown", "No computer is waiting with this code. Check its first half.")
        share.guesses.add(now)
        raise refusal

    def _change(self, frame: frames.Put | frames.Del, payload: bytes) -> None:
        if (held := self._held.get(frame.box)) is None:
            return  # Sent before the client heard that it had lost the box.
        box, side = held
        half = box.halves[side]
        if isinstance(frame, frames.Del):
            self._boxes.remove(half, frame.slot)
        else:
            try:
                self._boxes.store(half, frame.slot, payload)
            except Refusal as refusal:
                self._send(self._error(refusal, box.id, frame.slot))
                return
        if (other := box.halves.get(OTHER[side])) and other.session:
            other.session._send_slot(box.id, half, frame.slot)

    def _leave(self, box_id: str) -> None:
        if (held := self._held.pop(box_id, None)) is None:
            return
        box, side = held
        box.halves[side].session = None
        other = box.halves.get(OTHER[side])
        peer = other.session if other else None
        if is_nameplate(box_id) and side == "agent":
            self._boxes.discard(box)
            if peer:
                del peer._held[box_id]
                peer._send(frames.Error("nameplate_gone", _GONE, box_id))
        elif peer:
            peer._send(frames.Peer(box_id, online=False))
        else:
            self._boxes.left(box)

    def _error(self, refusal: Refusal, box: str = "", slot: str = "") -> frames.Error:
        if refusal.limit:
            self._boxes.counts[f"refused:{refusal.limit}"] += 1
        return frames.Error(refusal.code, refusal.message, box, slot)

    def _send(self, frame: frames.FromRelay) -> None:
        if self._backlog is not None:
            self._backlog.add_frame(frames.encode(frame))
            self._check_backlog(self._backlog)
        elif not self.ended:
            self._wire.send(frames.encode(frame))

    def _send_slot(self, box_id: str, half: Half, slot: str) -> None:
        if self._backlog is not None:
            self._backlog.add_slot(box_id, half, slot)
            self._check_backlog(self._backlog)
        elif not self.ended:
            self._wire.send(latest(box_id, half, slot))

    def _check_backlog(self, backlog: Outbox) -> None:
        if backlog.size > self._boxes.limits.backlog_bytes:
            self.refuse(over_limit("This connection reads too slowly.", "backlog-bytes"))
