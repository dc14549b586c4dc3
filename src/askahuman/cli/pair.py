"""`askahuman pair`: add a device."""

import sys
from typing import Any

from askahuman.cli import route_options
from askahuman.cli.parser import parser
from askahuman.client import display, proxy
from askahuman.client.connection import Connection


def main(argv: list[str]) -> int:
    options = parser(
        "pair",
        "Add a phone or browser, and remember how it reaches the relay. Devices already paired keep working.",
        "askahuman pair --lan\naskahuman pair --onion --wake-url https://ntfy.sh/a-long-secret-topic\n"
        "askahuman pair --relay https://relay.example --token-file token.txt",
    )
    route_options.add(options)
    options.add_argument("--wake-url", metavar="URL", default="", help="buzz this ntfy topic or webhook for it")
    args = options.parse_args(argv)
    pair(route_options.given(args), args.wake_url)
    return 0


def pair(route: dict[str, object], wake_url: str = "", *, open_page: bool = False) -> None:
    def show(event: dict[str, Any]) -> None:
        if event["event"] == "pairing":
            display.pairing(event, sys.stdout, open_page=open_page)

    # A terminal's environment is whole, so here no proxy set means none.
    agent = Connection({"route": route, "proxy": proxy.from_environment() or proxy.NO_PROXY})
    if problem := agent.request({"op": "pair", "wake_url": wake_url}, show)["problem"]:
        print(f"askahuman: {problem}", file=sys.stderr)
