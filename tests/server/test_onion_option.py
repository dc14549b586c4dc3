"""The relay's side of `--onion`, against a scripted control port. Real circuits are tested with the phone's routes."""

import re
import socketserver
import threading

import pytest

from tests.server.helpers import get, guess, opened

SERVICE = "a" * 56
FACTS = {
    "signal/names": "RELOAD",
    "version": "0.4.9.1",
    "net/listeners/socks": "",
    "events/names": "HS_DESC STATUS_CLIENT",
    "status/bootstrap-phase": 'NOTICE BOOTSTRAP PROGRESS=100 TAG=done SUMMARY="Done"',
}


class _Control(socketserver.StreamRequestHandler):
    def handle(self):
        for line in self.rfile:
            verb, _, rest = line.decode().strip().partition(" ")
            reply = ["250 OK"]
            if verb == "PROTOCOLINFO":
                reply[:0] = ["250-PROTOCOLINFO 1", "250-AUTH METHODS=NULL"]
            elif verb == "GETINFO":
                reply[:0] = [f"250-{rest}={FACTS[rest]}"]
            elif verb == "ADD_ONION":
                self.server.target = "http://" + re.search(r"Port=80,(\S+)", rest)[1]
                reply[:0] = [f"250-ServiceID={SERVICE}", f"250-PrivateKey=ED25519-V3:{'A' * 86}=="]
                reply.append(f"650 HS_DESC UPLOADED {SERVICE} UNKNOWN $directory")
            self.wfile.write("".join(f"{each}\r\n" for each in reply).encode())


@pytest.fixture
def control():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Control) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_the_onion_shares_the_mailboxes_and_neither_the_prefix_nor_the_trust_in_proxies(machine, control, tmp_path):
    relay = machine.relay(
        *("--tor-control", control.server_address[1], "--state-dir", tmp_path / "kept", "--onion-guesses", "1"),
        *("--trust-proxy", "127.0.0.1", "--public-url", "https://example.org/pager"),
    )
    relay.says(f"(?s)connecting: 100%.*The app is at +http://{SERVICE}.onion/app")
    assert (tmp_path / "kept/onion.key").exists()
    assert get(relay.url, "/pager/app").headers["Onion-Location"] == f"http://{SERVICE}.onion/app"

    page = get(control.target, "/", {"Host": f"{SERVICE}.onion", "X-Forwarded-Host": "example.com"})
    assert re.search(r"--relay ([\w:/.]+)", page.body.decode())[1] == f"http://{SERVICE}.onion"
    assert not page.headers["Onion-Location"]
    with opened(relay.url, "0" * 64, "agent"), opened(control.target, "0" * 64, "device") as phone:
        assert phone.reply["online"]
    assert [guess(control.target, f"192.0.2.{n}") for n in range(2)] == ["nameplate_unknown", "limit"]
    assert guess(relay.url) == "nameplate_unknown"

    relay.terminate()
    assert (relay.finish(), relay.err) == (0, [])
