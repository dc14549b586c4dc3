"""Each limit of docs/limits.md that needs no WebSocket, and who is spared when it is reached."""

from pathlib import Path

import attrs
import pytest

from askahuman.relay.budget import ONION
from askahuman.relay.limits import Limits
from tests.relay.memory import BOX, ELSEWHERE, HOME, KB, OFFICE, Relay, box, peer, put

SHARES = pytest.mark.parametrize(("address", "kind"), [(OFFICE, "address"), (ONION, "onion")])


def fill(relay, address, number=99):
    """Stores all that it can, down to the last few bytes. Returns the client and its last refusal."""
    greedy = relay.join("agent", box=box(number), address=address)
    greedy.take()
    for size in (100 * KB, KB, 1):
        for slot in range(1_000):
            if greedy.put(f"{size}x{slot}", bytes(size), box(number)).inbox:
                break
        refusal = greedy.refusal()
    return greedy, refusal


def abandon(relay, number, size=100 * KB, address=HOME):
    relay.join("agent", box=box(number), address=address).put("q", bytes(size), box(number)).drop()


def exchange(agent, device, name=BOX):
    agent.put("q", bytes(KB), name)
    device.put("q", bytes(KB), name)
    return agent.take()[-1] == device.take()[-1] == put("q", bytes(KB), name)


def test_a_full_mailbox_refuses_a_new_slot_but_not_a_change():
    agent, device = Relay(mailbox_slots=2).pair()
    assert agent.put("a").put("b").put("c").refusal() == "--mailbox-slots"
    agent.put("a", b"changed").send(t="del", box=BOX, slot="b")
    assert not agent.put("c").errors()
    assert [frame["t"] + frame["slot"] for frame in device.take()] == ["puta", "putb", "puta", "delb", "putc"]


def test_naming_too_many_slots_costs_only_the_extra_ones():
    relay = Relay(mailbox_slots=2)
    agent = relay.join("agent", "abc").put("a").put("b").put("c")
    assert [error["slot"] for error in agent.errors()] == ["c"]
    assert relay.join("device").take() == [peer(True, ["a", "b"]), put("a"), put("b")]


def test_a_put_past_the_mailboxs_bytes_is_refused_and_the_old_body_stays():
    relay = Relay(mailbox_bytes=20 * KB)
    agent = relay.join("agent").put("a", bytes(10 * KB)).put("b")
    assert agent.put("b", bytes(10 * KB)).refusal() == "--mailbox-bytes"
    assert relay.join("device").take()[-1] == put("b")
    assert not agent.put("a").put("b", bytes(10 * KB)).errors()


def test_a_socket_opens_only_so_many_mailboxes():
    device = Relay(socket_mailboxes=2).join("device").open("device", box=box(1))
    assert device.open("device", box=box(2)).refusal() == "--socket-mailboxes"
    assert not device.open("device").errors()
    device.send(t="close", box=BOX)
    assert not device.open("device", box=box(2)).errors()


@SHARES
def test_one_who_fills_a_share_leaves_room_for_neighbours_old_and_new(address, kind):
    relay = Relay(**{f"{kind}_bytes": 4_000 * KB})
    earlier = relay.pair(address=address)
    assert fill(relay, address)[1] == f"--{kind}-bytes"
    assert exchange(*earlier)
    assert exchange(*relay.pair(box(1), address), box(1))
    assert not relay.join("agent", box=box(2), address=ELSEWHERE).put("q", bytes(500 * KB), box(2)).errors()


def test_many_small_mailboxes_on_one_socket_do_not_pass_for_modest():
    relay = Relay(address_bytes=4_000 * KB)
    greedy = relay.connect().hello()
    for number in range(1, 200):
        greedy.open("agent", box=box(number)).put("q", bytes(50 * KB), box(number))
    assert greedy.errors()
    assert exchange(*relay.pair())


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        ("2001:db8:0:1::1", "2001:db8:0:1:ffff::2", True),
        ("2001:db8:0:1::1", "2001:db8:0:2::1", False),
        ("192.0.2.9", "::ffff:192.0.2.9", True),
        ("::ffff:192.0.2.8", "::ffff:192.0.2.9", False),
        ("fe80::1%eth0", "fe80::2", True),
    ],
)
def test_ipv6_is_shared_by_its_first_64_bits(first, second, shared):
    relay = Relay(address_bytes=4_000 * KB)
    fill(relay, first)
    assert bool(relay.join("agent", address=second).put("q", bytes(500 * KB)).errors()) == shared


def test_taking_over_a_mailbox_from_another_address_is_no_way_past_a_share():
    relay = Relay(address_bytes=4_000 * KB)
    fill(relay, OFFICE, 1)
    owner, _ = fill(relay, HOME, 2)
    assert relay.join("agent", box=box(2), address=OFFICE).refusal() == "--address-bytes"
    assert not owner.errors()


def test_a_full_relay_refuses_newcomers_and_keeps_live_pairings():
    relay = Relay(total_bytes=4_000 * KB)
    agent, device = relay.pair()
    assert fill(relay, OFFICE)[1] == "--total-bytes"
    for name in (box(1), "ABCDE"):
        assert relay.join("agent", box=name, address=ELSEWHERE).refusal() == "--total-bytes"
    assert exchange(agent, device)
    device.drop()
    assert exchange(agent, relay.join("device", address=ELSEWHERE))


