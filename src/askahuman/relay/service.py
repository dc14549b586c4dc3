"""The standing relay as a twistd service: `Options` and `makeService`."""

from typing import Any

import attrs
from twisted.application.internet import StreamServerEndpointService, TimerService
from twisted.application.service import MultiService
from twisted.internet.endpoints import serverFromString
from twisted.python import usage

from askahuman.relay.boxes import Boxes
from askahuman.relay.limits import Limits
from askahuman.relay.site import build_site

DEFAULT_PORT = "tcp:8080:interface=127.0.0.1"


class Options(usage.Options):
    synopsis = "[options]"
    longdesc = "The askahuman relay. It serves the app and passes sealed messages, which it cannot read."
    optParameters = [  # noqa: RUF012
        [limit.name.replace("_", "-"), None, limit.default, f"Most {limit.metadata['about']}.", int]
        for limit in attrs.fields(Limits)
    ]

    def __init__(self) -> None:
        super().__init__()
        self["ports"] = []

    def opt_port(self, endpoint: str) -> None:
        """Listen on this Twisted endpoint; may be repeated. A bare number listens on loopback."""
        self["ports"].append(f"tcp:{endpoint}:interface=127.0.0.1" if endpoint.isdigit() else endpoint)


def makeService(options: Options) -> MultiService:
    from twisted.internet import reactor as untyped

    reactor: Any = untyped
    limits = Limits(**{limit.name: options[limit.name.replace("_", "-")] for limit in attrs.fields(Limits)})
    boxes = Boxes(reactor, limits)
    service = MultiService()
    TimerService(60, boxes.sweep).setServiceParent(service)
    for port in options["ports"] or [DEFAULT_PORT]:
        StreamServerEndpointService(serverFromString(reactor, port), build_site(boxes)).setServiceParent(service)
    return service
