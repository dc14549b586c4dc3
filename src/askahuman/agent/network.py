"""The real network behind the core: the embedded relay, connections to others, and pushes."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from twisted.internet.defer import Deferred, maybeDeferred
from twisted.internet.endpoints import HostnameEndpoint, wrapClientTLS
from twisted.internet.error import CannotListenError
from twisted.internet.ssl import optionsForClientTLS
from twisted.internet.task import LoopingCall

from askahuman.agent import dialler, urls
from askahuman.agent.link import Link
from askahuman.agent.route import Address, Route
from askahuman.agent.store import Pairing, Store
from askahuman.agent.waking import Buzz, Delivery
from askahuman.client.errors import Unreachable
from askahuman.relay.boxes import Boxes
from askahuman.relay.limits import Limits
from askahuman.relay.site import build_site

if TYPE_CHECKING:
    from askahuman.agent.push import Pusher

_HERE = "This address works in a browser on this computer only. For a phone: askahuman pair --lan, or --onion."


class RealNetwork:
    def __init__(self, reactor: Any, store: Store) -> None:
        self._reactor, self._store = reactor, store
        self._embedded = ""

    def prepare(self, route: Route, progress: Callable[[str], None]) -> Deferred[Address]:
        def address() -> Address:
            ours = self._url(route)
            app = urls.app_url(route.public_relay or ours)
            return Address(app, _HERE if urls.is_local(app) else "")

        return maybeDeferred(address)

    def dial(self, route: Route, shard: str, link: Link) -> Callable[[], None]:
        try:
            url = self._url(route)
        except Unreachable as error:
            link.disconnected(error.reason)
            return lambda: None
        parts = urlsplit(url)
        assert parts.hostname
        secure = parts.scheme == "wss"
        endpoint: Any = HostnameEndpoint(self._reactor, parts.hostname, parts.port or (443 if secure else 80))
        if secure:
            endpoint = wrapClientTLS(optionsForClientTLS(parts.hostname), endpoint)
        return dialler.dial(self._reactor, endpoint, f"{url}?shard={shard}", link, route.patience)

    def buzz(self, pairing: Pairing, buzz: Buzz) -> Deferred[Delivery]:
        from twisted.web.client import Agent

        return Deferred.fromCoroutine(self._pusher.buzz(Agent(self._reactor), pairing, buzz))

    @cached_property
    def _pusher(self) -> "Pusher":
        from askahuman.agent.push import Pusher  # Slow to import, and many agents never push.

        return Pusher(self._reactor)

    def _url(self, route: Route) -> str:
        if not route.relay and not self._embedded:
            self._embedded = f"ws://127.0.0.1:{self._embed()}/ws"
        return route.relay or self._embedded

    def _embed(self) -> int:
        state, boxes = self._store.state, Boxes(self._reactor, Limits())
        try:
            port = self._reactor.listenTCP(state.port, build_site(boxes), interface="127.0.0.1")
        except CannotListenError:
            if any(not pairing.route.relay for pairing in state.pairings):
                raise Unreachable(
                    f"Port {state.port}, where the paired browser finds the app, is in use. "
                    "Free it, then run `askahuman stop`."
                ) from None
            port = self._reactor.listenTCP(0, build_site(boxes), interface="127.0.0.1")
        LoopingCall(boxes.sweep).start(60, now=False)
        if state.port != port.getHost().port:
            state.port = port.getHost().port
            self._store.save()
        return state.port