def test_connections_are_paid_for_before_they_say_hello():
    relay = Relay(total_bytes=100 * KB)
    silent = [relay.connect() for _ in range(7)]
    assert [client.hung_up for client in silent] == [False] * 6 + [True]
    assert silent[-1].refusal() == "--total-bytes"


def test_abandoned_mailboxes_are_evicted_oldest_first_and_live_ones_never():
    relay = Relay(total_bytes=800 * KB)
    relay.join("device").put("q", bytes(100 * KB))
    for number in (1, 2, 3):
        abandon(relay, number)
    relay.join("device", box=box(1)).drop()
    abandon(relay, 4)
    assert set(relay.boxes.mailboxes) == {BOX, box(1), box(3), box(4)}
    assert relay.boxes.counts["evictions"] == 1


def test_an_address_past_its_share_evicts_only_its_own_mailboxes():
    relay = Relay(address_bytes=4_000 * KB)
    abandon(relay, 1, address=HOME)
    abandon(relay, 2, address=OFFICE)
    fill(relay, OFFICE)
    assert set(relay.boxes.mailboxes) == {box(1), box(99)}


def test_a_mailbox_is_not_evicted_to_make_room_for_its_own_other_side():
    relay = Relay(total_bytes=200 * KB)
    abandon(relay, 0, size=99_600)
    assert relay.join("device").take() == [peer(False, ["q"]), put("q", bytes(99_600))]
    assert relay.boxes.total.used > 150 * KB


def test_a_mailbox_expires_a_week_after_its_last_side_left():
    relay = Relay()
    agent, device = relay.pair()
    agent.put("q").drop()
    relay.wait(30 * 86_400)
    device.drop()
    relay.wait(7 * 86_400 - 1)
    assert BOX in relay.boxes.mailboxes
    relay.wait(1)
    assert relay.join("device").take() == [peer(False)]


def test_a_refused_open_does_not_prolong_an_abandoned_mailbox():
    relay = Relay(address_bytes=4_000 * KB, abandoned_seconds=100)
    abandon(relay, 0, size=500 * KB)
    fill(relay, OFFICE)
    relay.wait(99)
    assert relay.join("agent", "q", address=OFFICE).refusal() == "--address-bytes"
    relay.wait(1)
    assert BOX not in relay.boxes.mailboxes


@SHARES
def test_a_hoarder_of_connections_neither_unseats_earlier_neighbours_nor_locks_out_later_ones(address, kind):
    relay = Relay(**{f"{kind}_connections": 20})
    earlier = relay.pair(address=address)
    hoard = [relay.join("agent", box=box(number), address=address) for number in range(100, 200)]
    assert sum(not client.hung_up for client in hoard) == 18
    assert hoard[50].refusal() == f"--{kind}-connections"
    assert exchange(*earlier)
    assert exchange(*relay.pair(box(1), address), box(1))


@SHARES
def test_a_flood_of_frames_ends_the_flooder_and_not_its_neighbours(address, kind):
    relay = Relay(**{f"{kind}_frames": 1_000})
    neighbours, flooder = relay.pair(address=address), relay.connect(address).hello()
    for _ in range(1_000):
        flooder.send(t="ping", n=0)
    assert flooder.refusal() == f"--{kind}-frames" and flooder.hung_up
    assert exchange(*neighbours)


def test_a_flood_spread_over_many_sockets_gets_only_a_few_times_the_limit():
    relay = Relay(address_frames=1_000)
    flooders = [relay.connect().hello() for _ in range(100)]
    for _ in range(200):
        for flooder in flooders:
            flooder.send(t="ping", n=0)
    assert sum(frame["t"] == "pong" for flooder in flooders for frame in flooder.take()) <= 4_000


@pytest.mark.parametrize("seconds", [10, -3_600])
def test_the_frame_rate_starts_again_when_the_clock_moves_on_or_is_set_back(seconds):
    relay = Relay(address_frames=1_000)
    client = relay.connect().hello()
    for _ in range(3):
        assert all(client.is_served() for _ in range(900))
        relay.clock.rightNow += seconds


@pytest.mark.parametrize(("slots", "size"), [(500, 1), (5, 600 * KB)])
def test_opening_again_and_again_is_no_amplifier(slots, size):
    agent, device = Relay(address_frames=2_000).pair()
    for slot in range(slots):
        agent.put(str(slot), bytes(size))
    device.take()
    for _ in range(100):
        device.open("device")
    frames = device.take()
    assert "--address-frames" in frames[-1]["message"]
    assert slots <= sum(frame["t"] == "put" for frame in frames) <= 3 * slots


def test_refusals_are_counted_by_limit():
    relay = Relay(mailbox_slots=1)
    agent, _ = relay.pair()
    agent.put("a").put("b").put("c").drop()
    counted = {name: count for name, count in relay.boxes.counts.items() if count}
    assert counted == {"connections": 1, "frames": 7, "refused:mailbox-slots": 2}


def test_an_office_of_a_thousand_people_behind_one_address_fits_even_as_all_reconnect_at_once():
    relay, ends = Relay(), []
    for number in range(2_000):  # A phone and a desktop browser each.
        for side in ("agent", "device"):
            ends.append(end := relay.join(side, "abcdefgh", box(number), OFFICE))
            for slot in "abcdefgh":
                end.put(slot, bytes(1_064), box(number))
    assert not any(end.errors() for end in ends)


def test_the_manual_lists_every_limit():
    manual = (Path(__file__).parents[2] / "docs/limits.md").read_text()
    assert [name for name in attrs.fields_dict(Limits) if f"`--{name.replace('_', '-')}`" not in manual] == []
