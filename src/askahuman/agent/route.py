"""How a device and the agent reach each other, and what the core needs from the network to make it so."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

import msgspec
from twisted.internet.defer import Deferred

if TYPE_CHECKING:
    from askahuman.agent.link import Link
    from askahuman.agent.store import Pairing
    from askahuman.agent.waking import Buzz, Delivery


class Route(msgspec.Struct, frozen=True, omit_defaults=True):
    """Stored with each pairing, so that a later choice leaves the devices already paired alone."""

    relay: str = ""  # Where the agent dials, as a WebSocket URL. Empty for the embedded relay.
    public_relay: str = ""  # Where the device dials, if that differs.
    token: str = ""

    @property
    def patience(self) -> int:
        """Seconds for which to try to give the relay a question."""
        return 60


class Address(msgspec.Struct, frozen=True):
    app: str
    about: str  # An honest line on what works there.


class Network(Protocol):
    def prepare(self, route: Route, progress: Callable[[str], None]) -> Deferred[Address]:
        """Starts whatever a device needs to reach the app. Fails with an AskError."""

    def dial(self, route: Route, shard: str, link: "Link") -> Callable[[], None]:
        """Keeps the link connected, until the function returned is called."""

    def buzz(self, pairing: "Pairing", buzz: "Buzz") -> "Deferred[Delivery]":
        """Wakes the device. Never fails."""
