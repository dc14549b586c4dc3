"""The route that a caller's options stand for."""

from typing import Any

import msgspec

from askahuman.agent import urls
from askahuman.agent.route import Route
from askahuman.client.errors import InvalidRequest


def chosen_route(options: dict[str, Any]) -> Route | None:
    """None where the options choose nothing, so that the remembered route stands."""
    if not options:
        return None
    try:
        route = msgspec.convert(options, Route)
    except msgspec.ValidationError as error:
        raise InvalidRequest(str(error)) from None
    relay, public_relay = (url and urls.socket_url(url) for url in (route.relay, route.public_relay))
    return msgspec.structs.replace(route, relay=relay, public_relay=public_relay)
