"""Where the agent's state and sockets are."""

import os

import askahuman

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# The version, then when it was installed, since two installs from git may share a version.
BUILD = (*map(int, askahuman.__version__.split(".")), int(os.stat(askahuman.__file__).st_mtime))

SOCKET = "agent.sock"
FORWARDED = "forward/ask.sock"  # In a folder of its own, which a container can mount.
_LONGEST_SOCKET_PATH = 103  # macOS; Linux allows four more.


def state_folder() -> str:
    """From the home folder alone: some clients strip XDG variables, and every caller must find one agent."""
    return os.path.abspath(os.path.expanduser(os.environ.get("ASKAHUMAN_HOME") or "~/.askahuman"))


def socket_folders(state: str) -> "Iterator[str]":
    """The state folder; and for when that is too deep, full or read-only, a stand-in."""
    if len(os.fsencode(f"{state}/{FORWARDED}")) <= _LONGEST_SOCKET_PATH:
        yield state
    import hashlib

    yield f"/tmp/askahuman-{os.getuid()}-{hashlib.sha256(os.fsencode(state)).hexdigest()[:16]}"


def is_ours(path: str) -> bool:
    return os.stat(path).st_uid == os.getuid()
