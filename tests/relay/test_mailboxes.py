"""The relay's side of "Talking to the relay" in docs/protocol.md."""

import pytest

from tests.relay.memory import BOX, Relay, box, peer, put


def test_hello_gets_no_reply_and_a_lone_side_is_told_nothing_new():
    agent = Relay().connect().hello()
    assert agent.take() == []
    assert agent.open("agent").take() == [peer(False)]


def test_opening_returns_all_that_waits_in_one_round_trip():
    relay = Relay()
    relay.join("agent", "ab").put("a", b"1").put("b", b"2").put("a", b"3")
    assert relay.join("device").take() == [peer(True, ["a", "b"]), put("a", b"3"), put("b", b"2")]


def test_changes_go_to_the_other_side_alone():
    relay = Relay()
    agent, device = relay.pair()
    _, stranger = relay.pair(box(1))
    agent.put("q").send(t="del", box=BOX, slot="q")
    assert device.take() == [put("q"), {"t": "del", "box": BOX, "slot": "q"}]
    assert agent.take() == stranger.take() == []
    assert relay.join("device").take() == [peer(True, [])]


def test_each_side_has_its_own_slot_of_a_name():
    relay = Relay()
    agent, device = relay.pair()
    agent.put("q", b"question")
    device.put("q", b"answer")
    assert relay.join("device", "q").take()[1:] == [put("q", b"question")]
    assert relay.join("agent", "q").take()[1:] == [put("q", b"answer")]


@pytest.mark.parametrize("leave", [lambda end: end.drop(), lambda end: end.send(t="close", box=BOX)])
def test_a_side_is_seen_to_come_and_go_and_its_slots_stay(leave):
    relay = Relay()
    agent = relay.join("agent")
    device = relay.join("device", "q").put("q")
    leave(device)
    assert agent.take() == [peer(False), peer(True, ["q"]), put("q"), peer(False)]
    leave(agent)
    assert relay.join("agent").take() == [peer(False, ["q"]), put("q")]


def test_the_newest_connection_wins_and_the_older_can_change_nothing():
    relay = Relay()
    older, device = relay.pair()
    newer = relay.join("agent")
    (error,) = older.take()
    assert (error["code"], error["box"]) == ("replaced", BOX)
    older.put("stale").send(t="close", box=BOX)
    assert older.is_served()
    older.drop()
    newer.put("fresh")
    assert device.take() == [peer(True, []), put("fresh")]


def test_opening_replaces_the_whole_set():
    relay = Relay()
    agent, device = relay.pair()
    agent.put("kept").put("dropped").drop()
    device.take()
    relay.join("agent", ["kept"])
    assert device.take() == [peer(True, ["kept"])]
    assert relay.join("device").take() == [peer(True, ["kept"]), put("kept")]


def test_slots_that_are_named_but_not_yet_put_are_not_said_to_be_gone():
    relay = Relay()
    agent = relay.join("agent", "ab").put("a")
    device = relay.join("device")
    assert device.take() == [peer(True, ["a", "b"]), put("a")]
    agent.put("b")
    assert device.take() == [put("b")]


def test_one_socket_serves_many_mailboxes():
    relay = Relay()
    device = relay.connect().hello()
    agents = [relay.join("agent", box=box(n)) for n in range(3)]
    for n in range(3):
        device.open("device", box=box(n))
    device.take()
    agents[2].put("q", box=box(2))
    assert device.take() == [put("q", box=box(2))]
    device.drop()
    assert [agent.take()[-1] for agent in agents] == [peer(False, box=box(n)) for n in range(3)]


def test_a_box_that_was_never_opened_cannot_be_changed():
    relay = Relay()
    agent, device = relay.pair()
    agent.put("q")
    device.take()
    stranger = relay.connect().hello().put("q", b"forged")
    stranger.send(t="del", box=BOX, slot="q")
    stranger.send(t="close", box=BOX)
    assert device.take() == []
    assert relay.join("device").take() == [peer(True, ["q"]), put("q")]


def test_a_pong_follows_the_refusal_of_any_earlier_put():
    agent, _ = Relay(mailbox_slots=1).pair()
    agent.put("a").put("b").send(t="ping", n=5)
    refusal, pong = agent.take()
    assert (refusal["slot"], pong) == ("b", {"t": "pong", "n": 5})


def test_unknown_fields_are_ignored():
    client = Relay().connect()
    client.send(t="hello", v=1, later={"a": [1]})
    assert client.is_served()


@pytest.mark.parametrize(("version", "advice"), [(0, "Upgrade this client:"), (2, "Upgrade the relay:")])
def test_another_version_is_told_which_end_to_upgrade(version, advice):
    client = Relay().connect()
    client.send(t="hello", v=version)
    (error,) = client.take()
    assert error["code"] == "version" and error["message"].startswith(advice)
    assert client.hung_up


@pytest.mark.parametrize("token", ["", "sesam", "sesame!", "sésame"])
@pytest.mark.parametrize("name", [BOX, "ABCDE"])
def test_a_private_relay_refuses_an_agent_without_its_token(token, name):
    relay = Relay(token="sesame")
    agent = relay.connect().hello(token).open("agent", box=name)
    assert agent.refusal() == "token" and agent.hung_up
    assert not relay.boxes.mailboxes and not relay.boxes.nameplates


def test_a_private_relay_asks_no_token_of_a_device():
    relay = Relay(token="sesame")
    relay.connect().hello("sesame").open("agent").put("q")
    assert relay.join("device").take() == [peer(True, ["q"]), put("q")]


def test_the_first_frame_must_be_hello():
    client = Relay().connect().open("agent")
    assert client.refusal() == "bad_frame" and client.hung_up


@pytest.mark.parametrize(
    "frame",
    [
        {"t": "peer", "box": BOX, "online": True},
        {"t": "open", "box": BOX + "\n", "side": "agent", "slots": []},
        {"t": "open", "box": "ABCD0", "side": "agent", "slots": []},
        {"t": "open", "box": BOX, "side": "relay", "slots": []},
        {"t": "open", "box": BOX, "side": "agent", "slots": ["A"]},
        put(""),
        put("a" * 65),
        put("a") | {"body": "not base64"},
        {"t": "ping", "n": -1},
    ],
)
def test_what_is_not_a_frame_ends_the_session_and_is_not_passed_on(frame):
    agent, device = Relay().pair()
    agent.send(**frame)
    agent.put("later")
    assert agent.refusal() == "bad_frame" and agent.hung_up
    assert device.take() == []


def test_bad_utf8_in_an_unknown_field_is_not_passed_on():
    agent, device = Relay().pair()
    agent.session.received(b'{"t":"put","box":"%b","slot":"q","body":"","x":"\xff"}' % BOX.encode())
    assert agent.refusal() == "bad_frame" and device.take() == []
