"""Requests to the agent other than questions."""

from __future__ import annotations

from askahuman.client.connection import Connection, find_agent

TYPE_CHECKING = False
if TYPE_CHECKING:
    import socket
    from typing import Any

    from askahuman.client.connection import Message


class _NotRunning(Exception):
    pass


def _running_agent() -> socket.socket:
    if not (found := find_agent()):
        raise _NotRunning
    return found


def if_running(request: Message) -> Any:
    """The result, or None where no agent runs. It neither starts one nor makes an old one give way."""
    try:
        return Connection({"build": ()}, _running_agent).request(request)
    except _NotRunning:
        return None


def status() -> Message | None:
    report: Message | None = if_running({"op": "status"})
    return report


def started_status() -> Message:
    """The status of the agent, started if need be."""
    report: Message = Connection({}).request({"op": "status"})
    return report
