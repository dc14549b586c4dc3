"""The relay's memory: two-sided boxes of slots, and what they cost. Knows no socket and no frame.

Invariants: every byte held is charged to the total and to one address; a box with no one connected is in
`abandoned` of the total and of each address that pays for it; only those boxes are ever evicted.
"""

from typing import TYPE_CHECKING

from attrs import Factory, define, fields
from twisted.internet.interfaces import IReactorTime

from askahuman.protocol.frames import Side
from askahuman.protocol.limits import NAMEPLATE_S
from askahuman.relay.budget import ONION, Budget, Share, network_of, over_limit
from askahuman.relay.limits import Limits

if TYPE_CHECKING:
    from askahuman.relay.session import Session

# What Python itself spends on each, roughly.
SLOT_COST = 250
HALF_COST = 1_000
MODEST_BYTES = 256 << 10
_TOMBSTONES = 10_000


@define(eq=False)
class Half:
    """One side of a box."""

    share: Share
    session: "Session | None" = None
    slots: dict[str, bytes] = Factory(dict)  # Each `put` frame as it came, ready to be sent on.
    size: int = 0


@define(eq=False)
class Box:
    id: str
    since: float  # When a nameplate was claimed, or a mailbox abandoned.
    halves: dict[Side, Half] = Factory(dict)


class Boxes:
    def __init__(self, clock: IReactorTime, limits: Limits, token: str = "") -> None:
        self.clock, self.limits, self.token = clock, limits, token
        self.total = Budget("total-bytes", limits.total_bytes)
        self.mailboxes: dict[str, Box] = {}
        self.nameplates: dict[str, Box] = {}
        # For metrics. `connections` is how many are open now; the rest only grow. `refused:NAME` counts by limit.
        self.counts = dict.fromkeys(["connections", "frames", "evictions"], 0)
        self.counts |= {f"refused:{limit.name.replace('_', '-')}": 0 for limit in fields(Limits)}
        self._gone: dict[str, float] = {}
        self._shares: dict[str, Share] = {}

    def share(self, address: str) -> Share:
        if (share := self._shares.get(network := network_of(address))) is None:
            kind = ONION if address == ONION else "address"
            size, frames, guesses = (getattr(self.limits, f"{kind}_{x}") for x in ("bytes", "frames", "guesses"))
            share = self._shares[network] = Share(kind, Budget(f"{kind}-bytes", size), frames, guesses)
        return share

    def charge(self, share: Share, size: int, *, modest: bool = False) -> None:
        """Takes bytes, evicting abandoned mailboxes to make room; a negative size gives them back."""
        if size > 0:
            for budget in (share.budget, self.total):
                while budget.abandoned and not budget.admits(size, modest=False):
                    self.discard(next(iter(budget.abandoned)))
                    self.counts["evictions"] += 1
                if not budget.admits(size, modest=modest):
                    whose = "" if budget is self.total else " for your address"
                    raise over_limit(f"The relay is full{whose}.", budget.option)
        share.budget.used += size
        self.total.used += size

    def take(self, box: Box, side: Side, share: Share) -> Half:
        """The side for a new holder, whose address pays for it from now on."""
        self._list_as_abandoned(box, False)
        half = box.halves.get(side) or Half(share)
        if not half.size:
            try:
                self._resize(half, HALF_COST, modest=bool(box.halves))
            except Exception:
                self.left(box)
                raise
        elif half.share is not share:
            half.share.budget.used -= half.size
            share.budget.used += half.size
            half.share = share
        box.halves[side] = half
        return half

    def left(self, box: Box) -> None:
        if box.id in self.mailboxes and not any(half.session for half in box.halves.values()):
            box.since = self.clock.seconds()
            self._list_as_abandoned(box, True)

    def store(self, half: Half, slot: str, frame: bytes) -> None:
        old = half.slots.get(slot)
        if old is None and len(half.slots) >= self.limits.mailbox_slots:
            raise over_limit("Too many questions are open.", "mailbox-slots")
        growth = len(frame) + (SLOT_COST if old is None else -len(old))
        if half.size + growth > self.limits.mailbox_bytes:
            raise over_limit("The open questions are too large together.", "mailbox-bytes")
        self._resize(half, growth, modest=half.size + growth <= MODEST_BYTES)
        half.slots[slot] = frame

    def remove(self, half: Half, slot: str) -> None:
        if (old := half.slots.pop(slot, None)) is not None:
            self._resize(half, -len(old) - SLOT_COST)

    def discard(self, box: Box) -> None:
        self._list_as_abandoned(box, False)
        for half in box.halves.values():
            self._resize(half, -half.size)
        self.mailboxes.pop(box.id, None)
        self.nameplates.pop(box.id, None)

    def bury(self, nameplate: str) -> None:
        """Remembers a used nameplate for a while, to tell a late device from a mistyping one."""
        self._gone[nameplate] = self.clock.seconds()
        if len(self._gone) > _TOMBSTONES:
            del self._gone[next(iter(self._gone))]

    def is_buried(self, nameplate: str) -> bool:
        return nameplate in self._gone

    def is_expired(self, nameplate: Box) -> bool:
        return self.clock.seconds() - nameplate.since >= NAMEPLATE_S

    def sweep(self) -> None:
        """Lets go of what has aged out. Call it about once a minute."""
        now, abandoned = self.clock.seconds(), self.total.abandoned
        while abandoned and now - (oldest := next(iter(abandoned))).since >= self.limits.abandoned_seconds:
            self.discard(oldest)
        self._gone = {name: when for name, when in self._gone.items() if now - when < 6 * NAMEPLATE_S}
        self._shares = {
            network: share
            for network, share in self._shares.items()
            if share.budget.used or share.guesses.add(now, 0) or share.frames.add(now, 0)
        }

    def _resize(self, half: Half, growth: int, *, modest: bool = False) -> None:
        self.charge(half.share, growth, modest=modest)
        half.size += growth

    def _list_as_abandoned(self, box: Box, abandoned: bool) -> None:
        for budget in (self.total, *(half.share.budget for half in box.halves.values())):
            if abandoned:
                budget.abandoned[box] = None
            else:
                budget.abandoned.pop(box, None)
