"""The options that say how the agent and the device reach the relay, for `serve`, `pair` and `demo`."""

import argparse
import os


def add(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--relay",
        metavar="URL",
        default=os.environ.get("ASKAHUMAN_RELAY"),
        help="where the agent dials (default: $ASKAHUMAN_RELAY, the last one used, or a relay of its own)",
    )
    parser.add_argument("--public-relay", metavar="URL", help="where the phone dials, if that differs")


def given(args: argparse.Namespace) -> dict[str, object]:
    return {name: value for name in ("relay", "public_relay") if (value := getattr(args, name))}
