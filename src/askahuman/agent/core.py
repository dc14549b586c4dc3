"""The agent itself: its devices, its desk of open questions, who is calling, and pairing. No I/O of its own."""

import itertools
import secrets
from collections.abc import Iterator

from twisted.internet.interfaces import IReactorTime

from askahuman.agent.desk import Desk
from askahuman.agent.device import Device
from askahuman.agent.invitation import Invitation
from askahuman.agent.route import Network, Route
from askahuman.agent.store import Pairing, Store
from askahuman.agent.timer import now_ms
from askahuman.client.errors import AskError, InvalidRequest, NotPaired
from askahuman.protocol import VERSION, messages
from askahuman.protocol.handshake import Paired


class Agent:
    def __init__(self, clock: IReactorTime, network: Network, store: Store, machine: str) -> None:
        self.clock, self.network, self.store, self.machine = clock, network, store, machine
        self.devices: list[Device] = []
        self.desk = Desk(clock, self.devices)
        self.callers: dict[str, str] = {}
        self.invitation: Invitation | None = None
        self.versions = self._versions()
        self.devices += [Device(self, pairing) for pairing in store.state.pairings]
        self.announce()

    def _versions(self) -> Iterator[int]:
        """Above all of an earlier run's, even if the clock went back or the last run could not save."""
        state, now = self.store.state, now_ms(self.clock) * 1000
        state.first_version = now if now > state.first_version else state.first_version + 10**9
        self.store.save()
        return itertools.count(state.first_version)

    def arrive(self, caller_id: str, name: str) -> None:
        if self.callers.get(caller_id) != name:
            self.callers[caller_id] = name
            for device in self.devices:
                device.put(caller_id, messages.Caller(name))

    def depart(self, caller_id: str) -> None:
        self.callers.pop(caller_id, None)
        for device in self.devices:
            device.link.delete(caller_id)

    def invite(self, route: Route | None = None) -> Invitation:
        """The pairing in progress, started if need be. However many callers ask, there is one."""
        if self.store.unreadable:
            raise NotPaired(self.store.unreadable)
        if not (invitation := self.invitation):
            invitation = self.invitation = Invitation(self.clock, self.network, self._invited)
            invitation.start(route or self.store.state.route)
        elif route and route != invitation.route:
            invitation.start(route)
        return invitation

    def named(self, name: str) -> Device:
        """The device with this name or id."""
        wanted = name.strip().casefold()
        found = [d for d in self.devices if wanted in (d.pairing.name.casefold(), d.pairing.id, d.pairing.id[:8])]
        if len(found) == 1:
            return found[0]
        known = ", ".join(f"{d.pairing.name} ({d.pairing.id[:8]})" for d in found or self.devices) or "none"
        if found:
            raise InvalidRequest(f"Several devices are called {name!r}. Give an id: {known}.")
        raise InvalidRequest(f"No device is called {name!r}. Paired devices: {known}.")

    def remove(self, device: Device) -> None:
        self.devices.remove(device)
        self.store.state.pairings.remove(device.pairing)
        self.store.save()
        device.say_bye()
        self.announce()
        if not self.devices:
            self.desk.fail_all(NotPaired("The last paired device was removed."))

    def announce(self) -> None:
        """Tells every device who is paired, so that a stranger's device cannot join unseen."""
        entries = tuple(messages.DeviceEntry(device.pairing.id, device.pairing.name) for device in self.devices)
        for device in self.devices:
            device.put("machine", messages.Machine(VERSION, self.machine, device.pairing.id, entries))

    def _invited(self, invitation: Invitation, result: Paired | AskError) -> None:
        self.invitation = None
        if isinstance(result, AskError):
            if not self.devices:
                self.desk.fail_all(result)
            return
        join, now = result.device, now_ms(self.clock)
        pairing = Pairing(
            secrets.token_hex(16), join.name, result.secret, join.key, join.shard, invitation.route, now, now
        )
        pairing.app, pairing.wake_url = invitation.view.app, invitation.wake_url
        self.store.state.pairings.append(pairing)
        self.store.state.route = invitation.route
        self.store.save()
        # An app that pairs again would otherwise show every card twice.
        older = [device for device in self.devices if device.pairing.shard == join.shard]
        self.devices.append(device := Device(self, pairing))
        for twin in older:
            self.remove(twin)
        self.announce()
        self.desk.show_all(device)
        for caller_id, name in self.callers.items():
            device.put(caller_id, messages.Caller(name))
