"""A reader that cannot keep up loses nothing that matters, and holds up no one."""

from tests.relay.memory import BOX, ELSEWHERE, KB, Relay, box, peer, put


def test_a_slow_reader_skips_to_the_latest_of_each_slot():
    agent, device = Relay().pair()
    device.stall()
    agent.put("a", b"question").put("b").put("a", b"outcome").send(t="del", box=BOX, slot="b")
    assert device.take() == []
    device.read()
    assert device.take() == [put("a", b"outcome"), {"t": "del", "box": BOX, "slot": "b"}]


def test_a_backlog_drains_in_order_as_room_appears():
    agent, device = Relay().pair()
    device.stall()
    agent.put("a").put("b").put("c")
    device.read(room=2)
    assert device.take() == [put("a"), put("b")]
    agent.put("d")
    device.read()
    assert device.take() == [put("c"), put("d")]


def test_a_slot_that_is_put_again_arrives_after_the_peer_frame_that_drops_it():
    relay = Relay()
    agent, device = relay.pair()
    device.stall()
    agent.put("a", b"old")
    relay.join("agent").put("a", b"new")
    device.read()
    assert device.take() == [peer(True, []), put("a", b"new")]


def test_a_slow_reader_gets_nothing_from_a_box_that_it_has_lost():
    relay = Relay()
    agent, device = relay.pair()
    device.stall()
    agent.put("a")
    relay.join("device")
    device.read()
    assert [frame.get("code") for frame in device.take()] == ["replaced"]


def test_a_reader_that_falls_too_far_behind_is_dropped_and_loses_nothing():
    relay = Relay(backlog_bytes=10 * KB)
    agent, device = relay.pair()
    device.stall()
    for slot in range(100):
        agent.put(str(slot))
    assert device.refusal() == "--backlog-bytes" and device.hung_up
    device.drop()
    assert agent.take() == [peer(False)]
    assert len(relay.join("device").take()) == 101


def test_an_agent_dropped_in_the_middle_of_a_devices_join_leaves_the_device_told():
    relay = Relay(backlog_bytes=1)
    agent = relay.join("agent", box="ABCDE").put("pake", box="ABCDE").stall()
    device = relay.join("device", box="ABCDE")
    assert agent.refusal() == "--backlog-bytes"
    agent.drop()
    assert [frame.get("code", frame["t"]) for frame in device.take()] == ["peer", "put", "nameplate_gone"]
    assert device.is_served()


def test_a_connection_dropped_by_the_news_that_it_was_replaced_leaves_the_newer_in_place():
    relay = Relay(backlog_bytes=1)
    older, device = relay.pair()
    older.stall()
    newer = relay.join("agent")
    assert older.hung_up
    older.drop()
    newer.put("q")
    assert device.take() == [peer(True, []), put("q")]


def test_unsent_bytes_are_charged_to_the_reader_until_its_socket_is_gone():
    relay = Relay(address_bytes=2_000 * KB)
    relay.join("agent", box=box(1), address=ELSEWHERE).put("q", bytes(600 * KB), box(1))
    readers = [relay.connect().hello() for _ in range(3)]
    for reader in readers:
        reader.room = 2
        reader.open("device", box=box(1))
    assert [reader.hung_up for reader in readers] == [False, False, True]
    assert readers[2].refusal() == "--address-bytes"
    used = relay.boxes.total.used
    readers[0].drop()
    assert used - relay.boxes.total.used > 800 * KB
