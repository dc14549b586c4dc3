"""Claiming and joining a nameplate, and the limit on guessing one."""

import itertools

import pytest

from askahuman.protocol.codes import ALPHABET
from askahuman.relay.budget import ONION
from tests.relay.memory import ELSEWHERE, HOME, OFFICE, Relay, peer, put

PLATE = "ZZZZZ"


def others():
    return map("".join, itertools.product(ALPHABET, repeat=5))


def scan(relay, address, tries, side="device"):
    scanner = relay.connect(address).hello()
    for nameplate in itertools.islice(others(), tries):
        scanner.open(side, box=nameplate)
    return scanner


def test_a_device_joins_the_agent_that_waits():
    relay = Relay()
    agent = relay.join("agent", ["pake"], PLATE).put("pake", box=PLATE)
    assert relay.join("device", box=PLATE).take() == [peer(True, ["pake"], PLATE), put("pake", box=PLATE)]
    assert agent.take() == [peer(False, box=PLATE), peer(True, [], PLATE)]


def test_an_unknown_nameplate_fails_at_once_and_leaves_nothing():
    relay = Relay()
    device = relay.join("device", box=PLATE)
    assert device.refusal() == "nameplate_unknown" and device.is_served()
    assert not relay.boxes.nameplates


def test_a_second_agent_neither_takes_a_nameplate_nor_prolongs_it():
    relay = Relay()
    first = relay.join("agent", box=PLATE)
    relay.wait(599)
    assert relay.join("agent", box=PLATE).refusal() == "nameplate_taken"
    assert not first.errors()
    relay.wait(1)
    assert relay.join("device", box=PLATE).refusal() == "nameplate_gone"


def test_a_nameplate_can_be_joined_until_its_tenth_minute_ends():
    relay = Relay()
    relay.join("agent", box=PLATE)
    relay.wait(599)
    assert not relay.join("device", box=PLATE).errors()


def test_only_one_device_may_join_even_after_it_has_left():
    relay = Relay()
    _, first = relay.pair(PLATE)
    assert relay.join("device", box=PLATE).refusal() == "nameplate_gone"
    assert not first.errors()
    first.drop()
    assert relay.join("device", box=PLATE).refusal() == "nameplate_gone"


def test_a_closed_nameplate_is_gone_for_an_hour_and_then_free():
    relay = Relay()
    agent, device = relay.pair(PLATE)
    agent.send(t="close", box=PLATE)
    assert device.refusal() == "nameplate_gone"
    relay.wait(3_599)
    assert relay.join("device", box=PLATE).refusal() == "nameplate_gone"
    assert relay.join("agent", box=PLATE).refusal() == "nameplate_taken"
    relay.wait(1)
    assert not relay.join("agent", box=PLATE).errors()


def test_a_nameplate_lasts_only_while_its_agent_is_connected_and_can_be_claimed_again():
    relay = Relay()
    relay.join("agent", box=PLATE).put("pake", box=PLATE).drop()
    assert relay.join("device", box=PLATE).refusal() == "nameplate_unknown"
    relay.join("agent", box=PLATE)
    assert relay.join("device", box=PLATE).take() == [peer(True, [], PLATE)]


def test_a_join_that_is_refused_for_room_does_not_use_up_the_code():
    relay = Relay(socket_mailboxes=1)
    relay.join("agent", box=PLATE)
    assert relay.join("device").open("device", box=PLATE).refusal() == "--socket-mailboxes"
    assert not relay.join("device", box=PLATE).errors()


@pytest.mark.parametrize("side", ["device", "agent"])
@pytest.mark.parametrize(("address", "kind"), [(OFFICE, "address"), (ONION, "onion")])
def test_a_scanner_is_stopped_and_cannot_tell_a_right_guess_from_a_wrong_one(side, address, kind):
    relay = Relay(**{f"{kind}_guesses": 5})
    relay.join("agent", box=PLATE)
    scanner = scan(relay, address, 5, side)
    assert all(error["code"] != "limit" for error in scanner.errors())
    for nameplate in (PLATE, "YYYYY"):
        assert scanner.open(side, box=nameplate).refusal() == f"--{kind}-guesses"
        assert relay.join("device", box=nameplate, address=address).refusal() == f"--{kind}-guesses"
    assert relay.join("device", box="YYYYY", address=ELSEWHERE).refusal() == "nameplate_unknown"
    relay.wait(60)
    assert not relay.join("device", box=PLATE, address=address).errors()


@pytest.mark.parametrize("address", [OFFICE, ONION])
def test_a_scanner_does_not_stop_its_neighbours_from_pairing(address):
    relay = Relay()
    scanner = scan(relay, address, 500)
    assert scanner.errors()[-1]["code"] == "limit"
    agent = relay.join("agent", box=PLATE, address=address)
    assert scanner.open("device", box=PLATE).refusal().endswith("-guesses")
    assert not relay.join("device", box=PLATE, address=address).errors()
    assert agent.take()[-1] == peer(True, [], PLATE)


def test_a_right_code_is_not_a_guess():
    relay = Relay(address_guesses=1)
    for number, nameplate in enumerate(itertools.islice(others(), 5)):
        relay.join("agent", box=nameplate, address=f"198.51.100.{number}")
        assert not relay.join("device", box=nameplate, address=HOME).errors()
