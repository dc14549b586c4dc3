"""The protocol of docs/protocol.md: pure functions and values, with no I/O."""

VERSION = 1


def mismatch(ours: str, theirs: str, their_version: int) -> str:
    """Says which of two named ends to upgrade."""
    older = theirs if their_version < VERSION else ours
    return f"Upgrade {older}: {theirs} speaks protocol {their_version}, and {ours} speaks {VERSION}."
