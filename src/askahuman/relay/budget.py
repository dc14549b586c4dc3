"""Who is using how much: bytes and rates, for the relay as a whole and for each address."""

import ipaddress
from typing import TYPE_CHECKING

from attrs import Factory, define

if TYPE_CHECKING:
    from askahuman.relay.boxes import Box

ONION = "onion"  # Stands for the address of every onion visitor, since they have none.


class Refusal(Exception):
    """Becomes an `error` frame."""

    def __init__(self, code: str, message: str, limit: str = "") -> None:
        super().__init__(message)
        self.code, self.message, self.limit = code, message, limit


def over_limit(what: str, limit: str) -> Refusal:
    return Refusal("limit", f"{what} Try again later, or ask the relay's owner to raise --{limit}.", limit)


@define
class Rate:
    """A count that starts again every `period` seconds."""

    period: int
    count: int = 0
    until: float = 0

    def add(self, now: float, events: int = 1) -> int:
        if now >= self.until:
            self.count, self.until = 0, now + self.period
        self.count += events
        return self.count


@define(eq=False)
class Budget:
    """Bytes. The last quarter is kept for modest, established users, so the greedy cannot starve them."""

    option: str
    capacity: int
    used: int = 0
    abandoned: dict["Box", None] = Factory(dict)  # Oldest first: what to evict to make room.

    def admits(self, size: int, *, modest: bool) -> bool:
        return self.used + size <= (self.capacity if modest else self.capacity * 3 // 4)


@define(eq=False)
class Share:
    """One address's part of the relay."""

    kind: str
    budget: Budget
    max_frames: int
    max_guesses: int
    frames: Rate = Factory(lambda: Rate(10))
    guesses: Rate = Factory(lambda: Rate(60))


def network_of(address: str) -> str:
    """One household gets a whole IPv6 /64, so that counts as one address."""
    if ":" not in address:
        return address
    ip = ipaddress.IPv6Address(address)
    return str(ip.ipv4_mapped or ip.packed[:8].hex())
