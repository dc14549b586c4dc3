"""How a device and the agent reach each other, and what the core needs from the network to make it so."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

import msgspec
from twisted.internet.defer import Deferred

from askahuman.agent import urls
from askahuman.client.proxy import Proxy

if TYPE_CHECKING:
    from askahuman.agent.link import Link
    from askahuman.agent.store import Pairing
    from askahuman.agent.waking import Buzz, Delivery

TOR_PATIENCE_S = 180


class Route(msgspec.Struct, frozen=True, omit_defaults=True):
    """Stored with each pairing, so that a later choice leaves the devices already paired alone."""

    relay: str = ""  # Where the agent dials, as a WebSocket URL. Empty for the embedded relay.
    public_relay: str = ""  # Where the device dials, if that differs.
    token: str = ""
    lan: bool = False  # The embedded relay also serves HTTPS on the local network.
    onion: bool = False  # The embedded relay is also an onion service.
    tor: bool = False  # Whatever leaves this computer goes through Tor, even if the relay is no onion.
    tor_socks: str = ""
    tor_control: str = ""
    ca: str = ""  # More certificates to trust, as PEM.

    @property
    def way(self) -> str:
        return "relay" if self.relay else "lan" if self.lan else "onion" if self.onion else "local"

    @property
    def through_tor(self) -> bool:
        return self.tor or urls.is_onion(self.relay)

    @property
    def patience(self) -> int:
        """Seconds for which to try to give the relay a question."""
        return TOR_PATIENCE_S if self.onion or self.through_tor else 60


class Address(msgspec.Struct, frozen=True):
    app: str
    about: str  # Its last line says honestly what works there. Any before it say what to do first.


class Network(Protocol):
    def prepare(self, route: Route, progress: Callable[[str], None]) -> Deferred[Address]:
        """Starts whatever a device needs to reach the app. Fails with an AskError."""

    def dial(self, route: Route, shard: str, link: "Link") -> Callable[[], None]:
        """Keeps the link connected, until the function returned is called."""

    def buzz(self, pairing: "Pairing", buzz: "Buzz") -> "Deferred[Delivery]":
        """Wakes the device. Never fails."""

    def adopt(self, route: Route | None, proxy: Proxy | None) -> None:
        """Takes a caller's word on how to leave this computer: its proxy, and Tor for every device on its relay."""

    def report(self) -> list[dict[str, Any]]:
        """Each listener and tor in use: its `kind`, whether it is `ready`, and its `state` in a line."""
