"""Gives each socket a beat every 25 seconds, in small groups that are spread over that time.

Autobahn's own pings keep the rhythm in which clients came. After a restart they all come at once, and every
round of pings would stall the relay for most of a second.
"""

import random
from typing import Protocol

from twisted.internet.interfaces import IDelayedCall, IReactorTime

PING_S = 25
_GROUPS = 1_000


class Beating(Protocol):
    def beat(self) -> None: ...


class Heartbeat:
    def __init__(self, clock: IReactorTime) -> None:
        self._clock = clock
        self._groups: dict[int, set[Beating]] = {}
        self._timers: dict[int, IDelayedCall] = {}

    def add(self, socket: Beating) -> int:
        """Returns the group, which `remove` needs."""
        group = random.randrange(_GROUPS)
        if group not in self._groups:
            self._groups[group] = set()
            self._timers[group] = self._clock.callLater(PING_S * (group + 1) / _GROUPS, self._beat, group)
        self._groups[group].add(socket)
        return group

    def remove(self, socket: Beating, group: int) -> None:
        self._groups[group].remove(socket)
        if not self._groups[group]:
            del self._groups[group]
            self._timers.pop(group).cancel()

    def _beat(self, group: int) -> None:
        self._timers[group] = self._clock.callLater(PING_S, self._beat, group)
        for socket in list(self._groups[group]):
            socket.beat()
